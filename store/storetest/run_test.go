package storetest

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store/memstore"
)

// A failureRecorder is a testing.TB that records a failure instead of reporting it.
type failureRecorder struct {
	testing.TB
	failed atomic.Bool
}

func (r *failureRecorder) Error(...any)          { r.failed.Store(true) }
func (r *failureRecorder) Errorf(string, ...any) { r.failed.Store(true) }
func (r *failureRecorder) FailNow()              { runtime.Goexit() }
func (r *failureRecorder) Skip(...any)           { runtime.Goexit() }

// detectsDefect reports whether test fails on a store with defect d.
func detectsDefect(t *testing.T, test contractTest, d defect) bool {
	h := Harness{New: func(testing.TB) Fixture { return d.newFixture(memstore.New()) }}
	if d.needsSQL {
		h.HostTable = `CREATE TABLE storetest_host (n INTEGER PRIMARY KEY)`
		h.New = func(testing.TB) Fixture { return d.newFixture(testdb.SQLite(t).Open(t)) }
	}
	r := &failureRecorder{TB: t}
	s := newSuite(r, h)
	if d.hangs {
		s.timeout = 100 * time.Millisecond
	}
	var cancel context.CancelFunc
	s.ctx, cancel = context.WithCancel(s.ctx)
	defer cancel()

	done := make(chan struct{})
	go func() {
		defer close(done)
		test.run(s)
	}()
	<-done
	return r.failed.Load()
}

func TestContract_DetectsEachDefect(t *testing.T) {
	for _, d := range defects {
		t.Run(d.name, func(t *testing.T) {
			index := slices.IndexFunc(contractTests, func(test contractTest) bool { return test.name == d.failingTest })
			require.GreaterOrEqual(t, index, 0)
			assert.False(t, detectsDefect(t, contractTests[index], defect{needsSQL: d.needsSQL}), "the test fails without the defect")
			assert.True(t, detectsDefect(t, contractTests[index], d))
		})
	}
}

func TestContract_EveryTestHasDefect(t *testing.T) {
	for _, test := range contractTests {
		assert.True(t, slices.ContainsFunc(defects, func(d defect) bool { return d.failingTest == test.name }), test.name)
	}
}
