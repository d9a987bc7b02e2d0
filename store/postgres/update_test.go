package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
)

func TestUpdate_ReplacesStaleConns(t *testing.T) {
	runWithEachConstructor(t, func(t *testing.T, s *postgres.Store, proxy *testdb.Proxy) {
		warmPool := func() { // so that the pool has several connections, and reuses them without a ping
			for range 3 {
				require.NoError(t, runUpdate(t, s, func(context.Context, store.Tx) error {
					listIDs(t, s.Read(""))
					return nil
				}))
			}
		}
		warmPool()
		proxy.Cut()
		runCount := 0
		require.NoError(t, runUpdate(t, s, func(ctx context.Context, tx store.Tx) error {
			runCount++
			return putRecord("a")(ctx, tx)
		}))
		assert.Equal(t, 1, runCount)
		warmPool()
		proxy.Cut()
		assert.Equal(t, []string{"a"}, listIDs(t, s.Read("")))
	})
}

func TestUpdate_FailsWhileServerIsDown(t *testing.T) {
	runWithEachConstructor(t, func(t *testing.T, s *postgres.Store, proxy *testdb.Proxy) {
		proxy.Down()
		err := runUpdate(t, s, putRecord("lost"))
		assert.ErrorContains(t, err, "failed to connect")
		assert.NotErrorIs(t, err, store.ErrInDoubt)
		proxy.Up()
		require.NoError(t, runUpdate(t, s, putRecord("a")))
		assert.Equal(t, []string{"a"}, listIDs(t, s.Read("")))
	})
}

func TestUpdate_RetriesGroupAfterTermination(t *testing.T) {
	s := openStore(t, testdb.Postgres(t).DSN, postgres.Config{})
	terminated := false
	errs := testdb.Group(t, s, "", putRecord("a"), func(ctx context.Context, tx store.Tx) error {
		if !terminated {
			terminated = true
			_ = execIgnoringErrors(`SELECT pg_terminate_backend(pg_backend_pid())`)(ctx, tx)
		}
		return putRecord("b")(ctx, tx)
	}, putRecord("c"))
	assert.NoError(t, errors.Join(errs...))

	err := runUpdate(t, s, execIgnoringErrors(`SELECT pg_terminate_backend(pg_backend_pid())`))
	assert.ErrorContains(t, err, "lost its connection")
	assert.NotErrorIs(t, err, store.ErrInDoubt)
	assert.Equal(t, []string{"a", "b", "c"}, listIDs(t, s.Read("")))
}

func TestUpdate_FrozenNodeLosesLock(t *testing.T) {
	db := testdb.Postgres(t)
	healthy, frozen := openStore(t, db.DSN, postgres.Config{}), openStore(t, db.DSN, postgres.Config{Timeout: time.Second})
	for _, unread := range []string{``, `SELECT repeat('x', 100000) FROM generate_series(1, 10000)`} {
		assert.Error(t, runUpdate(t, frozen, func(ctx context.Context, tx store.Tx) error {
			if unread != "" { // leaves the server blocked in a write
				_, err := postgres.Pgx(tx.Conn()).Query(context.WithoutCancel(ctx), unread)
				assert.NoError(t, err)
			}
			assert.NoError(t, runUpdate(t, healthy, putRecord("healthy")))
			return putRecord("frozen")(ctx, tx)
		}))
		assert.Equal(t, []string{"healthy"}, listIDs(t, frozen.Read("")))
	}
}

func TestUpdate_LockTimeoutIsPerWorkspace(t *testing.T) {
	db := testdb.Postgres(t)
	holder, shortTimeout := openStore(t, db.DSN, postgres.Config{}), openStore(t, db.DSN, postgres.Config{Timeout: time.Second})
	require.NoError(t, runUpdate(t, holder, func(context.Context, store.Tx) error {
		assert.ErrorIs(t, runUpdate(t, shortTimeout, putRecord("lost")), context.DeadlineExceeded)
		return holder.Update(t.Context(), store.Scope{Workspace: "other"}, putRecord("elsewhere"))
	}))
	require.NoError(t, runUpdate(t, shortTimeout, putRecord("a")))
	assert.Equal(t, []string{"a"}, listIDs(t, shortTimeout.Read("")))
}

func TestUpdate_RetriesHiddenDeadlock(t *testing.T) {
	s := openStore(t, testdb.Postgres(t).DSN+"&deadlock_timeout=20", postgres.Config{})
	execScript(t, s.DB(), `CREATE TABLE stock AS SELECT item, 0 AS sold FROM generate_series(0, 1) AS item`)
	const sell = `UPDATE stock SET sold = sold + 1 WHERE item = %d`

	var runCount atomic.Int32
	var holding, done sync.WaitGroup
	holding.Add(2)
	for item := range 2 {
		waitForBoth := sync.OnceFunc(func() {
			holding.Done()
			holding.Wait()
		})
		done.Go(func() {
			assert.NoError(t, s.Update(t.Context(), store.Scope{Workspace: fmt.Sprint(item)}, func(ctx context.Context, tx store.Tx) error {
				runCount.Add(1)
				_ = execIgnoringErrors(fmt.Sprintf(sell, item))(ctx, tx)
				waitForBoth()
				if _, err := tx.Conn().ExecContext(ctx, fmt.Sprintf(sell, 1-item)); err != nil {
					return errors.New("could not sell")
				}
				return nil
			}))
		})
	}
	done.Wait()
	assert.Greater(t, runCount.Load(), int32(2))
	assert.Equal(t, "4", queryString(t, s.DB(), `SELECT sum(sold) FROM stock`))
}

func TestUpdate_OverridesServerDefaults(t *testing.T) {
	s := openStore(t, testdb.Postgres(t).DSN+"&synchronous_commit=off&default_transaction_isolation=serializable", postgres.Config{})
	execScript(t, s.DB(), `
		CREATE TABLE observed (settings text);
		CREATE FUNCTION record_settings() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO observed VALUES (concat_ws(', ', current_setting('synchronous_commit'),
				current_setting('transaction_isolation'), current_setting('enable_seqscan')));
			RETURN NULL;
		END $$;
		CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON nil_records INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION record_settings()`)
	require.NoError(t, s.Update(t.Context(), store.Scope{Reads: []store.Key{{Kind: "thing"}}}, func(ctx context.Context, tx store.Tx) error {
		assert.Equal(t, "on", queryString(t, tx.Conn(), `SHOW enable_seqscan`), "the host's SQL has the default planner settings")
		tx.Delete(store.Key{Kind: "thing"})
		return putRecord("a")(ctx, tx)
	}))
	assert.Equal(t, "on, read committed, on", queryString(t, s.DB(), `SELECT settings FROM observed`))
}
