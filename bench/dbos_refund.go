package main

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	"github.com/jackc/pgx/v5"
)

func (s dbosSetup) newRefundWorkload(h *dbosHost, r row) dbosWorkload {
	return dbosWorkload{
		workflow:     func(ctx dbos.Context, id string) (int, error) { return 1, s.runRefundStep(ctx, h, r, id) },
		createTables: func(ctx context.Context) error { return createRefundTables(ctx, h.pool) },
		checkTables:  func(ctx context.Context, operationCount int) error { return checkRefunds(ctx, h.pool, operationCount) },
	}
}

// runRefundStep runs one refund as one step. On PostgreSQL each set-up uses READ
// COMMITTED, the default of DBOS and of the server, which the row lock makes correct.
//
// RunAsStep commits before its checkpoint, so a crash can repeat the step. The
// primary key of refunds then prevents a second refund.
func (s dbosSetup) runRefundStep(ctx dbos.Context, h *dbosHost, r row, refundID string) (err error) {
	switch {
	case s.transactional:
		_, err = dbos.RunAsTransaction(ctx, h.source, func(ctx context.Context, tx dbos.Tx) (bool, error) {
			return true, runRefundStatements(ctx, r, refundID, tx.QueryRow, tx.Exec)
		})
	case h.pgxPool != nil:
		_, err = dbos.RunAsStep(ctx, func(ctx context.Context) (bool, error) {
			return true, pgx.BeginFunc(ctx, h.pgxPool, func(tx pgx.Tx) error {
				return runRefundStatements(ctx, r, refundID, tx.QueryRow, tx.Exec)
			})
		})
	default:
		_, err = dbos.RunAsStep(ctx, func(ctx context.Context) (bool, error) {
			return true, runSQLiteRefund(ctx, h.pool, r, refundID)
		})
	}
	return err
}

func runSQLiteRefund(ctx context.Context, pool *sql.DB, r row, refundID string) error {
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := runRefundStatements(ctx, r, refundID, tx.QueryRowContext, tx.ExecContext); err != nil {
		return err
	}
	return tx.Commit()
}

// runRefundStatements does the work of the refund verb. queryRow and exec are the
// methods of one transaction, whose result types differ among DBOS, pgx and database/sql.
func runRefundStatements[Row dbos.Row, Result any](
	ctx context.Context, r row, refundID string,
	queryRow func(context.Context, string, ...any) Row,
	exec func(context.Context, string, ...any) (Result, error),
) error {
	var (
		orderID                           = chooseOrder(refundID)
		customer, currency, storedOrderID string
		refundableMinor, storedMinor      int64
	)
	if err := queryRow(ctx, r.lockOrderSQL(), orderID).Scan(&customer, &currency, &refundableMinor); err != nil {
		return err
	}
	if refundAmountMinor > refundableMinor {
		return fmt.Errorf("amount %s exceeds the refundable balance of order %q", refundAmount, orderID)
	}
	time.Sleep(r.verbDuration)
	if _, err := exec(ctx, updateOrderSQL, refundAmountMinor, orderID); err != nil {
		return err
	}
	if _, err := exec(ctx, insertRefundSQL, refundID, orderID, refundAmountMinor); err != nil {
		return err
	}
	if err := queryRow(ctx, selectRefundSQL, refundID).Scan(&storedOrderID, &storedMinor); err != nil {
		return err
	}
	if storedOrderID != orderID || storedMinor != refundAmountMinor {
		return fmt.Errorf("refund %q has order %q and amount %d; expected %q and %d", refundID, storedOrderID, storedMinor, orderID, refundAmountMinor)
	}
	return nil
}
