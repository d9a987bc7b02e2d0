package testdb

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/store/postgres"
	"github.com/nilscript-go/nilscript/store/sqlite"
)

// A DB is one test's data. It is removed when the test ends.
type DB struct {
	// Name is "memory", "sqlite" or "postgres".
	Name string

	// DSN is the path of the SQLite file, or a PostgreSQL URL whose search_path
	// and application_name are the test's own schema.
	DSN string

	memory *memstore.Store
}

// Each runs test as a subtest on each kind of database.
func Each(t *testing.T, test func(t *testing.T, db DB)) {
	t.Helper()
	t.Run("memory", func(t *testing.T) { test(t, Memory(t)) })
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// Memory returns an empty in-memory database.
func Memory(testing.TB) DB { return DB{Name: "memory", memory: memstore.New()} }

// SQLite returns an SQLite database whose file is yet to be made.
func SQLite(t testing.TB) DB { return DB{Name: "sqlite", DSN: filepath.Join(t.TempDir(), "test.db")} }

// Postgres returns an empty schema, or skips the test if there is no server.
func Postgres(t testing.TB) DB {
	t.Helper()
	server := os.Getenv("NILSCRIPT_TEST_POSTGRES")
	if server == "" {
		t.Skip("NILSCRIPT_TEST_POSTGRES is not set; `.ci/postgres start DIR` starts a server and prints its URL")
	}
	dsn, err := url.Parse(server)
	require.True(t, err == nil && strings.HasPrefix(dsn.Scheme, "postgres"), "NILSCRIPT_TEST_POSTGRES is not a postgres:// URL")

	schema := "test_" + strings.ToLower(rand.Text())
	admin(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() {
		// A connection that the test left in a transaction would block the drop.
		admin(t, server, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = '"+schema+"';"+
			"DROP SCHEMA "+schema+" CASCADE")
	})

	// Appended as text: encoding the query again would turn its spaces into "+".
	dsn.RawQuery = strings.TrimPrefix(dsn.RawQuery+"&search_path="+schema+"&application_name="+schema, "&")
	return DB{Name: "postgres", DSN: dsn.String()}
}

func admin(t testing.TB, server, sql string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context()) // which ends before clean-up
	conn, err := pgx.Connect(ctx, server)
	require.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	require.NoError(t, err)
}

// Open opens one more handle on the data, as a second node or a restart would,
// and closes it when the test ends. In memory, all handles are the same store.
func (db DB) Open(t testing.TB) store.Store {
	t.Helper()
	var s interface {
		store.Store
		Close() error
	}
	var err error
	switch db.Name {
	case "sqlite":
		s, err = sqlite.Open(t.Context(), db.DSN, sqlite.Config{})
	case "postgres":
		s, err = postgres.Open(t.Context(), db.DSN, postgres.Config{})
	default:
		return db.memory
	}
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}
