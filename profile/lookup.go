package profile

import (
	"context"
	"errors"

	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// A Get reads the record with exactly this id in the call's workspace, or
// returns [verb.ErrNotFound]. It reads through [verb.Call.DB], and on PostgreSQL
// locks the row when [verb.Call.InTx] is true.
type Get[R any] func(ctx context.Context, call verb.Call, id string) (R, error)

// A Search returns the records that a hint might mean, once for each of their
// names. It may return too many, since the profile does the matching, but never
// too few: at least those whose names have all the words of [match.Fold] of the hint.
type Search func(ctx context.Context, call verb.Call, hint string) ([]match.Record, error)

// A List returns the first records by name, up to limit. If the call has a
// Subject, it leaves out those that belong to other customers.
type List func(ctx context.Context, call verb.Call, limit int) ([]match.Record, error)

const (
	// MaxListed is the most records in an answer. One that lacks some is partial.
	MaxListed = 100

	// MaxName is the most characters in a new record's name, title or code.
	MaxName = 256
)

// A Record is something that an agent can name.
type Record interface {
	// Subject is the id of the customer to whom it belongs, or empty.
	Subject() string
}

// A Lookup is how a backend finds one kind of record.
type Lookup[R Record] struct {
	ByID Get[R]

	// Search may be left out for records that only an id names.
	Search Search `profile:"optional"`
}

// Find returns the one record that a hint means, or an UNRESOLVED or AMBIGUOUS
// refusal at field. An exact id wins. A record out of the caller's reach gets
// the very answer that a missing one does.
func (l Lookup[R]) Find(ctx context.Context, call verb.Call, field, hint string) (record R, err error) {
	if record, err = l.reachable(ctx, call, hint); !errors.Is(err, verb.ErrNotFound) {
		return record, err
	}
	var candidates []match.Record
	if l.Search != nil {
		if candidates, err = l.Search(ctx, call, hint); err != nil {
			return record, err
		}
	}
	meant, err := match.One(call, field, hint, candidates)
	if err != nil {
		return record, err
	}
	if record, err = l.reachable(ctx, call, meant.ID); errors.Is(err, verb.ErrNotFound) {
		_, err = match.One(call, field, hint, nil)
	}
	return record, err
}

func (l Lookup[R]) reachable(ctx context.Context, call verb.Call, id string) (none R, _ error) {
	record, err := l.ByID(ctx, call, id)
	switch {
	case err != nil:
		return none, err
	case !call.Reaches(record.Subject()):
		return none, verb.ErrNotFound
	}
	return record, nil
}
