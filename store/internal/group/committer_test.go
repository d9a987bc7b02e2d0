package group_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/store"
)

func TestUpdate_CancelledWhileQueued(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		calls := newCalls("cancelled waiting")
		calls[0].ctx = ctx
		release := f.enqueueCalls(calls...)
		cancel()
		synctest.Wait()
		assert.Equal(t, context.Canceled, calls[0].err)
		expireTimers()
		assert.ErrorIs(t, calls[1].err, context.DeadlineExceeded)
		assert.ErrorContains(t, calls[1].err, "was queued for 30s")
		release()
		expireTimers()
		assert.Empty(t, f.history)
	})
}

func TestUpdate_CancelledDuringBegin(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		calls := newCalls("only member waiting")
		calls[0].ctx = ctx
		f.onBegin = blockUntilDone
		go f.runCall(calls[0])
		synctest.Wait()
		cancel()
		synctest.Wait()
		assert.Equal(t, context.Canceled, calls[0].err)

		f.onBegin = nil
		calls[1].ctx, cancel = context.WithCancel(t.Context())
		release := f.enqueueCalls(calls[1:]...)
		unlocked := make(chan error)
		f.onBegin = func(context.Context) error { return <-unlocked }
		release()
		synctest.Wait()
		cancel()
		synctest.Wait()
		assert.Equal(t, context.Canceled, calls[1].err)
		close(unlocked)
		expireTimers()
		assert.Equal(t, []string{"waiting:commit"}, f.history)
	})
}

func TestUpdate_OnlyCallerCancelsBegin(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		ctx, cancel := context.WithCancel(t.Context())
		calls := newCalls("cancelled later")
		calls[0].ctx = ctx
		release := f.enqueueCalls(calls[0])
		f.onBegin = blockUntilDone
		release()
		f.startCalls(calls[1])
		f.onBegin = nil
		cancel()
		synctest.Wait()
		assert.Equal(t, []error{context.Canceled, nil}, collectErrors(calls))
		assert.Equal(t, []string{"later:commit"}, f.history)
	})
}

func TestClose_FailsQueuedAwaitsRunning(t *testing.T) {
	runWithFixture(t, func(t *testing.T, f *fixture) {
		calls := newCalls("a")
		release := f.enqueueCalls(calls...)
		closed := false
		go func() {
			f.Close()
			closed = true
		}()
		synctest.Wait()
		assert.Equal(t, store.ErrClosed, calls[0].err)
		assert.False(t, closed)
		release()
		synctest.Wait()
		assert.True(t, closed)
	})
}
