package sqlite_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/sqlite"
)

// execIgnoringErrors runs scripts and ignores their errors.
func execIgnoringErrors(scripts ...string) testdb.Update {
	return func(ctx context.Context, tx store.Tx) error {
		for _, script := range scripts {
			_, _ = tx.Conn().ExecContext(ctx, script)
		}
		return nil
	}
}

func newOrdersStore(t *testing.T) *sqlite.Store {
	s := newStore(t, openPool(t, ""), sqlite.Config{})
	execScript(t, s.DB(), `CREATE TABLE orders (n INTEGER PRIMARY KEY); INSERT INTO orders VALUES (1)`)
	return s
}

const selectOrders = `SELECT group_concat(n) FROM orders`

func TestSession_LostTransactionWritesNothing(t *testing.T) {
	for _, script := range []string{
		`INSERT OR ROLLBACK INTO orders VALUES (1)`,
		`ROLLBACK; PRAGMA synchronous = OFF; INSERT INTO orders VALUES (7)`,
		`COMMIT`,
	} {
		s := newOrdersStore(t)
		errs := testdb.Group(t, s, "",
			execIgnoringErrors(`INSERT INTO orders VALUES (2)`),
			execIgnoringErrors(`INSERT INTO orders VALUES (8)`, script, `INSERT INTO orders VALUES (9)`),
			execIgnoringErrors(`INSERT INTO orders VALUES (3)`))
		assert.NoError(t, errors.Join(errs[0], errs[2]))
		assert.ErrorContains(t, errs[1], "transaction was rolled back")
		assert.Equal(t, "1,2,3", queryString(t, s.DB(), selectOrders))
		require.NoError(t, runUpdate(t, s, func(_ context.Context, tx store.Tx) error {
			assert.Equal(t, "2", queryString(t, tx.Conn(), `PRAGMA synchronous`))
			return nil
		}))
	}
}

func TestSession_ContinuesAfterError(t *testing.T) {
	s := newOrdersStore(t)
	require.NoError(t, runUpdate(t, s, execIgnoringErrors(`INSERT INTO orders VALUES (1)`, `INSERT INTO orders VALUES (2)`)))
	assert.Equal(t, "1,2", queryString(t, s.DB(), selectOrders))
}

func TestStatementCache_IsTransparent(t *testing.T) {
	s := newOrdersStore(t)
	require.NoError(t, runUpdate(t, s, func(ctx context.Context, tx store.Tx) error {
		c := tx.Conn()
		const query = `SELECT 'a' UNION ALL SELECT 'b'`
		outer, err := c.QueryContext(ctx, query)
		require.NoError(t, err)
		rowCount := 0
		for ; outer.Next(); rowCount++ {
			assert.Equal(t, "a", queryString(t, c, query), "the same query, inside its own loop")
		}
		assert.Equal(t, 2, rowCount)

		for n := range 600 { // extra than the cache holds
			assert.Equal(t, strconv.Itoa(n), queryString(t, c, fmt.Sprint("SELECT ", n)))
		}
		_, err = c.ExecContext(ctx, `INSERT INTO orders VALUES (?), (?)`, 2)
		assert.ErrorContains(t, err, "takes 2 arguments, and got 1")
		_, err = c.ExecContext(ctx, `INSERT INTO orders VALUES (:n)`, sql.Named("n", 5))
		return errors.Join(err, outer.Err())
	}))
	assert.Equal(t, "1,5", queryString(t, s.DB(), selectOrders))
}

func TestStatementCache_FollowsSchemaChange(t *testing.T) {
	s := newOrdersStore(t)
	readColumns := func() (names []string) {
		require.NoError(t, runUpdate(t, s, func(ctx context.Context, tx store.Tx) error {
			rows, err := tx.Conn().QueryContext(ctx, `SELECT * FROM orders`)
			require.NoError(t, err)
			names, err = rows.Columns()
			return errors.Join(err, rows.Err(), rows.Close())
		}))
		return names
	}
	assert.Equal(t, []string{"n"}, readColumns())
	execScript(t, s.DB(), `ALTER TABLE orders ADD total`)
	assert.Equal(t, []string{"n", "total"}, readColumns())
	require.NoError(t, runUpdate(t, s, execIgnoringErrors(`ALTER TABLE orders RENAME total TO due`)))
	assert.Equal(t, []string{"n", "due"}, readColumns())
}
