package postgres_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
)

func TestCommit_LostResponseIsInDoubt(t *testing.T) {
	runWithEachConstructor(t, func(t *testing.T, s *postgres.Store, proxy *testdb.Proxy) {
		runCount := 0
		newMember := func(id string) testdb.Update {
			return func(ctx context.Context, tx store.Tx) error {
				runCount++
				return putRecord(id)(ctx, tx)
			}
		}
		proxy.SwallowNextCommit()
		errs := testdb.Group(t, s, "", newMember("a"), newMember("b"))
		assert.ErrorIs(t, errs[0], store.ErrInDoubt)
		assert.ErrorIs(t, errs[1], store.ErrInDoubt)
		assert.Equal(t, 2, runCount)
		require.NoError(t, runUpdate(t, s, func(_ context.Context, tx store.Tx) error {
			assert.Equal(t, []string{"a", "b"}, listIDs(t, tx))
			return nil
		}))
	})
}

// createInsertTrigger makes the server run a statement when a record is inserted, or, with
// INITIALLY DEFERRED, during the COMMIT that follows.
func createInsertTrigger(t *testing.T, s *postgres.Store, when, statement string) {
	execScript(t, s.DB(), `CREATE FUNCTION hook() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN `+statement+`; RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER hook AFTER INSERT ON nil_records `+when+` FOR EACH ROW EXECUTE FUNCTION hook()`)
}

func TestCommit_ClassifiesFailures(t *testing.T) {
	const terminate = `PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(10)`
	for _, c := range []struct {
		when, statement string
		inDoubt         bool
	}{
		{"", `RAISE disk_full`, false},
		{"", terminate, false},
		{"INITIALLY DEFERRED", `RAISE disk_full`, false},
		{"INITIALLY DEFERRED", terminate, true},
		{"INITIALLY DEFERRED", `RAISE connection_failure`, true}, // as a pooler would
	} {
		s := openStore(t, testdb.Postgres(t).DSN, postgres.Config{})
		createInsertTrigger(t, s, c.when, c.statement)
		err := runUpdate(t, s, putRecord("lost"))
		require.Error(t, err)
		assert.Equal(t, c.inDoubt, errors.Is(err, store.ErrInDoubt), "%v: %v", c, err)

		execScript(t, s.DB(), `DROP FUNCTION hook CASCADE`)
		require.NoError(t, runUpdate(t, s, putRecord("a")))
		assert.Equal(t, []string{"a"}, listIDs(t, s.Read("")))
	}
}

func TestCommit_InProgressBlocksNextUpdate(t *testing.T) {
	db := testdb.Postgres(t)
	proxy := testdb.NewProxy(t, db)
	s, direct := openStore(t, proxy.DB.DSN, postgres.Config{}), openStore(t, db.DSN, postgres.Config{})
	execScript(t, direct.DB(), `CREATE TABLE barrier ()`)
	createInsertTrigger(t, direct, "INITIALLY DEFERRED", `LOCK barrier`)
	blocker := beginHostTx(t, direct.DB(), `LOCK barrier`)

	result := make(chan error)
	go func() { result <- runUpdate(t, s, putRecord("slow")) }()
	waitForLockWaiters(t, direct.DB(), 1)
	proxy.Down() // which also stops pgx's request to cancel
	require.ErrorIs(t, <-result, store.ErrInDoubt)

	var observed []string
	go func() {
		result <- runUpdate(t, direct, func(_ context.Context, tx store.Tx) error {
			observed = listIDs(t, tx)
			return nil
		})
	}()
	waitForLockWaiters(t, direct.DB(), 2)
	require.NoError(t, blocker.Rollback())
	require.NoError(t, <-result)
	assert.Equal(t, []string{"slow"}, observed)
}
