package storetest

import (
	"context"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
)

var concurrencyTests = []contractTest{
	{"updates of a workspace are serialized", func(s *suite) { s.checkSerialUpdates(s.Store) }},
	{"updates are serialized across handles", testSerialAcrossHandles},
	{"concurrent workspaces are isolated", testWorkspaceIsolation},
	{"failed update does not affect concurrent updates", testFailureIsolation},
	{"read neither blocks on nor sees an uncommitted update", testReadDuringUpdate},
	{"read sees every completed update", testReadAfterUpdate},
	{"Scope.Alone uses a dedicated transaction", testAloneScope},
}

const callerCount, roundCount = 16, 8

// runConcurrently starts callerCount goroutines, each of which calls fn roundCount times.
func runConcurrently(fn func(caller, round int)) {
	var wg sync.WaitGroup
	for caller := range callerCount {
		wg.Go(func() {
			for round := range roundCount {
				fn(caller, round)
			}
		})
	}
	wg.Wait()
}

func readCounter(ctx context.Context, r store.Reader) (int64, error) {
	actual, err := r.Get(ctx, newKey("count"))
	if err != nil || len(actual) == 0 || actual[0].Value == nil {
		return 0, err
	}
	return strconv.ParseInt(string(actual[0].Value), 10, 64)
}

// incrementCounter increments a counter, appends a log entry, and calls
// afterIncrement unless it is nil. It returns the counter's previous value.
func (s *suite) incrementCounter(handle store.Store, scope store.Scope, afterIncrement func(context.Context, store.Tx, int64) error) (n int64, err error) {
	scope.Reads = []store.Key{newKey("count")}
	err = handle.Update(s.ctx, scope, func(ctx context.Context, tx store.Tx) (err error) {
		if n, err = readCounter(ctx, tx); err != nil {
			return err
		}
		runtime.Gosched() // lets another update interleave if the store fails to lock
		tx.Put(newRecord("count", strconv.FormatInt(n+1, 10)))
		tx.Append(newEntry(n))
		if afterIncrement == nil {
			return nil
		}
		return afterIncrement(ctx, tx, n)
	})
	return n, err
}

// assertCounter checks that exactly n increments were committed.
func (s *suite) assertCounter(n int64) {
	s.Helper()
	actual, err := readCounter(s.ctx, s.Store.Read(workspace))
	require.NoError(s, err)
	assert.Equal(s, n, actual)
	assert.Equal(s, newEntries(0, n), s.readLog(s.Store.Read(workspace), 0, 2*callerCount*roundCount))
}

func (s *suite) checkSerialUpdates(handles ...store.Store) {
	var seenCounts sync.Map
	runConcurrently(func(caller, _ int) {
		n, err := s.incrementCounter(handles[caller%len(handles)], defaultScope, nil)
		assert.NoError(s, err)
		_, duplicate := seenCounts.LoadOrStore(n, true)
		assert.False(s, duplicate, "two updates read the same counter value %d", n)
	})
	s.assertCounter(callerCount * roundCount)
}

func testSerialAcrossHandles(s *suite) {
	if s.Second == nil {
		s.Skip("needs Fixture.Second")
	}
	s.checkSerialUpdates(s.Store, s.Second())
}

func testWorkspaceIsolation(s *suite) {
	runConcurrently(func(caller, round int) {
		n, err := s.incrementCounter(s.Store, store.Scope{Workspace: strconv.Itoa(caller)}, nil)
		assert.NoError(s, err)
		assert.EqualValues(s, round, n)
	})
}

func testFailureIsolation(s *suite) {
	_, err := s.incrementCounter(s.Store, defaultScope, nil)
	require.NoError(s, err)
	runConcurrently(func(caller, round int) {
		increment := func(afterIncrement func(store.Tx) error) error {
			_, err := s.incrementCounter(s.Store, defaultScope, func(_ context.Context, tx store.Tx, _ int64) error { return afterIncrement(tx) })
			return err
		}
		switch (caller + round) % 8 {
		case 0:
			assert.ErrorIs(s, increment(func(store.Tx) error { return errCallback }), errCallback)
		case 1:
			assert.Panics(s, func() { _ = increment(func(store.Tx) error { panic(errCallback) }) })
		case 2:
			assert.Error(s, increment(func(tx store.Tx) error {
				tx.Append(newEntry(0))
				return nil
			}))
		default:
			assert.NoError(s, increment(func(store.Tx) error { return nil }))
		}
	})
	s.assertCounter(1 + callerCount*roundCount*5/8)
}

func testReadDuringUpdate(s *suite) {
	s.seedMixedWrites()
	commit := s.startBlockedUpdate(func(_ context.Context, tx store.Tx) { applyMixedWrites(tx) })
	assert.NoError(s, s.runAsync(func() error {
		s.assertMixedWritesAbsent()
		return nil
	})())
	require.NoError(s, commit())
	s.assertMixedWritesCommitted()
}

func testReadAfterUpdate(s *suite) {
	r := s.Store.Read(workspace)
	runConcurrently(func(int, int) {
		n, err := s.incrementCounter(s.Store, defaultScope, func(_ context.Context, tx store.Tx, n int64) error {
			tx.Put(newRecord("copy", strconv.FormatInt(n+1, 10)))
			return nil
		})
		assert.NoError(s, err)
		count, err := readCounter(s.ctx, r)
		assert.NoError(s, err)
		assert.Greater(s, count, n)

		records, err := r.Get(s.ctx, newKey("count"), newKey("copy"))
		if assert.NoError(s, err) && assert.Len(s, records, 2) {
			assert.Equal(s, records[0].Value, records[1].Value, "one Get call saw a partial update")
		}
	})
}

func testAloneScope(s *suite) {
	var afterAlone atomic.Bool
	runConcurrently(func(caller, _ int) {
		scope := store.Scope{Workspace: workspace, Alone: caller%4 == 0}
		_, err := s.incrementCounter(s.Store, scope, func(_ context.Context, _ store.Tx, n int64) error {
			// A commit must precede and follow each update with Scope.Alone.
			if !afterAlone.Swap(scope.Alone) && !scope.Alone {
				return nil
			}
			committed, err := readCounter(s.ctx, s.Store.Read(workspace))
			assert.Equal(s, n, committed, "the update before this one has not committed")
			return err
		})
		assert.NoError(s, err)
	})
}
