package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/nilscript-go/nilscript/store"
)

// commitWith sends the queued statements, the store's own writes and COMMIT in one round trip.
func (s *session) commitWith(ctx context.Context, writes query) error {
	b := &s.queue
	if s.guarded {
		queueChecked(b, invalidCursorName, errEndedByHost, closeGuard)
	}
	writes(b)
	var reachedCommit, committed bool
	b.Queue(requireDurability).Exec(func(pgconn.CommandTag) error {
		reachedCommit = true
		return nil
	})
	b.Queue(`COMMIT`).Exec(func(pgconn.CommandTag) error {
		committed = true
		return nil
	})

	switch err := s.sendBatch(ctx, b); {
	case committed && ctx.Err() != nil:
		// A pool may cancel on the server, which then reports success without its standby.
		return fmt.Errorf("postgres: %w: %w", store.ErrInDoubt, ctx.Err())
	case committed:
		return nil
	case provesRollback(err, reachedCommit):
		return fmt.Errorf("postgres: commit: %w", err)
	default:
		// The locks are held until the server has decided, so the next writer sees the outcome.
		return fmt.Errorf("postgres: %w: %w", store.ErrInDoubt, err)
	}
}

// queueChecked queues a statement whose failure with sqlState wraps cause.
func queueChecked(b *pgx.Batch, sqlState string, cause error, statement string, args ...any) {
	b.Queue(statement, args...).Fn = func(results pgx.BatchResults) error {
		_, err := results.Exec()
		if getSQLState(err) == sqlState {
			return fmt.Errorf("%w: %w", cause, err)
		}
		return err
	}
}

// provesRollback reports whether err proves that the transaction did not commit.
func provesRollback(err error, reachedCommit bool) bool {
	if _, ok := errors.AsType[pgx.ErrPreprocessingBatch](err); ok {
		return true // COMMIT was never sent
	}
	serverErr, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || serverErr.Code == completionUnknown || strings.HasPrefix(serverErr.Code, connectionExceptionClass) {
		return false // no response, or only a pooler's
	}
	// The server skips the statements after an error. But at COMMIT itself, a FATAL
	// error can follow the commit.
	return !reachedCommit || serverErr.SeverityUnlocalized == "ERROR"
}
