package sqlite_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
)

// A queueSignalContext reports when Update starts to wait, which it does once it is queued.
type queueSignalContext struct {
	context.Context
	signalQueued func()
}

func (c queueSignalContext) Done() <-chan struct{} {
	c.signalQueued()
	return c.Context.Done()
}

func TestUpdate_UrgentRunsFirstAndAlone(t *testing.T) {
	s := newOrdersStore(t)
	var runOrder []string
	committedBefore := map[string][]string{}
	var wg sync.WaitGroup
	require.NoError(t, s.Update(t.Context(), store.Scope{Alone: true}, func(context.Context, store.Tx) error {
		for _, name := range []string{"a", "b", "urgent1", "c", "urgent2"} {
			queued := make(chan struct{})
			ctx := queueSignalContext{t.Context(), sync.OnceFunc(func() { close(queued) })}
			wg.Go(func() {
				assert.NoError(t, s.Update(ctx, store.Scope{Urgent: strings.HasPrefix(name, "urgent")}, func(ctx context.Context, tx store.Tx) error {
					runOrder, committedBefore[name] = append(runOrder, name), listIDs(t, s)
					return putRecord(name, 1)(ctx, tx)
				}))
			})
			<-queued
		}
		return nil
	}))
	wg.Wait()
	assert.Equal(t, []string{"urgent1", "urgent2", "a", "b", "c"}, runOrder)
	assert.Equal(t, []string{"urgent1"}, committedBefore["urgent2"])
	assert.Equal(t, []string{"urgent1", "urgent2"}, committedBefore["a"])
}
