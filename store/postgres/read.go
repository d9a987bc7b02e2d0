package postgres

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// Read implements [store.Store].
func (s *Store) Read(workspace string) store.Reader {
	return reader{recordSource{s.sql, workspace, s.runRead}, poolConn{s.shared.db, s}}
}

type reader struct {
	recordSource
	conn poolConn
}

func (r reader) Conn() store.Conn { return r.conn }

// A poolConn is the Conn of a reader.
type poolConn struct {
	store.Conn
	store *Store
}

var _ effectstore.Store = poolConn{}

// BeginTx serves [store.BeginTx].
func (p poolConn) BeginTx(ctx context.Context, options *sql.TxOptions) (*sql.Tx, error) {
	return p.store.shared.db.BeginTx(ctx, options)
}

// runRead runs q on the shared pool.
func (s *Store) runRead(ctx context.Context, q query) error {
	if err := s.committer.Err(); err != nil {
		return err
	}
	c, err := acquireAndSend(ctx, s.shared, func(b *pgx.Batch) {
		b.Queue(forceIndexes) // a batch is a transaction, so the settings end with it
		q(b)
	})
	if err != nil {
		return fmt.Errorf("postgres: read: %w", err)
	}
	c.release()
	return nil
}

// A recordSource reads one workspace, on the connection that run uses.
type recordSource struct {
	sql       *queries
	workspace string
	run       func(context.Context, query) error
}

func (s recordSource) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	records := make([]store.Record, len(keys))
	if err := s.run(ctx, func(b *pgx.Batch) { s.sql.queueGet(b, s.workspace, keys, records) }); err != nil {
		return nil, err
	}
	return records, nil
}

// queueGet queues the statement that fills records, which has one element for each key.
func (q *queries) queueGet(b *pgx.Batch, workspace string, keys []store.Key, records []store.Record) {
	if len(keys) == 0 {
		return
	}
	for i, k := range keys {
		records[i] = store.Record{Key: k}
	}
	columns := newKeyColumns(keys)
	b.Queue(q.get, []byte(workspace), columns.kinds, columns.ids).Query(func(rows pgx.Rows) error {
		var ordinal, due int64
		var value []byte
		_, err := pgx.ForEachRow(rows, []any{&ordinal, &value, &due}, func() error {
			records[ordinal-1].Value, records[ordinal-1].Due = value, overlay.DecodeTime(due)
			return nil
		})
		return err
	})
}

func (s recordSource) List(ctx context.Context, r store.Range) ([]store.Record, error) {
	statement := s.sql.list
	if r.Descending {
		statement = s.sql.listDescending
	}
	from, to := r.Bounds()
	scanRow := func(row pgx.CollectableRow) (store.Record, error) {
		var id, value []byte
		var due int64
		err := row.Scan(&id, &value, &due)
		return store.Record{Key: store.Key{Kind: r.Kind, ID: string(id)}, Value: value, Due: overlay.DecodeTime(due)}, err
	}
	return collectRows(ctx, s.run, scanRow, r.Limit, statement, []byte(s.workspace), []byte(r.Kind), []byte(from), []byte(to))
}

func (s recordSource) Log(ctx context.Context, from int64, limit int) ([]store.Entry, error) {
	scanRow := func(row pgx.CollectableRow) (e store.Entry, err error) {
		err = row.Scan(&e.Index, &e.Data)
		return e, err
	}
	return collectRows(ctx, s.run, scanRow, limit, s.sql.log, []byte(s.workspace), from)
}

// Due implements [store.Store].
func (s *Store) Due(ctx context.Context, q store.DueQuery) ([]store.Due, error) {
	except := make([][]byte, len(q.Except))
	for i, workspace := range q.Except {
		except[i] = []byte(workspace)
	}
	scanRow := func(row pgx.CollectableRow) (store.Due, error) {
		var workspace, id []byte
		err := row.Scan(&workspace, &id)
		return store.Due{Workspace: string(workspace), Key: store.Key{Kind: q.Kind, ID: string(id)}}, err
	}
	return collectRows(ctx, s.runRead, scanRow, q.Limit, s.sql.due, []byte(q.Kind), overlay.EncodeTime(q.Now), except)
}

// collectRows returns the rows of a statement whose last parameter is its limit.
func collectRows[T any](
	ctx context.Context, run func(context.Context, query) error, scanRow pgx.RowToFunc[T], limit int, statement string, args ...any,
) (collected []T, err error) {
	if err := overlay.CheckLimit(limit); err != nil {
		return nil, err
	}
	err = run(ctx, func(b *pgx.Batch) {
		b.Queue(statement, append(args, int64(limit))...).Query(func(rows pgx.Rows) (err error) {
			collected, err = pgx.AppendRows([]T(nil), rows, scanRow)
			return err
		})
	})
	return collected, err
}
