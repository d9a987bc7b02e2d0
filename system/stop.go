package system

import (
	"context"
	"fmt"
	"slices"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// runStopControl runs a control with priority over every verb. When it returns, no
// transactional effect that it stops can commit.
func (o *Owner) runStopControl(ctx context.Context, act, target string, apply control) error {
	defer o.system.effects.BeginStop(o.workspace)()
	r := o.newRequest(ctx, act)
	r.scope.Urgent = true
	if err := o.runControlRequest(ctx, r, target, apply); err != nil {
		return err
	}
	return o.fenceUnauthorized(ctx, true)
}

// fenceUnauthorized follows a control that has narrowed some authority. It fences and
// resolves each transactional attempt that the workspace no longer authorizes.
func (o *Owner) fenceUnauthorized(ctx context.Context, urgent bool) error {
	if o.system.findEffectStore(o.workspace) == nil {
		return nil
	}
	for page := (store.Range{Kind: records.KindAttempt, Limit: records.BatchSize}); ; {
		r := o.system.newSystemRequest(o.workspace)
		r.unconditional, r.scope.Urgent = true, urgent
		var attempts []store.Record
		_, err := o.system.runStep(context.WithoutCancel(ctx), r, func(t *txn) (_ result, err error) {
			if attempts, err = t.List(t.Context, page); err != nil {
				return result{}, err
			}
			return resolveUnauthorized(t, attempts)
		})
		if err != nil {
			return fmt.Errorf("system: the control is recorded, but a running effect may still commit; repeat the call: %w", err)
		}
		if len(attempts) < page.Limit {
			return nil
		}
		page.After = attempts[len(attempts)-1].ID
	}
}

func resolveUnauthorized(t *txn, attempts []store.Record) (result, error) {
	ids, keys := make([]string, len(attempts)), make([]store.Key, len(attempts))
	for i, record := range attempts {
		ids[i], keys[i] = records.ParseAttemptKey(record.Key), record.Key
	}
	if err := t.Prefetch(append(keys, records.ProposalKeys(ids)...)); err != nil {
		return result{}, err
	}
	var pending attemptFence
	for _, id := range append(ids, t.request.fenced...) {
		a, err := t.loadAction(id)
		if err != nil {
			return result{}, err
		}
		switch resolved, err := a.resolveIfUnauthorized(); {
		case err != nil:
			return result{}, err
		case !resolved:
			pending = append(pending, a.p)
		}
	}
	if pending != nil {
		return result{prerequisite: pending}, nil
	}
	return result{}, nil
}

// resolveIfUnauthorized is [action.resolveAttempt] for an attempt that could not begin
// now. The proposal of an aborted one is then suspended, failed or parked.
func (a *action) resolveIfUnauthorized() (resolved bool, err error) {
	if !a.p.HasTransactionalAttempt() {
		return true, nil
	}
	authorized, err := a.auth.StillAuthorizes(a.p, a.txn)
	if err != nil || authorized && !slices.Contains(a.request.fenced, a.p.ID) { // a resumption can follow the fence
		return true, err
	}
	if resolved, err = a.resolveAttempt(); resolved && err == nil && a.p.IsWaiting() {
		a.defersEffect = true
		_, err = a.advanceState()
	}
	return resolved || authorized, err
}
