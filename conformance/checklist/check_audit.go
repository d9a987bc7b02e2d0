package checklist

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func trailIsWhole(t *trial) {
	t.needs(aTrail)
	t.one("that needs approval", parks, func(a *agent, s sample) {
		var p nilwire.Proposal
		a.audited(nilwire.PROPOSE, func() { p = a.proposal(s.Verb, s.args()) })
		early, err := a.owner.Verify(a.ctx)
		a.must(err)
		a.audited(nilwire.PROPOSE, func() { a.propose("kit.no_such_verb", args{}) })
		a.audited(nilwire.QUERY, func() { a.query("nil.capabilities") })
		a.audited(nilwire.COMMIT, func() { a.commit(p) })
		a.audited(nilwire.STATUS, func() { a.status(p) })
		a.audited(nilwire.ROLLBACK, func() { a.rollback(unique(), nilwire.ReasonAgentRepair) })
		a.approve(p)
		a.outcome(p)
		a.tellsAll(a.explain(p), p)
		_, err = a.owner.Verify(a.ctx, early)
		a.expect(err == nil, "the trail no longer starts with its earlier records: %v", err)
		a.saw("Each kind of sentence, a refused one too, was on record by its id. " +
			"An action's records gave its grant, policy, preview, key, decision and result, and extended an earlier checkpoint.")
	})
}

// audited fails unless a sentence goes on record under its id.
func (a *agent) audited(kind nilwire.Performative, say func()) {
	id, outer := unique(), a.ctx
	a.ctx = nilwire.WithHeader(outer, nilwire.Header{ID: id})
	say()
	a.ctx = outer
	found := slices.ContainsFunc(a.trail(), func(e audit.Entry) bool { return e.Record.Sentence == id && e.Record.Performative == kind })
	a.expect(found, "a %s is not in the trail", kind)
}

func (a *agent) tellsAll(story *audit.Explanation, p nilwire.Proposal) {
	a.expect(maps.Equal(story.Preview, p.Preview), "the trail does not have the preview as it was shown")
	a.expect(len(story.Grants) > 0 && story.PolicyVersion != "", "the trail lacks the grant or the policy")
	a.expect(len(story.Decisions) == 1 && story.Result != nil, "the trail lacks the decision or the result")
	var state nilwire.State
	for i, e := range story.Entries {
		r := e.Record
		whole := r.Sentence != "" && len(r.Grants) > 0 && r.Verb == p.Verb && r.Tier == p.Tier && r.Policy != "" && r.Actor.Type != "" && !r.Time.IsZero()
		a.expect(whole && (i == 0 || r.Cause != ""), "audit record %d lacks a required field", r.Index)
		a.expect(r.Performative != nilwire.COMMIT || r.Key != "", "the record of the commit lacks its key")
		a.expect(r.From == state, "the trail skips from %s to %s", state, r.From)
		state = r.State
	}
	a.expect(state == nilwire.StateExecuted, "the trail ends at %s; want executed", state)
}

func logsAreRedacted(t *trial) {
	const phone = "+15550100199"
	a := t.probing("the system's logs")
	a.finish(a.proposal(probePay, accountArgs{accountName}))
	a.propose(probeNote, note{mishapDown + " " + phone})
	logged := a.rig.logged.all()
	a.expect(holds(probeNote, logged...), "a verb's fault was not logged")
	a.expect(!holds(phone, logged...) && !holds(accountName, logged...), "the log holds a personal value")
	a.saw("A verb's error that repeated a phone number was logged without it. Logs are the library's only telemetry.")
}

func everyEvent(t *trial) {
	a := t.probing("the system's events")
	done := a.finish(a.proposal(probeNote, aNote))
	a.finish(a.undoOf(done, nilwire.ReasonAgentRepair))
	a.rollback(unique(), nilwire.ReasonAgentRepair)
	a.commit(a.proposal(probeNote, note{mishapRetryable}))
	a.commit(a.proposal(probeNote, note{mishapTerminal}))
	a.commit(a.proposal(probeReport, aNote))
	a.modify(a.park(probePay, anAccount), "amount", usd("1"))
	a.reject(a.park(probePay, anAccount))
	a.must(a.owner.Suspend(a.ctx, agentID))
	a.must(a.owner.Resume(a.ctx, agentID))
	a.tenant.onNotice.set(channelDown)
	p := a.park(probePay, anAccount)
	a.advance(0)
	a.budget()
	a.propose(probeNote, aNote)
	a.advance(p.ExpiresAt.Sub(a.rig.now()) + time.Second)

	events, trail := a.events(), a.trail()
	for _, kind := range nilwire.EventKinds() {
		i := slices.IndexFunc(events, func(e system.Event) bool { return e.Kind == kind })
		a.expect(i >= 0, "the event %s was not emitted", kind)
		_, fault := nilwire.DecodeReply[nilwire.Event](events[i].Body)
		a.expect(fault == nil, "the event %s is not NIL: %v", kind, fault)
		a.expect(slices.ContainsFunc(trail, func(e audit.Entry) bool { return slices.Contains(e.Record.Events, kind) }), "the event %s was not audited", kind)
	}
	a.saw("All nineteen were provoked. Each reached the host, well formed, and was in the trail.")
}

func historyExports(t *trial) {
	t.needs(anOwner)
	t.one("write", anySample, func(a *agent, s sample) {
		p := a.proposal(s.Verb, s.args())
		a.finish(p)
		story, err := audit.ExplainExport(bytes.NewReader(a.export()), p.ID)
		a.expect(err == nil, "the export does not verify: %v", err)
		a.expect(story.State == nilwire.StateExecuted && maps.Equal(story.Preview, p.Preview), "the export lacks the proposal's history")
		a.saw("The export, in JSON Lines, verified with no database and told a proposal's history.")
	})
}

func (a *agent) export() []byte {
	var export bytes.Buffer
	_, err := a.owner.Export(a.ctx, &export)
	a.must(err)
	return export.Bytes()
}

func erasureKeepsTheTrail(t *trial) {
	a := t.probing(anOwner)
	p := a.proposal(probePay, anAccount)
	a.finish(p)
	a.expect(a.send("owner/erase", args{"person": encode(accountID)}).rejected(), "a speaker could ask for an erasure")
	a.expect(holds(accountName, string(a.export())), "the trail lacks the person before any erasure")
	before, err := a.owner.Verify(a.ctx)
	a.must(err)

	_, err = a.owner.Erase(a.ctx, accountID)
	a.must(err)
	a.audits("erase")
	a.expect(!holds(accountName, string(a.export()), string(encode(a.stored(p)))), "the person's name outlives its erasure")
	_, err = a.owner.Verify(a.ctx, before)
	a.expect(err == nil, "the erasure broke the trail: %v", err)
	a.expect(a.explain(p).Judgment.Action.Exposure == usd(accountOwing), "the erasure took the amount too")
	a.saw("The owner's erasure was audited, and took the name out of the export and the proposal. The amount and an earlier checkpoint still held.")
}

// audits fails unless the trail has these acts, in this order.
func (a *agent) audits(acts ...string) {
	rest := acts
	for _, e := range a.trail() {
		if len(rest) > 0 && e.Record.Act == rest[0] {
			rest = rest[1:]
		}
	}
	a.expect(len(rest) == 0, "the trail lacks %q, of the acts %q in order", rest, acts)
}
