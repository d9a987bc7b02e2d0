package audit_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/auditstore"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
)

func keys(t *testing.T) (signer *audit.Signer, public string) {
	private, public, err := audit.NewKeys("ledger.example")
	require.NoError(t, err)
	signer, err = audit.NewSigner(private + "\n")
	require.NoError(t, err)
	return signer, public
}

func latest(t *testing.T, s store.Store) audit.Checkpoint {
	c, err := audit.Latest(t.Context(), s.Read(ws))
	require.NoError(t, err)
	return c
}

func TestOnlyItsOwnKeyOpensASignedCheckpoint(t *testing.T) {
	signer, public := keys(t)
	_, other := keys(t)
	c := latest(t, trailOf(t, 5))
	signed, err := signer.Sign(c)
	require.NoError(t, err)

	for _, saved := range []string{signed, "\ufeff" + strings.ReplaceAll(signed, "\n", "\r\n"), strings.TrimSpace(signed), strings.ReplaceAll(signed, "\n", "  \n")} {
		opened, err := audit.OpenCheckpoint(saved, public)
		require.NoError(t, err)
		assert.Equal(t, audit.Checkpoint{Workspace: ws, Size: 5, Root: c.Root}, opened)
	}
	_, err = audit.OpenCheckpoint(signed, other)
	require.ErrorContains(t, err, "not signed by the key")
	_, err = audit.OpenCheckpoint(strings.Replace(signed, "\n5\n", "\n4\n", 1), public)
	require.ErrorContains(t, err, "not signed by the key")
	_, _, err = audit.NewKeys("two words")
	require.ErrorContains(t, err, "cannot name a key")
	_, err = audit.NewSigner(public)
	assert.ErrorContains(t, err, "not a private key")
}

func TestEveryRecordAndEveryEarlierTreeIsProvenUnderEveryCheckpoint(t *testing.T) {
	s, forged := trailOf(t, 0), trailOf(t, 0)
	var earlier []audit.Checkpoint
	for range 20 {
		write(t, s, 1, "shop.pay")
		write(t, forged, 1, "shop.pay")
		c := latest(t, s)
		earlier = append(earlier, c)
		log, err := s.Read(ws).Log(t.Context(), 0, 100)
		require.NoError(t, err)
		for i, older := range earlier {
			var l line
			require.NoError(t, json.Unmarshal(log[i].Data, &l))
			proof, err := audit.ProveRecord(t.Context(), s.Read(ws), int64(i), c)
			require.NoError(t, err)
			require.NoError(t, c.Includes(int64(i), l.Record, proof))
			require.Error(t, c.Includes(int64(i), append(l.Record, ' '), proof))

			proof, err = audit.ProveGrowth(t.Context(), s.Read(ws), older, c)
			require.NoError(t, err)
			require.NoError(t, c.Extends(older, proof))

			proof, err = audit.ProveGrowth(t.Context(), forged.Read(ws), older, c)
			require.NoError(t, err)
			require.Error(t, latest(t, forged).Extends(older, proof))
		}
	}
}

func TestAReceiptVerifiesOfflineEvenAfterAnErasure(t *testing.T) {
	signer, public := keys(t)
	s := trailOf(t, 11)
	want, err := audit.Explain(t.Context(), s.Read(ws), "p_3")
	require.NoError(t, err)
	receipt, err := audit.Receipt(t.Context(), s.Read(ws), "p_3", signer)
	require.NoError(t, err)
	assert.NotContains(t, string(receipt), "p_2")

	update(t, s, func(ctx context.Context, tx store.Tx) error { return auditstore.EraseGroup(ctx, tx, "c_1", "p_3") })
	resaved, err := json.Marshal(json.RawMessage(receipt)) // compacts it, and escapes the preview
	require.NoError(t, err)
	for _, document := range [][]byte{receipt, resaved} {
		story, c, err := audit.OpenReceipt(document, public)
		require.NoError(t, err)
		assert.Equal(t, want, story)
		assert.Equal(t, latest(t, s), c)
	}

	_, other := keys(t)
	_, _, err = audit.OpenReceipt(receipt, other)
	require.ErrorContains(t, err, "not signed")
	_, _, err = audit.OpenReceipt([]byte("{\n\"records\": [\n7]}"), public)
	require.ErrorContains(t, err, "records[0] is of the wrong type (line 3)")
	_, _, err = audit.OpenReceipt([]byte("{\n\"records\": [\n{},]}"), public)
	require.ErrorContains(t, err, "(line 3)")
	for _, change := range [][2]string{{"Noor", "Eve"}, {"shop.pay", "shop.tip"}, {`"p_3"`, `"p_4"`}, {`"owner"`, `"customer"`}, {"{", ""}} {
		_, _, err = audit.OpenReceipt([]byte(strings.Replace(string(receipt), change[0], change[1], 1)), public)
		assert.Error(t, err, change)
	}
}

func TestAReceiptCannotBorrowAnotherTrailsRecordsOrLeaveOneOut(t *testing.T) {
	signer, public := keys(t)
	parts := func(s store.Store) (doc map[string]json.RawMessage, records []json.RawMessage) {
		receipt, err := audit.Receipt(t.Context(), s.Read(ws), "p_1", signer)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(receipt, &doc))
		require.NoError(t, json.Unmarshal(doc["records"], &records))
		return doc, records
	}
	doc, ours := parts(trailOf(t, 4))
	_, theirs := parts(trailOf(t, 4))
	for problem, records := range map[string][]json.RawMessage{
		"is not under the checkpoint": theirs, "does not follow from": ours[1:], "does not belong": {ours[0], ours[0]},
	} {
		doc["records"] = nilwire.Args(records)
		_, _, err := audit.OpenReceipt(nilwire.Args(doc), public)
		assert.ErrorContains(t, err, problem)
	}
}
