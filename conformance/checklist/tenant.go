package checklist

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/system"
)

// A tenant is one of the kit's workspaces, as its host sees it.
type tenant struct {
	id         string
	grant      grant.Grant
	ownerToken system.Secret

	// What has reached the host.
	events     list[system.Event]
	notices    list[system.Notice]
	deliveries list[delivery]
	written    list[string] // all that the engine has stored
	effects    list[Record] // of the probe verbs

	// How the host behaves. The zero values are a host in good health.
	storeDown, endpointDown atomic.Bool
	onNotice                hook[func(context.Context) error]
	onAmbiguity             hook[func(context.Context, system.Ambiguity) (string, error)]
	onEntitlements          hook[func() ([]string, error)]
}

var errOutage = errors.New("the kit has taken this down")

// tenant returns a workspace of the check at hand, or nil.
func (r *rig) tenant(workspace string) *tenant {
	found, _ := r.tenants.Load(workspace)
	tn, _ := found.(*tenant)
	return tn
}

// hook makes the kit the host of a configuration.
func (r *rig) hook(c *system.Config) {
	c.OnEvent = func(_ context.Context, e system.Event) error {
		if tn := r.tenant(e.Workspace); tn != nil {
			tn.events.add(e)
		}
		return nil
	}
	c.Notify = func(ctx context.Context, n system.Notice) error {
		tn := r.tenant(n.Workspace)
		if tn == nil {
			return nil
		}
		if deliver := tn.onNotice.get(); deliver != nil {
			if err := deliver(ctx); err != nil {
				return err
			}
		}
		tn.notices.add(n)
		return nil
	}
	c.Disambiguate = func(ctx context.Context, a system.Ambiguity) (string, error) {
		if tn := r.tenant(a.Workspace); tn != nil && tn.onAmbiguity.get() != nil {
			return tn.onAmbiguity.get()(ctx, a)
		}
		return "", errOutage
	}
	everything := slices.Concat(r.vendorGrant.Scopes, probeGrant().Scopes)
	c.Entitlements = func(_ context.Context, workspace string) ([]string, error) {
		if tn := r.tenant(workspace); tn != nil && tn.onEntitlements.get() != nil {
			return tn.onEntitlements.get()()
		}
		return everything, nil
	}
}

// A list is appended to in the background, and read by a check.
type list[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *list[T]) add(item T) { l.edit(func(items []T) []T { return append(items, item) }) }
func (l *list[T]) clear()     { l.edit(func([]T) []T { return nil }) }

func (l *list[T]) edit(change func([]T) []T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = change(l.items)
}

func (l *list[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

// A hook is a function that a check sets while the engine runs.
type hook[F any] struct{ current atomic.Pointer[F] }

func (h *hook[F]) set(f F) { h.current.Store(&f) }

func (h *hook[F]) get() (f F) {
	if p := h.current.Load(); p != nil {
		return *p
	}
	return f
}
