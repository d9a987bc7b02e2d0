package due_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/due"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
)

type bench struct {
	*testing.T
	store store.Store
}

func (b bench) change(workspace string, fn func(store.Tx)) error {
	return b.store.Update(context.Background(), store.Scope{Workspace: workspace}, func(_ context.Context, tx store.Tx) error { fn(tx); return nil })
}

func (b bench) schedule(workspace, kind string, n int) {
	require.NoError(b, b.change(workspace, func(tx store.Tx) {
		for i := range n {
			tx.Put(store.Record{Key: store.Key{Kind: kind, ID: fmt.Sprint(i)}, Value: []byte("x"), Due: time.Now()})
		}
	}))
}

// poller runs work for each record, and removes it unless that fails.
func (b bench) startPoller(kind string, work func(store.Due) error) *due.Poller {
	p := due.Start(due.Config{Store: b.store, Kind: kind, Now: time.Now, Logger: slog.New(slog.DiscardHandler), Job: func(_ context.Context, d store.Due) error {
		if err := work(d); err != nil {
			return err
		}
		return b.change(d.Workspace, func(tx store.Tx) { tx.Delete(d.Key) })
	}})
	b.Cleanup(func() { assert.NoError(b, p.Stop(context.Background())) })
	return p
}

func TestAWorkspaceGetsItsShareAndNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := bench{t, memstore.New()}
		b.schedule("busy", "job", 1000)
		b.schedule("quiet", "job", 1)
		var busy, quiet atomic.Int64
		stuck := make(chan struct{})
		p := b.startPoller("job", func(d store.Due) error {
			if d.Workspace == "quiet" {
				quiet.Add(1)
			} else {
				busy.Add(1)
				<-stuck
			}
			return nil
		})
		p.Wake()
		synctest.Wait()
		assert.Equal(t, []int64{32, 1}, []int64{busy.Load(), quiet.Load()})

		close(stuck)
		require.NoError(t, due.Drain(t.Context(), p))
		assert.GreaterOrEqual(t, busy.Load(), int64(1000))
	})
}

func TestAJobThatFailsRestsUntilTheNextPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := bench{t, memstore.New()}
		b.schedule("w", "job", 1)
		tries := make(chan time.Time, 100)
		p := b.startPoller("job", func(store.Due) error { tries <- time.Now(); return errors.New("down") })

		require.ErrorContains(t, due.Drain(t.Context(), p), `due job in workspace "w": down`)
		first := <-tries
		assert.Equal(t, due.PollInterval, (<-tries).Sub(first))
	})
}

func TestDrainWaitsForWhatOnePollerMakesDueOnAnother(t *testing.T) {
	b := bench{t, memstore.New()}
	var done atomic.Bool
	second := b.startPoller("second", func(store.Due) error { done.Store(true); return nil })
	first := b.startPoller("first", func(store.Due) error { b.schedule("w", "second", 1); return nil })
	b.schedule("w", "first", 1)

	require.NoError(t, due.Drain(t.Context(), second, first))
	assert.True(t, done.Load())
}
