package sqlite

import (
	"context"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/nilscript-go/nilscript/store/internal/format"
)

// migrations lead from an empty database to the current format, one version
// each. A released one never changes. In SQL text, "nil_" stands for the prefix.
var migrations = []string{
	`
CREATE TABLE nil_format (version INTEGER NOT NULL) STRICT;
INSERT INTO nil_format VALUES (0);

CREATE TABLE nil_records (
	workspace BLOB NOT NULL,
	kind      BLOB NOT NULL,
	id        BLOB NOT NULL,
	due       INTEGER,
	value     BLOB NOT NULL,
	UNIQUE (workspace, kind, id)
) STRICT;
CREATE INDEX nil_records_due ON nil_records (kind, due, workspace) WHERE due IS NOT NULL;

CREATE TABLE nil_log (
	workspace BLOB NOT NULL,
	position  INTEGER NOT NULL,
	data      BLOB NOT NULL,
	UNIQUE (workspace, position)
) STRICT;
`,
	format.VersionOnly, // 2: attempt records
}

// queries are the store's statements, with the prefix substituted.
type queries struct {
	prefix string

	get, list, listDescending, log, due string
	put, delete, append                 string
}

func newQueries(prefix string) *queries {
	q := &queries{prefix: prefix}
	const list = `SELECT value, due, id FROM nil_records WHERE workspace = ? AND kind = ? AND id >= ? AND id < ? ORDER BY id`
	q.get = q.applyPrefix(`SELECT value, due FROM nil_records WHERE workspace = ? AND kind = ? AND id = ?`)
	q.list = q.applyPrefix(list)
	q.listDescending = q.applyPrefix(list + ` DESC`)
	q.log = q.applyPrefix(`SELECT position, data FROM nil_log WHERE workspace = ? AND position >= ? ORDER BY position`)
	q.due = q.applyPrefix(`SELECT workspace, id FROM nil_records WHERE kind = ? AND due <= ? AND workspace NOT IN (%s) ORDER BY due`)
	q.put = q.applyPrefix(`INSERT INTO nil_records (workspace, kind, id, due, value) VALUES (?, ?, ?, nullif(?, 0), ?)
		ON CONFLICT (workspace, kind, id) DO UPDATE SET due = excluded.due, value = excluded.value`)
	q.delete = q.applyPrefix(`DELETE FROM nil_records WHERE workspace = ? AND kind = ? AND id = ?`)
	q.append = q.applyPrefix(`INSERT INTO nil_log (workspace, position, data) VALUES (?, ?, ?)`)
	return q
}

func (q *queries) applyPrefix(sql string) string { return strings.ReplaceAll(sql, "nil_", q.prefix) }

// MigrationSQL returns the script that brings the store's tables from a format version to
// the current one. An empty database has version 0. Run it in one transaction.
func MigrationSQL(fromVersion int, config Config) (string, error) {
	return format.RenderScript(migrations, fromVersion, config.Prefix)
}

// migrateSchema brings the tables to the current format. It checks again under the
// write lock, so that of two processes that start at once, one does the work.
func (w *writer) migrateSchema(ctx context.Context, config Config) error {
	if err := w.ensureConn(ctx); err != nil {
		return err
	}
	version, err := w.readVersion()
	if err != nil {
		return err
	}
	if needed, err := format.NeedsMigration(migrations, version, config.SkipMigration, "sqlite"); !needed {
		return err
	}
	if err := w.beginImmediate(ctx); err != nil {
		return err
	}
	defer w.End()
	if version, err = w.readVersion(); err != nil {
		return err
	}
	script, err := MigrationSQL(version, config)
	if err != nil {
		return err
	}
	if err := w.raw.Exec(script); err != nil {
		return fmt.Errorf("migrate to format version %d: %w", len(migrations), err)
	}
	return w.commitTransaction()
}

// readVersion returns the database's format version, which is 0 if it has no tables.
func (w *writer) readVersion() (int, error) {
	found, version := false, 0
	err := w.scanRows(`SELECT 1 FROM sqlite_schema WHERE name = '`+w.sql.prefix+`format'`, nil, func(*sqlite3.Stmt) bool {
		found = true
		return false
	})
	if err == nil && found {
		err = w.scanRows(w.sql.applyPrefix(`SELECT version FROM nil_format`), nil, func(row *sqlite3.Stmt) bool {
			version = row.ColumnInt(0)
			return false
		})
	}
	if err != nil {
		return 0, fmt.Errorf("read the format version: %w", err)
	}
	return version, nil
}
