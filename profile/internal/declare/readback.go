package declare

import (
	"bytes"
	"context"
	"errors"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/verb"
)

// A Verify is the read-back of a [verb.Write].
type Verify[F any] = func(context.Context, verb.Call, F, verb.Outcome) (bool, error)

// Holds reads the record that an effect made, and asks whether it holds the facts.
func Holds[F, R any](get profile.Get[R], holds func(R, F) bool) Verify[F] {
	return func(ctx context.Context, call verb.Call, facts F, outcome verb.Outcome) (bool, error) {
		record, err := get(ctx, call, outcome.Entity.ID)
		if errors.Is(err, verb.ErrNotFound) {
			return false, nil
		}
		return err == nil && holds(record, facts), err
	}
}

// Gone reads back a deletion.
func Gone[F, R any](get profile.Get[R], id func(F) string) Verify[F] {
	return func(ctx context.Context, call verb.Call, facts F, _ verb.Outcome) (bool, error) {
		_, err := get(ctx, call, id(facts))
		if errors.Is(err, verb.ErrNotFound) {
			return true, nil
		}
		return false, err
	}
}

// Same compares as JSON, in which an empty list is the same as none.
func Same[T any](a, b T) bool {
	x, errX := jsonx.Marshal(a)
	y, errY := jsonx.Marshal(b)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

// Made fetches, for its undo, the very record that an effect made.
func Made[R any](ctx context.Context, call verb.Call, get profile.Get[R], made verb.Outcome) (R, error) {
	record, err := get(ctx, call, made.Entity.ID)
	if errors.Is(err, verb.ErrNotFound) {
		err = verb.Precondition("", "the record that this action made, %q, is not there to undo", made.Entity.ID)
	}
	return record, err
}

// Removable is [Made] for a record that its undo deletes. It refuses if others now
// refer to the record, or if it is no longer as the facts made it.
func Removable[F, R any](ctx context.Context, call verb.Call, kind string, get profile.Get[R], inUse profile.Get[bool], holds func(R, F) bool, done verb.Done[F]) (R, error) {
	record, err := Made(ctx, call, get, done.Outcome)
	if err != nil {
		return record, err
	}
	id := done.Outcome.Entity.ID
	switch used, err := inUse(ctx, call, id); {
	case err != nil:
		return record, err
	case used:
		return record, verb.Precondition("", "other records now refer to %s %s, so it cannot be removed cleanly", kind, id)
	case !holds(record, done.Facts):
		return record, verb.Precondition("", "%s %s has changed since it was added, so it cannot be removed cleanly", kind, id)
	}
	return record, nil
}

// Outcome names the record that an effect made or changed.
func Outcome(kind, id, name string) verb.Outcome {
	return verb.Outcome{Entity: nilwire.Entity{Type: kind, ID: id, Name: name}}
}

// OutcomeOfAmount is an [Outcome] whose data is the amount written.
func OutcomeOfAmount(kind, id string, amount nilwire.Money) verb.Outcome {
	outcome := Outcome(kind, id, "")
	outcome.Data = nilwire.Args(amount)
	return outcome
}
