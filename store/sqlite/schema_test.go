package sqlite

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
)

func TestMigrate_IsOrderedAndAtomic(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	released := migrations
	defer func() { migrations = released }()
	openWithMigrations := func(extra ...string) error {
		migrations = slices.Concat(released, extra)
		s, err := Open(t.Context(), path, Config{})
		if err != nil {
			return err
		}
		return s.Close()
	}
	const create, alter = `CREATE TABLE nil_more (a);`, `ALTER TABLE nil_more ADD b;`
	require.NoError(t, openWithMigrations())
	require.ErrorContains(t, openWithMigrations(create, `invalid`), "migrate to format version")
	require.NoError(t, openWithMigrations())
	require.NoError(t, openWithMigrations(create, alter))
	require.NoError(t, openWithMigrations(create, alter))
	assert.ErrorContains(t, openWithMigrations(create), "upgrade nilscript")
}

func TestQueries_UseIndexes(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "test.db"), Config{})
	require.NoError(t, err)
	defer s.Close()
	for _, query := range []string{s.sql.get, s.sql.list, s.sql.listDescending, s.sql.log, s.sql.delete, fmt.Sprintf(s.sql.due, "?")} {
		var plan []string
		require.NoError(t, s.readSnapshot(t.Context(), func(c *conn) error {
			return c.scanRows("EXPLAIN QUERY PLAN "+query, nil, func(row *sqlite3.Stmt) bool {
				plan = append(plan, row.ColumnText(3))
				return true
			})
		}))
		require.Len(t, plan, 1, query)
		assert.Regexp(t, `^SEARCH \w+ USING .*INDEX .* AND `, plan[0])
	}
}

func TestMigrate_FromVersion1(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "test.db")
	record := store.Record{Key: store.Key{Kind: "thing", ID: "a"}, Value: []byte("v"), Due: time.Unix(2e9, 0).UTC()}
	entry := store.Entry{Data: []byte("entry")}
	current := migrations
	defer func() { migrations = current }()

	migrations = current[:1]
	old, err := Open(ctx, path, Config{})
	require.NoError(t, err)
	require.NoError(t, old.Update(ctx, store.Scope{}, func(_ context.Context, tx store.Tx) error {
		tx.Put(record)
		tx.Append(entry)
		return nil
	}))
	require.NoError(t, old.Close())

	migrations = current
	s, err := Open(ctx, path, Config{})
	require.NoError(t, err)
	defer s.Close()
	records, err := s.Read("").Get(ctx, record.Key)
	require.NoError(t, err)
	assert.Equal(t, []store.Record{record}, records)
	entries, err := s.Read("").Log(ctx, 0, 2)
	require.NoError(t, err)
	assert.Equal(t, []store.Entry{entry}, entries)

	migrations = current[:1]
	_, err = Open(ctx, path, Config{})
	assert.ErrorContains(t, err, "has format version 2, and this program supports up to 1")
}
