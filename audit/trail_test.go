package audit_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/auditstore"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
)

const ws = "ws_1"

var noon = time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC)

func update(t testing.TB, s store.Store, fn func(context.Context, store.Tx) error) {
	require.NoError(t, s.Update(t.Context(), store.Scope{Workspace: ws}, fn))
}

// write appends n records, two to each proposal, each in a transaction of its own.
func write(t testing.TB, s store.Store, n int, verb string) {
	for range n {
		update(t, s, func(ctx context.Context, tx store.Tx) error {
			trail, err := audit.Open(ctx, tx)
			if err != nil {
				return err
			}
			grant := trail.Keep([]byte(`{"id": "g", "workspace": "ws_1", "audience": "owner", "scopes": []}`))
			return trail.Append(audit.Entry{
				Record: audit.Record{
					Workspace: ws, Time: noon, Proposal: fmt.Sprint("p_", trail.Size()/2), Verb: verb,
					From: []nilwire.State{"", nilwire.StateProposed}[trail.Size()%2], State: nilwire.StateProposed,
					Grants: []audit.GrantVersion{{ID: "g", Version: grant}}, Policy: trail.Keep([]byte(`{}`)),
				},
				Detail: &audit.Detail{Preview: nilwire.Preview{"en": "Pay Noor & <Sons>\u2028"}, Concerns: []string{"c_1"}},
			})
		})
	}
}

func trailOf(t testing.TB, n int) store.Store {
	s := memstore.New()
	write(t, s, n, "shop.pay")
	return s
}

// A line is the stored form of a record, as an outside verifier would read it.
type line struct {
	Record json.RawMessage `json:"record"`
	Hashes []tlog.Hash     `json:"hashes"`
}

func TestTheTreeIsTheChecksumDatabasesAndYieldsProofs(t *testing.T) {
	s := memstore.New()
	var hashes []tlog.Hash
	stored := tlog.HashReaderFunc(func(indexes []int64) (found []tlog.Hash, _ error) {
		for _, i := range indexes {
			found = append(found, hashes[i])
		}
		return found, nil
	})
	for size := range int64(70) {
		checkpoint, err := audit.Verify(t.Context(), s.Read(ws))
		require.NoError(t, err)
		root, err := tlog.TreeHash(size, stored)
		require.NoError(t, err)
		require.Equal(t, []any{size, root}, []any{checkpoint.Size, checkpoint.Root})

		write(t, s, 1, "shop.pay")
		entries, err := s.Read(ws).Log(t.Context(), size, 1)
		require.NoError(t, err)
		var l line
		require.NoError(t, json.Unmarshal(entries[0].Data, &l))
		want, err := tlog.StoredHashes(size, l.Record, stored)
		require.NoError(t, err)
		require.Equal(t, want, l.Hashes)
		hashes = append(hashes, l.Hashes...)
	}
}

func TestPersonalValuesAreSaltedAndCanGoWhileTheTreeStays(t *testing.T) {
	s := trailOf(t, 4)
	before, err := audit.Verify(t.Context(), s.Read(ws))
	require.NoError(t, err)
	entries, err := audit.Read(t.Context(), s.Read(ws), 0, 10)
	require.NoError(t, err)
	assert.Equal(t, entries[0].Detail, entries[1].Detail)
	assert.NotEqual(t, entries[0].Record.Seal, entries[1].Record.Seal, "equal values must not show as equal")

	update(t, s, func(ctx context.Context, tx store.Tx) error {
		files, err := auditstore.ListGroups(ctx, tx, "c_1", "", 10)
		require.NoError(t, err)
		require.Equal(t, []string{"p_0", "p_1"}, files)
		return auditstore.EraseGroup(ctx, tx, "c_1", "p_0")
	})
	_, err = audit.Verify(t.Context(), s.Read(ws), before)
	require.NoError(t, err)

	gone, err := audit.Explain(t.Context(), s.Read(ws), "p_0")
	require.NoError(t, err)
	assert.Equal(t, []any{true, nilwire.Preview(nil), "shop.pay"}, []any{gone.Erased, gone.Preview, gone.Verb})
	kept, err := audit.Explain(t.Context(), s.Read(ws), "p_1")
	require.NoError(t, err)
	assert.Equal(t, []any{false, "Pay Noor & <Sons>\u2028", "g"}, []any{kept.Erased, kept.Preview["en"], kept.Grants[0].ID})

	for _, unknown := range []string{"p_", "p_9", "", "p_1/0"} {
		_, err = audit.Explain(t.Context(), s.Read(ws), unknown)
		assert.ErrorIs(t, err, audit.ErrNotFound, unknown)
	}
}

func BenchmarkAppend(b *testing.B) {
	s := memstore.New()
	for b.Loop() {
		write(b, s, 1, "shop.pay")
	}
}

func BenchmarkVerify(b *testing.B) {
	r := trailOf(b, 10_000).Read(ws)
	for b.Loop() {
		_, err := audit.Verify(b.Context(), r)
		require.NoError(b, err)
	}
}

func BenchmarkExplain(b *testing.B) {
	for _, size := range []int{2, 100_000} {
		b.Run(fmt.Sprint(size, " records"), func(b *testing.B) {
			r := trailOf(b, size).Read(ws)
			for b.Loop() {
				_, err := audit.Explain(b.Context(), r, "p_0")
				require.NoError(b, err)
			}
		})
	}
}
