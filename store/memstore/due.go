package memstore

import (
	"cmp"
	"context"
	"slices"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// A dueItem is one entry of the index of due times.
type dueItem struct {
	store.Due
	dueNanos int64
}

func (a dueItem) less(b dueItem) bool {
	if a.Kind != b.Kind {
		return a.Kind < b.Kind
	}
	if a.dueNanos != b.dueNanos {
		return a.dueNanos < b.dueNanos
	}
	return cmp.Or(cmp.Compare(a.Workspace, b.Workspace), cmp.Compare(a.ID, b.ID)) < 0
}

// updateDueIndex updates the due index when r replaces old, which may be nil.
func (s *Store) updateDueIndex(workspace string, old, r *store.Record) {
	dueKey := store.Due{Workspace: workspace, Key: r.Key}
	if old != nil && !old.Due.IsZero() {
		s.dueIndex.Delete(dueItem{dueKey, old.Due.UnixNano()})
	}
	if !r.Due.IsZero() {
		s.dueIndex.Set(dueItem{dueKey, r.Due.UnixNano()})
	}
}

// Due implements [store.Store].
func (s *Store) Due(ctx context.Context, q store.DueQuery) ([]store.Due, error) {
	if err := cmp.Or(ctx.Err(), overlay.CheckLimit(q.Limit)); err != nil {
		return nil, err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()

	var due []store.Due
	now := overlay.EncodeTime(q.Now)
	first := dueItem{Due: store.Due{Key: store.Key{Kind: q.Kind}}}
	s.dueIndex.Ascend(first, func(item dueItem) bool {
		if item.Kind != q.Kind || item.dueNanos > now {
			return false
		}
		if !slices.Contains(q.Except, item.Workspace) {
			due = append(due, item.Due)
		}
		return len(due) < q.Limit
	})
	return due, nil
}
