package overlay

import (
	"iter"

	"github.com/tidwall/btree"

	"github.com/nilscript-go/nilscript/store"
)

// Records is a set of records in the order of their keys. The zero value is
// empty. It may be read concurrently, but not while it is written.
type Records struct {
	tree *btree.BTreeG[item]
}

// An item repeats its record's key, so that a search allocates nothing.
type item struct {
	store.Key
	record *store.Record
}

func (a item) isLess(b item) bool {
	if a.Kind != b.Kind {
		return a.Kind < b.Kind
	}
	return a.ID < b.ID
}

// Get returns the record under k, or nil.
func (s *Records) Get(k store.Key) *store.Record {
	if s.tree == nil {
		return nil
	}
	found, _ := s.tree.Get(item{Key: k})
	return found.record
}

// Set stores r, and returns the record that it replaces, or nil.
func (s *Records) Set(r *store.Record) *store.Record {
	if s.tree == nil {
		s.tree = btree.NewBTreeGOptions(item.isLess, btree.Options{NoLocks: true})
	}
	old, _ := s.tree.Set(item{r.Key, r})
	return old.record
}

// Delete removes the record under k, and returns it, or nil.
func (s *Records) Delete(k store.Key) *store.Record {
	if s.tree == nil {
		return nil
	}
	old, _ := s.tree.Delete(item{Key: k})
	return old.record
}

// All yields every record, in order.
func (s *Records) All() iter.Seq[*store.Record] {
	return func(yield func(*store.Record) bool) {
		if s.tree != nil {
			s.tree.Scan(func(it item) bool { return yield(it.record) })
		}
	}
}

// In yields the records in r, in its direction, whatever its limit.
func (s *Records) In(r store.Range) iter.Seq[*store.Record] {
	return func(yield func(*store.Record) bool) {
		if s.tree == nil {
			return
		}
		from, to := r.Bounds()
		iterate, start := s.tree.Ascend, from
		if r.Descending {
			iterate, start = s.tree.Descend, to
		}
		iterate(item{Key: store.Key{Kind: r.Kind, ID: start}}, func(it item) bool {
			if r.Descending && it.ID == to {
				return true // the iteration starts at the bound, which is exclusive
			}
			return it.Kind == r.Kind && from <= it.ID && it.ID < to && yield(it.record)
		})
	}
}
