package storetest

import (
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/store"
)

var dueTests = []contractTest{
	{"due times have nanosecond precision", testDuePrecision},
	{"Due sorts by time across workspaces", testDueOrder},
	{"Due omits workspaces in Except", testDueExcept},
	{"Due reflects the last write", testDueAfterWrite},
}

func newDueRecord(id string, dueTime time.Time) store.Record {
	return store.Record{Key: newKey(id), Value: []byte("v"), Due: dueTime}
}

// listDue returns each record that is due at now, as "workspace/id".
func (s *suite) listDue(now time.Time, limit int, except ...string) (names []string) {
	s.Helper()
	due, err := s.Store.Due(s.ctx, store.DueQuery{Kind: "item", Now: now, Except: except, Limit: limit})
	require.NoError(s, err)
	for _, d := range due {
		assert.Equal(s, "item", d.Kind)
		names = append(names, d.Workspace+"/"+d.ID)
	}
	return names
}

func testDuePrecision(s *suite) {
	for _, dueTime := range []time.Time{
		time.Date(2261, 12, 31, 23, 59, 59, 999_999_999, time.UTC),
		baseTime.Add(123_456_789).In(time.FixedZone("Riyadh", 3*60*60)),
		time.Date(1971, 1, 1, 0, 0, 0, 1, time.UTC),
	} {
		s.putRecords(newDueRecord("a", dueTime))
		s.forEachReader(func(r store.Reader) {
			assert.WithinDuration(s, dueTime, s.getRecord(r, newKey("a")).Due, 0)
			listed, err := r.List(s.ctx, store.Range{Kind: "item", Limit: 1})
			if assert.NoError(s, err) && assert.Len(s, listed, 1) {
				assert.WithinDuration(s, dueTime, listed[0].Due, 0)
			}
		})
		assert.Empty(s, s.listDue(dueTime.Add(-1), 9))
		assert.Equal(s, []string{"acme/a"}, s.listDue(dueTime, 9))
	}
}

func testDueOrder(s *suite) {
	s.putRecords(newDueRecord("a", baseTime.Add(3)), newDueRecord("b", baseTime.Add(1)), newDueRecord("later", baseTime.Add(time.Hour)), newRecord("never", "v"))
	s.mustUpdate("zeta", func(tx store.Tx) {
		tx.Put(newDueRecord("c", baseTime.Add(2)))
		tx.Put(store.Record{Key: store.Key{Kind: "other", ID: "d"}, Value: []byte("v"), Due: baseTime})
	})
	for range 2 { // Due does not claim the records
		assert.Equal(s, []string{"acme/b", "zeta/c", "acme/a"}, s.listDue(baseTime.Add(time.Minute), 9))
		assert.Equal(s, []string{"acme/b", "zeta/c"}, s.listDue(baseTime.Add(time.Minute), 2))
	}
}

func testDueExcept(s *suite) {
	for i, w := range []string{"busy", "", "متجر", "quiet"} {
		s.mustUpdate(w, func(tx store.Tx) { tx.Put(newDueRecord("a", baseTime.Add(time.Duration(i)))) })
	}
	assert.Equal(s, []string{"/a"}, s.listDue(baseTime.Add(time.Minute), 1, "busy"))
	assert.Equal(s, []string{"quiet/a"}, s.listDue(baseTime.Add(time.Minute), 1, "متجر", "busy", "", "unknown"))
}

func testDueAfterWrite(s *suite) {
	s.putRecords(newDueRecord("moved", baseTime), newDueRecord("cleared", baseTime), newDueRecord("deleted", baseTime), newRecord("set", "v"))
	s.mustUpdate(workspace, func(tx store.Tx) {
		tx.Put(newDueRecord("moved", baseTime.Add(time.Hour)))
		tx.Put(newRecord("cleared", "v"))
		tx.Delete(newKey("deleted"))
		tx.Put(newDueRecord("set", baseTime))
	})
	assert.Equal(s, []string{"acme/set", "acme/moved"}, s.listDue(baseTime.Add(time.Hour), 9))
	assert.Zero(s, s.getRecord(s.Store.Read(workspace), newKey("cleared")).Due)
}
