package memstore_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/load"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/store/storetest"
)

var defaultScope = store.Scope{Workspace: "acme"}

func TestStore_Contract(t *testing.T) {
	storetest.Run(t, storetest.Harness{New: func(testing.TB) storetest.Fixture {
		return storetest.Fixture{Store: memstore.New()}
	}})
}

func TestOnRollback_RunsInReverseOnFailure(t *testing.T) {
	s := memstore.New()
	var undone []int
	update := func(finish func(store.Tx) error) error {
		undone = nil
		return s.Update(t.Context(), defaultScope, func(ctx context.Context, tx store.Tx) error {
			memstore.OnRollback(ctx, func() { undone = append(undone, 1) })
			memstore.OnRollback(ctx, func() { undone = append(undone, 2) })
			return finish(tx)
		})
	}
	appendFirst := func(tx store.Tx) error {
		tx.Append(store.Entry{Data: []byte("first")})
		return nil
	}

	require.NoError(t, update(appendFirst))
	assert.Empty(t, undone)
	require.Error(t, update(appendFirst))
	assert.Equal(t, []int{2, 1}, undone, "after a failed commit")
	require.Error(t, update(func(store.Tx) error { return errors.New("no") }))
	assert.Equal(t, []int{2, 1}, undone, "after an error")
	require.Panics(t, func() { _ = update(func(store.Tx) error { panic("no") }) })
	assert.Equal(t, []int{2, 1}, undone, "after a panic")

	memstore.OnRollback(t.Context(), func() { t.Error("a rollback hook ran outside an update") })
}

func TestUpdate_TimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := memstore.New()
		k := store.Key{Kind: "item", ID: "a"}
		slowResult := make(chan error)
		go func() {
			slowResult <- s.Update(t.Context(), defaultScope, func(_ context.Context, tx store.Tx) error {
				tx.Put(store.Record{Key: k, Value: []byte("late")})
				time.Sleep(time.Minute)
				return nil
			})
		}()
		synctest.Wait()

		noOp := func(context.Context, store.Tx) error { return nil }
		assert.NoError(t, s.Update(t.Context(), store.Scope{Workspace: "other"}, noOp))
		assert.ErrorContains(t, s.Update(t.Context(), defaultScope, noOp), `held workspace "acme" for 30s`)
		assert.ErrorIs(t, <-slowResult, context.DeadlineExceeded)
		assert.NoError(t, s.Update(t.Context(), defaultScope, noOp))

		got, err := s.Read("acme").Get(t.Context(), k)
		require.NoError(t, err)
		assert.Nil(t, got[0].Value)
	})
}

func BenchmarkStore(b *testing.B) {
	load.Run(b, "", func(testing.TB) store.Store { return memstore.New() })
}
