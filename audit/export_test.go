package audit_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/sqlite"
)

var records = flag.Int("records", 30_000, "how many records the test of constant memory verifies")

func export(t *testing.T, s store.Store) (string, audit.Checkpoint) {
	var out strings.Builder
	c, err := audit.Export(t.Context(), s.Read(ws), &out)
	require.NoError(t, err)
	return out.String(), c
}

func TestAnExportVerifiesAndExplainsHoweverItWasSaved(t *testing.T) {
	s := trailOf(t, 9)
	text, c := export(t, s)
	want, err := audit.Explain(t.Context(), s.Read(ws), "p_3")
	require.NoError(t, err)

	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	var escaped bytes.Buffer
	json.HTMLEscape(&escaped, []byte(strings.ReplaceAll(text, `":`, `": `)))
	for _, saved := range []string{text, "\ufeff" + text, wide, strings.ReplaceAll(text, "\n", "\r\n\r\n"), strings.TrimSpace(text), escaped.String()} {
		got, err := audit.VerifyExport(strings.NewReader(saved), c)
		require.NoError(t, err)
		assert.Equal(t, c, got)
		story, err := audit.ExplainExport(strings.NewReader(saved), "p_3")
		require.NoError(t, err)
		assert.Equal(t, want, story)
	}

	empty, _ := export(t, trailOf(t, 0))
	_, err = audit.ExplainExport(strings.NewReader(empty), "p_3")
	assert.ErrorIs(t, err, audit.ErrNotFound)
}

func TestAnExportThatCannotBeReadIsNotCalledTampered(t *testing.T) {
	text, _ := export(t, trailOf(t, 3))
	_, err := audit.VerifyExport(io.MultiReader(strings.NewReader(text[:len(text)/2]), iotest.ErrReader(io.ErrClosedPipe)))
	assert.ErrorIs(t, err, io.ErrClosedPipe)
}

func TestVerifyingAnExportNamesTheFirstBadRecord(t *testing.T) {
	s := trailOf(t, 12)
	shorter, _ := export(t, s)
	write(t, s, 8, "shop.pay")
	text, kept := export(t, s)
	edit := func(i int, old, replacement string) func([]string) []string {
		return func(l []string) []string { l[i] = strings.Replace(l[i], old, replacement, 1); return l }
	}
	for want, tamper := range map[string]func([]string) []string{
		"record 5 does not match its hash (line 6)": edit(5, "shop.pay", "shop.tip"),
		"record 6 has a detail that does not match": edit(6, "Noor", "Eve"),
		"record 0 names a grant or a policy whose":  edit(0, `"scopes":[]`, `"scopes":["a.*"]`),
		"record 7 cannot be read":                   edit(7, "}", ""),
		"record 8 is missing, and record 9 stands":  func(l []string) []string { return slices.Delete(l, 8, 9) },
		"record 2 is missing, and record 3 stands":  func(l []string) []string { l[2], l[3] = l[3], l[2]; return l },
		"record 20 is missing: the export is cut":   func(l []string) []string { return l[:20] },
		"record 20 cannot be read":                  func(l []string) []string { return append(l, l[0]) },
		"record 12 is missing: the trail is short":  func([]string) []string { return []string{shorter} },
	} {
		tampered := strings.Join(tamper(slices.Collect(strings.Lines(text))), "")
		_, err := audit.VerifyExport(strings.NewReader(tampered), kept)
		assert.ErrorContains(t, err, want)
	}
}

// watermark is a reader that notes the most that the heap holds as it is read.
type watermark struct {
	io.Reader
	read, most uint64
}

func (w *watermark) Read(p []byte) (int, error) {
	const every = 4 << 20
	n, err := w.Reader.Read(p)
	if w.read += uint64(n); w.read/every != (w.read-uint64(n))/every {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		w.most = max(w.most, stats.HeapAlloc)
	}
	return n, err
}

func TestALongTrailIsExportedAndVerifiedInConstantMemory(t *testing.T) {
	s, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "long.db"), sqlite.Config{})
	require.NoError(t, err)
	defer s.Close()
	for range *records / 1000 {
		update(t, s, func(ctx context.Context, tx store.Tx) error {
			trail, err := audit.Open(ctx, tx)
			for i := 0; i < 1000 && err == nil; i++ {
				err = trail.Append(audit.Entry{
					Record: audit.Record{Workspace: ws, Time: noon, Proposal: fmt.Sprintf("p_%08d", trail.Size())},
					Detail: &audit.Detail{Message: strings.Repeat("a", 600)},
				})
			}
			return err
		})
	}

	from, to := io.Pipe()
	go func() {
		_, err := audit.Export(t.Context(), s.Read(ws), to)
		to.CloseWithError(err)
	}()
	stream := &watermark{Reader: from}
	c, err := audit.VerifyExport(stream)
	require.NoError(t, err)
	t.Logf("%d records, %d MB read, at most %.1f MB of heap", c.Size, stream.read>>20, float64(stream.most)/(1<<20))
	assert.EqualValues(t, *records, c.Size)
	assert.Greater(t, stream.read, uint64(24<<20))
	assert.Less(t, stream.most, uint64(8<<20))
}
