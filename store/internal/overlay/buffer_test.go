package overlay_test

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
	"github.com/nilscript-go/nilscript/store/memstore"
)

// applyRandomWrites makes one run's writes, which it may undo, and returns what the buffer should then hold.
func applyRandomWrites(t *rapid.T, id *rapid.Generator[string], b *overlay.Buffer, before map[string]byte, value byte) map[string]byte {
	tx, after, size := &overlay.Tx{Buffer: b}, maps.Clone(before), b.Size()
	for _, id := range rapid.SliceOf(id).Draw(t, "put") {
		tx.Put(store.Record{Key: store.Key{Kind: "k", ID: id}, Value: []byte{value}})
		after[id] = value
	}
	for _, id := range rapid.SliceOf(id).Draw(t, "deleted") {
		tx.Delete(store.Key{Kind: "k", ID: id})
		delete(after, id)
	}
	tx.Append(store.Entry{Index: int64(len(b.Entries())), Data: []byte{value}})
	if rapid.Bool().Draw(t, "kept") {
		return after
	}
	tx.Undo()
	require.Equal(t, size, b.Size())
	return before
}

func TestBuffer_ListMatchesModel(t *testing.T) {
	id := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 'a', 0xfe, 0xff}), 0, 3), func(b []byte) string { return string(b) })
	ctx := t.Context()
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		model := map[string]byte{}
		top := &overlay.Buffer{Base: memstore.New().Read("")}
		for layer := range byte(3) {
			top = &overlay.Buffer{Base: top}
			for run := range byte(3) {
				model = applyRandomWrites(t, id, top, model, 3*layer+run)
			}
		}
		r := store.Range{
			Kind: "k", Prefix: rapid.OneOf(rapid.Just(""), id).Draw(t, "prefix"),
			Descending: rapid.Bool().Draw(t, "descending"), Limit: rapid.IntRange(1, 4).Draw(t, "limit"),
		}
		maps.DeleteFunc(model, func(id string, _ byte) bool { return !strings.HasPrefix(id, r.Prefix) })
		expected := slices.Sorted(maps.Keys(model))
		if r.Descending {
			slices.Reverse(expected)
		}
		for page := range slices.Chunk(expected, r.Limit) {
			actual, err := top.List(ctx, r)
			require.NoError(t, err)
			require.Len(t, actual, len(page))
			for i, id := range page {
				require.Equal(t, store.Record{Key: store.Key{Kind: "k", ID: id}, Value: []byte{model[id]}}, actual[i])
			}
			if r.After = page[len(page)-1]; r.After == "" {
				return // an empty After would restart the listing
			}
		}
		rest, err := top.List(ctx, r)
		require.NoError(t, err)
		require.Empty(t, rest)
	})
}
