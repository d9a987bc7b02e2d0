package postgres_test

import (
	"cmp"
	"context"
	"database/sql"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/ncruces/go-sqlite3/driver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
)

func openStore(t *testing.T, url string, config postgres.Config) *postgres.Store {
	s, err := postgres.Open(t.Context(), url, config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

// constructors create a store in each way. poolSize limits a host's pool, unless it is 0.
var constructors = map[string]func(t *testing.T, url string, poolSize int) (*postgres.Store, error){
	"Open": func(t *testing.T, url string, _ int) (*postgres.Store, error) {
		return postgres.Open(t.Context(), url, postgres.Config{})
	},
	"New": func(t *testing.T, url string, poolSize int) (*postgres.Store, error) {
		db, err := sql.Open("pgx", url)
		require.NoError(t, err)
		db.SetMaxOpenConns(poolSize)
		t.Cleanup(func() { assert.NoError(t, db.Close()) })
		return postgres.New(t.Context(), db, postgres.Config{})
	},
	"NewFromPool": func(t *testing.T, url string, poolSize int) (*postgres.Store, error) {
		config, err := pgxpool.ParseConfig(url)
		require.NoError(t, err)
		config.MaxConns = cmp.Or(int32(poolSize), config.MaxConns)
		pool, err := pgxpool.NewWithConfig(t.Context(), config)
		require.NoError(t, err)
		t.Cleanup(pool.Close) // blocks if a connection was not released
		return postgres.NewFromPool(t.Context(), pool, postgres.Config{})
	},
}

// newOrdersStore returns a store whose database has the host's table orders.
func newOrdersStore(t *testing.T, constructor, url string, poolSize int) *postgres.Store {
	s, err := constructors[constructor](t, url, poolSize)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, s.Close())
		assert.Zero(t, s.DB().Stats().InUse, "connections in use after Close")
	})
	execScript(t, s.DB(), `CREATE TABLE IF NOT EXISTS orders (n int PRIMARY KEY)`)
	return s
}

// runWithEachConstructor runs test on a store from each constructor, through a proxy.
func runWithEachConstructor(t *testing.T, test func(*testing.T, *postgres.Store, *testdb.Proxy)) {
	for name := range constructors {
		t.Run(name, func(t *testing.T) {
			proxy := testdb.NewProxy(t, testdb.Postgres(t))
			test(t, newOrdersStore(t, name, proxy.DB.DSN, 0), proxy)
		})
	}
}

// beginHostTx runs script in a transaction of the host's, and leaves that open.
func beginHostTx(t *testing.T, db *sql.DB, script string) *sql.Tx {
	tx, err := db.BeginTx(context.WithoutCancel(t.Context()), nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = tx.Rollback() })
	execScript(t, tx, script)
	return tx
}

// waitForLockWaiters returns once count of the test's connections are waiting for a lock.
func waitForLockWaiters(t *testing.T, db *sql.DB, count int) {
	const query = `SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND application_name = current_schema()`
	require.Eventually(t, func() bool { return queryString(t, db, query) == strconv.Itoa(count) }, 20*time.Second, time.Millisecond)
}

// startCall calls fn on a new goroutine, and returns the channel of its result.
func startCall(fn func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- fn() }()
	return result
}

func runUpdate(t *testing.T, s store.Store, fn testdb.Update) error {
	return s.Update(t.Context(), store.Scope{}, fn)
}

func putRecord(id string) testdb.Update {
	return func(_ context.Context, tx store.Tx) error {
		tx.Put(store.Record{Key: store.Key{Kind: "thing", ID: id}, Value: []byte("v")})
		return nil
	}
}

// execIgnoringErrors runs scripts and ignores their errors.
func execIgnoringErrors(scripts ...string) testdb.Update {
	return func(ctx context.Context, tx store.Tx) error {
		for _, script := range scripts {
			_, _ = tx.Conn().ExecContext(ctx, script)
		}
		return nil
	}
}

func listIDs(t *testing.T, r store.Reader) (ids []string) {
	records, err := r.List(t.Context(), store.Range{Kind: "thing", Limit: 100})
	assert.NoError(t, err)
	for _, r := range records {
		ids = append(ids, r.ID)
	}
	return ids
}

func execScript(t *testing.T, c store.Conn, script string) {
	_, err := c.ExecContext(t.Context(), script)
	require.NoError(t, err)
}

func queryString(t *testing.T, c store.Conn, query string) (value string) {
	assert.NoError(t, c.QueryRowContext(t.Context(), query).Scan(&value))
	return value
}

const selectOrders = `SELECT coalesce(string_agg(n::text, ',' ORDER BY n), '') FROM orders`

func TestOpen_RejectsInvalidArguments(t *testing.T) {
	db := testdb.Postgres(t)
	requireOpenError := func(url string, config postgres.Config) error {
		_, err := postgres.Open(t.Context(), url, config)
		require.Error(t, err)
		return err
	}
	assert.NotContains(t, requireOpenError("postgres://user:hunter2@host:port/db", postgres.Config{}).Error(), "hunter2")
	assert.ErrorContains(t, requireOpenError(db.DSN, postgres.Config{Prefix: "Nil"}), "not a plain name")
	assert.ErrorContains(t, requireOpenError(db.DSN, postgres.Config{Timeout: -1}), "is negative")

	s := openStore(t, db.DSN, postgres.Config{})
	execScript(t, s.DB(), `UPDATE nil_format SET version = 99`)
	assert.ErrorContains(t, requireOpenError(db.DSN, postgres.Config{}), "format version 99")

	_, err := constructors["New"](t, db.DSN, 1)
	assert.ErrorContains(t, err, "limited to one connection")
	_, err = constructors["New"](t, strings.Replace(db.DSN, "search_path=", "search_path=absent_", 1), 2)
	assert.ErrorContains(t, err, "no schema on the search_path exists")

	other, err := driver.Open(":memory:")
	require.NoError(t, err)
	defer other.Close()
	_, err = postgres.New(t.Context(), other, postgres.Config{})
	assert.ErrorContains(t, err, "the pool's driver is *driver.SQLite")
}

func TestPrefix_IsolatesRecordsAndLocks(t *testing.T) {
	db := testdb.Postgres(t)
	s := openStore(t, db.DSN, postgres.Config{})
	others := []store.Store{openStore(t, db.DSN, postgres.Config{Prefix: "other_"}), testdb.Postgres(t).Open(t)}
	require.NoError(t, runUpdate(t, s, func(ctx context.Context, tx store.Tx) error {
		for _, other := range others {
			assert.NoError(t, runUpdate(t, other, putRecord("theirs")))
		}
		execScript(t, tx.Conn(), `SET LOCAL search_path = pg_catalog`)
		return putRecord("ours")(ctx, tx)
	}))
	assert.Equal(t, []string{"ours"}, listIDs(t, s.Read("")))
}

func TestOpen_SupportsEveryQueryMode(t *testing.T) {
	const id = "'\\\x00\xff\","
	for _, mode := range []string{"cache_describe", "describe_exec", "exec", "simple_protocol"} {
		s := openStore(t, testdb.Postgres(t).DSN+"&default_query_exec_mode="+mode, postgres.Config{})
		require.NoError(t, runUpdate(t, s, putRecord("deleted")), mode)
		deleted := store.Key{Kind: "thing", ID: "deleted"}
		require.NoError(t, s.Update(t.Context(), store.Scope{Reads: []store.Key{deleted}}, func(ctx context.Context, tx store.Tx) error {
			tx.Delete(deleted)
			tx.Append(store.Entry{Data: []byte(id)})
			return putRecord(id)(ctx, tx)
		}), mode)
		assert.Equal(t, []string{id}, listIDs(t, s.Read("")), mode)
		_, err := s.Due(t.Context(), store.DueQuery{Kind: "thing", Limit: 1})
		assert.NoError(t, err, mode)

		completed, fenced := reserveAttempt(t, s, "", id), reserveAttempt(t, s, "", id+"2")
		require.NoError(t, runEffect(t, s, completed, execEffect(`SELECT 1`)), mode)
		require.NoError(t, fenceAttempts(t, s, completed, fenced), mode)
		assert.Equal(t, completion, readAttempt(t, s, completed), mode)
		assert.ErrorIs(t, runEffect(t, s, fenced, execEffect(`SELECT 1`)), effectstore.ErrFenced, mode)
	}
}
