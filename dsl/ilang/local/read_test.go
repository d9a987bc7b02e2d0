package local_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/internal/chaintest"
)

var streamMiB = flag.Int("stream", 16, "the size in MiB of the file that is streamed; try 1024")

// writeLog makes a log of 16,384 lines a MiB, of which a quarter are fatal.
func writeLog(t testing.TB, path string, mib int) {
	line := func(level string) string {
		return fmt.Sprintf("%-63s\n", "2027-01-02T10:00:00Z lvl:"+level+" the disk")
	}
	block := strings.Repeat(line("fatal")+strings.Repeat(line("info"), 3), 4096)
	file, err := os.Create(path)
	require.NoError(t, err)
	for range mib {
		_, err := file.WriteString(block)
		require.NoError(t, err)
	}
	require.NoError(t, file.Close())
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestALargeFileStreamsInFlatMemory(t *testing.T) {
	var peak int64
	samples, between := 0, *streamMiB*4096/16
	r := chaintest.New(t, chaintest.Config{Bind: func(h *ilang.Host) { // EVAL weighs the heap as lines pass by
		h.Funcs = append(h.Funcs, ilang.Func{Verb: "EVAL", Prepare: func(ilang.Modifiers) (ilang.Transform, error) {
			return func(_ context.Context, v ilang.Value) (ilang.Value, error) {
				return v.With(func(yield func(any, error) bool) {
					passed := 0
					for item, err := range v.Items() {
						if passed++; passed%between == 0 {
							peak, samples = max(peak, liveHeap()), samples+1
						}
						if !yield(item, err) {
							return
						}
					}
				}), nil
			}, nil
		}})
	}})
	writeLog(t, r.Path("app.log"), *streamMiB)
	before := liveHeap()
	assert.Equal(t, fmt.Sprintln(*streamMiB*4096), r.Run(`[READ:@LOCAL|path=app.log]=>[FILT|mch=*fatal*]=>[EVAL]=>[CNT]`))
	assert.Equal(t, 16, samples)
	assert.Less(t, peak-before, int64(2<<20))
	t.Logf("the live heap grew by %d KiB at most", (peak-before)>>10)
}

func BenchmarkFilterLines(b *testing.B) {
	r := chaintest.New(b, chaintest.Config{})
	writeLog(b, r.Path("app.log"), 16)
	b.SetBytes(16 << 20)
	for b.Loop() {
		r.Run(`[READ|path=app.log]=>[FILT|mch=*fatal*]=>[CNT]`)
	}
}
