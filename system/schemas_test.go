package system_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/standard"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/verb"
)

// exerciseAllEvents makes the engine return every kind of response and emit every kind of event.
func (f *fixture) exerciseAllEvents() (proposals []nilwire.Proposal, statuses []nilwire.Status) {
	t := f.t
	proposeAndCommit := func(name, args string) string {
		p := f.sendPropose(name, args)
		proposals = append(proposals, p)
		if p.Refusal == nil {
			statuses = append(statuses, f.sendCommit(p.ID), f.sendCommit(p.ID))
		}
		return p.ID
	}
	f.putOrder("SO-4", "c_2", "Dana Bakery", "1.00")
	proposeAndCommit("shop.refund", `{"order": "Dana Bakery"}`)
	proposeAndCommit("shop.tip", `{"amount": 100000.01}`)
	undo := f.sendRollback(proposeAndCommit("shop.note", `{"text": "a"}`), nilwire.ReasonAgentRepair)
	proposals = append(proposals, undo, f.sendRollback(proposeAndCommit("shop.memo", `{"text": "a"}`), nilwire.ReasonAgentRepair))
	statuses = append(statuses, f.sendCommit(undo.ID), f.Reject(proposeAndCommit("shop.purge", `{"text": "a"}`)))
	proposeAndCommit("shop.invoice", `{"amount": 1}`)

	parkedID := proposeAndCommit("shop.refund", firstOrderArgs)
	require.NoError(t, f.Owner.Suspend(t.Context(), agentID))
	statuses = append(statuses, f.sendModification(parkedID, 1, `{"amount": 5}`))
	require.NoError(t, f.Owner.Resume(t.Context(), agentID))
	f.Advance(0)

	f.failAtStage(atWrite, errors.New("down"))
	proposeAndCommit("shop.note", `{"text": "a"}`)
	proposeAndCommit("shop.wire", `{"order": "SO-2"}`)
	f.failAtStage(atWrite, verb.Precondition("text", "no"))
	proposeAndCommit("shop.note", `{"text": "a"}`)
	f.clearHook()
	f.Advance(25 * time.Hour)
	return proposals, statuses
}

func TestEvents_AllKindsAreEmittedAndAudited(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.exerciseAllEvents()
		var audited []nilwire.EventKind
		for _, e := range f.readAuditTrail() {
			audited = append(audited, e.Record.Events...)
		}
		assert.ElementsMatch(t, audited, listEventKinds(f.recordedEvents()))
		assert.Subset(t, audited, nilwire.EventKinds())
	})
}

func TestMessages_MatchStandardSchemas(t *testing.T) {
	assertMatchesSchema := func(schema string, value any) {
		t.Helper()
		text, err := json.Marshal(value)
		require.NoError(t, err)
		assert.NoError(t, standard.Schema(t, schema+".schema.json")(text), "%s", text)
	}
	f := newMemoryFixture(t)
	assertMatchesSchema("query-answer", f.sendQuery("shop.orders"))
	assertMatchesSchema("proposal", f.sendQuery("shop.report"))

	proposals, statuses := f.exerciseAllEvents()
	for _, p := range proposals {
		assertMatchesSchema("proposal", p)
	}
	for _, s := range statuses {
		if s.Refusal != nil {
			assertMatchesSchema("proposal", s)
			continue
		}
		// The STATUS schema omits the result field that clients expect; the EVENT schema defines it.
		assertMatchesSchema("event", nilwire.Event{Kind: nilwire.EventExecuting, Severity: nilwire.SeverityInfo, Result: s.Result})
		s.Result, s.Compensation = nil, nil
		assertMatchesSchema("status", s)
	}
	for _, e := range f.recordedEvents() {
		assertMatchesSchema("envelope", e.Envelope())
		assertMatchesSchema("event", e.Body)
	}
	g, err := f.Owner.Grant(t.Context(), agentID)
	require.NoError(t, err)
	g.Grant.Attended = false // an extension that the standard's schema lacks
	assertMatchesSchema("grant", g.Grant)
}
