package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// probeTimeout bounds the connection by which Open finds a pooler.
const probeTimeout = 30 * time.Second

// chooseExecMode returns a mode without named statements if config leads to a pooler,
// which may run each transaction in another session. A pooler gives its clients process
// ids of its own, since it has to route their cancellations.
func chooseExecMode(ctx context.Context, config *pgx.ConnConfig) (pgx.QueryExecMode, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	c, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return 0, err
	}
	defer c.Close(ctx)
	var serverPID uint32
	if err := c.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeExec).Scan(&serverPID); err != nil {
		return 0, err
	}
	if serverPID != c.PgConn().PID() {
		return pgx.QueryExecModeCacheDescribe, nil
	}
	return pgx.QueryExecModeCacheStatement, nil
}
