package postgres_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
)

// exhaustPool holds count connections until the test ends, and checks that they are all that the host can get.
func exhaustPool(t *testing.T, db *sql.DB, count int) {
	for range count {
		conn, err := db.Conn(t.Context())
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, db.PingContext(ctx), context.DeadlineExceeded)
}

func TestReserved_ServesExhaustedPool(t *testing.T) {
	const poolSize = 4
	for constructor, hostConnCount := range map[string]int{"Open": 19, "New": poolSize - 1, "NewFromPool": poolSize} {
		t.Run(constructor, func(t *testing.T) {
			db := testdb.Postgres(t)
			proxy, observer := testdb.NewProxy(t, db), db.Open(t)
			s := newOrdersStore(t, constructor, proxy.DB.DSN, poolSize)
			assertServed := func(t *testing.T, id string) {
				attempt := reserveAttempt(t, observer, "", id)
				require.NoError(t, s.Update(t.Context(), store.Scope{Urgent: true}, putRecord(id)))
				require.NoError(t, fenceAttempts(t, s, attempt))
				assert.Contains(t, listIDs(t, observer.Read("")), id)
				assert.Empty(t, readAttempt(t, observer, attempt))
			}
			t.Run("initially", func(t *testing.T) {
				exhaustPool(t, s.DB(), hostConnCount)
				assertServed(t, "a")
				proxy.Cut()
				assertServed(t, "b")
			})
			t.Run("after replacement", func(t *testing.T) {
				exhaustPool(t, s.DB(), hostConnCount)
				assertServed(t, "c")
			})
		})
	}
}

func TestReserved_CloseReleasesConn(t *testing.T) {
	s := newOrdersStore(t, "New", testdb.Postgres(t).DSN, 3)
	attempt := reserveAttempt(t, s, "", "a")
	assert.Equal(t, 1, s.DB().Stats().InUse)
	require.NoError(t, s.Close())
	assert.Zero(t, s.DB().Stats().InUse)
	assert.NoError(t, s.DB().PingContext(t.Context()))
	assert.ErrorIs(t, fenceAttempts(t, s, attempt), store.ErrClosed)
	assert.ErrorIs(t, runEffect(t, s, attempt, insertOrder(1)), store.ErrClosed)
}

func TestReserved_DoesNotBlockPoolClose(t *testing.T) {
	pool, err := pgxpool.New(t.Context(), testdb.Postgres(t).DSN)
	require.NoError(t, err)
	s, err := postgres.NewFromPool(t.Context(), pool, postgres.Config{})
	require.NoError(t, err)
	defer s.Close()
	require.NoError(t, s.Update(t.Context(), store.Scope{Urgent: true}, putRecord("a")))
	require.NoError(t, runEffect(t, s, reserveAttempt(t, s, "", "a"), execEffect(`SELECT 1`)))

	require.Zero(t, pool.Stat().AcquiredConns(), "Close waits for acquired connections")
	pool.Close()
}
