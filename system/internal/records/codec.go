package records

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/store"
)

// Get returns one record, whose Value is nil if it does not exist.
func Get(ctx context.Context, r store.Reader, key store.Key) (store.Record, error) {
	found, err := r.Get(ctx, key)
	if err != nil {
		return store.Record{}, err
	}
	return found[0], nil
}

// Load returns a decoded record, or nil if it does not exist.
func Load[T any](ctx context.Context, r store.Reader, key store.Key) (*T, error) {
	record, err := Get(ctx, r, key)
	if err != nil {
		return nil, err
	}
	return Decode[T](record)
}

// Decode returns a record's value, or nil if it has none.
func Decode[T any](record store.Record) (*T, error) {
	if record.Value == nil {
		return nil, nil
	}
	value := new(T)
	if err := json.Unmarshal(record.Value, value); err != nil {
		return nil, fmt.Errorf("system: the stored %s %q is damaged: %w", record.Kind, record.ID, err)
	}
	return value, nil
}

// Encode replaces text that is not UTF-8, so that an invalid byte from a backend
// cannot prevent an effect from being recorded.
func Encode(value any) ([]byte, error) { return json.Marshal(value, jsontext.AllowInvalidUTF8(true)) }
