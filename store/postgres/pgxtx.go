package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/lease"
)

// BeginPgx is [store.BeginTx] for code that takes a [pgx.Tx]. c must be an effect's or an
// update's. The transaction has no Conn, LargeObjects or Prepare, which would outlive the callback.
func BeginPgx(ctx context.Context, c store.Conn) (pgx.Tx, error) {
	leased, ok := c.(*lease.Conn)
	if !ok {
		return nil, fmt.Errorf("postgres: BeginPgx needs the Conn of an effect or an update, and got %T; outside one, use Pgx", c)
	}
	savepoint, err := leased.BeginSavepoint(ctx)
	if err != nil {
		return nil, err
	}
	return &pgxTx{Pgx(c), c, savepoint}, nil
}

// A pgxTx is a [pgx.Tx] on a savepoint.
type pgxTx struct {
	Querier
	conn      store.Conn
	savepoint driver.Tx // nil once it has ended
}

func (tx *pgxTx) Begin(ctx context.Context) (pgx.Tx, error) {
	if tx.savepoint == nil {
		return nil, pgx.ErrTxClosed
	}
	return BeginPgx(ctx, tx.conn)
}

func (tx *pgxTx) Commit(context.Context) error   { return tx.end(driver.Tx.Commit) }
func (tx *pgxTx) Rollback(context.Context) error { return tx.end(driver.Tx.Rollback) }

func (tx *pgxTx) end(endSavepoint func(driver.Tx) error) error {
	savepoint := tx.savepoint
	if savepoint == nil {
		return pgx.ErrTxClosed
	}
	tx.savepoint, tx.Querier = nil, newFailingQuerier(pgx.ErrTxClosed)
	return endSavepoint(savepoint)
}

func (*pgxTx) Conn() *pgx.Conn                { return nil }
func (*pgxTx) LargeObjects() pgx.LargeObjects { return pgx.LargeObjects{} }

func (*pgxTx) Prepare(context.Context, string, string) (*pgconn.StatementDescription, error) {
	return nil, fmt.Errorf("postgres: Prepare in a callback's transaction: %w; pgx caches statements by their text", errors.ErrUnsupported)
}
