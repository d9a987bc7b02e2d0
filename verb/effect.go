package verb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// DefaultTimeout bounds each external call, unless [Effect.Timeout] says otherwise.
const DefaultTimeout = 30 * time.Second

// An Effect is the write of a verb, and how it is run. Make one with [InTx] or [External].
type Effect[F any] struct {
	run, lookUp func(context.Context, Call, F) (Outcome, error)
	mode        Mode
}

// A Mode is how an engine runs an effect. [Effect]'s methods explain the fields.
type Mode struct {
	External, Alone, ReadCommitted, Repeatable, Overlaps bool
	Timeout, Deadline                                    time.Duration
}

// InTx is an effect on tables in the store's own database, made through [Call.DB].
// The recheck, the write and the read-back commit together with the effect's
// outcome, or not at all; an error or a panic undoes them.
//
// On PostgreSQL it runs in its own SERIALIZABLE transaction, concurrently with other
// effects. On any other store it runs inside the engine's update, so it delays the
// store's other writes, and a stop control cancels it after one second.
//
// A conflict or a crash rolls it back and runs it again, so it must change nothing
// outside the transaction. For that, use [Call.AfterCommit].
func InTx[F any](write func(ctx context.Context, call Call, facts F) (Outcome, error)) Effect[F] {
	return Effect[F]{run: write}
}

// Alone gives an [InTx] effect a transaction that no other action shares, as every
// effect has on PostgreSQL. Use it on SQLite for one that sets a pragma.
func (e Effect[F]) Alone() Effect[F] {
	e.mode.Alone = true
	return e
}

// ReadCommitted runs an [InTx] effect at that isolation level on PostgreSQL, with no
// serialization failures and no second recheck. Declare it only if the verb locks
// every row on which it depends, and a constraint enforces any absence that it checks.
func (e Effect[F]) ReadCommitted() Effect[F] {
	e.mode.ReadCommitted = true
	return e
}

// External is an effect outside the store, such as a call to a payment gateway.
// The engine records its intent, calls with no lock held, and records the outcome.
//
// If the call times out, panics, is cut off, or returns an error that is neither
// a refusal nor [ErrNothingChanged], it may have happened. It is then never
// retried blindly: the engine uses [Effect.LookUp] or [Effect.Repeatable], and
// failing those asks the owner.
//
// External effects of one verb on the same records, by their id facts, take
// turns, so that the recheck of the second sees the first.
func External[F any](call func(ctx context.Context, call Call, facts F) (Outcome, error)) Effect[F] {
	return Effect[F]{run: call, mode: Mode{External: true}}
}

// Timeout bounds each call of an [External] effect, with its recheck.
func (e Effect[F]) Timeout(d time.Duration) Effect[F] {
	e.mode.Timeout = d
	return e
}

// LookUp finds an [External] effect by [Call.Key] when its outcome is unknown.
// It returns [ErrNotFound] if there is no trace of it. A slow call may still
// land, so that counts as a failure only once deadline has passed since the call.
func (e Effect[F]) LookUp(find func(ctx context.Context, call Call, facts F) (Outcome, error), deadline time.Duration) Effect[F] {
	e.lookUp, e.mode.Deadline = find, deadline
	return e
}

// Repeatable declares that the other side acts at most once on a [Call.Key], so
// an [External] call whose outcome is unknown may be made again.
func (e Effect[F]) Repeatable() Effect[F] {
	e.mode.Repeatable = true
	return e
}

// Overlapping lets [External] effects on the same records run at once, where
// one cannot change the facts of another, as with messages.
func (e Effect[F]) Overlapping() Effect[F] {
	e.mode.Overlaps = true
	return e
}

func (e Effect[F]) checkedMode() (Mode, error) {
	m := e.mode
	m.Timeout = cmp.Or(m.Timeout, DefaultTimeout)
	switch {
	case e.run == nil:
		return m, errors.New("it has no Execute; give verb.InTx or verb.External")
	case m.External && (m.Alone || m.ReadCommitted):
		return m, errors.New("only an InTx effect can be Alone or ReadCommitted")
	case !m.External && (e.mode != Mode{Alone: m.Alone, ReadCommitted: m.ReadCommitted} || e.lookUp != nil):
		return m, errors.New("only an External effect takes Timeout, LookUp, Repeatable or Overlapping")
	case m.Timeout < 0:
		return m, fmt.Errorf("its Timeout is %v; give a positive one", m.Timeout)
	case e.lookUp != nil && m.Deadline < m.Timeout:
		return m, fmt.Errorf("its LookUp deadline of %v is shorter than its timeout of %v, so the call could still be running", m.Deadline, m.Timeout)
	}
	return m, nil
}
