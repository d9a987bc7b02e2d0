package system_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/forget"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/sqlite"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

// A kindTrackingStore records the kind of every record put in it, so that a
// test can scan all stored data without knowing the layout.
type kindTrackingStore struct {
	store.Store
	kinds sync.Map
}

type kindTrackingTx struct {
	store.Tx
	tracker *kindTrackingStore
}

func (tracker *kindTrackingStore) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	return tracker.Store.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error { return fn(ctx, kindTrackingTx{tx, tracker}) })
}

func (tx kindTrackingTx) Put(r store.Record) {
	tx.tracker.kinds.Store(r.Kind, nil)
	tx.Tx.Put(r)
}

// findText returns the record kinds that contain text, plus "the log" if the log does.
func (tracker *kindTrackingStore) findText(t *testing.T, text string) (locations []string) {
	for kind := range tracker.kinds.Range {
		records, err := tracker.Read(workspaceID).List(t.Context(), store.Range{Kind: kind.(string), Limit: 10_000})
		require.NoError(t, err)
		if strings.Contains(fmt.Sprintf("%s", records), text) {
			locations = append(locations, kind.(string))
		}
	}
	log, err := tracker.Read(workspaceID).Log(t.Context(), 0, 10_000)
	require.NoError(t, err)
	for _, e := range log {
		if bytes.Contains(e.Data, []byte(text)) {
			return append(locations, "the log")
		}
	}
	return locations
}

// seedPersonalData writes the name Noor to every record kind that stores values.
func (f *fixture) seedPersonalData() (tracker *kindTrackingStore, eventReceiver *receiver[system.Event], parkedID string) {
	tracker, eventReceiver = &kindTrackingStore{Store: f.config.Store}, &receiver[system.Event]{}
	eventReceiver.unavailable.Store(true)
	f.config.OnEvent, f.config.DecisionWindow = eventReceiver.receiveMessage, 30*day
	f.config.Notify = func(context.Context, system.Notice) error { return errTimeout }
	f.restartWithStore(tracker)

	f.mustPropose("shop.refund", firstOrderArgs)
	for range 18 {
		f.Advance(10 * time.Hour)
	}
	parkedID = f.mustReachState("shop.refund", firstOrderArgs, parked)
	f.sendModification(parkedID, 1, `{"amount": "for Noor"}`)
	f.failAtStage(atWrite, verb.Denied("order", "Noor's card is blocked"))
	f.sendCommit(f.mustPropose("shop.wire", firstOrderArgs))
	f.clearHook()
	f.setBudgets(grant.Money(sar("1"), grant.Day))
	f.sendPropose("shop.refund", firstOrderArgs)
	f.setBudgets(newLifetimeBudgets("100000")...)
	f.mustReachState("shop.refund_now", `{"order": "Noor Trading"}`, executed)
	f.mustReachState("shop.refund", `{"order": "Dana Bakery"}`, parked)
	f.Advance(0)
	require.ElementsMatch(f.t, []string{"proposal", "notice", "letter", "letter.dead", "audit.detail"}, tracker.findText(f.t, "Noor"))
	return tracker, eventReceiver, parkedID
}

func TestErase_RemovesSubjectAndKeepsProofs(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		tracker, receiver, parkedID := f.seedPersonalData()
		before, err := f.Owner.Checkpoint(ctx)
		require.NoError(t, err)

		erasure, err := f.Owner.Erase(ctx, "c_1")
		require.NoError(t, err)
		assert.Equal(t, system.Erasure{Erased: 5}, erasure)
		assert.Empty(t, tracker.findText(t, "Noor"))
		assert.Len(t, tracker.findText(t, "Dana"), 4, "other subjects' values remain")

		after, err := f.Owner.Verify(ctx, before)
		require.NoError(t, err)
		proof, err := f.Owner.ProveGrowth(ctx, before, after)
		require.NoError(t, err)
		require.NoError(t, after.Extends(before, proof))
		last := f.readAuditTrail()[after.Size-1].Record
		assert.Equal(t, []any{"erase", "c_1", "owner:test", int64(5)}, []any{last.Act, last.Target, last.Actor.ID, last.Count})

		explanation, err := f.Owner.Explain(ctx, parkedID)
		require.NoError(t, err)
		assert.Equal(t, []any{rejected, true, sar("200")}, []any{explanation.State, explanation.Erased, explanation.Judgment.Action.Exposure})
		assert.Equal(t, "500.00", f.getBudgetUsed("SAR"))

		receiver.unavailable.Store(false)
		_, err = f.Owner.Redeliver(ctx)
		require.NoError(t, err)
		f.Advance(time.Hour)
		require.NotEmpty(t, receiver.delivered)
		for _, e := range receiver.delivered {
			_, decodeErr := nilwire.Decode[nilwire.Event](e.Body)
			assert.Nil(t, decodeErr)
			assert.NotContains(t, string(e.Body), "Noor")
		}
	})
}

func TestErase_RemovesOnlySubjectMessages(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		tracker := &kindTrackingStore{Store: f.config.Store}
		f.restartWithStore(tracker)
		f.setBudgets(newLifetimeBudgets("100000")...)
		random, expectedErased := rand.New(rand.NewPCG(9, 0)), 0
		for range 30 {
			// Only some proposals have undelivered events or a notice.
			f.config.OnEvent = []func(context.Context, system.Event) error{nil, func(context.Context, system.Event) error { return errTimeout }}[random.IntN(2)]
			f.restartWithStore(tracker)
			customer := random.IntN(2)
			expectedErased += 1 - customer
			id := f.mustReachState("shop.refund", []string{`{"order": "Noor Trading"}`, `{"order": "Dana Bakery"}`}[customer], parked)
			if customer == 0 || random.IntN(2) == 0 {
				f.Reject(id)
			}
		}
		require.Contains(t, tracker.findText(t, "Noor"), "letter")
		otherLocations := tracker.findText(t, "Dana")

		erasure, err := f.Owner.Erase(t.Context(), "c_1")
		require.NoError(t, err)
		assert.Equal(t, expectedErased, erasure.Erased)
		assert.Empty(t, tracker.findText(t, "Noor"))
		assert.ElementsMatch(t, otherLocations, tracker.findText(t, "Dana"))
	})
}

func TestErase_WritesOneRunnerRequest(t *testing.T) {
	f := newFixture(t, testdb.Memory(t), connectInProcess)
	f.setBudgets(newLifetimeBudgets("100000")...)
	require.NoError(t, f.config.Store.Update(t.Context(), store.Scope{Workspace: workspaceID}, func(_ context.Context, tx store.Tx) error {
		tx.Put(store.Record{Key: store.Key{Kind: forget.KindRun, ID: "r"}, Value: []byte("{}")})
		return nil
	}))
	mentions := []string{"c_1"}
	for range 70 {
		mentions = append(mentions, f.mustPropose("shop.refund", firstOrderArgs))
	}
	_, err := f.Owner.Erase(t.Context(), "c_1")
	require.NoError(t, err)

	requests, err := f.config.Store.Read(workspaceID).List(t.Context(), store.Range{Kind: forget.KindRequest, Limit: 9})
	require.NoError(t, err)
	require.Len(t, requests, 1)
	var request forget.Request
	require.NoError(t, json.Unmarshal(requests[0].Value, &request))
	assert.ElementsMatch(t, mentions, request.Mentions)
}

func TestErase_DefersUnknownOutcomeAndExpiresUndo(t *testing.T) {
	f := newMemoryFixture(t)
	noteID := f.mustReachState("shop.note", `{"text": "Noor called"}`, executed)
	f.failAtStage(afterWrite, errTimeout)
	unknownID := f.mustReachState("shop.wire", firstOrderArgs, executing)
	f.putOrder("SO-4", "c_1", "Noor Trading", "1.00")
	for range 40 { // more than one batch
		f.mustPropose("shop.refund", `{"order": "SO-4"}`)
	}

	_, err := f.Owner.Erase(t.Context(), "c_1", "p_unknown")
	require.ErrorIs(t, err, system.ErrNotFound)
	erasure, err := f.Owner.Erase(t.Context(), "c_1", noteID)
	require.NoError(t, err)
	assert.Equal(t, system.Erasure{Erased: 41, Pending: []string{unknownID}}, erasure)
	requireRefusal(t, f.sendRollback(noteID, nilwire.ReasonAgentRepair).Refusal, nilwire.CodeCompensationExpired, "compensation_token")
	assert.True(t, f.sendCommit(noteID).Replayed)

	f.sendSettlement(unknownID, true)
	erasure, err = f.Owner.Erase(t.Context(), "c_1")
	require.NoError(t, err)
	assert.Equal(t, system.Erasure{Erased: 1}, erasure)
	assert.NotContains(t, string(nilwire.Args(f.readAuditTrail())), "Noor")
}

func TestErase_ClearsSQLiteFreePages(t *testing.T) {
	f := newFixture(t, testdb.SQLite(t), connectInProcess)
	db := f.config.Store.(*sqlite.Store)
	id := f.mustReachState("shop.note", fmt.Sprintf(`{"text": %q}`, strings.Repeat("Zebulon ", 2000)), executed)
	require.Equal(t, executed, f.sendCommit(f.sendRollback(id, nilwire.ReasonAgentRepair).ID).State)
	f.Advance(0)
	_, err := f.Owner.Erase(t.Context(), "c_9", id)
	require.NoError(t, err)

	_, err = db.DB().ExecContext(t.Context(), `PRAGMA wal_checkpoint(TRUNCATE)`)
	require.NoError(t, err)
	file, err := os.ReadFile(f.db.DSN)
	require.NoError(t, err)
	assert.Equal(t, []bool{true, false}, []bool{bytes.Contains(file, []byte(id)), bytes.Contains(file, []byte("Zebulon"))})
}

func TestOffboard_DeletesAfterGracePeriod(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		tracker, _, _ := f.seedPersonalData()
		f.failAtStage(afterWrite, errTimeout)
		unknownID := f.mustReachState("shop.wire", `{"order": "SO-3"}`, executing)
		before := len(f.readAuditTrail())

		require.NoError(t, f.Owner.Offboard(ctx, 7*day))
		requireRefusal(t, f.sendQuery("shop.orders").Refusal, nilwire.CodeSuspended, "")
		for _, err := range []error{f.Owner.ResumeWorkspace(ctx), f.Owner.Offboard(ctx, 0), f.Owner.LoadGrant(ctx, grant.Grant{ID: "new", Audience: grant.Owner})} {
			assert.ErrorContains(t, err, "has been offboarded")
		}

		f.Advance(7*day - time.Second)
		var export bytes.Buffer
		checkpoint, err := f.Owner.Export(ctx, &export)
		require.NoError(t, err)
		assert.Contains(t, export.String(), "Noor")
		_, err = audit.VerifyExport(&export, checkpoint)
		require.NoError(t, err)

		f.Advance(day)
		assert.Contains(t, f.getProposal(unknownID).Preview["en"], "Palm Studio", "it waits for the unknown outcome")
		f.sendSettlement(unknownID, true)
		f.Advance(time.Hour)
		for _, name := range []string{"Noor", "Dana", "Palm"} {
			assert.Empty(t, tracker.findText(t, name))
		}

		var acts []string
		for _, e := range f.readAuditTrail()[before:] {
			if e.Record.Act != "" && e.Record.Proposal == "" {
				acts = append(acts, e.Record.Act)
			}
		}
		assert.Equal(t, []string{"offboard", "revoke", "export", "delete_workspace"}, acts)
	})
}

func TestErase_ClearsSQLiteFileAndWAL(t *testing.T) {
	db := testdb.SQLite(t)
	f := newFixture(t, db, connectInProcess)
	f.mustReachState("shop.refund_now", `{"order": "SO-1"}`, executed)
	f.Advance(0)
	readFiles := func() (all []byte) {
		for _, suffix := range []string{"", "-wal"} {
			out, err := os.ReadFile(db.DSN + suffix)
			require.NoError(t, err)
			all = append(all, out...)
		}
		return all
	}
	require.True(t, bytes.Contains(readFiles(), []byte(`"name":"Noor Trading"`)))
	_, err := f.Owner.Erase(t.Context(), "c_1")
	require.NoError(t, err)
	assert.False(t, bytes.Contains(readFiles(), []byte(`"name":"Noor Trading"`)))
}
