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

func TestProxy_KeepsDriverTypes(t *testing.T) {
	runOnSQLStores(t, func(t *testing.T, s fixture) {
		type cents int32
		require.NoError(t, s.runUpdate(func(ctx context.Context, tx store.Tx) error {
			result, err := tx.Conn().ExecContext(ctx, `INSERT INTO orders VALUES ($1), ($2)`, cents(1), sql.NullInt64{Int64: 2, Valid: true})
			require.NoError(t, err)
			affected, err := result.RowsAffected()
			assert.EqualValues(t, 2, affected)
			return err
		}))
		readColumnType := func(c store.Conn) sql.ColumnType {
			rows, err := c.QueryContext(t.Context(), `SELECT n FROM orders`)
			require.NoError(t, err)
			defer rows.Close()
			types, err := rows.ColumnTypes()
			require.NoError(t, errors.Join(err, rows.Err()))
			return *types[0]
		}
		require.NoError(t, s.runUpdate(func(_ context.Context, tx store.Tx) error {
			actual, expected := readColumnType(tx.Conn()), readColumnType(s.Read("").Conn())
			assert.Equal(t, expected.DatabaseTypeName(), actual.DatabaseTypeName())
			assert.Equal(t, expected.ScanType(), actual.ScanType())
			return nil
		}))
	})
}
