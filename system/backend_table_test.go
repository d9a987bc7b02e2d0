package system_test

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/verb"
)

// A backendTable holds the test backend's rows: in an SQL table in the store's
// database, or in a map that rolls back with memstore's transactions.
type backendTable struct {
	mu   sync.Mutex
	rows map[string]string
}

func openBackendTable(t testing.TB, db store.Conn) *backendTable {
	if db != nil {
		_, err := db.ExecContext(t.Context(), `CREATE TABLE IF NOT EXISTS backend_rows (id TEXT PRIMARY KEY, value TEXT NOT NULL)`)
		require.NoError(t, err)
	}
	return &backendTable{rows: map[string]string{}}
}

// getRow returns "" if row id does not exist.
func (table *backendTable) getRow(ctx context.Context, call verb.Call, id string) (value string, err error) {
	id = call.Workspace + "/" + id
	if call.DB == nil {
		table.mu.Lock()
		defer table.mu.Unlock()
		return table.rows[id], nil
	}
	err = call.DB.QueryRowContext(ctx, `SELECT value FROM backend_rows WHERE id = $1`, id).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	return value, err
}

// setRow upserts row id, or deletes it if value is "".
func (table *backendTable) setRow(ctx context.Context, call verb.Call, id, value string) (err error) {
	switch id = call.Workspace + "/" + id; {
	case call.DB == nil:
		old := table.swapRow(id, value)
		memstore.OnRollback(ctx, func() { table.swapRow(id, old) })
	case value == "":
		_, err = call.DB.ExecContext(ctx, `DELETE FROM backend_rows WHERE id = $1`, id)
	default:
		_, err = call.DB.ExecContext(ctx, `INSERT INTO backend_rows VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET value = excluded.value`, id, value)
	}
	return err
}

func (table *backendTable) swapRow(id, value string) (old string) {
	table.mu.Lock()
	defer table.mu.Unlock()
	if old, table.rows[id] = table.rows[id], value; value == "" {
		delete(table.rows, id)
	}
	return old
}

// listRows returns the rows whose ids start with prefix, keyed by id without prefix.
func (table *backendTable) listRows(ctx context.Context, call verb.Call, prefix string) (map[string]string, error) {
	table.mu.Lock()
	all := maps.Clone(table.rows)
	table.mu.Unlock()
	if call.DB != nil {
		rows, err := call.DB.QueryContext(ctx, `SELECT id, value FROM backend_rows`)
		if err != nil {
			return nil, err
		}
		defer rows.Close()
		for rows.Next() {
			var id, value string
			if err := rows.Scan(&id, &value); err != nil {
				return nil, err
			}
			all[id] = value
		}
		if err := rows.Err(); err != nil {
			return nil, err
		}
	}
	found := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if rest, ok := strings.CutPrefix(id, call.Workspace+"/"+prefix); ok {
			found[rest] = all[id]
		}
	}
	return found, nil
}
