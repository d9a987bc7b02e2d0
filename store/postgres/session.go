package postgres

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

var (
	errDisconnected = errors.New("postgres: the transaction lost its connection, and was rolled back")
	errAborted      = errors.New("postgres: a statement failed, which aborts the whole transaction even if the error is ignored")
	errEndedByHost  = errors.New("postgres: a verb may not end its transaction; return an error to roll back")
	errBusy         = errors.New("postgres: the rows of an earlier query are still open; close them first")
)

// A hostStatement is one statement, or script, of the host's.
type hostStatement struct {
	text string
	args []any
}

func newHostStatement(text string, args []driver.NamedValue) hostStatement {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	return hostStatement{text, values}
}

// A hostSession is an open transaction that runs the host's SQL.
type hostSession interface {
	// prepareConn returns the connection on which to run statements, after it has
	// sent whatever must precede them.
	prepareConn(ctx context.Context, statements ...hostStatement) (*conn, error)
}

// A session is the [hostSession] of an update or an effect.
type session struct {
	*conn

	queue   pgx.Batch // sent before the host's next statement, or with the commit
	guarded bool      // the guard cursor is open, or queued
	err     error     // why it may not commit, although the server would allow it

	history         statementHistory
	exportsSnapshot bool   // it is SERIALIZABLE, and has not exported its snapshot yet
	snapshot        string // the id, once exported
}

// Err implements lease.Session.
func (s *session) Err() error {
	switch pgConn := s.pgx.PgConn(); {
	case pgConn.IsClosed():
		return errDisconnected
	case pgConn.TxStatus() == txFailed:
		return errAborted
	case pgConn.TxStatus() != txOpen:
		return errEndedByHost
	}
	return s.err
}

// queueGuard prepares an update's transaction for the host's first statement.
func (s *session) queueGuard() {
	if !s.guarded {
		s.queue.Queue(resetPlanner)
		s.queue.Queue(openGuard)
		s.guarded = true
	}
}

func (s *session) prepareConn(ctx context.Context, statements ...hostStatement) (*conn, error) {
	if s.pgx.PgConn().IsBusy() {
		return nil, errBusy
	}
	for _, statement := range statements {
		if containsRollback(statement.text) {
			s.err = errEndedByHost
			return nil, s.err
		}
		if s.exportsSnapshot && containsFold(statement.text, "savepoint") {
			s.queueSnapshotExport() // which is impossible inside one
		}
	}
	s.history.addStatements(statements...)
	if s.queueGuard(); s.queue.Len() > 0 {
		s.err = s.sendBatch(ctx, &s.queue)
		s.queue = pgx.Batch{}
	}
	return s.conn, s.err
}

// The guard cursor stops every COMMIT, but nothing on the server can stop a ROLLBACK,
// after which the rest of a script would commit by itself. So this matches one wherever
// a statement could start, even inside a string. Group 1 is set for ROLLBACK TO.
var rollbackPattern = regexp.MustCompile(`(?:^|;|\*/|--[^\r\n]*[\r\n])\s*(?:abort\b|rollback\b(\s+((work|transaction)\s+)?to\b)?)`)

func containsRollback(statement string) bool {
	statement = strings.ToLower(statement)
	if !strings.Contains(statement, "rollback") && !strings.Contains(statement, "abort") {
		return false // far quicker than the pattern
	}
	return slices.ContainsFunc(rollbackPattern.FindAllStringSubmatch(statement, -1), func(match []string) bool { return match[1] == "" })
}

// maxQueuedStatements bounds the memory of a session's queue.
const maxQueuedStatements = 4096

// Enqueue implements lease.Queuer. It queues only a statement with args, since any other
// may be a script, and only if those args cannot change before it is sent.
func (s *session) Enqueue(statement string, args []any) (queued bool) {
	if len(args) == 0 || s.queue.Len() >= maxQueuedStatements || containsRollback(statement) {
		return false
	}
	args = slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case nil, bool, int, int32, int64, float64, string, time.Time:
		case []byte:
			args[i] = bytes.Clone(arg)
		default:
			return false
		}
	}
	s.queueGuard()
	s.queue.Queue(statement, args...)
	s.history.addStatements(hostStatement{statement, args})
	return true
}

// CheckNamedValue implements lease.Session.
func (s *session) CheckNamedValue(arg *driver.NamedValue) error { return s.std.CheckNamedValue(arg) }

// ExecContext implements lease.Session.
func (s *session) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	return execOn(ctx, s, statement, args)
}

// QueryContext implements lease.Session.
func (s *session) QueryContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Rows, error) {
	return queryOn(ctx, s, statement, args)
}

func execOn(ctx context.Context, s hostSession, statement string, args []driver.NamedValue) (driver.Result, error) {
	c, err := s.prepareConn(ctx, newHostStatement(statement, args))
	if err != nil {
		return nil, err
	}
	return c.std.ExecContext(ctx, statement, args)
}

func queryOn(ctx context.Context, s hostSession, statement string, args []driver.NamedValue) (driver.Rows, error) {
	c, err := s.prepareConn(ctx, newHostStatement(statement, args))
	if err != nil {
		return nil, err
	}
	return c.std.QueryContext(ctx, statement, args)
}
