package lease_test

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
)

// beginAndInsert begins a transaction that inserts order n.
func beginAndInsert(ctx context.Context, t *testing.T, tx store.Tx, n int) *sql.Tx {
	nested, err := store.BeginTx(ctx, tx.Conn())
	require.NoError(t, err)
	_, err = nested.ExecContext(ctx, `INSERT INTO orders VALUES ($1)`, n)
	require.NoError(t, err)
	return nested
}

func TestBeginTx_NestsSavepoints(t *testing.T) {
	runOnSQLStores(t, func(t *testing.T, s fixture) {
		require.NoError(t, s.runUpdate(func(ctx context.Context, tx store.Tx) error {
			outer, inner := beginAndInsert(ctx, t, tx, 1), beginAndInsert(ctx, t, tx, 2)
			_, err := inner.ExecContext(ctx, `INSERT INTO orders VALUES (1)`)
			require.Error(t, err)
			return errors.Join(inner.Rollback(), beginAndInsert(ctx, t, tx, 4).Commit(), outer.Commit())
		}))
		var sum int
		require.NoError(t, s.Read("").Conn().QueryRowContext(t.Context(), `SELECT sum(n) FROM orders`).Scan(&sum))
		assert.Equal(t, 1+4, sum)
	})
}

func TestBeginTx_CommitsOnlyWithUpdate(t *testing.T) {
	errCallback := errors.New("the callback failed")
	runOnSQLStores(t, func(t *testing.T, s fixture) {
		assert.ErrorIs(t, s.assertFailsAlone(func(ctx context.Context, tx store.Tx) error {
			return errors.Join(beginAndInsert(ctx, t, tx, -1).Commit(), errCallback)
		}), errCallback)
	})
}

func TestBeginTx_MisuseFailsUpdate(t *testing.T) {
	runOnSQLStores(t, func(t *testing.T, s fixture) {
		for expectedError, endTransactions := range map[string]func(outer, inner *sql.Tx){
			"still open":    func(_, inner *sql.Tx) { _ = inner.Commit() },
			"reverse order": func(outer, inner *sql.Tx) { _, _ = outer.Commit(), inner.Rollback() },
		} {
			assert.ErrorContains(t, s.assertFailsAlone(func(ctx context.Context, tx store.Tx) error {
				endTransactions(beginAndInsert(ctx, t, tx, -1), beginAndInsert(ctx, t, tx, -2))
				return nil
			}), expectedError)
		}
	})
}

func TestBeginTx_OnPoolIsRealTransaction(t *testing.T) {
	runOnSQLStores(t, func(t *testing.T, s fixture) {
		tx, err := store.BeginTx(t.Context(), s.Read("").Conn())
		require.NoError(t, err)
		_, err = tx.ExecContext(t.Context(), `INSERT INTO orders VALUES (1)`)
		require.NoError(t, err)
		assert.Zero(t, s.countOrders())
		require.NoError(t, tx.Commit())
		assert.Equal(t, 1, s.countOrders())
	})
}
