package storetest

import (
	"math"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/store"
)

var logTests = []contractTest{
	{"Log reads in order from an index", testLogOrder},
	{"duplicate log index fails the update", testDuplicateLogIndex},
}

func newEntries(from, to int64) (all []store.Entry) {
	for i := from; i < to; i++ {
		all = append(all, newEntry(i))
	}
	return all
}

func testLogOrder(s *suite) {
	assert.Empty(s, s.readLog(s.Store.Read(workspace), 0, 9))
	check := func(r store.Reader) {
		assert.Equal(s, newEntries(0, 300), s.readLog(r, 0, math.MaxInt))
		assert.Equal(s, newEntries(8, 12), s.readLog(r, 8, 4))
		assert.Equal(s, newEntries(254, 258), s.readLog(r, 254, 4))
		assert.Equal(s, newEntries(298, 300), s.readLog(r, 298, 4))
		assert.Empty(s, s.readLog(r, 300, 4))
	}
	s.mustUpdate(workspace, func(tx store.Tx) {
		for _, e := range newEntries(0, 256) {
			tx.Append(e)
		}
	})
	s.mustUpdate(workspace, func(tx store.Tx) {
		for _, e := range newEntries(256, 300) {
			tx.Append(e)
		}
		check(tx)
	})
	s.forEachReader(check)
}

func testDuplicateLogIndex(s *suite) {
	s.mustUpdate(workspace, func(tx store.Tx) { tx.Append(newEntry(0)) })
	for _, index := range []int64{0, 1} { // duplicates of an earlier update's index, and of this update's
		assert.Error(s, s.tryUpdate(workspace, func(tx store.Tx) {
			tx.Put(newRecord("a", "1"))
			tx.Append(newEntry(1))
			tx.Append(store.Entry{Index: index, Data: []byte("forged")})
		}))
		assert.Equal(s, newEntries(0, 1), s.readLog(s.Store.Read(workspace), 0, 9))
		assert.Empty(s, s.getValue("a"))
	}
}
