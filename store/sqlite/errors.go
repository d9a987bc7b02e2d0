package sqlite

import (
	"context"
	"errors"
	"fmt"

	"github.com/ncruces/go-sqlite3"
)

// wrapError adds the name of the operation to err, unless that is nil.
func wrapError(ctx context.Context, operation string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("sqlite: %s: %w", operation, annotateError(ctx, err))
}

// annotateError adds the remedy to an error, and the reason to an interruption.
func annotateError(ctx context.Context, err error) error {
	switch {
	case errors.Is(err, sqlite3.BUSY) && ctx.Err() != nil:
		return fmt.Errorf("%w; end the other connection's transaction: %w", err, ctx.Err())
	case errors.Is(err, sqlite3.INTERRUPT) && ctx.Err() != nil:
		return fmt.Errorf("%w: %w", err, ctx.Err())
	case errors.Is(err, sqlite3.FULL):
		return fmt.Errorf("%w; free some space, and updates will resume", err)
	}
	return err
}
