package memstore

import (
	"context"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// Read implements [store.Store].
func (s *Store) Read(workspace string) store.Reader { return reader{s, workspace} }

type reader struct {
	store     *Store
	workspace string
}

func (reader) Conn() store.Conn { return nil }

// readWorkspace calls read with the workspace's committed data, under the read lock.
func (r reader) readWorkspace(ctx context.Context, read func(*workspace)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r.store.mu.RLock()
	defer r.store.mu.RUnlock()
	w := r.store.workspaces[r.workspace]
	if w == nil {
		w = new(workspace)
	}
	read(w)
	return nil
}

func (r reader) Get(ctx context.Context, keys ...store.Key) (records []store.Record, err error) {
	err = r.readWorkspace(ctx, func(w *workspace) {
		records = make([]store.Record, len(keys))
		for i, k := range keys {
			records[i].Key = k
			if record := w.records.Get(k); record != nil {
				records[i] = *record
			}
		}
	})
	return records, err
}

func (r reader) List(ctx context.Context, keyRange store.Range) (records []store.Record, err error) {
	if err := overlay.CheckLimit(keyRange.Limit); err != nil {
		return nil, err
	}
	err = r.readWorkspace(ctx, func(w *workspace) {
		for record := range w.records.In(keyRange) {
			if records = append(records, *record); len(records) == keyRange.Limit {
				break
			}
		}
	})
	return records, err
}

func (r reader) Log(ctx context.Context, from int64, limit int) (entries []store.Entry, err error) {
	if err := overlay.CheckLimit(limit); err != nil {
		return nil, err
	}
	err = r.readWorkspace(ctx, func(w *workspace) {
		w.log.Ascend(from, func(index int64, data []byte) bool {
			entries = append(entries, store.Entry{Index: index, Data: data})
			return len(entries) < limit
		})
	})
	return entries, err
}
