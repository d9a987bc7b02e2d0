package lease

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
)

var (
	errSavepointOpen  = errors.New("store: a transaction that the callback began is still open; commit it or roll it back")
	errSavepointOrder = errors.New("store: transactions that a callback begins are nested, and must end in reverse order")
)

// BeginTx serves store.BeginTx, and GORM. The transaction is a savepoint, so it ignores
// options. It also ignores the cancellation of ctx: a rollback in the background could
// undo the callback's later statements.
func (c *Conn) BeginTx(ctx context.Context, _ *sql.TxOptions) (*sql.Tx, error) {
	db, err := c.openBoundDB()
	if err != nil {
		return nil, err
	}
	return db.BeginTx(context.WithValue(c.lifetime, statementContextKey{}, ctx), nil)
}

// statementContextKey is the key of the context under which a savepoint's statements run.
type statementContextKey struct{}

func (p proxy) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	return p.lease.BeginSavepoint(ctx.Value(statementContextKey{}).(context.Context))
}

// A Savepoint is a transaction of the host's, nested in the leased one.
type Savepoint struct {
	lease *Conn
	ctx   context.Context
	depth int
}

// BeginSavepoint opens a savepoint. Unless it ends before the lease does, the leased
// transaction cannot commit.
func (c *Conn) BeginSavepoint(ctx context.Context) (*Savepoint, error) {
	s := &Savepoint{lease: c, ctx: context.WithoutCancel(ctx)}
	return s, c.RunStatement(func() (io.Closer, error) {
		s.depth = c.savepointCount + 1
		err := s.execCommand(ctx, "SAVEPOINT")
		if err == nil {
			c.savepointCount++
		}
		return nil, err
	})
}

// Commit keeps the savepoint's writes, which commit only with the leased transaction.
func (s *Savepoint) Commit() error { return s.end("RELEASE") }

// Rollback undoes the savepoint's writes, even after a failed statement.
func (s *Savepoint) Rollback() error { return s.end("ROLLBACK TO", "RELEASE") }

func (s *Savepoint) end(commands ...string) error {
	c := s.lease
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.checkActive(); err != nil {
		return err
	}
	if s.depth != c.savepointCount {
		c.savepointErr = errSavepointOrder
		return c.savepointErr
	}
	for _, command := range commands {
		if c.savepointErr = s.execCommand(s.ctx, command); c.savepointErr != nil {
			return c.savepointErr // the caller may ignore it, so it fails the leased transaction
		}
	}
	c.savepointCount--
	return nil
}

func (s *Savepoint) execCommand(ctx context.Context, command string) error {
	_, err := s.lease.session.ExecContext(ctx, fmt.Sprintf("%s nilscript_tx_%d", command, s.depth), nil)
	return err
}
