package overlay

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/nilscript-go/nilscript/store"
)

// A Source is a [store.Reader] without its Conn.
type Source interface {
	Get(ctx context.Context, keys ...store.Key) ([]store.Record, error)
	List(ctx context.Context, r store.Range) ([]store.Record, error)
	Log(ctx context.Context, from int64, limit int) ([]store.Entry, error)
}

// A Buffer is a Source with an overlay of writes. It keeps the last write of
// each key; a record with a nil Value represents a deletion.
type Buffer struct {
	Base Source

	records Records
	entries []store.Entry // by index
	size    int
}

// Records yields the last write of each key, in key order.
func (b *Buffer) Records() iter.Seq[*store.Record] { return b.records.All() }

// Entries returns what was appended, in index order.
func (b *Buffer) Entries() []store.Entry { return b.entries }

// Size returns the approximate number of buffered bytes.
func (b *Buffer) Size() int { return b.size }

// replaceWrite makes r the write of a key, or leaves the key unwritten if r is nil.
// It returns the write that the key had.
func (b *Buffer) replaceWrite(k store.Key, r *store.Record) (old *store.Record) {
	if r == nil {
		old = b.records.Delete(k)
	} else {
		old = b.records.Set(r)
	}
	b.size += measureRecord(r) - measureRecord(old)
	return old
}

func measureRecord(r *store.Record) int {
	if r == nil {
		return 0
	}
	return len(r.ID) + len(r.Value)
}

// addEntry checks only the buffered entries. The flush rejects an index that exists in Base.
func (b *Buffer) addEntry(e store.Entry) error {
	position, exists := b.findEntry(e.Index)
	switch {
	case e.Index < 0:
		return fmt.Errorf("store: log index %d is negative; number entries from 0", e.Index)
	case exists:
		return NewDuplicateIndexError(e.Index)
	}
	b.entries = slices.Insert(b.entries, position, e)
	b.size += len(e.Data)
	return nil
}

func (b *Buffer) removeEntry(index int64) {
	position, _ := b.findEntry(index)
	b.size -= len(b.entries[position].Data)
	b.entries = slices.Delete(b.entries, position, position+1)
}

func (b *Buffer) findEntry(index int64) (position int, found bool) {
	return slices.BinarySearchFunc(b.entries, index, func(e store.Entry, index int64) int {
		return cmp.Compare(e.Index, index)
	})
}

// Get implements [store.Reader].
func (b *Buffer) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	return GetThrough(ctx, keys, b.records.Get, b.Base.Get)
}

// GetThrough returns a record for each key: the one that lookup has, or else
// the one that fetch returns. It calls fetch at most once.
func GetThrough(
	ctx context.Context,
	keys []store.Key,
	lookup func(store.Key) *store.Record,
	fetch func(context.Context, ...store.Key) ([]store.Record, error),
) ([]store.Record, error) {
	var records []store.Record
	for i, k := range keys {
		if r := lookup(k); r != nil {
			if records == nil {
				records = make([]store.Record, len(keys))
			}
			records[i] = *r
		}
	}
	if records == nil {
		return fetch(ctx, keys...)
	}
	var missing []store.Key
	var missingIndexes []int
	for i, k := range keys {
		if records[i].Key != k {
			missing, missingIndexes = append(missing, k), append(missingIndexes, i)
		}
	}
	if missing == nil {
		return records, nil
	}
	fetched, err := fetch(ctx, missing...)
	if err != nil {
		return nil, err
	}
	for i, r := range fetched {
		records[missingIndexes[i]] = r
	}
	return records, nil
}

// List implements [store.Reader].
func (b *Buffer) List(ctx context.Context, r store.Range) ([]store.Record, error) {
	if err := CheckLimit(r.Limit); err != nil {
		return nil, err
	}
	var written []store.Record
	deleted := 0
	for w := range b.records.In(r) {
		if len(written) == r.Limit {
			break
		}
		if w.Value == nil {
			deleted++
		} else {
			written = append(written, *w)
		}
	}

	// Each deletion may hide one stored record.
	extended := r
	extended.Limit += min(deleted, math.MaxInt-r.Limit)
	records, err := b.Base.List(ctx, extended)
	if err != nil || len(written)+deleted == 0 {
		return records, err
	}
	records = slices.DeleteFunc(records, func(s store.Record) bool { return b.records.Get(s.Key) != nil })
	records = append(records, written...)
	slices.SortFunc(records, func(x, y store.Record) int { return cmp.Compare(x.ID, y.ID) })
	if r.Descending {
		slices.Reverse(records)
	}
	return records[:min(len(records), r.Limit)], nil
}

// Log implements [store.Reader].
func (b *Buffer) Log(ctx context.Context, from int64, limit int) ([]store.Entry, error) {
	entries, err := b.Base.Log(ctx, from, limit)
	if err != nil {
		return nil, err
	}
	position, _ := b.findEntry(from)
	appended := b.entries[position:]
	entries = append(entries, appended[:min(len(appended), limit)]...)
	slices.SortStableFunc(entries, func(x, y store.Entry) int { return cmp.Compare(x.Index, y.Index) })
	return entries[:min(len(entries), limit)], nil
}
