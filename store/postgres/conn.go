package postgres

import (
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/nilscript-go/nilscript/store/internal/pin"
)

// A conn is one connection of a pool, with its database/sql and pgx interfaces.
type conn struct {
	std   *stdlib.Conn
	pgx   *pgx.Conn
	unpin func(reuse bool)
}

// A connSource provides connections.
type connSource interface {
	acquireConn(ctx context.Context) (*conn, error)
}

// A sharedPool is the pool that the store shares with the host.
type sharedPool struct{ db *sql.DB }

func (p sharedPool) acquireConn(ctx context.Context) (*conn, error) {
	std, unpin, err := pin.AcquireConn[*stdlib.Conn](ctx, p.db)
	if err != nil {
		return nil, err
	}
	return &conn{std, std.Conn(), unpin}, nil
}

// maxStaleConns bounds how many closed connections one call discards.
const maxStaleConns = 100

// A query adds statements to a batch, with the callbacks that read their results.
// It may be called again for a retry, and then resets its results.
type query func(*pgx.Batch)

// acquireAndSend returns a connection on which q has succeeded. After a server
// restart the pool is full of closed connections, so q must be safe to repeat.
func acquireAndSend(ctx context.Context, source connSource, q query) (*conn, error) {
	for staleCount := 0; ; staleCount++ {
		c, err := source.acquireConn(ctx)
		if err != nil {
			return nil, err
		}
		var b pgx.Batch
		q(&b)
		if err = c.sendBatch(ctx, &b); err == nil {
			return c, nil
		}
		isStale := c.pgx.IsClosed()
		c.release()
		if !isStale || ctx.Err() != nil || staleCount == maxStaleConns {
			return nil, err
		}
	}
}

// The transaction states that the server reports.
const (
	txIdle   = 'I'
	txOpen   = 'T'
	txFailed = 'E'
)

// rollbackTimeout is short, because closing the connection also rolls back.
const rollbackTimeout = 2 * time.Second

// release rolls back any transaction, and returns the connection to its source, or
// closes it if it is not reusable.
func (c *conn) release() {
	pgConn := c.pgx.PgConn()
	if !pgConn.IsClosed() && pgConn.TxStatus() != txIdle {
		ctx, cancel := context.WithTimeout(context.Background(), rollbackTimeout)
		defer cancel()
		_ = pgConn.Exec(ctx, `ROLLBACK`).Close() // TxStatus shows whether it succeeded
	}
	c.unpin(!pgConn.IsClosed() && !pgConn.IsBusy() && pgConn.TxStatus() == txIdle)
}

// sendBatch runs b in one round trip.
func (c *conn) sendBatch(ctx context.Context, b *pgx.Batch) error {
	return c.pgx.SendBatch(ctx, b).Close()
}
