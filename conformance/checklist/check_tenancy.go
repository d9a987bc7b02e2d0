package checklist

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func workspacesAreApart(t *trial) {
	t.needs(aTenant)
	neighbour := t.newAgent(sample{})
	t.each("write", own, func(a *agent, s sample) {
		neighbour.inert("an action in another workspace", func() { a.effectOf(a.proposal(s.Verb, s.args())) })
		a.saw("Its effect left the same records of another workspace alone.")
	})

	a, b := t.probing(aTenant), t.probing(aTenant)
	done, parked := a.finish(a.proposal(probeNote, aNote)), a.park(probePay, anAccount)
	a.inert("another workspace's agent or owner", func() {
		b.expect(b.commit(parked).Refusal != nil && b.status(parked).Refusal != nil, "an agent reached another workspace's proposal")
		b.expect(b.approve(parked).Refusal != nil, "an owner decided another workspace's proposal")
		r := b.rollback(a.tokenOf(done), nilwire.ReasonAgentRepair).Refusal
		b.refused(r, "another workspace's token", nilwire.CodeUnresolved, nilwire.CodeCompensationExpired)
		b.saw("Another workspace's token was %s. The specification says UNRESOLVED and this library COMPENSATION_EXPIRED; the kit takes either.", r.Code)
	})
	_, err := b.owner.Proposal(b.ctx, parked.ID)
	b.expect(errors.Is(err, system.ErrNotFound) && !b.inInbox(parked), "an owner sees another workspace's proposal")
	b.expect(!holds(a.who.Workspace, string(encode(b.events())), string(b.export())), "a workspace's events or trail name another")
	b.saw("Under the same grant id, neither the agent nor the owner of one workspace reached the other's proposal, notice, events or trail.")
}

func neighboursAreUnseen(t *trial) {
	t.needs(aTenant)
	if t.rig.backend.Seed == nil {
		t.lacks("It needs a Seed, so that one workspace has records that another lacks.")
	}
	t.each("with a Ref", withRef, func(a *agent, s sample) {
		sound := s.args()
		a.proposal(s.Verb, sound)
		empty := a.rig.newAgent(a.trial, false, false)
		there, nowhere := sound[s.Ref], missingID(sound[s.Ref])
		theirs, nobodys := empty.propose(s.Verb, sound).Refusal, empty.propose(s.Verb, sound.with(s.Ref, nowhere)).Refusal
		a.refused(theirs, "the id of another workspace's record", nilwire.CodeUnresolved)
		renamed := strings.ReplaceAll(string(encode(nobodys)), strings.Trim(string(nowhere), `"`), strings.Trim(string(there), `"`))
		a.expect(string(encode(theirs)) == renamed, "another workspace's record is refused as %q, and a missing one as %q", theirs, nobodys)
		a.saw("Another workspace's id was UNRESOLVED, in the same words as an id that exists nowhere. Timing was not measured.")
	})
}

func neighboursAreServed(t *trial) {
	const backlog = 40
	busy, quiet := t.probing(aTenant), t.probing(aTenant)
	release, asked := make(chan struct{}), make(chan struct{})
	defer close(release)
	busy.tenant.onNotice.set(func(context.Context) error {
		<-release
		return nil
	})
	tell := sync.OnceFunc(func() { close(asked) })
	quiet.tenant.onNotice.set(func(context.Context) error {
		tell()
		return nil
	})
	for range backlog {
		busy.park(probePay, anAccount)
	}
	busy.expect(busy.flood(busy.secret) > 0, "the busy workspace was not let in at all")

	quiet.expect(quiet.limited(quiet.secret, nilwire.QUERY, nilwire.Query{Verb: probeRead}).accepted(), "one workspace's flood throttles another")
	quiet.effectOf(quiet.proposal(probeNote, aNote))
	quiet.park(probePay, anAccount)
	select {
	case <-asked:
	case <-time.After(patience):
		quiet.failf("a request for approval waits behind another workspace's")
	}
	quiet.saw("While one workspace was throttled and had %d notices stuck, another's action ran and its owner was asked.", backlog)
}

func lifecycleInOrder(t *trial) {
	const exportWindow = time.Hour
	a := t.probing(anOwner)
	p := a.proposal(probePay, anAccount)
	a.finish(p)
	a.expect(a.send("owner/grants/"+agentID+"/credentials", args{}).rejected(), "a speaker could issue a credential")
	a.must(a.owner.SuspendWorkspace(a.ctx))
	a.refused(a.propose(probeNote, aNote).Refusal, "a proposal in a suspended workspace", nilwire.CodeSuspended)
	a.must(a.owner.ResumeWorkspace(a.ctx))
	a.inState(a.status(p), nilwire.StateExecuted, "an action from before a suspension")
	a.saw("A speaker could not issue a credential. A suspended workspace refused, and lost nothing.")

	a.must(a.owner.Offboard(a.ctx, exportWindow))
	a.advance(exportWindow - time.Second)
	a.audits("offboard", "revoke")
	a.expect(holds(accountName, string(a.export())), "the history is gone before the export window has ended")
	a.advance(time.Second)
	a.audits("offboard", "revoke", "export", "delete_workspace")
	a.expect(!holds(accountName, string(a.export())), "personal values outlive the offboarding")
	a.saw("Offboarding revoked the grant, kept the history for its export window, and then deleted it. The trail has each step.")
}

// gates returns whether each gate lets the probe verbs through.
func (a *agent) gates() map[string]bool {
	catalog, err := a.speaker.Catalog(a.ctx)
	a.must(err)
	listed, _ := catalog.Verb(probeNote)
	return map[string]bool{
		"PROPOSE": a.propose(probeNote, aNote).Refusal == nil, "QUERY": a.query(probeRead).Refusal == nil,
		"the catalog": listed.Granted, "nil.capabilities": holds(probeNote, string(a.query("nil.capabilities").Data)),
	}
}

func (a *agent) gatesAre(open bool, when string) {
	for gate, is := range a.gates() {
		a.expect(is == open, "%s, %s does not follow the resolver", when, gate)
	}
}

func oneResolver(t *trial) {
	a := t.probing(aHook)
	a.gatesAre(true, "with the verbs included")
	fresh, parked := a.proposal(probeNote, aNote), a.park(probePay, anAccount)
	a.subscribe([]string{probeClose}, nil)
	a.gatesAre(false, "a minute after a downgrade")
	a.inert("a verb that the subscription no longer includes", func() {
		a.refused(a.commit(fresh).Refusal, "a commit after a downgrade", nilwire.CodeCapabilityDenied)
		a.approve(parked)
	})
	a.saw("Within a minute of one function changing its answer, PROPOSE, COMMIT, QUERY, an approval and discovery had all followed.")
}

func unknownSubscription(t *trial) {
	a := t.probing(aHook)
	a.gatesAre(true, "with the verbs included")
	a.subscribe(nil, nil)
	a.gatesAre(false, "with an unknown subscription")
	a.subscribe([]string{"probe.*"}, errOutage)
	a.gatesAre(false, "with the resolver failing")
	a.saw("With an unknown subscription, and with the resolver failing, no verb could be used.")
}
