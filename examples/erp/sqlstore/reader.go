package sqlstore

import (
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/nilscript-go/nilscript/store"
)

type reader struct {
	db        store.Conn
	workspace string
}

func (r reader) Conn() store.Conn { return r.db }

// Get is one statement, so that it sees all of its records at one moment.
func (r reader) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	pairs := make([][2]string, len(keys))
	for i, k := range keys {
		pairs[i] = [2]string{k.Kind, hex.EncodeToString([]byte(k.ID))}
	}
	wanted, err := json.Marshal(pairs)
	if err != nil {
		return nil, err
	}
	return collect(ctx, r.db, scanRecord, `
		SELECT k.value ->> 0, unhex(k.value ->> 1), r.value, r.due FROM json_each(?) AS k
		LEFT JOIN agent_records AS r ON (r.workspace, r.kind, r.id) = (?, k.value ->> 0, unhex(k.value ->> 1))
		ORDER BY k.key`, string(wanted), r.workspace)
}

func (r reader) List(ctx context.Context, within store.Range) ([]store.Record, error) {
	query := `SELECT kind, id, value, due FROM agent_records WHERE workspace = ? AND kind = ? AND id >= ? AND id < ? ORDER BY id`
	if within.Descending {
		query += ` DESC`
	}
	from, to := within.Bounds()
	return collect(ctx, r.db, scanRecord, query+` LIMIT ?`, r.workspace, within.Kind, blob(from), blob(to), within.Limit)
}

func (r reader) Log(ctx context.Context, from int64, limit int) ([]store.Entry, error) {
	scan := func(rows *sql.Rows, e *store.Entry) error { return rows.Scan(&e.Index, &e.Data) }
	return collect(ctx, r.db, scan, `SELECT position, data FROM agent_log WHERE workspace = ? AND position >= ? ORDER BY position LIMIT ?`,
		r.workspace, from, limit)
}

func scanRecord(rows *sql.Rows, r *store.Record) error {
	var due sql.NullInt64
	err := rows.Scan(&r.Kind, &r.ID, &r.Value, &due)
	if due.Valid {
		r.Due = time.Unix(0, due.Int64).UTC()
	}
	return err
}

func collect[T any](ctx context.Context, db store.Conn, scan func(*sql.Rows, *T) error, query string, args ...any) (all []T, err error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}
