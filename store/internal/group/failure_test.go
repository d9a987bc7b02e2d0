package group_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/store"
)

func TestFailure_UndoesBufferedWrites(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a b c")
		calls[1].fn = func(_ context.Context, tx store.Tx) error {
			tx.Put(store.Record{Key: store.Key{Kind: "undone"}, Value: []byte("b")})
			return errCallback
		}
		f.runCalls(calls...)
		assert.Equal(t, []string{"a b c:commit"}, f.history)
		assert.Equal(t, []error{nil, errCallback, nil}, collectErrors(calls))
		assert.Equal(t, 1, f.flushCount)
	})
}

func TestAbort_RetriesMemberAlone(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a b c d e")
		calls[2].fn = failAfterSQL(errCallback)
		f.runCalls(calls...)
		assert.Equal(t, []string{"a b c:rollback", "a b:commit", "c:rollback", "d e:commit"}, f.history)
		assert.Equal(t, []error{nil, nil, errCallback, nil, nil}, collectErrors(calls))
	})
}

func TestAbort_RunsMembersAtMostTwice(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls(strings.Repeat("x ", 120))
		for i := 2; i < len(calls); i += 3 {
			calls[i].fn = failAfterSQL(errCallback)
		}
		f.runCalls(calls...)
		assert.Equal(t, 2*len(calls), strings.Count(strings.Join(f.history, ""), "x"))
	})
}

func TestPanic_ReachesOnlyItsCaller(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a panics b exits c")
		calls[1].fn = func(context.Context, store.Tx) error { panic(errCallback) }
		calls[3].fn = func(context.Context, store.Tx) error {
			runtime.Goexit()
			return nil
		}
		f.runCalls(calls...)
		for i, c := range calls {
			assert.Equal(t, i%2 == 0, c.returned, c.name)
			assert.Equal(t, i%2 == 0, slices.Contains(f.history, c.name+":commit"), c.name)
		}
		assert.Equal(t, []any{errCallback, nil}, []any{calls[1].panicValue, calls[3].panicValue})

		for _, c := range calls { // and when each runs on its caller's goroutine
			go f.runCall(c)
			synctest.Wait()
		}
		assert.Equal(t, []string{"a:commit", "panics:rollback", "b:commit", "exits:rollback", "c:commit"}, f.history[len(f.history)-5:])
	})
}

func TestCommitFailure_RetriesEachAlone(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a invalid c")
		f.onCommit = func(context.Context) error {
			if slices.Contains(f.runNames, "invalid") {
				return errCallback
			}
			return nil
		}
		f.runCalls(calls...)
		assert.Equal(t, []string{"a invalid c:rollback", "a:commit", "invalid:rollback", "c:commit"}, f.history)
		assert.Equal(t, []error{nil, errCallback, nil}, collectErrors(calls))
	})
}

func TestCommitFailure_InDoubtIsNotRetried(t *testing.T) {
	for name, commit := range map[string]func(context.Context) error{
		"no response":       func(context.Context) error { return errors.Join(store.ErrInDoubt, errDeadlock) },
		"the driver panics": func(context.Context) error { panic("driver") },
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *fixture) {
				calls := newCalls("a b")
				calls[1].fn = func(context.Context, store.Tx) error { return errCallback }
				f.onCommit = commit
				f.runCalls(calls...)
				assert.Len(t, f.history, 1)
				assert.ErrorIs(t, calls[0].err, store.ErrInDoubt)
				assert.ErrorIs(t, calls[1].err, store.ErrInDoubt)
			})
		})
	}
}

func TestLockTimeout_FailsWholeGroup(t *testing.T) {
	for name, arrange := range map[string]func(*fixture){
		"at the commit": func(f *fixture) { f.onCommit = blockUntilDone },
		"at the retry": func(f *fixture) {
			f.onCommit = func(context.Context) error {
				f.onBegin = blockUntilDone
				return errCallback
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *fixture) {
				calls := newCalls(strings.Repeat("a ", 64))
				arrange(f)
				f.enqueueCalls(calls...)()
				time.Sleep(timeout)
				synctest.Wait()
				for _, c := range calls {
					assert.ErrorIs(t, c.err, context.DeadlineExceeded)
				}
			})
		})
	}
}

func TestCallbackTimeout_IsNotRetried(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a slow")
		calls[1].fn = func(ctx context.Context, _ store.Tx) error {
			<-ctx.Done()
			return nil
		}
		f.runCalls(calls...)
		assert.Equal(t, []string{"a slow:rollback", "a:commit"}, f.history)
		assert.NoError(t, calls[0].err)
		assert.ErrorContains(t, calls[1].err, "ran for more than 30s")
	})
}

func TestConflict_RetriesAreBounded(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a")
		calls[0].fn = failAfterSQL(errDeadlock)
		f.runCalls(calls...)
		assert.Len(t, f.history, 5)
		assert.Equal(t, errDeadlock, calls[0].err)

		f.history, calls = nil, newCalls("b")
		f.onCommit = func(context.Context) error {
			f.onCommit = nil
			return errDeadlock
		}
		f.runCalls(calls...)
		assert.Equal(t, []string{"b:rollback", "b:commit"}, f.history)
		assert.NoError(t, calls[0].err)
	})
}

func TestFailure_SavepointAvoidsRetry(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		f.hasSavepoints = true
		calls := newCalls("a b c")
		calls[1].fn = failAfterSQL(errCallback)
		f.runCalls(calls...)
		assert.Equal(t, []string{"a b c:commit"}, f.history)
		assert.Equal(t, []error{nil, errCallback, nil}, collectErrors(calls))
	})
}
