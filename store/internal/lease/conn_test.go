package lease_test

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// A fixture is a real store with the host's tables. Both databases take $1.
type fixture struct {
	store.Store
	t *testing.T
}

func runOnSQLStores(t *testing.T, test func(*testing.T, fixture)) {
	for name, db := range map[string]func(testing.TB) testdb.DB{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		t.Run(name, func(t *testing.T) {
			s := fixture{db(t).Open(t), t}
			_, err := s.Read("").Conn().ExecContext(t.Context(), `
				CREATE TABLE orders (n INTEGER PRIMARY KEY);
				CREATE TABLE refunds (of INTEGER REFERENCES orders DEFERRABLE INITIALLY DEFERRED)`)
			require.NoError(t, err)
			test(t, s)
		})
	}
}

func (s fixture) runUpdate(fn testdb.Update) error { return s.Update(s.t.Context(), store.Scope{}, fn) }

func (s fixture) countOrders() (n int) {
	require.NoError(s.t, s.Read("").Conn().QueryRowContext(s.t.Context(), `SELECT count(*) FROM orders`).Scan(&n))
	return n
}

func insertOrder(n int) testdb.Update {
	return func(ctx context.Context, tx store.Tx) error {
		_, err := tx.Conn().ExecContext(ctx, `INSERT INTO orders VALUES ($1)`, n)
		return err
	}
}

// assertFailsAlone checks that failing fails in the middle of a group of 20 valid
// updates, that each of those commits once, and that failing adds no order.
func (s fixture) assertFailsAlone(failing testdb.Update) error {
	initialCount := s.countOrders()
	var updates []testdb.Update
	for i := range 20 {
		updates = append(updates, insertOrder(initialCount+i))
	}
	errs := testdb.Group(s.t, s, "", slices.Insert(updates, 10, failing)...)
	err := errs[10]
	assert.Error(s.t, err)
	assert.NotErrorIs(s.t, err, store.ErrInDoubt)
	assert.NoError(s.t, errors.Join(slices.Delete(errs, 10, 11)...))
	assert.Equal(s.t, initialCount+20, s.countOrders())
	return err
}

func TestConn_DeferredConstraintFailsAlone(t *testing.T) {
	runOnSQLStores(t, func(t *testing.T, s fixture) {
		err := s.assertFailsAlone(func(ctx context.Context, tx store.Tx) error {
			_, err := tx.Conn().ExecContext(ctx, `INSERT INTO orders VALUES (-1); INSERT INTO refunds VALUES (-2)`)
			return err
		})
		assert.Regexp(t, `(?i)foreign key`, err)
	})
}

func TestEnqueue_KeepsStatementOrder(t *testing.T) {
	runOnSQLStores(t, func(t *testing.T, s fixture) {
		var sum int
		require.NoError(t, s.runUpdate(func(ctx context.Context, tx store.Tx) error {
			return errors.Join(
				store.Enqueue(ctx, tx.Conn(), `INSERT INTO orders VALUES ($1)`, 1),
				store.Enqueue(ctx, tx.Conn(), `INSERT INTO orders VALUES ($1)`, sql.NullInt64{Int64: 2, Valid: true}),
				store.Enqueue(ctx, tx.Conn(), `UPDATE orders SET n = n * $1`, 10),
				tx.Conn().QueryRowContext(ctx, `SELECT sum(n) FROM orders`).Scan(&sum),
				store.Enqueue(ctx, tx.Conn(), `INSERT INTO orders VALUES ($1)`, 3))
		}))
		assert.Equal(t, 30, sum)
		assert.Equal(t, 3, s.countOrders())
	})
}

func TestEnqueue_FailsAlone(t *testing.T) {
	errCallback := errors.New("the callback failed")
	runOnSQLStores(t, func(t *testing.T, s fixture) {
		for statement, callbackErr := range map[string]error{
			`INSERT INTO orders VALUES (-1)`:   nil,
			`INSERT INTO absent VALUES (-2)`:   nil,
			`INSERT INTO orders VALUES (-300)`: errCallback,
		} {
			err := s.assertFailsAlone(func(ctx context.Context, tx store.Tx) error {
				return errors.Join(store.Enqueue(ctx, tx.Conn(), `INSERT INTO orders VALUES (-1)`), store.Enqueue(ctx, tx.Conn(), statement), callbackErr)
			})
			assert.Equal(t, callbackErr != nil, errors.Is(err, errCallback), statement)
		}
	})
}

func TestConn_CannotEndTransaction(t *testing.T) {
	runOnSQLStores(t, func(_ *testing.T, s fixture) {
		for _, script := range []string{
			`/**/ COMMIT`,
			`/**/ END`,
			`/**/ ROLLBACK`,
			`/**/ ROLLBACK; BEGIN`,
			`ROLLBACK; INSERT INTO orders VALUES (-2)`,
			`INSERT INTO orders VALUES (-2); COMMIT; BEGIN`,
			`SELECT 1; ROLLBACK; INSERT INTO orders VALUES (-2)`,
			"SELECT 1; -- undo\nrollback; INSERT INTO orders VALUES (-2)",
			"-- SELECT\nCOMMIT",
		} {
			_ = s.assertFailsAlone(func(ctx context.Context, tx store.Tx) error {
				_ = insertOrder(-1)(ctx, tx)
				_, _ = tx.Conn().ExecContext(ctx, script)
				_ = insertOrder(-3)(ctx, tx)
				return nil
			})
		}
	})
}

func TestConn_CancelledStatementFailsAlone(t *testing.T) {
	runOnSQLStores(t, func(t *testing.T, s fixture) {
		err := s.assertFailsAlone(func(ctx context.Context, tx store.Tx) error {
			shortCtx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
			defer cancel()
			_, _ = tx.Conn().ExecContext(shortCtx, `WITH RECURSIVE infinite (n) AS (SELECT 1 UNION ALL SELECT n FROM infinite)
				INSERT INTO orders SELECT n FROM infinite WHERE n = 0`)
			_ = insertOrder(-1)(ctx, tx)
			return nil
		})
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	})
}

func TestRelease_InvalidatesHandles(t *testing.T) {
	runOnSQLStores(t, func(t *testing.T, s fixture) {
		ctx := context.WithoutCancel(t.Context()) // so that database/sql closes nothing by itself
		var retained store.Tx
		var stmt *sql.Stmt
		var rows *sql.Rows
		retainHandles := func(_ context.Context, tx store.Tx) (err error) {
			retained = tx
			if stmt, err = tx.Conn().PrepareContext(ctx, `SELECT n FROM orders`); err != nil {
				return err
			}
			if rows, err = stmt.QueryContext(ctx); err != nil || !rows.Next() {
				return errors.Join(err, rows.Err(), sql.ErrNoRows)
			}
			return rows.Scan(new(sql.RawBytes))
		}
		leaveRowUnscanned := func(_ context.Context, tx store.Tx) error {
			return tx.Conn().QueryRowContext(ctx, `SELECT n FROM orders`).Err()
		}
		assertHandlesFail := func(context.Context, store.Tx) error {
			assert.ErrorIs(t, insertOrder(-1)(ctx, retained), overlay.ErrEnded)
			assert.ErrorIs(t, retained.Conn().QueryRowContext(ctx, `SELECT 1`).Scan(new(int)), overlay.ErrEnded)
			_, err := retained.Conn().PrepareContext(ctx, `SELECT 1`)
			assert.ErrorIs(t, err, overlay.ErrEnded)
			_, err = retained.Get(ctx, store.Key{Kind: "thing"})
			assert.ErrorIs(t, err, overlay.ErrEnded)
			_, err = stmt.ExecContext(ctx)
			assert.Error(t, err)
			assert.False(t, rows.Next())
			assert.ErrorIs(t, rows.Err(), overlay.ErrEnded)
			return nil
		}
		require.NoError(t, errors.Join(testdb.Group(t, s, "", insertOrder(1), insertOrder(2), retainHandles, assertHandlesFail, leaveRowUnscanned, insertOrder(3))...))
		require.NoError(t, assertHandlesFail(ctx, nil))
		require.NoError(t, s.runUpdate(insertOrder(4)))
		assert.Equal(t, 4, s.countOrders())
	})
}
