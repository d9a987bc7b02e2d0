package system

import (
	"context"
	"maps"
	"slices"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

const (
	defaultPageSize = 50
	maxPageSize     = 500
)

// A Page asks for part of a list. The zero Page is its start.
type Page struct {
	// After is the Next of the page before.
	After string

	// Limit is the most items to return: 50 by default, and at most 500.
	Limit int
}

func (p Page) effectiveLimit() int {
	if p.Limit <= 0 {
		return defaultPageSize
	}
	return min(p.Limit, maxPageSize)
}

// A List is one page of items.
type List[T any] struct {
	Items []T `json:"items"`

	// Next is empty on the last page.
	Next string `json:"next,omitempty"`
}

// A viewFunc turns a record into what the owner sees, or nil to leave it out.
type viewFunc[T any] func(context.Context, store.Reader, store.Record) (*T, error)

// A relatedKeyFunc returns another key that a viewFunc will get for a listed one.
type relatedKeyFunc func(listed store.Key) store.Key

func listItems[T any](ctx context.Context, o *Owner, keyRange store.Range, page Page, view viewFunc[T], relatedKeys ...relatedKeyFunc) (List[T], error) {
	r, err := o.openReader()
	if err != nil {
		return List[T]{}, err
	}
	keyRange.After, keyRange.Limit = page.After, page.effectiveLimit()+1
	found, err := r.List(ctx, keyRange)
	if err != nil {
		return List[T]{}, err
	}
	l := List[T]{Items: []T{}}
	if len(found) > page.effectiveLimit() {
		found = found[:page.effectiveLimit()]
		l.Next = found[len(found)-1].ID
	}
	if r, err = prefetchRelated(ctx, r, found, relatedKeys); err != nil {
		return List[T]{}, err
	}
	for _, record := range found {
		item, err := view(ctx, r, record)
		if err != nil {
			return List[T]{}, err
		}
		if item != nil {
			l.Items = append(l.Items, *item)
		}
	}
	return l, nil
}

// A prefetchedReader has fetched some records already, in one call.
type prefetchedReader struct {
	store.Reader
	records map[store.Key]store.Record
}

func prefetchRelated(ctx context.Context, r store.Reader, listed []store.Record, relatedKeys []relatedKeyFunc) (store.Reader, error) {
	p := prefetchedReader{r, map[store.Key]store.Record{}}
	for _, record := range listed {
		for _, relatedKey := range relatedKeys {
			p.records[relatedKey(record.Key)] = store.Record{}
		}
	}
	if len(p.records) == 0 {
		return r, nil
	}
	fetched, err := r.Get(ctx, slices.Collect(maps.Keys(p.records))...)
	for _, record := range fetched {
		p.records[record.Key] = record
	}
	return p, err
}

func (p prefetchedReader) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	if len(keys) == 1 {
		if record, ok := p.records[keys[0]]; ok {
			return []store.Record{record}, nil
		}
	}
	return p.Reader.Get(ctx, keys...)
}

func findItem[T any](ctx context.Context, o *Owner, name string, key store.Key, view viewFunc[T]) (zero T, err error) {
	r, err := o.openReader()
	if err != nil {
		return zero, err
	}
	record, err := records.Get(ctx, r, key)
	if err != nil {
		return zero, err
	}
	if record.Value == nil {
		return zero, newNotFoundError(name, key.ID)
	}
	item, err := view(ctx, r, record)
	if err != nil {
		return zero, err
	}
	return *item, nil
}
