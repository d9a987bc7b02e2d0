package postgres

import (
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/lease"
)

// A Querier has the methods that sqlc generates code for, with pgx as its driver.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)
	SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults
}

// Pgx returns c with the methods of pgx: on the transaction if c is an effect's or
// an update's, else on the pool. If c is not from this package's store, every method
// returns an error that says so.
func Pgx(c store.Conn) Querier {
	switch c := c.(type) {
	case poolConn:
		return querier(c.store.shared.runOperation)
	case *lease.Conn:
		switch session := c.Session().(type) {
		case *routingSession:
			return nonLockingQuerier{leasedSession{c, session}.runOperation}
		case hostSession:
			return querier(leasedSession{c, session}.runOperation)
		}
	}
	return newFailingQuerier(fmt.Errorf("postgres: Pgx needs the Conn of a PostgreSQL store, and got %T", c))
}

func newFailingQuerier(err error) querier {
	return func(context.Context, operation, ...hostStatement) (func() error, error) { return nil, err }
}

// An operation uses a connection, and may leave a result open on it.
type operation func(*pgx.Conn) (result io.Closer, err error)

// A querier runs an operation that sends statements. closeResult closes the
// operation's result, if it has one, and is idempotent.
type querier func(ctx context.Context, op operation, statements ...hostStatement) (closeResult func() error, err error)

func (p sharedPool) runOperation(ctx context.Context, op operation, _ ...hostStatement) (func() error, error) {
	c, err := p.acquireConn(ctx)
	if err != nil {
		return nil, err
	}
	var result io.Closer
	defer func() {
		if result == nil {
			c.release()
		}
	}()
	result, err = op(c.pgx)
	return sync.OnceValue(func() error {
		defer c.release()
		return result.Close()
	}), err
}

type leasedSession struct {
	lease   *lease.Conn
	session hostSession
}

func (l leasedSession) runOperation(ctx context.Context, op operation, statements ...hostStatement) (func() error, error) {
	var result io.Closer
	err := l.lease.RunStatement(func() (io.Closer, error) {
		c, err := l.session.prepareConn(ctx, statements...)
		if err == nil {
			result, err = op(c.pgx)
		}
		return result, err
	})
	return sync.OnceValue(func() error { return l.lease.CloseResult(result) }), err
}

func (run querier) Exec(ctx context.Context, sql string, args ...any) (tag pgconn.CommandTag, err error) {
	_, err = run(ctx, func(c *pgx.Conn) (_ io.Closer, err error) {
		tag, err = c.Exec(ctx, sql, args...)
		return nil, err
	}, hostStatement{sql, args})
	return tag, err
}

func (run querier) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (n int64, err error) {
	_, err = run(ctx, func(c *pgx.Conn) (_ io.Closer, err error) {
		n, err = c.CopyFrom(ctx, table, columns, rows)
		return nil, err
	})
	return n, err
}

func (run querier) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	var result pgx.Rows
	closeResult, err := run(ctx, func(c *pgx.Conn) (_ io.Closer, err error) {
		if result, err = c.Query(ctx, sql, args...); err != nil {
			return nil, err
		}
		return rowsCloser{result}, nil
	}, hostStatement{sql, args})
	if err != nil { // pgx lets callers look for the error in the rows
		return pgx.FailedBatchResults(new(pgx.Batch), err).Query()
	}
	return rows{result, closeResult}, nil
}

func (run querier) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	rows, _ := run.Query(ctx, sql, args...)
	return row{rows}
}

func (run querier) SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults {
	statements := make([]hostStatement, b.Len())
	for i, q := range b.QueuedQueries {
		statements[i] = hostStatement{q.SQL, q.Arguments}
	}
	var result pgx.BatchResults
	closeResult, err := run(ctx, func(c *pgx.Conn) (io.Closer, error) {
		result = c.SendBatch(ctx, b)
		return result, nil
	}, statements...)
	if err != nil {
		return pgx.FailedBatchResults(b, err)
	}
	return batchResults{result, closeResult}
}

// A nonLockingQuerier applies [trimLockingClause] to each query.
type nonLockingQuerier struct{ querier }

func (q nonLockingQuerier) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return q.querier.Query(ctx, trimLockingClause(sql), args...)
}

func (q nonLockingQuerier) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return q.querier.QueryRow(ctx, trimLockingClause(sql), args...)
}

type rowsCloser struct{ rows pgx.Rows }

func (c rowsCloser) Close() error {
	c.rows.Close()
	return c.rows.Err()
}

// rows release their connection when they end, and never expose it.
type rows struct {
	pgx.Rows
	closeResult func() error
}

func (r rows) Close()        { _ = r.closeResult() } // Err returns the error
func (rows) Conn() *pgx.Conn { return nil }

func (r rows) Next() bool {
	more := r.Rows.Next()
	if !more {
		r.Close()
	}
	return more
}

type row struct{ rows pgx.Rows }

func (r row) Scan(dest ...any) error {
	_, err := pgx.CollectOneRow(r.rows, func(first pgx.CollectableRow) (struct{}, error) {
		return struct{}{}, first.Scan(dest...)
	})
	return err
}

type batchResults struct {
	pgx.BatchResults
	closeResult func() error
}

func (r batchResults) Close() error { return r.closeResult() }
func (batchResults) Tx() pgx.Tx     { return nil }
