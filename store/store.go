package store

import (
	"context"
	"database/sql"
	"errors"
)

// A Store holds the records and logs of any number of workspaces.
// It is safe for concurrent use.
type Store interface {
	// Update runs fn in a transaction on one workspace.
	//
	// Updates of one workspace are serial, across processes too. If Update
	// returns nil, all that fn read or wrote, through the Tx and through its Conn,
	// is durable. If it returns an error, none of it happened, unless the error is
	// [ErrInDoubt]. An error from fn is returned as it is, and a panic in fn
	// rolls back and continues in the caller.
	//
	// A store may run fn more than once and on another goroutine, so fn must be
	// repeatable; only its last run counts, and it has ended when Update
	// returns. Cancelling ctx abandons an update that has not begun. Once it
	// has, fn runs under a context with the values of ctx and the store's own
	// deadline. An Update under that context is [ErrNested].
	Update(ctx context.Context, scope Scope, fn func(context.Context, Tx) error) error

	// Read returns a view of one workspace that waits for no update. Each call
	// on it sees every update that has returned, and no part of one that has
	// not committed.
	Read(workspace string) Reader

	// Due returns records of any workspace whose time has come, earliest first.
	// It claims nothing: the caller does that, in an Update.
	Due(ctx context.Context, q DueQuery) ([]Due, error)
}

// A Scope describes an update before it runs.
type Scope struct {
	Workspace string

	// Reads names records that the update will probably get, so that a store
	// can fetch them in one round trip. It is only a hint.
	Reads []Key

	// Urgent marks an owner's stop control. A store that can runs it before the
	// updates that are queued, on a connection that nothing else uses. It is only a hint.
	Urgent bool

	// Alone asks for a database transaction that no other update shares.
	Alone bool

	// Erases says that the update removes personal values. A store that can
	// clear their earlier copies out of its files does so before it returns.
	Erases bool
}

// A Reader reads one workspace. Callers do not modify the bytes that it returns.
type Reader interface {
	// Get returns one record for each key, in order, as they all stood at one moment.
	// A record that does not exist has a nil Value.
	Get(ctx context.Context, keys ...Key) ([]Record, error)

	// List returns the records in a range, ordered by the bytes of their ids.
	List(ctx context.Context, r Range) ([]Record, error)

	// Log returns up to limit entries of the log, in order, from index from.
	Log(ctx context.Context, from int64, limit int) ([]Entry, error)

	// Conn returns the connection to the host's tables in the same database: the
	// transaction if this is a Tx, else the pool. It is nil if the store is not
	// an SQL database.
	Conn() Conn
}

// A Tx is one update in progress. Its reads see its own writes.
//
// Writes report no error of their own; one that fails, or that breaks a rule of
// [Key], [Record] or [Entry], makes the Update fail.
// Callers do not modify the bytes that they have written. Neither a Tx nor its
// Conn may be used concurrently, or after fn returns.
type Tx interface {
	Reader

	// Put creates or replaces a record, with its due time.
	Put(r Record)

	// Delete removes a record, if it exists.
	Delete(k Key)

	// Append adds to the log. The caller numbers entries from 0, without gaps.
	// An index that is taken fails the update: no entry is ever replaced.
	Append(e Entry)
}

// A Conn runs the host's own SQL. It has the methods that sqlc and GORM accept,
// and none that ends a transaction.
type Conn interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

var (
	// ErrInDoubt means that a commit was sent and no response came, so the update
	// may or may not have committed. The next Update of the workspace sees the final
	// outcome: repeat the update, written so that it recognises its own work.
	ErrInDoubt = errors.New("store: the commit got no response and may have succeeded")

	// ErrNested means that Update was called from inside an update, which would
	// wait for itself. Use the current Tx, or call Update after it returns.
	ErrNested = errors.New("store: Update was called inside another update")

	// ErrClosed means that the store has been closed.
	ErrClosed = errors.New("store: closed")
)
