package sqlite_test

import (
	"context"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/ncruces/go-sqlite3/driver"
	_ "github.com/ncruces/go-sqlite3/vfs/memdb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/sqlite"
)

// openPool opens a host's pool on a new file, with the parameters of a URI.
func openPool(t *testing.T, parameters string) *sql.DB {
	uri := url.URL{Scheme: "file", Path: filepath.ToSlash(testdb.SQLite(t).DSN), RawQuery: parameters}
	db, err := driver.Open(uri.String())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func newStore(t *testing.T, db *sql.DB, config sqlite.Config) *sqlite.Store {
	s, err := sqlite.New(t.Context(), db, config)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func runUpdate(t *testing.T, s store.Store, fn testdb.Update) error {
	return s.Update(t.Context(), store.Scope{}, fn)
}

func putRecord(id string, size int) testdb.Update {
	return func(_ context.Context, tx store.Tx) error {
		tx.Put(store.Record{Key: store.Key{Kind: "thing", ID: id}, Value: make([]byte, size)})
		return nil
	}
}

func listIDs(t *testing.T, s store.Store) (ids []string) {
	records, err := s.Read("").List(t.Context(), store.Range{Kind: "thing", Limit: 100})
	require.NoError(t, err)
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
	require.NoError(t, c.QueryRowContext(t.Context(), query).Scan(&value))
	return value
}

func TestOpen_PathIsLiteral(t *testing.T) {
	for _, name := range []string{"my shop.db", "a?mode=memory", "a#b.db", "100%.db", "a%20b.db", "a+b&c;d.db", "متجر.db"} {
		t.Chdir(t.TempDir())
		s, err := sqlite.Open(t.Context(), name, sqlite.Config{})
		require.NoError(t, err, name)
		require.NoError(t, runUpdate(t, s, putRecord("a", 1)))
		assert.Equal(t, []string{"a"}, listIDs(t, s))
		require.NoError(t, s.Close())
		require.NoError(t, s.Close())

		files, err := os.ReadDir(".")
		require.NoError(t, err)
		require.Len(t, files, 1, "a WAL is left only by a connection that is still open")
		assert.Equal(t, name, files[0].Name())
	}
}

func TestOpen_RejectsInvalidPath(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("notes.txt", []byte("These are not the pages of a database."), 0o600))
	for path, message := range map[string]string{
		"":              "use memstore",
		":memory:":      "use memstore",
		"file:shop.db":  "this is a URI",
		"notes.txt":     "not a database",
		"absent/the.db": "no such file or directory",
	} {
		_, err := sqlite.Open(t.Context(), path, sqlite.Config{})
		assert.ErrorContains(t, err, message, path)
	}
}

func TestNew_RejectsInvalidArguments(t *testing.T) {
	assertRejected := func(db *sql.DB, config sqlite.Config, message string) {
		t.Helper()
		_, err := sqlite.New(t.Context(), db, config)
		assert.ErrorContains(t, err, message)
		assert.Zero(t, db.Stats().InUse)
		assert.NoError(t, db.Close())
	}
	for _, dsn := range []string{"", ":memory:", "file:x?mode=memory", "file:/x?vfs=memdb"} {
		db, err := driver.Open(dsn)
		require.NoError(t, err)
		assertRejected(db, sqlite.Config{}, "use memstore")
	}
	other, err := sql.Open("pgx", "") // never connected
	require.NoError(t, err)
	assertRejected(other, sqlite.Config{}, "the pool's driver is *stdlib.Driver")

	single := openPool(t, "")
	single.SetMaxOpenConns(1)
	assertRejected(single, sqlite.Config{}, "limited to one connection")
	assertRejected(openPool(t, ""), sqlite.Config{Prefix: "x; --"}, "not a plain name")
	assertRejected(openPool(t, ""), sqlite.Config{Timeout: -1}, "is negative")

	newer := openPool(t, "")
	require.NoError(t, newStore(t, newer, sqlite.Config{}).Close())
	execScript(t, newer, `UPDATE nil_format SET version = 99`)
	assertRejected(newer, sqlite.Config{}, "format version 99")
}

func TestNew_OverridesPoolPragmas(t *testing.T) {
	db := openPool(t, "_pragma=synchronous(off)&_pragma=foreign_keys(off)")
	db.SetMaxOpenConns(2)
	s := newStore(t, db, sqlite.Config{})
	require.NoError(t, runUpdate(t, s, func(_ context.Context, tx store.Tx) error {
		assert.Equal(t, "wal", queryString(t, tx.Conn(), `PRAGMA journal_mode`))
		assert.Equal(t, "2", queryString(t, tx.Conn(), `PRAGMA synchronous`))
		assert.Equal(t, "1", queryString(t, tx.Conn(), `PRAGMA foreign_keys`))
		return nil
	}))

	// The pool stays the host's, and gets none of the store's hooks.
	require.NoError(t, s.Close())
	execScript(t, db, `CREATE TABLE after (n)`)
	assert.Equal(t, "0", queryString(t, db, `PRAGMA synchronous`))
}

func TestPrefix_IsolatesStores(t *testing.T) {
	db := openPool(t, "")
	a, b := newStore(t, db, sqlite.Config{}), newStore(t, db, sqlite.Config{Prefix: "other_"})
	require.NoError(t, runUpdate(t, a, putRecord("a", 1)))
	require.NoError(t, runUpdate(t, b, putRecord("b", 1)))
	assert.Equal(t, []string{"a"}, listIDs(t, a))
	assert.Equal(t, "b", queryString(t, db, `SELECT id FROM other_records`))
}

func TestOpen_ConcurrentCallsMigrateOnce(t *testing.T) {
	for range 10 {
		db := testdb.SQLite(t)
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				if s, err := sqlite.Open(t.Context(), db.DSN, sqlite.Config{}); assert.NoError(t, err) {
					assert.NoError(t, runUpdate(t, s, putRecord("a", 1)))
					assert.NoError(t, s.Close())
				}
			})
		}
		wg.Wait()
		assert.Equal(t, "2", queryString(t, db.Open(t).Read("").Conn(), `SELECT group_concat(version) FROM nil_format`))
	}
}

func TestMigrationSQL_ServesSkipMigration(t *testing.T) {
	db, config := openPool(t, ""), sqlite.Config{Prefix: "agent_", SkipMigration: true}
	_, err := sqlite.New(t.Context(), db, config)
	require.ErrorContains(t, err, "migrate print --dialect sqlite --from 0")

	script, err := sqlite.MigrationSQL(0, config)
	require.NoError(t, err)
	execScript(t, db, script)
	s := newStore(t, db, config)
	require.NoError(t, runUpdate(t, s, putRecord("a", 1)))
	assert.Equal(t, []string{"a"}, listIDs(t, s))
}
