package ratelimit_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp/ratelimit"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
)

const ws = systemtest.Workspace

// withLimiter runs a test on the clock of package synctest, where a sleep takes no time.
func withLimiter(t *testing.T, limits ratelimit.Limits, test func(*testing.T, *wiretest.Till, *ratelimit.Limiter)) {
	synctest.Test(t, func(t *testing.T) {
		till := wiretest.NewTill(t, system.Config{})
		limits.Logger = till.Logger
		l, err := ratelimit.New(till.System, limits)
		require.NoError(t, err)
		test(t, till, l)
	})
}

func admitted(l *ratelimit.Limiter, workspace, grant string, tries int) (n int) {
	for range tries {
		if l.Take(workspace, grant) == 0 {
			n++
		}
	}
	return n
}

func counted(till *wiretest.Till) (records int, total int64) {
	for _, r := range till.Records() {
		if r.Count > 0 {
			records, total = records+1, total+r.Count
		}
	}
	return records, total
}

func TestASentenceMustFitEveryLimitAndAFloodHarmsOnlyItsSender(t *testing.T) {
	limits := ratelimit.Limits{Grant: ratelimit.Rate{PerSecond: 3}, Workspace: ratelimit.Rate{PerSecond: 5}, Total: ratelimit.Rate{PerSecond: 9}}
	withLimiter(t, limits, func(t *testing.T, _ *wiretest.Till, l *ratelimit.Limiter) {
		assert.Equal(t, 3, admitted(l, "a", "flood", 1000))
		assert.Equal(t, 2, admitted(l, "a", "neighbour", 1000))
		assert.Equal(t, 3, admitted(l, "b", "flood", 1000))
		assert.Equal(t, 1, admitted(l, "c", "late", 1000))
	})
}

func TestWaitingAsLongAsToldIsEnough(t *testing.T) {
	withLimiter(t, ratelimit.Limits{Grant: ratelimit.Rate{PerSecond: 0.3}}, func(t *testing.T, _ *wiretest.Till, l *ratelimit.Limiter) {
		require.Zero(t, l.Take(ws, "g"))
		for range 50 {
			wait := l.Take(ws, "g")
			assert.InDelta(t, 1/0.3, wait.Seconds(), 0.001)
			time.Sleep(wait)
			require.Zero(t, l.Take(ws, "g"))
		}
	})
}

func TestEveryThrottledSentenceIsCountedInAFewRecords(t *testing.T) {
	withLimiter(t, ratelimit.Limits{Grant: ratelimit.Rate{PerSecond: 10}}, func(t *testing.T, till *wiretest.Till, l *ratelimit.Limiter) {
		var throttled atomic.Int64
		var floods sync.WaitGroup
		for range 8 {
			floods.Go(func() {
				for range 120 {
					throttled.Add(int64(10 - admitted(l, ws, wiretest.Agent, 10)))
					time.Sleep(100 * time.Millisecond)
				}
			})
		}
		floods.Wait()
		time.Sleep(6 * time.Second) // nothing more is said, and nobody calls Flush
		records, total := counted(till)
		assert.Equal(t, 3, records)
		assert.Equal(t, throttled.Load(), total)
		assert.InDelta(t, 9600-130, total, 1)
	})
}

func TestCountsOutlastAnOutageAndARevokedCredential(t *testing.T) {
	withLimiter(t, ratelimit.Limits{Grant: ratelimit.Rate{PerSecond: 1}}, func(t *testing.T, till *wiretest.Till, l *ratelimit.Limiter) {
		admitted(l, ws, wiretest.Agent, 8)
		_, _, err := till.Owner.RotateCredentials(t.Context(), wiretest.Agent, 0)
		require.NoError(t, err)
		till.Down.Store(true)
		time.Sleep(time.Minute)
		assert.ErrorIs(t, l.Flush(t.Context()), wiretest.ErrOutage)
		assert.Contains(t, till.Log(), "not yet in the audit trail")
		till.Down.Store(false)
		require.NoError(t, l.Flush(t.Context()))
		_, total := counted(till)
		assert.EqualValues(t, 7, total)
	})
}

func TestMemoryFollowsTheGrantsThatSpokeLatelyAndNoneIsForgottenEarly(t *testing.T) {
	withLimiter(t, ratelimit.Limits{Grant: ratelimit.Rate{PerSecond: 1, Burst: 1000}}, func(t *testing.T, _ *wiretest.Till, l *ratelimit.Limiter) {
		heap := func() int {
			var m runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&m)
			return int(m.HeapAlloc)
		}
		admitted(l, ws, "spent", 1000)
		before := heap()
		for second := range 100 {
			for i := range 1000 {
				l.Take(ws, strconv.Itoa(second*1000+i))
			}
			time.Sleep(time.Second)
		}
		assert.Less(t, heap()-before, 2<<20, "100,000 buckets would take over 10 MB")
		assert.Equal(t, 100, admitted(l, ws, "spent", 1000))
	})
}

func TestARateThatMakesNoSenseIsRefused(t *testing.T) {
	for _, r := range []ratelimit.Rate{{Burst: 5}, {PerSecond: -1}, {PerSecond: math.NaN()}, {PerSecond: math.Inf(1)}, {PerSecond: 1, Burst: -1}} {
		_, err := ratelimit.New(nil, ratelimit.Limits{Workspace: r})
		assert.ErrorContains(t, err, "Workspace is")
	}
}

func Example() {
	ctx := context.Background()
	sys, err := system.New(system.Config{Store: memstore.New()})
	if err != nil {
		panic(err)
	}
	defer sys.Close(ctx)

	// Give this one limiter to nilhttp.Config and nilmcp.Config.
	limiter, err := ratelimit.New(sys, ratelimit.Limits{Grant: ratelimit.Rate{PerSecond: 0.01, Burst: 2}})
	if err != nil {
		panic(err)
	}
	for range 3 {
		fmt.Println(limiter.Take("ws_shop", "clerk") == 0)
	}
	fmt.Println(limiter.Flush(ctx))
	// Output:
	// true
	// true
	// false
	// <nil>
}

func BenchmarkTake(b *testing.B) {
	ample := ratelimit.Rate{PerSecond: 1e9}
	l, err := ratelimit.New(nil, ratelimit.Limits{Grant: ample, Workspace: ample})
	require.NoError(b, err)
	b.ReportAllocs()
	for b.Loop() {
		l.Take(ws, wiretest.Agent)
	}
}
