package group_test

import (
	"context"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/store"
)

func TestGroup_SharesFetchAndFlush(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		x, y, z := store.Key{ID: "x"}, store.Key{ID: "y"}, store.Key{ID: "z"}
		calls := newCalls("a b c")
		calls[0].scope.Reads, calls[2].scope.Reads = []store.Key{x, y}, []store.Key{y, z}
		f.runCalls(calls...)
		assert.Equal(t, []string{"a b c:commit"}, f.history)
		assert.Equal(t, [][]store.Key{nil, {x, y, z}}, f.fetches)
		assert.Equal(t, 1, f.flushCount, "only the last write of a key is sent")
	})
}

func TestGroup_ReturnsAfterCommit(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a b")
		calls[1].fn = func(context.Context, store.Tx) error { return errCallback }
		synced := make(chan error)
		f.onCommit = func(context.Context) error { return <-synced }
		f.enqueueCalls(calls...)()
		synctest.Wait()
		assert.False(t, calls[0].returned || calls[1].returned)
		close(synced)
		synctest.Wait()
		assert.Equal(t, []error{nil, errCallback}, collectErrors(calls))
	})
}

func TestGroup_IsBounded(t *testing.T) {
	t.Run("in members", func(t *testing.T) {
		runWithFixture(t, func(t *testing.T, f *fixture) {
			f.runCalls(newCalls(strings.Repeat("a ", 128) + "b")...)
			assert.Equal(t, []string{strings.Repeat("a ", 127) + "a:commit", "b:commit"}, f.history)
		})
	})
	for name, exceedLimit := range map[string]func(store.Tx){
		"in bytes": func(tx store.Tx) { tx.Put(store.Record{Key: store.Key{Kind: "big"}, Value: make([]byte, 5<<20)}) },
		"in time":  func(store.Tx) { time.Sleep(time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *fixture) {
				calls := newCalls("a b c d")
				calls[1].fn = func(_ context.Context, tx store.Tx) error {
					exceedLimit(tx)
					return nil
				}
				f.runCalls(calls...)
				assert.Equal(t, []string{"a b:commit", "c d:commit"}, f.history)
			})
		})
	}
}

// runWithLateCalls queues the late calls while the group of the early ones is blocked in Begin.
func (f *fixture) runWithLateCalls(early, late []*call) {
	release, unlocked := f.enqueueCalls(early...), make(chan error)
	f.onBegin = func(context.Context) error { return <-unlocked }
	release()
	f.startCalls(late...)
	close(unlocked)
	expireTimers()
}

func TestAdmit_LateUpdates(t *testing.T) {
	for name, c := range map[string]struct {
		early, late string
		last        store.Scope // of the last late call
		expected    []string
	}{
		"if they are half as many": {"a b c d", "e f", store.Scope{}, []string{"a b c d e f:commit"}},
		"not if they are fewer":    {"a b c d", "e", store.Scope{}, []string{"a b c d:commit", "e:commit"}},
		"not one marked Alone":     {"a", "b c", store.Scope{Alone: true}, []string{"a b:commit", "c:commit"}},
		"not an urgent one":        {"a", "b c", store.Scope{Urgent: true}, []string{"a:commit", "c:commit", "b:commit"}},
		"not past maxMembers":      {"a", strings.Repeat("a ", 127) + "b", store.Scope{}, []string{strings.Repeat("a ", 127) + "a:commit", "b:commit"}},
	} {
		t.Run(name, func(t *testing.T) {
			runWithFixture(t, func(t *testing.T, f *fixture) {
				calls, early := newCalls(c.early+" "+c.late), len(newCalls(c.early))
				calls[len(calls)-1].scope = c.last
				f.runWithLateCalls(calls[:early], calls[early:])
				assert.Equal(t, c.expected, f.history)
			})
		})
	}
}

func TestAdmit_NoneIntoExclusiveGroup(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a b")
		calls[0].scope.Alone = true
		f.runWithLateCalls(calls[:1], calls[1:])
		assert.Equal(t, []string{"a:commit", "b:commit"}, f.history)
	})
}

func TestAdmit_SharesOneFetch(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a x y z")
		for _, c := range calls[1:] {
			c.scope.Reads = []store.Key{{ID: c.name}}
			c.fn = func(ctx context.Context, tx store.Tx) error {
				found, err := tx.Get(ctx, c.scope.Reads...)
				assert.Equal(t, []store.Record{{Key: store.Key{ID: c.name}}}, found)
				return err
			}
		}
		f.runWithLateCalls(calls[:1], calls[1:])
		assert.Equal(t, []string{"a x y z:commit"}, f.history)
		assert.Equal(t, [][]store.Key{nil, nil, {{ID: "x"}, {ID: "y"}, {ID: "z"}}}, f.fetches)
	})
}

func TestAdmit_IsolatesPanic(t *testing.T) {
	for _, unwind := range []func(){func() { panic(errCallback) }, runtime.Goexit} {
		runWithFixture(t, func(t *testing.T, f *fixture) {
			calls := newCalls("a unwinds")
			calls[1].fn = func(context.Context, store.Tx) error {
				unwind()
				return nil
			}
			f.runWithLateCalls(calls[:1], calls[1:])
			assert.Equal(t, []string{"a unwinds:rollback", "a:commit", "unwinds:rollback"}, f.history)
			assert.Equal(t, []bool{true, false}, []bool{calls[0].returned, calls[1].returned})
		})
	}
}

func TestAdmit_NoneOnCallerGoroutine(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		unlocked := make(chan error)
		f.onBegin = func(context.Context) error { return <-unlocked }
		f.startCalls(newCalls("a b")...)
		close(unlocked)
		synctest.Wait()
		assert.Equal(t, []string{"a:commit", "b:commit"}, f.history)
	})
}
