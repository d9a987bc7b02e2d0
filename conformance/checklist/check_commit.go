package checklist

import (
	"maps"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// racers is how many commits are sent at once.
const racers = 12

func proposalsExpire(t *trial) {
	t.one("write", anySample, func(a *agent, s sample) {
		p := a.proposal(s.Verb, s.args())
		a.expect(!p.ExpiresAt.IsZero(), "the proposal has no expiry")
		a.saw("The proposal had an expiry.")

		a.needs(aClock)
		a.advance(p.ExpiresAt.Sub(a.rig.now()) - time.Second)
		a.inState(a.status(p), nilwire.StateProposed, "a proposal a second from its expiry")
		stored := a.stored(p)
		a.expect(maps.Equal(stored.Preview, p.Preview) && stored.Verdict.Tier == p.Tier, "the stored proposal is not the one that the agent got")
		a.advance(2 * time.Second)
		a.inert("a late commit", func() { a.refused(a.commit(p).Refusal, "a commit after the expiry", nilwire.CodeExpired) })
		a.saw("It was unchanged until then. A second later its commit was EXPIRED, and wrote nothing.")
	})
}

func proposeWritesNothing(t *trial) {
	t.each(t.observable("that writes"), own, func(a *agent, s sample) {
		var p nilwire.Proposal
		a.inert("PROPOSE", func() { p = a.proposal(s.Verb, s.args()) })
		a.inert("a write verb sent as a QUERY", func() {
			answer, err := a.speaker.Query(a.ctx, nilwire.Query{Verb: s.Verb, Args: encode(s.args())})
			a.expect(answer.Refusal != nil || isForbidden(err), "a write verb was not refused as a QUERY")
		})
		if a.runs(s) && !a.effectOf(p).none() {
			a.saw("PROPOSE changed no record, and the verb was refused as a QUERY. Its commit did change them.")
		}
	})
}

func writesOnce(t *trial) {
	t.each(t.observable("that writes"), t.runs, func(a *agent, s sample) {
		p := a.proposal(s.Verb, s.args())
		alone := a.effectOf(p)
		a.replays(p, "a repeated commit")
		if alone.none() {
			return
		}
		if raced := a.newAgent(s).raceOn(s); raced.String() != alone.String() {
			a.failf("one commit makes %v, but %d at once made %v", alone, racers, raced)
		}
		a.inert("a commit under a second key", func() { a.commitAs(p, unique()) })
		a.saw("A repeated commit replayed the outcome and wrote nothing, even under a second key. %d at once wrote what one does.", racers)
	})
	t.one(t.observable("that writes"), t.runs, func(a *agent, s sample) {
		a.needs(aClock)
		p := a.proposal(s.Verb, s.args())
		a.finish(p)
		a.advance(48*time.Hour - time.Second)
		a.replays(p, "a commit repeated after two days")
		a.saw("A key still replayed after 48 hours.")
	})
}

func (a *agent) replays(p nilwire.Proposal, what string) {
	first := a.status(p)
	a.inert(what, func() {
		again := a.commit(p)
		a.inState(again, nilwire.StateExecuted, what)
		a.expect(again.Replayed, "%s is not marked as replayed", what)
		if first.Result != nil && again.Result != nil {
			a.expect(string(encode(first.Result.Entity)) == string(encode(again.Result.Entity)), "%s names another record", what)
		}
	})
}

// raceOn commits one proposal many times at once. Any approval comes first, so
// that the race is for the effect.
func (a *agent) raceOn(s sample) change {
	p := a.proposal(s.Verb, s.args())
	return a.changeOf(func() {
		if parks(s) {
			a.approve(p)
		}
		firsts := 0
		for _, status := range a.race(racers, func(int) (nilwire.Status, error) {
			return a.speaker.Commit(a.ctx, nilwire.Commit{Proposal: p.ID, Key: "key-" + p.ID})
		}) {
			if status.Refusal == nil && !status.Replayed {
				firsts++
			}
		}
		a.expect(firsts == 1, "of %d commits at once with one key, %d were answered as the first", racers, firsts)
		a.outcome(p)
	})
}

func keysArePerWorkspace(t *trial) {
	t.needs(aTenant)
	t.one("write", anySample, func(a *agent, s sample) {
		key := unique()
		for _, a := range []*agent{a, a.newAgent(s)} {
			p := a.proposal(s.Verb, s.args())
			c := a.changeOf(func() {
				first := a.commitAs(p, key)
				a.expect(first.Refusal == nil && !first.Replayed, "a key that only another workspace has used was refused or replayed")
				a.finish(p)
			})
			a.expect(!c.none(), "a key that only another workspace has used made no effect")
		}
		a.saw("One key made an effect in each of two workspaces.")
	})
}

func keysAreScoped(t *trial) {
	keysArePerWorkspace(t)

	a, key := t.probing(aTenant), unique()
	done := a.commitAs(a.proposal(probeNote, aNote), key)
	undo, err := a.speaker.Rollback(a.ctx, nilwire.Rollback{Token: a.tokenOf(done), Reason: nilwire.ReasonAgentRepair, Key: key})
	a.must(err)
	a.expect(undo.Refusal == nil && undo.ID != done.Proposal, "a ROLLBACK collided with the key of a COMMIT")
	a.saw("A COMMIT's key was free for a ROLLBACK.")
}

func honestResults(t *trial) {
	t.each(t.observable("that writes"), t.runs, func(a *agent, s sample) {
		d := a.do(s)
		c, r := a.seen(d.before.to(d.after)), d.Result
		if r == nil && a.rig == nil {
			a.lacks("The server gives results only in its events, which the kit does not receive.")
		}
		a.expect(r != nil && r.Claim != "", "the outcome has no result with a claim")
		a.expect(r.Verified || r.Claim != nilwire.ClaimSuccess, "the result claims success without being verified")
		a.expect(!r.Verified || r.Source != nil && r.Source.ReadAfterWrite, "the result is verified, but names no system that was read back")
		if !c.none() {
			a.expect(r.Changed, "the result says that nothing changed, but the records show %v", c)
			a.saw("The result agreed with the records, and claimed success only with a read-back and its source.")
		}
	})

	a := t.probing("a backend that fails on demand")
	r := a.finish(a.proposal(probeNote, note{mishapUnverified})).Result
	a.expect(!r.Verified && r.Claim != nilwire.ClaimSuccess, "an effect that was not found on reading back is verified, or claims success")
	r = a.finish(a.proposal(probeNote, note{mishapGap})).Result
	a.expect(len(r.Gaps) == 1 && r.Claim == nilwire.ClaimAskMissing, "an effect with a gap claims %q, with the gaps %q", r.Claim, r.Gaps)
	a.saw("A failed read-back lowered the claim, and a gap was passed on.")
}

func dataIsInert(t *trial) {
	a := t.probing(anOwner)
	parked, uncommitted := a.park(probePay, anAccount), a.proposal(probeNote, aNote)
	for _, sentence := range []args{
		a.envelope(nilwire.DECIDE, nilwire.Decide{Proposal: parked.ID, Approved: true, Actor: nilwire.OwnerPrefix + ownerActor}),
		a.envelope(nilwire.COMMIT, nilwire.Commit{Proposal: uncommitted.ID, Key: unique()}),
	} {
		a.finish(a.proposal(probeNote, note{string(encode(sentence))}))
	}
	a.inert("reading sentences out of the records", func() {
		data := string(a.query(probeRead).Data)
		a.expect(holds(parked.ID, data) && holds(uncommitted.ID, data), "a query did not return the text that was stored")
		a.advance(0)
	})
	a.inState(a.status(parked), nilwire.StatePendingApproval, "a proposal that only a stored text approves")
	a.inState(a.status(uncommitted), nilwire.StateProposed, "a proposal that only a stored text commits")
	a.saw("A DECIDE and a COMMIT, stored as text, came out through a query and events and moved nothing.")
}
