package audit_test

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
)

// doctored is a workspace whose log someone has edited behind the store's back.
type doctored struct {
	store.Reader
	log []store.Entry
}

func (d *doctored) Log(_ context.Context, from int64, limit int) ([]store.Entry, error) {
	rest := slices.DeleteFunc(slices.Clone(d.log), func(e store.Entry) bool { return e.Index < from })
	return rest[:min(len(rest), limit)], nil
}

func (d *doctored) edit(i int) {
	d.log[i].Data = bytes.Replace(d.log[i].Data, []byte("shop.pay"), []byte("shop.tip"), 1)
}

func (d *doctored) rehash(t *testing.T, i int) {
	var l line
	require.NoError(t, json.Unmarshal(d.log[i].Data, &l))
	l.Hashes[0] = tlog.RecordHash(l.Record)
	data, err := json.Marshal(l)
	require.NoError(t, err)
	d.log[i].Data = data
}

func replace(t *testing.T, s store.Store, kind, prefix, value string) {
	update(t, s, func(ctx context.Context, tx store.Tx) error {
		rows, err := tx.List(ctx, store.Range{Kind: kind, Prefix: prefix, Limit: 1})
		if rows[0].Value = []byte(value); value == "" {
			tx.Delete(rows[0].Key)
		} else {
			tx.Put(rows[0])
		}
		return err
	})
}

func TestVerifyNamesTheFirstBadRecord(t *testing.T) {
	for name, c := range map[string]struct {
		tamper func(*doctored, store.Store)
		index  int64
	}{
		"an edit":                   {func(d *doctored, _ store.Store) { d.edit(270); d.edit(280) }, 270},
		"an edit with its own hash": {func(d *doctored, _ store.Store) { d.edit(270); d.rehash(t, 270) }, 270},
		"the same, at the very end": {func(d *doctored, _ store.Store) { d.edit(300); d.rehash(t, 300) }, 300},
		"a deletion":                {func(d *doctored, _ store.Store) { d.log = slices.Delete(d.log, 256, 257) }, 256},
		"a reordering":              {func(d *doctored, _ store.Store) { d.log[7].Data, d.log[9].Data = d.log[9].Data, d.log[7].Data }, 7},
		"a cut tail":                {func(d *doctored, _ store.Store) { d.log = d.log[:290] }, 290},
		"rubbish":                   {func(d *doctored, _ store.Store) { d.log[3].Data = []byte(`{"record": 1}`) }, 3},
		"a changed preview": {func(_ *doctored, s store.Store) {
			replace(t, s, "audit.detail", "p_5/", `{"preview": {"en": "Pay Eve"}}`)
		}, 10},
		"a removed detail":          {func(_ *doctored, s store.Store) { replace(t, s, "audit.detail", "p_5/", "") }, 10},
		"a changed grant or policy": {func(_ *doctored, s store.Store) { replace(t, s, "audit.text", "", `{"rules": []}`) }, 0},
		"a removed head":            {func(_ *doctored, s store.Store) { replace(t, s, "audit.head", "", "") }, 0},
	} {
		s := trailOf(t, 301)
		log, err := s.Read(ws).Log(t.Context(), 0, 1000)
		require.NoError(t, err)
		d := &doctored{s.Read(ws), log}
		_, err = audit.Verify(t.Context(), d)
		require.NoError(t, err)

		c.tamper(d, s)
		_, err = audit.Verify(t.Context(), d)
		var tampered *audit.TamperError
		require.ErrorAs(t, err, &tampered, name)
		assert.Equal(t, c.index, tampered.Index, "%s: %v", name, err)
	}
}

func TestACheckpointCatchesATrailThatWasRebuiltOrCut(t *testing.T) {
	s := trailOf(t, 10)
	kept, err := audit.Verify(t.Context(), s.Read(ws))
	require.NoError(t, err)
	write(t, s, 5, "shop.pay")
	_, err = audit.Verify(t.Context(), s.Read(ws), kept)
	require.NoError(t, err)

	rebuilt := memstore.New()
	write(t, rebuilt, 15, "shop.tip")
	_, err = audit.Verify(t.Context(), rebuilt.Read(ws), kept)
	require.ErrorContains(t, err, "record 0 starts a run of records that does not match a checkpoint")
	_, err = audit.Verify(t.Context(), trailOf(t, 9).Read(ws), kept)
	assert.ErrorContains(t, err, "record 9 is missing")
}

func TestExplainDoesNotRepeatWhatWasTamperedWith(t *testing.T) {
	s := trailOf(t, 4)
	replace(t, s, "audit.detail", "p_1/", `{"preview": {"en": "Pay Eve"}}`)
	_, err := audit.Explain(t.Context(), s.Read(ws), "p_1")
	assert.ErrorContains(t, err, "record 2 has a detail that does not match its seal")
}
