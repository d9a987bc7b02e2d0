package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/nilscript-go/nilscript/store/internal/format"
)

// migrations lead from an empty database to the current format, one version
// each. A released one never changes. In SQL text, "nil_" stands for the prefix,
// and "{schema}" for the schema.
var migrations = []string{
	`
CREATE TABLE {schema}.nil_format (version integer PRIMARY KEY);
INSERT INTO {schema}.nil_format VALUES (0);

CREATE TABLE {schema}.nil_records (
	workspace bytea NOT NULL,
	kind      bytea NOT NULL,
	id        bytea NOT NULL,
	due       bigint,
	value     bytea NOT NULL,
	PRIMARY KEY (workspace, kind, id)
);
CREATE INDEX nil_records_due ON {schema}.nil_records (kind, due) WHERE due IS NOT NULL;

CREATE TABLE {schema}.nil_log (
	workspace bytea NOT NULL,
	position  bigint NOT NULL,
	data      bytea NOT NULL,
	PRIMARY KEY (workspace, position)
);
`,
	format.VersionOnly, // 2: attempt records
}

// MigrationSQL returns the script that brings the store's tables from a format version to
// the current one. An empty database has version 0. Run it in one transaction, with the
// search_path that the store will have.
func MigrationSQL(fromVersion int, config Config) (string, error) {
	return format.RenderScript(migrations, fromVersion, config.Prefix)
}

// migrateSchema brings the tables to the current format. A database that has it
// already is only read. From version 1 the role needs only UPDATE on nil_format.
func migrateSchema(ctx context.Context, pool sharedPool, prefix string, skipMigration bool) (*queries, error) {
	var schema *string
	c, err := acquireAndSend(ctx, pool, func(b *pgx.Batch) {
		// Tables anywhere on the search path are used; new ones go in its first schema.
		b.Queue(`SELECT coalesce(
			(SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass($1)),
			current_schema())::text`, prefix+"format").QueryRow(func(row pgx.Row) error { return row.Scan(&schema) })
	})
	if err != nil {
		return nil, fmt.Errorf("connect: %w", err)
	}
	defer c.release()
	if schema == nil {
		return nil, errors.New("no schema on the search_path exists, so the tables cannot be created; create one")
	}

	q := newQueries(*schema, prefix)
	version, err := q.readVersion(ctx, c)
	if err != nil {
		return nil, err
	}
	if needed, err := format.NeedsMigration(migrations, version, skipMigration, "postgres"); !needed {
		return q, err
	}

	// Of two nodes that start at once, the second finds the work done.
	lock := fmt.Sprintf(`%s; SELECT pg_advisory_xact_lock(%d)`, beginReadCommitted, q.computeLockKey("format", ""))
	if _, err := c.pgx.Exec(ctx, lock); err != nil {
		return nil, fmt.Errorf("wait for another node's migration: %w", err)
	}
	if version, err = q.readVersion(ctx, c); err != nil {
		return nil, err
	}
	script, err := format.BuildScript(migrations, version)
	if err != nil {
		return nil, err
	}
	if _, err := c.pgx.Exec(ctx, q.tableNames.Replace(script)+"COMMIT"); err != nil {
		return nil, fmt.Errorf("migrate to format version %d: %w", len(migrations), err)
	}
	return q, nil
}

// readVersion returns the database's format version, which is 0 if it has no tables.
func (q *queries) readVersion(ctx context.Context, c *conn) (int, error) {
	// Not to_regclass: the session may have cached that the table is missing.
	found, version := false, 0
	err := c.pgx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = $2)`,
		q.schema, q.prefix+"format").Scan(&found)
	if err == nil && found {
		err = c.pgx.QueryRow(ctx, q.tableNames.Replace(`SELECT version FROM {schema}.nil_format`), pgx.QueryExecModeExec).Scan(&version)
	}
	if err != nil {
		return 0, fmt.Errorf("read the format version: %w", err)
	}
	return version, nil
}
