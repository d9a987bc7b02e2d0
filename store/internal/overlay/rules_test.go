package overlay_test

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
)

func TestRules_RejectInvalidInput(t *testing.T) {
	validKey, v := store.Key{Kind: "thing", ID: "a"}, []byte("v")
	putRecord := func(r store.Record) func(store.Tx) { return func(tx store.Tx) { tx.Put(r) } }
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		s := db.Open(t)
		for message, write := range map[string]func(store.Tx){
			"has an empty value": putRecord(store.Record{Key: validKey, Value: []byte{}}),
			"printable ASCII":    putRecord(store.Record{Key: store.Key{Kind: "two words"}, Value: v}),
			"has 1025 bytes":     putRecord(store.Record{Key: store.Key{Kind: "thing", ID: strings.Repeat("a", 1025)}, Value: v}),
			"is due in 1970":     putRecord(store.Record{Key: validKey, Value: v, Due: time.Unix(0, 0)}),
			"is due in 9999":     putRecord(store.Record{Key: validKey, Value: v, Due: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}),
			"is negative":        func(tx store.Tx) { tx.Append(store.Entry{Index: -1}) },
		} {
			assert.ErrorContains(t, s.Update(t.Context(), store.Scope{}, func(_ context.Context, tx store.Tx) error {
				write(tx)
				tx.Put(store.Record{Key: validKey, Value: v})
				return nil
			}), message)
		}
		assert.ErrorContains(t, s.Update(t.Context(), store.Scope{Workspace: strings.Repeat("w", 1025)}, nil), "use at most 1024")

		remaining, err := s.Read("").List(t.Context(), store.Range{Kind: "thing", Limit: 1})
		require.NoError(t, err)
		assert.Empty(t, remaining)
		_, err = s.Read("").List(t.Context(), store.Range{Kind: "thing"})
		assert.ErrorContains(t, err, "the limit is 0")
		_, err = s.Read("").Log(t.Context(), 0, -1)
		assert.ErrorContains(t, err, "the limit is -1")
		_, err = s.Due(t.Context(), store.DueQuery{Kind: "thing"})
		assert.ErrorContains(t, err, "the limit is 0")
	})
}

func TestRules_AcceptBoundaryValues(t *testing.T) {
	random := make([]byte, 2048) // so that no index can compress it
	_, _ = rand.NewChaCha8([32]byte{}).Read(random)
	workspace, k := string(random[:1024]), store.Key{Kind: strings.Repeat("k", 64), ID: string(random[1024:])}
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		s := db.Open(t)
		require.NoError(t, s.Update(t.Context(), store.Scope{Workspace: workspace}, func(_ context.Context, tx store.Tx) error {
			tx.Put(store.Record{Key: k, Value: []byte{0}, Due: time.Unix(2e9, 0)})
			tx.Append(store.Entry{})
			return nil
		}))
		for now, expected := range map[time.Time]int{{}: 0, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC): 1} {
			due, err := s.Due(t.Context(), store.DueQuery{Kind: k.Kind, Now: now, Limit: math.MaxInt})
			require.NoError(t, err)
			assert.Len(t, due, expected)
		}
		log, err := s.Read(workspace).Log(t.Context(), -5, math.MaxInt)
		require.NoError(t, err)
		require.Len(t, log, 1)
		assert.Empty(t, log[0].Data)
	})
}
