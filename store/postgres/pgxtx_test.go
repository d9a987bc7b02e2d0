package postgres_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/store/postgres"
)

// placeOrders is a service that commits the transaction that it is given. Its nested one fails.
func placeOrders(ctx context.Context, t *testing.T, tx pgx.Tx) error {
	defer func() { assert.ErrorIs(t, tx.Rollback(ctx), pgx.ErrTxClosed) }()
	_, err := tx.Exec(ctx, `INSERT INTO orders VALUES (1)`)
	require.NoError(t, err)
	require.ErrorContains(t, pgx.BeginFunc(ctx, tx, func(nested pgx.Tx) error {
		_, err := nested.Exec(ctx, `INSERT INTO orders VALUES (2); INSERT INTO orders VALUES (1)`)
		return err
	}), "duplicate key")
	return tx.Commit(ctx)
}

func TestBeginPgx_CommitsOnlyWithEffect(t *testing.T) {
	s := openOrdersStore(t, "")
	for _, c := range []struct {
		err            error
		expectedOrders string
	}{{errCallback, "0"}, {nil, "1"}} {
		err := runEffect(t, s, reserveAttempt(t, s, "", "a"), func(ctx context.Context, effect effectstore.Tx) error {
			tx, err := postgres.BeginPgx(ctx, effect.Conn())
			require.NoError(t, err)
			require.NoError(t, placeOrders(ctx, t, tx))
			_, err = tx.Exec(ctx, `INSERT INTO orders VALUES (3)`)
			require.ErrorIs(t, err, pgx.ErrTxClosed)
			return c.err
		})
		assert.ErrorIs(t, err, c.err)
		assert.Equal(t, c.expectedOrders, queryString(t, s.DB(), sumOrders))
	}
	_, err := postgres.BeginPgx(t.Context(), s.Read("").Conn())
	assert.ErrorContains(t, err, "needs the Conn of an effect")
}
