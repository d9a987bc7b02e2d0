package postgres_test

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
)

func TestMigrate_ConcurrentOpensRunOnce(t *testing.T) {
	for range 3 {
		db := testdb.Postgres(t)
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				if s, err := postgres.Open(t.Context(), db.DSN, postgres.Config{}); assert.NoError(t, err) {
					assert.NoError(t, runUpdate(t, s, putRecord("a")))
					assert.NoError(t, s.Close())
				}
			})
		}
		wg.Wait()
		assert.Equal(t, "{2}", queryString(t, db.Open(t).Read("").Conn(), `SELECT array_agg(version)::text FROM nil_format`))
	}
}

// version1Data is a database as format version 1 created it, with a record and a log entry.
const version1Data = `
CREATE TABLE nil_format (version integer PRIMARY KEY);
CREATE TABLE nil_records (workspace bytea NOT NULL, kind bytea NOT NULL, id bytea NOT NULL, due bigint, value bytea NOT NULL,
	PRIMARY KEY (workspace, kind, id));
CREATE INDEX nil_records_due ON nil_records (kind, due) WHERE due IS NOT NULL;
CREATE TABLE nil_log (workspace bytea NOT NULL, position bigint NOT NULL, data bytea NOT NULL, PRIMARY KEY (workspace, position));
INSERT INTO nil_format VALUES (1);
INSERT INTO nil_records VALUES ('', 'thing', 'a', 2e18, 'v');
INSERT INTO nil_log VALUES ('', 0, 'entry')`

// createVersion1 creates version1Data, and returns its owner's pool.
func createVersion1(t *testing.T, db testdb.DB) *sql.DB {
	owner, err := sql.Open("pgx", db.DSN)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, owner.Close()) })
	execScript(t, owner, version1Data)
	return owner
}

// createDMLRole creates a role that can read and write the tables, and create nothing.
func createDMLRole(t *testing.T, owner *sql.DB) (role string) {
	role = queryString(t, owner, `SELECT current_schema()`)
	execScript(t, owner, fmt.Sprintf(`CREATE ROLE %[1]s; GRANT USAGE ON SCHEMA %[1]s TO %[1]s;
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA %[1]s TO %[1]s`, role))
	t.Cleanup(func() {
		_, err := owner.ExecContext(context.WithoutCancel(t.Context()), fmt.Sprintf(`DROP OWNED BY %[1]s; DROP ROLE %[1]s`, role))
		assert.NoError(t, err)
	})
	return role
}

func assertMigrated(t *testing.T, s *postgres.Store) {
	assert.Equal(t, "2", queryString(t, s.DB(), `SELECT version FROM nil_format`))
	expected := store.Record{Key: store.Key{Kind: "thing", ID: "a"}, Value: []byte("v"), Due: time.Unix(2e9, 0).UTC()}
	records, err := s.Read("").Get(t.Context(), expected.Key)
	require.NoError(t, err)
	assert.Equal(t, []store.Record{expected}, records)
	entries, err := s.Read("").Log(t.Context(), 0, 2)
	require.NoError(t, err)
	assert.Equal(t, []store.Entry{{Data: []byte("entry")}}, entries)
	assert.NoError(t, runEffect(t, s, reserveAttempt(t, s, "", "a"), execEffect(`SELECT 1`)))
}

func TestMigrate_FromVersion1(t *testing.T) {
	db := testdb.Postgres(t)
	createVersion1(t, db)
	assertMigrated(t, openStore(t, db.DSN, postgres.Config{}))
}

func TestMigrate_FromVersion1WithoutDDL(t *testing.T) {
	db := testdb.Postgres(t)
	role := createDMLRole(t, createVersion1(t, db))
	s := openStore(t, db.DSN+"&role="+role, postgres.Config{})
	_, err := s.DB().ExecContext(t.Context(), `CREATE TABLE denied ()`)
	require.ErrorContains(t, err, "permission denied")
	assertMigrated(t, s)
}

func TestMigrate_NamesMissingPrivilege(t *testing.T) {
	db := testdb.Postgres(t)
	owner := createVersion1(t, db)
	role := createDMLRole(t, owner)
	execScript(t, owner, `REVOKE UPDATE ON nil_format FROM `+role)
	_, err := postgres.Open(t.Context(), db.DSN+"&role="+role, postgres.Config{})
	assert.ErrorContains(t, err, "migrate to format version 2: ERROR: permission denied for table nil_format")
	assert.Equal(t, "1", queryString(t, owner, `SELECT version FROM nil_format`))
}

func TestMigrationSQL_ServesRoleWithoutDDL(t *testing.T) {
	for fromVersion, createTables := range []string{`SELECT`, version1Data} {
		db, config := testdb.Postgres(t), postgres.Config{SkipMigration: true}
		owner, err := sql.Open("pgx", db.DSN)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, owner.Close()) })
		execScript(t, owner, createTables)
		_, err = postgres.Open(t.Context(), db.DSN, config)
		require.ErrorContains(t, err, fmt.Sprint("migrate print --dialect postgres --from ", fromVersion))

		script, err := postgres.MigrationSQL(fromVersion, config)
		require.NoError(t, err)
		execScript(t, owner, script)
		role := createDMLRole(t, owner)
		execScript(t, owner, `REVOKE INSERT, UPDATE, DELETE ON nil_format FROM `+role)
		s := openStore(t, db.DSN+"&role="+role, config)
		assert.NoError(t, runUpdate(t, s, putRecord("b")))
		assert.NoError(t, runEffect(t, s, reserveAttempt(t, s, "", "b"), execEffect(`SELECT 1`)))
	}
}
