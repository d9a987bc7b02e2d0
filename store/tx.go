package store

import (
	"context"
	"database/sql"
	"fmt"
)

// BeginTx returns a transaction on c, for code that takes a [*sql.Tx].
//
// If c is an effect's or an update's, the transaction is a savepoint: its Commit takes
// effect only when the effect commits, and its Rollback undoes every statement on c since
// BeginTx. End it before the callback returns, or the effect fails.
func BeginTx(ctx context.Context, c Conn) (*sql.Tx, error) {
	beginner, ok := c.(interface {
		BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error)
	})
	if !ok {
		return nil, fmt.Errorf("store: the Conn is a %T, which has no BeginTx method", c)
	}
	return beginner.BeginTx(ctx, nil)
}
