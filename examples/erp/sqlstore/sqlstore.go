// Package sqlstore is a vendor's own store: the contract written out plainly over
// database/sql, with one transaction for each update. It has no group commit, so
// on SQLite itself the library's store is the faster one.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/store"
)

const schema = `
CREATE TABLE IF NOT EXISTS agent_records (
	workspace TEXT NOT NULL, kind TEXT NOT NULL, id BLOB NOT NULL, value BLOB NOT NULL, due INTEGER,
	PRIMARY KEY (workspace, kind, id));
CREATE INDEX IF NOT EXISTS agent_records_due ON agent_records (kind, due) WHERE due IS NOT NULL;
CREATE TABLE IF NOT EXISTS agent_log (
	workspace TEXT NOT NULL, position INTEGER NOT NULL, data BLOB NOT NULL,
	PRIMARY KEY (workspace, position));`

const timeout = 30 * time.Second

// A Store keeps the engine's records in two tables beside the application's.
type Store struct {
	db   *sql.DB
	turn chan struct{} // held by the update that is running in this process
}

// New makes the tables if need be. The database must be in WAL mode, and take its
// write lock when a transaction begins, which makes updates serial across processes.
func New(ctx context.Context, db *sql.DB) (*Store, error) {
	_, err := db.ExecContext(ctx, schema)
	return &Store{db: db, turn: make(chan struct{}, 1)}, err
}

type updating struct{}

// Update implements [store.Store].
func (s *Store) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	if ctx.Value(updating{}) != nil {
		return store.ErrNested
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithValue(context.WithoutCancel(ctx), updating{}, true), timeout)
	defer cancel()

	begun, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = begun.Rollback() }() // which does nothing after a commit
	t := &tx{reader: reader{conn{begun}, scope.Workspace}, ctx: ctx}
	if err := fn(ctx, t); err != nil {
		return err
	}
	if t.err != nil {
		return t.err
	}
	if err := begun.Commit(); err != nil {
		return fmt.Errorf("%w: %w", store.ErrInDoubt, err)
	}
	return nil
}

// conn hides Commit and Rollback from a verb.
type conn struct{ store.Conn }

// Read implements [store.Store].
func (s *Store) Read(workspace string) store.Reader { return reader{s.db, workspace} }

// Due implements [store.Store].
func (s *Store) Due(ctx context.Context, q store.DueQuery) (due []store.Due, err error) {
	rows, err := s.db.QueryContext(ctx, `SELECT workspace, id FROM agent_records WHERE kind = ? AND due <= ? ORDER BY due`, q.Kind, q.Now.UnixNano())
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for len(due) < q.Limit && rows.Next() {
		d := store.Due{Key: store.Key{Kind: q.Kind}}
		if err := rows.Scan(&d.Workspace, &d.ID); err != nil {
			return nil, err
		}
		if !slices.Contains(q.Except, d.Workspace) {
			due = append(due, d)
		}
	}
	return due, rows.Err()
}

// A tx writes at once, and keeps the errors for the end of its update.
type tx struct {
	reader
	ctx context.Context
	err error
}

func (t *tx) exec(query string, args ...any) {
	_, err := t.db.ExecContext(t.ctx, query, append([]any{t.workspace}, args...)...)
	t.err = errors.Join(t.err, err)
}

func (t *tx) Put(r store.Record) {
	due := sql.NullInt64{Int64: r.Due.UnixNano(), Valid: !r.Due.IsZero()}
	t.exec(`INSERT OR REPLACE INTO agent_records VALUES (?, ?, ?, ?, ?)`, r.Kind, blob(r.ID), r.Value, due)
}

func (t *tx) Delete(k store.Key) {
	t.exec(`DELETE FROM agent_records WHERE workspace = ? AND kind = ? AND id = ?`, k.Kind, blob(k.ID))
}

func (t *tx) Append(e store.Entry) {
	t.exec(`INSERT INTO agent_log VALUES (?, ?, ?)`, e.Index, e.Data)
}

// blob is never nil, which the driver would take for NULL.
func blob(id string) []byte { return append([]byte{}, id...) }
