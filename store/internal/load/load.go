// Package load is the stores' benchmark: the storage work of one governed action.
package load

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
)

const workspace = "acme"

// hotKeys are the records that every update reads. The first holds the log's length.
var hotKeys = []store.Key{{Kind: "head"}, {Kind: "budget", ID: "g"}, {Kind: "grant", ID: "g"}, {Kind: "policy"}}

// Run benchmarks actions from 1 and 64 callers, and reads. Unless insertSQL is empty,
// each action executes it with an id and an amount, to add a row to load_payments.
func Run(b *testing.B, insertSQL string, open func(testing.TB) store.Store) {
	for _, callerCount := range []int{1, 64} {
		b.Run(fmt.Sprint("action/", callerCount), func(b *testing.B) {
			s := openSeededStore(b, open)
			var startedCount atomic.Int64
			var wg sync.WaitGroup
			b.ReportAllocs()
			b.ResetTimer()
			for range callerCount {
				wg.Go(func() {
					for startedCount.Add(1) <= int64(b.N) {
						if err := runAction(b.Context(), s, insertSQL); err != nil {
							b.Error(err)
							return
						}
					}
				})
			}
			wg.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "actions/s")
		})
	}
	b.Run("read", func(b *testing.B) {
		r := openSeededStore(b, open).Read(workspace)
		b.ReportAllocs()
		for b.Loop() {
			_, err := r.Get(b.Context(), hotKeys...)
			require.NoError(b, err)
		}
	})
}

func openSeededStore(b *testing.B, open func(testing.TB) store.Store) store.Store {
	s := open(b)
	if pool := s.Read(workspace).Conn(); pool != nil {
		_, err := pool.ExecContext(b.Context(), `CREATE TABLE load_payments (id TEXT PRIMARY KEY, amount BIGINT)`)
		require.NoError(b, err)
	}
	require.NoError(b, s.Update(b.Context(), store.Scope{Workspace: workspace}, func(_ context.Context, tx store.Tx) error {
		for _, k := range hotKeys {
			tx.Put(store.Record{Key: k, Value: make([]byte, 200)})
		}
		return nil
	}))
	return s
}

// runAction runs the two updates of an action: the proposal and the commit.
func runAction(ctx context.Context, s store.Store, insertSQL string) error {
	now := time.Now()
	id := fmt.Sprintf("%x%s", now.UnixMicro(), rand.Text())
	proposal, key := store.Key{Kind: "proposal", ID: id}, store.Key{Kind: "key", ID: id}

	err := runUpdate(ctx, s, hotKeys, func(_ context.Context, tx store.Tx) error {
		tx.Put(store.Record{Key: proposal, Value: newPaddedValue(900, id), Due: now.Add(time.Hour)})
		tx.Put(store.Record{Key: store.Key{Kind: "personal", ID: id}, Value: newPaddedValue(500, id)})
		return nil
	})
	if err != nil {
		return err
	}
	return runUpdate(ctx, s, append([]store.Key{proposal, key}, hotKeys...), func(ctx context.Context, tx store.Tx) (err error) {
		if insertSQL != "" {
			_, err = tx.Conn().ExecContext(ctx, insertSQL, id, 100)
		}
		tx.Put(store.Record{Key: proposal, Value: newPaddedValue(900, id[1:]), Due: now.Add(24 * time.Hour)})
		tx.Put(store.Record{Key: hotKeys[1], Value: newPaddedValue(200, id)})
		tx.Put(store.Record{Key: key, Value: newPaddedValue(100, id)})
		tx.Put(store.Record{Key: store.Key{Kind: "event", ID: id}, Value: newPaddedValue(100, id), Due: now})
		return err
	})
}

// runUpdate runs an update that gets reads, appends a log entry and calls write.
// reads must end with hotKeys.
func runUpdate(ctx context.Context, s store.Store, reads []store.Key, write func(context.Context, store.Tx) error) error {
	return s.Update(ctx, store.Scope{Workspace: workspace, Reads: reads}, func(ctx context.Context, tx store.Tx) error {
		records, err := tx.Get(ctx, reads...)
		if err != nil {
			return err
		}
		logLength := binary.BigEndian.Uint64(records[len(records)-len(hotKeys)].Value)
		head := make([]byte, 600)
		binary.BigEndian.PutUint64(head, logLength+1)
		tx.Put(store.Record{Key: hotKeys[0], Value: head})
		tx.Append(store.Entry{Index: int64(logLength), Data: head})
		return write(ctx, tx)
	})
}

func newPaddedValue(size int, prefix string) []byte {
	value := make([]byte, size)
	copy(value, prefix)
	return value
}
