package storetest

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
)

var recordTests = []contractTest{
	{"Get returns one record per key in order", testGetOrder},
	{"Put replaces and Delete removes", testPutAndDelete},
	{"ids and values accept arbitrary bytes", testArbitraryBytes},
	{"workspaces and kinds are isolated", testKeyIsolation},
	{"List returns its range in byte order", testListRanges},
	{"Tx reads its own writes", testReadOwnWrites},
	{"Scope.Reads is only a hint", testReadsHint},
	{"large update is stored completely", testLargeUpdate},
}

func testGetOrder(s *suite) {
	s.putRecords(newRecord("a", "1"), newRecord("b", "2"))
	s.forEachReader(func(r store.Reader) {
		actual, err := r.Get(s.ctx, newKey("b"), newKey("absent"), newKey("a"), newKey("b"))
		assert.NoError(s, err)
		assert.Equal(s, []store.Record{newRecord("b", "2"), {Key: newKey("absent")}, newRecord("a", "1"), newRecord("b", "2")}, actual)

		actual, err = r.Get(s.ctx)
		assert.NoError(s, err)
		assert.Empty(s, actual)
	})
}

func testPutAndDelete(s *suite) {
	s.putRecords(newRecord("a", "1"), newRecord("b", "1"), newRecord("c", "1"))
	s.mustUpdate(workspace, func(tx store.Tx) {
		tx.Put(newRecord("a", "2"))
		tx.Put(newRecord("a", "3"))
		tx.Put(newRecord("b", "2"))
		tx.Delete(newKey("b"))
		tx.Delete(newKey("c"))
		tx.Put(newRecord("c", "2"))
		tx.Delete(newKey("absent"))
	})
	assert.Equal(s, []string{"3", "", "2"}, []string{s.getValue("a"), s.getValue("b"), s.getValue("c")})
}

// edgeCaseIDs are in byte order, which differs from every locale collation.
var edgeCaseIDs = []string{
	"\x00", "\x00\x00", " ", "%", "'", "10", "9", "A", "B", "_", "a", "a\x00", "a\x00b", "a ", "a%", "a_", "ab",
	"a\xff", "a\xff\xff", "b", "e\u0301", "\u00e9", "فاتورة", "\xfe", "\xff", "\xff\xff", strings.Repeat("\xff", store.MaxIDBytes),
}

func testArbitraryBytes(s *suite) {
	longID := make([]byte, store.MaxIDBytes) // random, so that it does not compress
	_, _ = rand.NewChaCha8([32]byte{}).Read(longID)
	var keys []store.Key
	var expected []store.Record
	for _, id := range slices.Concat(edgeCaseIDs, []string{"", string(longID), string(longID[:len(longID)-1])}) {
		keys, expected = append(keys, newKey(id)), append(expected, newRecord(id, "\x00"+id))
	}
	s.putRecords(expected...)
	s.forEachReader(func(r store.Reader) {
		actual, err := r.Get(s.ctx, keys...)
		assert.NoError(s, err)
		assert.Equal(s, expected, actual)
	})
}

func testKeyIsolation(s *suite) {
	workspaces := []string{"", "a", "A", "a ", "ab", "متجر", "a\x00\xff"}
	keys := []store.Key{{Kind: "b", ID: "cd"}, {Kind: "bc", ID: "d"}, {Kind: "c", ID: "d"}}
	for _, w := range workspaces {
		s.mustUpdate(w, func(tx store.Tx) {
			for _, k := range keys {
				tx.Put(store.Record{Key: k, Value: []byte(w + "/" + k.Kind)})
			}
			tx.Append(store.Entry{Data: []byte("log of " + w)})
		})
	}
	s.mustUpdate("other", func(tx store.Tx) { tx.Delete(keys[0]) })
	for _, w := range workspaces {
		r := s.Store.Read(w)
		for _, k := range keys {
			assert.Equal(s, w+"/"+k.Kind, string(s.getRecord(r, k).Value))
			assert.Equal(s, []string{k.ID}, s.listIDs(r, store.Range{Kind: k.Kind, Limit: 9}))
			assert.Equal(s, []string{k.ID}, s.listIDs(r, store.Range{Kind: k.Kind, Limit: 9, Descending: true}))
		}
		assert.Equal(s, []store.Entry{{Data: []byte("log of " + w)}}, s.readLog(r, 0, 9))
	}
}

// filterRange returns the expected result of List for r, given all ids in byte order.
func filterRange(ids []string, r store.Range) []string {
	ids = slices.Clone(ids)
	if r.Descending {
		slices.Reverse(ids)
	}
	var expected []string
	for _, id := range ids {
		after := r.After == "" || !r.Descending && id > r.After || r.Descending && id < r.After
		if after && strings.HasPrefix(id, r.Prefix) && len(expected) < r.Limit {
			expected = append(expected, id)
		}
	}
	return expected
}

// checkRanges compares List on r, which holds ids, with filterRange for many ranges.
func (s *suite) checkRanges(r store.Reader, ids []string) {
	for _, prefix := range []string{"", "\x00", "%", "a", "a_", "a\xff", "z", "\xff"} {
		for _, after := range []string{"", "\x00", "a", "aa", "a\xff", "\xff\xff"} {
			for _, limit := range []int{1, 3, math.MaxInt} {
				for _, descending := range []bool{false, true} {
					keyRange := store.Range{Kind: "item", Prefix: prefix, After: after, Descending: descending, Limit: limit}
					if !assert.Equal(s, filterRange(ids, keyRange), s.listIDs(r, keyRange), "%#v", keyRange) {
						return
					}
				}
			}
		}
	}
}

func testListRanges(s *suite) {
	s.mustUpdate(workspace, func(tx store.Tx) {
		for _, id := range slices.Backward(edgeCaseIDs) {
			tx.Put(newRecord(id, "v"+id))
			tx.Put(store.Record{Key: store.Key{Kind: "ite", ID: id}, Value: []byte("before")})
			tx.Put(store.Record{Key: store.Key{Kind: "items", ID: id}, Value: []byte("after")})
		}
	})
	s.forEachReader(func(r store.Reader) {
		s.checkRanges(r, edgeCaseIDs)
		actual, err := r.List(s.ctx, store.Range{Kind: "item", Prefix: "b", Limit: 9})
		assert.NoError(s, err)
		assert.Equal(s, []store.Record{newRecord("b", "vb")}, actual)
	})
}

func testReadOwnWrites(s *suite) {
	// Of every four ids, one is kept, one added, one replaced and one deleted.
	var stored []store.Record
	var remainingIDs []string
	for i, id := range edgeCaseIDs {
		if i%4 != 1 {
			stored = append(stored, newRecord(id, "old"))
		}
		if i%4 != 3 {
			remainingIDs = append(remainingIDs, id)
		}
	}
	s.putRecords(stored...)
	s.mustUpdate(workspace, func(tx store.Tx) {
		for i, id := range edgeCaseIDs {
			s.getRecord(tx, newKey(id)) // so that a cache has the old value
			expected := []string{"old", "new", "new", ""}[i%4]
			switch expected {
			case "new":
				tx.Put(newRecord(id, expected))
			case "":
				tx.Delete(newKey(id))
			}
			assert.Equal(s, expected, string(s.getRecord(tx, newKey(id)).Value))
		}
		s.checkRanges(tx, remainingIDs)
		actual, err := tx.List(s.ctx, store.Range{Kind: "item", Prefix: edgeCaseIDs[2], Limit: 1})
		assert.NoError(s, err)
		assert.Equal(s, []store.Record{newRecord(edgeCaseIDs[2], "new")}, actual)
	})
}

func testReadsHint(s *suite) {
	s.putRecords(newRecord("named", "1"), newRecord("unnamed", "2"))
	scope := store.Scope{Workspace: workspace, Reads: []store.Key{newKey("named"), newKey("absent"), newKey("named"), newKey("unread")}}
	require.NoError(s, s.Store.Update(s.ctx, scope, func(ctx context.Context, tx store.Tx) error {
		actual, err := tx.Get(ctx, newKey("unnamed"), newKey("absent"), newKey("named"))
		assert.Equal(s, []store.Record{newRecord("unnamed", "2"), {Key: newKey("absent")}, newRecord("named", "1")}, actual)
		return err
	}))
}

func testLargeUpdate(s *suite) {
	const n = 3000
	largeRecord := store.Record{Key: store.Key{Kind: "big"}, Value: bytes.Repeat([]byte("0123456789"), 500_000)}
	keys := make([]store.Key, n)
	s.mustUpdate(workspace, func(tx store.Tx) {
		tx.Put(largeRecord)
		for i := range n {
			keys[i] = newKey(strconv.Itoa(i))
			tx.Put(newRecord(keys[i].ID, keys[i].ID))
			tx.Append(newEntry(int64(i)))
		}
	})
	r := s.Store.Read(workspace)
	assert.True(s, bytes.Equal(largeRecord.Value, s.getRecord(r, largeRecord.Key).Value), "a 5 MB value differs after a round trip")
	assert.Len(s, s.listIDs(r, store.Range{Kind: "item", Limit: 2 * n}), n)
	assert.Len(s, s.readLog(r, 0, 2*n), n)
	actual, err := r.Get(s.ctx, keys...)
	require.NoError(s, err)
	require.Len(s, actual, n)
	for i, k := range keys {
		require.Equal(s, newRecord(k.ID, k.ID), actual[i])
	}
}
