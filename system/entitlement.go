package system

import (
	"context"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/effect"
)

const (
	entitlementTTL     = 30 * time.Second
	entitlementTimeout = 5 * time.Second
)

// getCachedEntitlement returns false if the host must be asked.
func (s *System) getCachedEntitlement(workspace string) (*authz.Entitlement, bool) {
	if s.config.Entitlements == nil {
		return nil, true
	}
	e, ok := s.entitlements.get(workspace)
	return e, ok && s.config.Now().Sub(e.FetchedAt).Abs() < entitlementTTL
}

// loadEntitlement sets t.entitlement, or returns the prerequisite that fetches it.
func (t *txn) loadEntitlement() prerequisite {
	cached, isFresh := t.system.getCachedEntitlement(t.request.scope.Workspace)
	if t.entitlement = cached; isFresh || t.request.unconditional {
		return nil
	}
	if t.entitlement = t.request.entitlement; t.entitlement != nil {
		return nil
	}
	return entitlementFetch{}
}

func (s *System) fetchEntitlement(ctx context.Context, workspace string) *authz.Entitlement {
	e := &authz.Entitlement{FetchedAt: s.config.Now()}
	verbs, err := callWithTimeout(ctx, entitlementTimeout, func(ctx context.Context) ([]string, error) { return s.config.Entitlements(ctx, workspace) })
	if e.Failed = err != nil; e.Failed {
		s.config.Logger.ErrorContext(ctx, "nilscript: the workspace's entitlements are unknown", "workspace", workspace, "error", err)
		return e
	}
	e.Verbs = slices.Clone(verbs)
	s.entitlements.set(workspace, e)
	return e
}

// callWithTimeout calls a hook of the host's, and returns within timeout even if the
// hook blocks, ignores its context or panics.
func callWithTimeout[T any](ctx context.Context, timeout time.Duration, hook func(context.Context) (T, error)) (zero T, _ error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var (
		value T
		err   error
		done  = make(chan struct{})
	)
	go func() {
		defer close(done)
		defer effect.RecoverPanic("the hook", &err)
		value, err = hook(ctx)
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}
