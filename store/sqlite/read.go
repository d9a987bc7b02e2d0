package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// Read implements [store.Store].
func (s *Store) Read(workspace string) store.Reader {
	return reader{recordSource{s.sql, workspace, s.readSnapshot}, s.db}
}

type reader struct {
	recordSource
	pool store.Conn
}

func (r reader) Conn() store.Conn { return r.pool }

// readSnapshot calls read with a connection on which all statements see the same commit.
func (s *Store) readSnapshot(ctx context.Context, read func(*conn) error) error {
	if err := s.committer.Err(); err != nil {
		return err
	}
	c, err := acquireConn(ctx, s.db)
	if err != nil {
		return wrapError(ctx, "read", err)
	}
	defer c.release(true)
	if err := c.raw.Exec(`BEGIN`); err != nil {
		return wrapError(ctx, "read", err)
	}
	c.raw.SetInterrupt(ctx)
	err = read(c)
	c.raw.SetInterrupt(context.Background())
	return wrapError(ctx, "read", cmp.Or(err, c.raw.Exec(`ROLLBACK`)))
}

// A recordSource reads one workspace, on the connection that withConn provides.
type recordSource struct {
	sql       *queries
	workspace string
	withConn  func(context.Context, func(*conn) error) error
}

func (s recordSource) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	records := make([]store.Record, len(keys))
	err := s.withConn(ctx, func(c *conn) error {
		for i, k := range keys {
			records[i].Key = k
			err := c.scanRows(s.sql.get, args{s.workspace, k.Kind, k.ID}, func(row *sqlite3.Stmt) bool {
				records[i] = scanRecord(k, row)
				return false
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return records, nil
}

func (s recordSource) List(ctx context.Context, r store.Range) (records []store.Record, err error) {
	if err := overlay.CheckLimit(r.Limit); err != nil {
		return nil, err
	}
	query := s.sql.list
	if r.Descending {
		query = s.sql.listDescending
	}
	from, to := r.Bounds()
	err = s.withConn(ctx, func(c *conn) error {
		return c.scanRows(query, args{s.workspace, r.Kind, from, to}, func(row *sqlite3.Stmt) bool {
			records = append(records, scanRecord(store.Key{Kind: r.Kind, ID: string(row.ColumnRawBlob(2))}, row))
			return len(records) < r.Limit
		})
	})
	return records, err
}

// scanRecord reads a row that starts with value and due.
func scanRecord(k store.Key, row *sqlite3.Stmt) store.Record {
	return store.Record{Key: k, Value: bytes.Clone(row.ColumnRawBlob(0)), Due: overlay.DecodeTime(row.ColumnInt64(1))}
}

func (s recordSource) Log(ctx context.Context, from int64, limit int) (entries []store.Entry, err error) {
	if err := overlay.CheckLimit(limit); err != nil {
		return nil, err
	}
	err = s.withConn(ctx, func(c *conn) error {
		return c.scanRows(s.sql.log, args{s.workspace, from}, func(row *sqlite3.Stmt) bool {
			entries = append(entries, store.Entry{Index: row.ColumnInt64(0), Data: bytes.Clone(row.ColumnRawBlob(1))})
			return len(entries) < limit
		})
	})
	return entries, err
}

// Due implements [store.Store].
func (s *Store) Due(ctx context.Context, q store.DueQuery) (due []store.Due, err error) {
	if err := overlay.CheckLimit(q.Limit); err != nil {
		return nil, err
	}
	values := args{q.Kind, overlay.EncodeTime(q.Now)}
	for _, workspace := range q.Except {
		values = append(values, workspace)
	}
	query := fmt.Sprintf(s.sql.due, strings.TrimSuffix(strings.Repeat("?,", len(q.Except)), ","))
	err = s.readSnapshot(ctx, func(c *conn) error {
		return c.scanRows(query, values, func(row *sqlite3.Stmt) bool {
			due = append(due, store.Due{
				Workspace: string(row.ColumnRawBlob(0)),
				Key:       store.Key{Kind: q.Kind, ID: string(row.ColumnRawBlob(1))},
			})
			return len(due) < q.Limit
		})
	})
	return due, err
}
