package storetest

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
)

var updateTests = []contractTest{
	{"error rolls back and is returned unwrapped", testErrorRollback},
	{"panic rolls back and propagates", testPanicRollback},
	{"cancellation aborts an unstarted update", testCancelBeforeStart},
	{"update context has caller values and store deadline", testUpdateContext},
	{"nested update returns ErrNested", testNestedUpdate},
	{"commits persist after reopening", testDurability},
	{"next update resolves an in-doubt commit", testInDoubtCommit},
	{"closed store returns ErrClosed", testClosedStore},
}

// applyMixedWrites inserts, replaces and deletes a record, and appends to the log.
// The assertMixedWrites methods require an earlier call of seedMixedWrites.
func applyMixedWrites(tx store.Tx) {
	tx.Put(newDueRecord("new", baseTime))
	tx.Put(newRecord("replaced", "new"))
	tx.Delete(newKey("deleted"))
	tx.Append(newEntry(0))
}

func (s *suite) seedMixedWrites() {
	s.putRecords(newRecord("replaced", "old"), newRecord("deleted", "old"))
}

func (s *suite) assertMixedWritesAbsent() {
	s.Helper()
	assert.Equal(s, []string{"", "old", "old"}, []string{s.getValue("new"), s.getValue("replaced"), s.getValue("deleted")})
	assert.Equal(s, []string{"deleted", "replaced"}, s.listIDs(s.Store.Read(workspace), store.Range{Kind: "item", Limit: 9}))
	assert.Empty(s, s.readLog(s.Store.Read(workspace), 0, 9))
	assert.Empty(s, s.listDue(baseTime, 9))
}

func (s *suite) assertMixedWritesCommitted() {
	s.Helper()
	assert.Equal(s, []string{"v", "new", ""}, []string{s.getValue("new"), s.getValue("replaced"), s.getValue("deleted")})
	assert.Equal(s, newEntries(0, 1), s.readLog(s.Store.Read(workspace), 0, 9))
	assert.Equal(s, []string{"acme/new"}, s.listDue(baseTime, 9))
}

func testErrorRollback(s *suite) {
	s.seedMixedWrites()
	err := s.Store.Update(s.ctx, defaultScope, func(_ context.Context, tx store.Tx) error {
		applyMixedWrites(tx)
		return errCallback
	})
	assert.Same(s, errCallback, err)
	s.assertMixedWritesAbsent()
	s.mustUpdate(workspace, applyMixedWrites)
	s.assertMixedWritesCommitted()
}

func testPanicRollback(s *suite) {
	s.seedMixedWrites()
	assert.PanicsWithValue(s, errCallback, func() {
		_ = s.tryUpdate(workspace, func(tx store.Tx) {
			applyMixedWrites(tx)
			panic(errCallback)
		})
	})
	s.assertMixedWritesAbsent()
	require.NoError(s, s.runAsync(func() error { return s.tryUpdate(workspace, applyMixedWrites) })())
	s.assertMixedWritesCommitted()
}

func testCancelBeforeStart(s *suite) {
	var ran atomic.Bool
	ctx, cancel := context.WithCancel(s.ctx)
	update := func() error {
		return s.Store.Update(ctx, defaultScope, func(context.Context, store.Tx) error {
			ran.Store(true)
			return nil
		})
	}
	commit := s.startBlockedUpdate(func(context.Context, store.Tx) {})
	wait := s.runAsync(update)
	s.getValue("a") // gives the update time to queue; it must return whether or not it has queued
	cancel()
	assert.ErrorIs(s, wait(), context.Canceled, "while the workspace is locked")
	require.NoError(s, commit())
	assert.ErrorIs(s, update(), context.Canceled, "while the workspace is unlocked")
	s.putRecords(newRecord("a", "1"))
	assert.False(s, ran.Load(), "the canceled update's function ran")
}

func testUpdateContext(s *suite) {
	type contextKey struct{}
	callerCtx, cancel := context.WithCancel(context.WithValue(s.ctx, contextKey{}, "value"))
	defer cancel()
	assert.NoError(s, s.Store.Update(callerCtx, defaultScope, func(ctx context.Context, tx store.Tx) error {
		cancel()
		assert.Equal(s, "value", ctx.Value(contextKey{}))
		assert.NoError(s, ctx.Err())
		_, hasDeadline := ctx.Deadline()
		assert.True(s, hasDeadline, "the function's context has no deadline")
		tx.Put(newRecord("a", "1"))
		_, err := tx.Get(ctx, newKey("b"))
		return err
	}))
	assert.Equal(s, "1", s.getValue("a"))
}

func testNestedUpdate(s *suite) {
	s.putRecords(newRecord("a", "1"))
	assert.NoError(s, s.Store.Update(s.ctx, defaultScope, func(ctx context.Context, tx store.Tx) error {
		ctx, cancel := context.WithTimeout(ctx, s.timeout)
		defer cancel()
		for _, w := range []string{workspace, "other"} {
			err := s.Store.Update(ctx, store.Scope{Workspace: w}, func(context.Context, store.Tx) error { return nil })
			assert.ErrorIs(s, err, store.ErrNested)
		}
		tx.Put(newRecord("a", "2"))
		return nil
	}))
	assert.Equal(s, "2", s.getValue("a"))
}

func testDurability(s *suite) {
	if s.Reopen == nil {
		s.Skip("needs Fixture.Reopen")
	}
	s.seedMixedWrites()
	s.mustUpdate(workspace, applyMixedWrites)
	s.Store = s.Reopen()
	s.assertMixedWritesCommitted()
}

func testInDoubtCommit(s *suite) {
	if s.LoseNextAnswer == nil {
		s.Skip("needs Fixture.LoseNextAnswer")
	}
	s.LoseNextAnswer()
	_, err := s.incrementCounter(s.Store, defaultScope, nil)
	assert.ErrorIs(s, err, store.ErrInDoubt)

	var count int64
	require.NoError(s, s.Store.Update(s.ctx, defaultScope, func(ctx context.Context, tx store.Tx) (err error) {
		count, err = readCounter(ctx, tx)
		return err
	}))
	assert.LessOrEqual(s, count, int64(1), "the update was applied twice")
	s.assertCounter(count)
}

func testClosedStore(s *suite) {
	closer, ok := s.Store.(io.Closer)
	if !ok {
		s.Skip("needs a store with Close")
	}
	r := s.Store.Read(workspace)
	require.NoError(s, closer.Close())
	assert.ErrorIs(s, s.tryUpdate(workspace, applyMixedWrites), store.ErrClosed)
	_, err := r.Get(s.ctx, newKey("a"))
	assert.ErrorIs(s, err, store.ErrClosed)
	_, err = r.List(s.ctx, store.Range{Kind: "item", Limit: 1})
	assert.ErrorIs(s, err, store.ErrClosed)
	_, err = r.Log(s.ctx, 0, 1)
	assert.ErrorIs(s, err, store.ErrClosed)
	_, err = s.Store.Due(s.ctx, store.DueQuery{Kind: "item", Now: baseTime, Limit: 1})
	assert.ErrorIs(s, err, store.ErrClosed)
}
