package checklist

import (
	"context"
	"slices"
	"sync"

	"github.com/nilscript-go/nilscript/store"
)

// A fence keeps the engine to the workspaces of the check at hand, so that moving
// the clock expires nobody else's proposals. It also shows a check what is stored,
// and lets it take the store down.
type fence struct {
	store.Store
	rig *rig

	mu      sync.Mutex
	outside []string // the other workspaces that have had work due
}

func (f *fence) Due(ctx context.Context, q store.DueQuery) ([]store.Due, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for busy := q.Except; ; {
		q.Except = slices.Concat(busy, f.outside)
		due, err := f.Store.Due(ctx, q)
		known := len(f.outside)
		for _, d := range due {
			if f.rig.tenant(d.Workspace) == nil && !slices.Contains(f.outside[known:], d.Workspace) {
				f.outside = append(f.outside, d.Workspace)
			}
		}
		if err != nil || len(f.outside) == known {
			return due, err
		}
	}
}

func (f *fence) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	tn := f.rig.tenant(scope.Workspace)
	switch {
	case tn == nil:
		return f.Store.Update(ctx, scope, fn)
	case tn.storeDown.Load():
		return errOutage
	}
	return f.Store.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error { return fn(ctx, watchedTx{tx, tn}) })
}

type watchedTx struct {
	store.Tx
	tenant *tenant
}

func (tx watchedTx) Put(r store.Record) {
	tx.tenant.written.add(r.ID + " " + string(r.Value))
	tx.Tx.Put(r)
}

func (tx watchedTx) Append(e store.Entry) {
	tx.tenant.written.add(string(e.Data))
	tx.Tx.Append(e)
}
