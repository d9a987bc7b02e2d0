package postgres_test

import (
	"context"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
	"github.com/nilscript-go/nilscript/store/postgres"
)

// callEveryMethod adds the orders 1 to 4.
func callEveryMethod(t *testing.T, q postgres.Querier) {
	ctx := t.Context()
	_, err := q.Exec(ctx, `INSERT INTO orders VALUES (@n)`, pgx.NamedArgs{"n": 1})
	require.NoError(t, err)
	_, err = q.CopyFrom(ctx, pgx.Identifier{"orders"}, []string{"n"}, pgx.CopyFromRows([][]any{{2}, {3}}))
	require.NoError(t, err)
	var b pgx.Batch
	b.Queue(`INSERT INTO orders VALUES ($1)`, 4)
	require.NoError(t, q.SendBatch(ctx, &b).Close())

	rows, _ := q.Query(ctx, `SELECT n FROM orders ORDER BY n`)
	assert.Nil(t, rows.Conn())
	all, err := pgx.CollectRows(rows, pgx.RowTo[int])
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2, 3, 4}, all)
	var n int
	require.NoError(t, q.QueryRow(ctx, `SELECT n FROM orders ORDER BY n DESC`).Scan(&n))
	assert.Equal(t, 4, n)
	assert.ErrorIs(t, q.QueryRow(ctx, `SELECT n FROM orders WHERE false`).Scan(&n), pgx.ErrNoRows)
}

// assertMethodsFail checks that every method of q fails with message.
func assertMethodsFail(t *testing.T, q postgres.Querier, message string) {
	ctx := t.Context()
	_, err := q.Exec(ctx, `SELECT 1`)
	assert.ErrorContains(t, err, message)
	_, err = q.CopyFrom(ctx, pgx.Identifier{"orders"}, []string{"n"}, pgx.CopyFromRows(nil))
	assert.ErrorContains(t, err, message)
	rows, err := q.Query(ctx, `SELECT 1`)
	assert.ErrorContains(t, err, message)
	assert.ErrorContains(t, rows.Err(), message)
	assert.ErrorContains(t, q.QueryRow(ctx, `SELECT 1`).Scan(new(int)), message)
	assert.ErrorContains(t, q.SendBatch(ctx, new(pgx.Batch)).Close(), message)
}

func TestPgx_UsesTransactionOrPool(t *testing.T) {
	runWithEachConstructor(t, func(t *testing.T, s *postgres.Store, _ *testdb.Proxy) {
		var retained postgres.Querier
		for _, expected := range []error{errors.New("roll back"), nil} {
			assert.Equal(t, expected, runUpdate(t, s, func(_ context.Context, tx store.Tx) error {
				retained = postgres.Pgx(tx.Conn())
				callEveryMethod(t, retained)
				assert.Equal(t, "1,2,3,4", queryString(t, tx.Conn(), selectOrders))
				assert.Empty(t, queryString(t, s.DB(), selectOrders))
				return expected
			}))
		}
		assert.Equal(t, "1,2,3,4", queryString(t, s.DB(), selectOrders))
		assertMethodsFail(t, retained, overlay.ErrEnded.Error())

		execScript(t, s.DB(), `DELETE FROM orders`)
		pool := postgres.Pgx(s.Read("").Conn())
		callEveryMethod(t, pool)
		assert.Error(t, pool.QueryRow(t.Context(), `invalid`).Scan())
	})
}

func TestPgx_RejectsOtherStores(t *testing.T) {
	assertMethodsFail(t, postgres.Pgx(nil), "needs the Conn of a PostgreSQL store")
	require.NoError(t, runUpdate(t, testdb.SQLite(t).Open(t), func(_ context.Context, tx store.Tx) error {
		assertMethodsFail(t, postgres.Pgx(tx.Conn()), "needs the Conn of a PostgreSQL store")
		return nil
	}))
}

func TestPgx_OpenResultsAreClosed(t *testing.T) {
	runWithEachConstructor(t, func(t *testing.T, s *postgres.Store, _ *testdb.Proxy) {
		var rows pgx.Rows
		errs := testdb.Group(t, s, "",
			func(ctx context.Context, tx store.Tx) (err error) {
				rows, err = postgres.Pgx(tx.Conn()).Query(ctx, `SELECT generate_series(1, 10000)`)
				assertMethodsFail(t, postgres.Pgx(tx.Conn()), "still open")
				return err
			},
			func(ctx context.Context, tx store.Tx) error {
				var b pgx.Batch
				b.Queue(`INSERT INTO orders VALUES (1)`)
				postgres.Pgx(tx.Conn()).SendBatch(ctx, &b)
				return nil
			},
			func(ctx context.Context, tx store.Tx) error {
				postgres.Pgx(tx.Conn()).QueryRow(ctx, `INSERT INTO orders VALUES (2) RETURNING n`)
				assert.False(t, rows.Next())
				return nil
			},
			execIgnoringErrors(`INSERT INTO orders VALUES (3)`))
		assert.NoError(t, errors.Join(errs...))
		assert.Equal(t, "1,2,3", queryString(t, s.DB(), selectOrders))
	})
}

func TestPgx_IgnoredErrorFailsOneUpdate(t *testing.T) {
	runWithEachConstructor(t, func(t *testing.T, s *postgres.Store, _ *testdb.Proxy) {
		errs := testdb.Group(t, s, "",
			execIgnoringErrors(`INSERT INTO orders VALUES (1)`),
			execIgnoringErrors(`INSERT INTO orders VALUES (8)`, `INSERT INTO orders VALUES (1)`),
			func(ctx context.Context, tx store.Tx) error {
				_, _ = postgres.Pgx(tx.Conn()).Query(ctx, `SELECT 1 / (5 - n) FROM generate_series(1, 9) AS n`)
				return nil
			},
			execIgnoringErrors(`SAVEPOINT own`, `INSERT INTO orders VALUES (9)`, `ROLLBACK TO own`, `INSERT INTO orders VALUES (2)`),
			execIgnoringErrors(`SAVEPOINT own`, `INSERT INTO orders VALUES (1)`, `ROLLBACK TO own`, `INSERT INTO orders VALUES (3)`))
		assert.NoError(t, errors.Join(errs[0], errs[3]))
		assert.ErrorContains(t, errs[1], "duplicate key")
		assert.ErrorContains(t, errs[2], "division by zero")
		assert.ErrorContains(t, errs[4], "aborts the whole transaction")
		assert.Equal(t, "1,2", queryString(t, s.DB(), selectOrders))
	})
}

func TestPgx_BatchCannotEndTransaction(t *testing.T) {
	runWithEachConstructor(t, func(t *testing.T, s *postgres.Store, _ *testdb.Proxy) {
		for _, sql := range []string{`rollback`, ` Abort AND CHAIN`, `COMMIT`, `/**/ COMMIT AND CHAIN`} {
			assert.ErrorContains(t, runUpdate(t, s, func(ctx context.Context, tx store.Tx) error {
				var b pgx.Batch
				b.Queue(`INSERT INTO orders VALUES (1)`)
				b.Queue(sql)
				b.Queue(`INSERT INTO orders VALUES (2)`)
				return postgres.Pgx(tx.Conn()).SendBatch(ctx, &b).Close()
			}), "a verb may not")
		}
		assert.Empty(t, queryString(t, s.DB(), selectOrders))
	})
}
