package storetest

import (
	"context"
	"fmt"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
)

var connTests = []contractTest{
	{"Conn is nil unless the store uses SQL", testConnAvailability},
	{"host writes commit atomically with the update", testHostCommit},
	{"host writes roll back with the update", testHostRollback},
	{"failed host write does not affect other updates", testHostFailureIsolation},
}

func testConnAvailability(s *suite) {
	s.forEachReader(func(r store.Reader) {
		assert.Equal(s, s.hostTable != "", r.Conn() != nil, "Conn must be set exactly if Harness.HostTable is")
	})
}

// createHostTable executes Harness.HostTable and returns the connection pool.
func (s *suite) createHostTable() store.Conn {
	if s.hostTable == "" {
		s.Skip("needs Harness.HostTable")
	}
	pool := s.Store.Read(workspace).Conn()
	require.NotNil(s, pool)
	_, err := pool.ExecContext(s.ctx, s.hostTable)
	require.NoError(s, err)
	return pool
}

// insertHostRow formats n into the SQL text, because placeholder syntax differs between databases.
func insertHostRow(ctx context.Context, c store.Conn, n int64) error {
	_, err := c.ExecContext(ctx, fmt.Sprintf("INSERT INTO storetest_host (n) VALUES (%d)", n))
	return err
}

const countRowsSQL = "SELECT count(*) FROM storetest_host"

func (s *suite) countHostRows(c store.Conn) (n int) {
	s.Helper()
	assert.NoError(s, c.QueryRowContext(s.ctx, countRowsSQL).Scan(&n))
	return n
}

func testHostCommit(s *suite) {
	pool := s.createHostTable()
	commit := s.startBlockedUpdate(func(ctx context.Context, tx store.Tx) {
		assert.NoError(s, insertHostRow(ctx, tx.Conn(), 1))
		assert.Equal(s, 1, s.countHostRows(tx.Conn()))

		stmt, err := tx.Conn().PrepareContext(ctx, "INSERT INTO storetest_host (n) VALUES (2)")
		if assert.NoError(s, err) {
			_, err = stmt.ExecContext(ctx)
			assert.NoError(s, err)
			assert.NoError(s, stmt.Close())
		}
		rows, err := tx.Conn().QueryContext(ctx, "SELECT n FROM storetest_host")
		if assert.NoError(s, err) {
			assert.Equal(s, []bool{true, true, false}, []bool{rows.Next(), rows.Next(), rows.Next()})
			assert.NoError(s, rows.Err())
		}
	})
	assert.Zero(s, s.countHostRows(pool))
	require.NoError(s, commit())
	assert.Equal(s, 2, s.countHostRows(pool))
}

func testHostRollback(s *suite) {
	pool := s.createHostTable()
	s.mustUpdate(workspace, func(tx store.Tx) { tx.Append(newEntry(0)) })
	update := func(afterInsert func(store.Tx) error) error {
		return s.Store.Update(s.ctx, defaultScope, func(ctx context.Context, tx store.Tx) error {
			assert.NoError(s, insertHostRow(ctx, tx.Conn(), 1))
			return afterInsert(tx)
		})
	}
	assert.ErrorIs(s, update(func(store.Tx) error { return errCallback }), errCallback)
	assert.Panics(s, func() { _ = update(func(store.Tx) error { panic(errCallback) }) })
	assert.Error(s, update(func(tx store.Tx) error {
		tx.Append(newEntry(0))
		return nil
	}))
	assert.Zero(s, s.countHostRows(pool))
}

func testHostFailureIsolation(s *suite) {
	pool := s.createHostTable()
	runConcurrently(func(caller, round int) {
		shouldFail := (caller+round)%4 == 0
		_, err := s.incrementCounter(s.Store, defaultScope, func(ctx context.Context, tx store.Tx, n int64) error {
			if err := insertHostRow(ctx, tx.Conn(), n); err != nil || !shouldFail {
				return err
			}
			return insertHostRow(ctx, tx.Conn(), n)
		})
		assert.Equal(s, shouldFail, err != nil, "the update returned %v", err)
	})
	s.assertCounter(callerCount * roundCount * 3 / 4)
	assert.Equal(s, callerCount*roundCount*3/4, s.countHostRows(pool))
}
