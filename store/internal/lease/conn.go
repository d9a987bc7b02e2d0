package lease

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"sync"

	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// A Session is an open transaction on a real connection.
type Session interface {
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker

	// Err returns nil while the transaction is open and able to commit.
	Err() error
}

// A Queuer is a Session that can buffer a statement, to send it with a later one.
type Queuer interface {
	Enqueue(query string, args []any) (queued bool)
}

// A Conn is the store.Conn of one run of a callback.
type Conn struct {
	manager *Manager
	session Session

	// mu guards the session too: database/sql closes rows from its own goroutine
	// when their context is cancelled.
	mu          sync.Mutex
	openResults map[io.Closer]struct{}
	used        bool
	released    bool
	lastErr     error

	// These are created by the first PrepareContext or BeginTx.
	boundDB     *sql.DB
	lifetime    context.Context
	endLifetime context.CancelFunc

	savepointCount int // open ones
	savepointErr   error
}

// Session returns the leased session. Use it only inside [Conn.RunStatement].
func (c *Conn) Session() Session { return c.session }

// RunStatement calls run, which sends the host's SQL, unless the lease or the
// transaction has ended. Release closes the result, unless CloseResult does first.
func (c *Conn) RunStatement(run func() (result io.Closer, err error)) error {
	return c.RunLocked(func() error {
		c.used = true
		result, err := run()
		if result != nil {
			if c.openResults == nil {
				c.openResults = map[io.Closer]struct{}{}
			}
			c.openResults[result] = struct{}{}
		}
		return err
	})
}

// RunLocked calls run with exclusive use of the session, unless the lease or the
// transaction has ended.
func (c *Conn) RunLocked(run func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.checkActive(); err != nil {
		return err
	}
	if err := c.checkSession(); err != nil {
		return err
	}
	return c.recordError(run())
}

func (c *Conn) checkActive() error {
	if c.released {
		return overlay.ErrEnded
	}
	return c.savepointErr
}

// CloseResult closes a result of RunStatement, if it is still open.
func (c *Conn) CloseResult(result io.Closer) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, open := c.openResults[result]; !open {
		return nil
	}
	delete(c.openResults, result)
	return c.recordError(result.Close())
}

// Release ends the lease. It returns an error if the transaction can no longer commit.
func (c *Conn) Release() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.released = true
	for result := range c.openResults {
		_ = c.recordError(result.Close())
	}
	c.openResults = nil
	if c.boundDB != nil {
		c.endLifetime()
		_ = c.boundDB.Close() // it owns no connection
	}
	if c.savepointCount > 0 {
		c.savepointErr = cmp.Or(c.savepointErr, errSavepointOpen)
	}
	return cmp.Or(c.checkSession(), c.savepointErr)
}

// WasUsed reports whether the host sent or enqueued a statement. Call it after Release.
func (c *Conn) WasUsed() bool { return c.used }

func (c *Conn) recordError(err error) error {
	if err != nil {
		c.lastErr = err
	}
	return err
}

// checkSession adds the last statement's error, which the host may have ignored,
// to the error of an aborted transaction.
func (c *Conn) checkSession() error {
	err := c.session.Err()
	if err != nil && c.lastErr != nil {
		return fmt.Errorf("%w: %w", err, c.lastErr)
	}
	return err
}

// Enqueue serves store.Enqueue.
func (c *Conn) Enqueue(query string, args []any) (queued bool, err error) {
	if queuer, ok := c.session.(Queuer); ok {
		err = c.RunStatement(func() (io.Closer, error) {
			queued = queuer.Enqueue(query, args)
			return nil, nil
		})
	}
	return queued, err
}

// ExecContext implements store.Conn.
func (c *Conn) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return c.manager.db.ExecContext(context.WithValue(ctx, leaseKey{}, c), query, args...)
}

// QueryContext implements store.Conn.
func (c *Conn) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return c.manager.db.QueryContext(context.WithValue(ctx, leaseKey{}, c), query, args...)
}

// QueryRowContext implements store.Conn.
func (c *Conn) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return c.manager.db.QueryRowContext(context.WithValue(ctx, leaseKey{}, c), query, args...)
}

// PrepareContext implements store.Conn. The session caches statements by their
// text, so an error in query appears when the statement first runs.
func (c *Conn) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	db, err := c.openBoundDB()
	if err != nil {
		return nil, err
	}
	return db.PrepareContext(ctx, query)
}

// openBoundDB returns a pool that is bound to the lease, for statements and transactions.
// Those run under contexts that lack leaseKey.
func (c *Conn) openBoundDB() (db *sql.DB, err error) {
	err = c.RunLocked(func() error {
		if c.boundDB == nil {
			c.boundDB = sql.OpenDB(proxy{c})
			c.lifetime, c.endLifetime = context.WithCancel(context.Background())
		}
		db = c.boundDB
		return nil
	})
	return db, err
}
