package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/lease"
)

// maxConcurrentRuns is how often an effect may conflict before it is queued behind
// the workspace's other conflicting effects.
const maxConcurrentRuns = 3

var (
	errConflict = errors.New("postgres: the effect conflicted with concurrent transactions until Config.Timeout; " +
		"if the verb locks what it reads, declare it ReadCommitted")
	errNoEffectConn = fmt.Errorf("postgres: other effects held every connection until Config.Timeout; enlarge the pool: %w", context.DeadlineExceeded)
)

type effectFunc = func(context.Context, effectstore.Tx) (completion []byte, err error)

// Transact implements [effectstore.Store]. Config.Timeout bounds the time until
// the last run of fn starts, and then that run.
func (p poolConn) Transact(ctx context.Context, attempt effectstore.Attempt, fn effectFunc) error {
	s := p.store
	if err := s.committer.Err(); err != nil {
		return err
	}
	workspace := s.limits.retainWorkspace(attempt.Workspace)
	defer s.limits.releaseWorkspace(attempt.Workspace)
	startCtx, cancel := context.WithTimeoutCause(ctx, s.timeout, errNoEffectConn)
	defer cancel()

	runCount, isSerial := 0, false
	runWithRetries := func() error {
		for {
			err := s.runEffect(ctx, attempt, isSerial, fn)
			runCount++
			switch {
			case startCtx.Err() != nil:
				return err
			case errors.Is(err, errDisconnected) && runCount == 1:
			case errors.Is(err, errConflict) && (isSerial || runCount < maxConcurrentRuns):
			default:
				return err
			}
		}
	}
	err := runHolding(startCtx, runWithRetries, workspace.effects, s.limits.effects, s.limits.transactions)
	if isSerial = errors.Is(err, errConflict) && startCtx.Err() == nil; isSerial {
		err = runHolding(startCtx, runWithRetries, workspace.serial, workspace.effects, s.limits.effects, s.limits.transactions)
	}
	return err
}

// runEffect runs fn once. The error wraps errConflict or errDisconnected if that
// ended the transaction, whatever fn made of it.
func (s *Store) runEffect(ctx context.Context, attempt effectstore.Attempt, isSerial bool, fn effectFunc) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	tx, err := s.beginEffect(ctx, attempt)
	if err != nil {
		return fmt.Errorf("postgres: begin: %w", err)
	}
	defer tx.release()
	tx.isSerial = isSerial

	var (
		completion []byte
		abortErr   error
	)
	func() {
		defer func() { abortErr = cmp.Or(tx.validationErr, tx.lease.Release()) }()
		completion, err = fn(ctx, tx)
	}()
	if err = cmp.Or(err, abortErr, ctx.Err()); err == nil {
		err = tx.commitCompletion(ctx, completion)
	}
	switch {
	case isConflict(abortErr):
		return fmt.Errorf("%w: %w", errConflict, abortErr)
	case isConflict(err):
		return fmt.Errorf("%w: %w", errConflict, err)
	case err != nil && tx.pgx.IsClosed() && ctx.Err() == nil && !errors.Is(err, store.ErrInDoubt):
		return fmt.Errorf("%w: %w", errDisconnected, err)
	default:
		return err
	}
}

// An effectTx is the transaction of one run of an effect.
type effectTx struct {
	session
	store    *Store
	attempt  effectstore.Attempt
	lease    *lease.Conn
	isSerial bool // it has the workspace's queue of conflicting effects

	validationErr error // of a statement in ValidateReads; the callback may have hidden it
}

func (s *Store) beginEffect(ctx context.Context, attempt effectstore.Attempt) (*effectTx, error) {
	begin := beginSerializable
	if attempt.ReadCommitted {
		begin = beginReadCommitted
	}
	c, err := acquireAndSend(ctx, s.shared, func(b *pgx.Batch) {
		b.Queue(begin)
		b.Queue(setTimeoutsAndSaveRole, s.timeoutArgs()...)
		b.Queue(openGuard)
	})
	if err != nil {
		return nil, err
	}
	tx := &effectTx{session: session{conn: c, guarded: true, exportsSnapshot: !attempt.ReadCommitted}, store: s, attempt: attempt}
	tx.lease = s.leases.Acquire(&tx.session)
	return tx, nil
}

// Conn implements [effectstore.Tx].
func (tx *effectTx) Conn() store.Conn { return tx.lease }

func (tx *effectTx) commitCompletion(ctx context.Context, completion []byte) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tx.store.timeout)
	defer cancel()
	// A deferred constraint may wait for a lock, so it must run before the attempt
	// record is locked: from then on, a fence waits for this transaction.
	tx.queue.Queue(`SET CONSTRAINTS ALL IMMEDIATE`)
	if tx.history.hasStatement(func(text string) bool { return containsFold(text, "role") }) {
		tx.queue.Queue(restoreRole) // in its own round trip, since a batch is prepared before it runs
		if _, err := tx.prepareConn(ctx); err != nil {
			return err
		}
	}
	return tx.commitWith(ctx, func(b *pgx.Batch) {
		a := tx.attempt
		queueChecked(b, divisionByZero, effectstore.ErrFenced, tx.store.sql.complete, []byte(a.Workspace), []byte(a.Key.Kind), []byte(a.Key.ID),
			[]byte(effectstore.Pending), completion)
	})
}
