package postgres

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/nilscript-go/nilscript/store"
)

// ValidateReads implements [effectstore.Tx].
//
// A SERIALIZABLE snapshot is older than the locks that the transaction takes, so a
// read under a lock can miss what the lock's previous holder wrote.
func (tx *effectTx) ValidateReads(ctx context.Context, read func(store.Conn) error) error {
	if tx.attempt.ReadCommitted {
		return nil
	}
	defer tx.history.recordQueries() // for ValidateSnapshot
	if tx.history.count == 0 || tx.history.count == 1 && isSimple(tx.history.last) {
		return nil
	}
	if err := tx.lease.RunLocked(func() error { return nil }); err != nil {
		return err // the transaction has aborted or ended
	}
	var lockingStatements []string
	for {
		lockingStatement, err := tx.readLatest(ctx, lockingStatements, read)
		if lockingStatement == "" {
			return cmp.Or(tx.validationErr, err)
		}
		lockingStatements = append(lockingStatements, lockingStatement)
	}
}

// secondConnTimeout ends a deadlock in which effects hold all of a pooler's sessions,
// and each waits for one more.
const secondConnTimeout = time.Second

var errNoSecondConn = errors.New("no connection was free for validating the effect's reads")

// acquireSecondConn is [acquireAndSend] for validation. Its timeout is a conflict, so
// effects that keep meeting it run one at a time.
func (tx *effectTx) acquireSecondConn(ctx context.Context, q query) (*conn, error) {
	if !tx.isSerial {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, secondConnTimeout, errNoSecondConn)
		defer cancel()
	}
	c, err := acquireAndSend(ctx, tx.store.shared, q)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return c, nil
}

// readLatest calls read on a second connection. A statement that takes a lock there
// would wait for tx, so it fails instead and is returned as lockingStatement. Those in
// lockingStatements run on tx, which has their locks already.
func (tx *effectTx) readLatest(ctx context.Context, lockingStatements []string, read func(store.Conn) error) (lockingStatement string, _ error) {
	c, err := tx.acquireSecondConn(ctx, func(b *pgx.Batch) {
		b.Queue(beginReadCommitted + ` READ ONLY`)
		b.Queue(setTimeouts, tx.store.timeoutArgs()...)
		b.Queue(limitLockWait)
	})
	if err != nil {
		return "", fmt.Errorf("postgres: begin the second recheck: %w", err)
	}
	defer c.release()

	router := &routingSession{session: &session{conn: c, guarded: true}, locker: &tx.session, lockingStatements: lockingStatements}
	conn := tx.store.leases.Acquire(router)
	defer func() {
		abortErr := conn.Release()
		state, last := getSQLState(abortErr), router.history.last
		neededLock := state == readOnlyTransaction || state == lockNotAvailable && containsFold(last, "lock")
		if neededLock && router.locker.Err() == nil && !router.isLocking(last) {
			lockingStatement = last
		} else { // a read that failed has not been validated
			tx.validationErr = cmp.Or(tx.validationErr, abortErr)
		}
	}()
	return "", read(conn)
}

// A routingSession runs the statements that take locks on locker, and all others on its own session.
type routingSession struct {
	*session
	locker            *session
	lockingStatements []string
}

var (
	// A pg_try_ function does not fail on the second connection: it returns false.
	advisoryLockPattern = regexp.MustCompile(`(?i)\bpg_(try_)?advisory_`)

	// It matches only at the end of a statement, and so never inside a string.
	lockingClausePattern = regexp.MustCompile(`(?i)\sFOR\s+((NO\s+KEY\s+)?UPDATE|(KEY\s+)?SHARE)(\s+OF\s+[\w"]+(\s*,\s*[\w"]+)*)?(\s+NOWAIT)?[\s;]*$`)

	errLockInBatch = errors.New("postgres: a batch of the verb's reads takes a lock, so its other statements cannot be validated; " +
		"take the lock outside the batch, or declare the verb ReadCommitted")
)

// trimLockingClause removes a final FOR UPDATE or FOR SHARE, so that query can run on
// the second connection. On the locker it would miss rows inserted after the snapshot.
func trimLockingClause(query string) string { return lockingClausePattern.ReplaceAllString(query, "") }

func (r *routingSession) isLocking(statement string) bool {
	return slices.Contains(r.lockingStatements, statement) || advisoryLockPattern.MatchString(statement)
}

func (r *routingSession) prepareConn(ctx context.Context, statements ...hostStatement) (*conn, error) {
	switch {
	case !slices.ContainsFunc(statements, func(s hostStatement) bool { return r.isLocking(s.text) }):
		return r.session.prepareConn(ctx, statements...)
	case len(statements) > 1:
		r.err = errLockInBatch
		return nil, r.err
	}
	return r.locker.prepareConn(ctx, statements...)
}

// Err implements lease.Session.
func (r *routingSession) Err() error { return cmp.Or(r.session.Err(), r.locker.Err()) }

// Enqueue implements lease.Queuer. This session never commits, so it queues nothing.
func (*routingSession) Enqueue(string, []any) bool { return false }

// ExecContext implements lease.Session.
func (r *routingSession) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	return execOn(ctx, r, statement, args)
}

// QueryContext implements lease.Session.
func (r *routingSession) QueryContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Rows, error) {
	return queryOn(ctx, r, trimLockingClause(statement), args)
}
