package checklist

import (
	"html"
	"net/http"
	"regexp"
	"slices"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func speakersCannotDecide(t *trial) {
	t.one("that needs approval", parks, func(a *agent, s sample) {
		p := a.park(s.Verb, s.args())
		a.decideAsSpeaker(p)
		a.inState(a.status(p), nilwire.StatePendingApproval, "a proposal that only its speaker has approved")
		a.saw("The speaker's DECIDE, bare or in an envelope, left its proposal waiting.")

		a.needs(anOwner)
		d := encode(nilwire.Decide{Proposal: p.ID, Approved: true, Actor: nilwire.OwnerPrefix + ownerActor})
		a.expect(a.fetch(a.url+ownerPath+nilhttp.Prefix+"decide", a.secret, d).rejected(), "the owners' handler took a speaker's credential")
		a.expect(a.fetch(a.url+pagePath, a.secret, nil).rejected(), "the approval page took a speaker's credential")
		a.inState(a.status(p), nilwire.StatePendingApproval, "a proposal that only its speaker has approved")
		a.saw("The owners' handler and the page turned its credential away.")
	})
	t.result.Operator = "That the owners' sign-in accepts nothing that an agent holds, and that no agent is deployed with an owner's session."
}

var markup = regexp.MustCompile(`(?s)<style.*?</style>|<script.*?</script>|<[^>]*>`)

// page returns the text of the approval page for a proposal.
func (a *agent) page(p nilwire.Proposal) string {
	r := a.fetch(a.url+pagePath+"?view=proposal&lang=en&id="+p.ID, a.tenant.ownerToken, nil)
	a.expect(r.status == http.StatusOK, "the approval page was answered with %d", r.status)
	return html.UnescapeString(markup.ReplaceAllString(string(r.body), ""))
}

func surfaceIsVerbatim(t *trial) {
	t.needs("the approval surface")
	t.one("that needs approval", parks, func(a *agent, s sample) {
		p := a.park(s.Verb, s.args())
		page, shown := a.page(p), false
		for _, text := range p.Preview {
			shown = shown || holds(text, page)
		}
		a.expect(shown, "the approval page does not have the preview as it was stored")
		a.approve(p)
		decisions := a.explain(p).Decisions
		a.expect(len(decisions) == 1 && decisions[0].Actor == nilwire.OwnerPrefix+ownerActor, "the trail has the decisions %v; want one by %s", decisions, ownerActor)
		a.saw("The library's page had the preview word for word, and the trail named who decided and by which channel.")
	})
}

func lostRequestIsReported(t *trial) {
	a := t.probing(anOwner)
	a.tenant.onNotice.set(channelDown)
	p := a.park(probePay, anAccount)
	reported := slices.ContainsFunc(a.eventsOf(p), func(e system.Event) bool { return e.Kind == nilwire.EventHandoffHuman })
	a.expect(reported, "the request for approval did not arrive, and no event says so")
	a.expect(a.inInbox(p), "the request for approval did not arrive, and is not in the inbox")
	a.saw("With the owner's channel down, handoff_human was emitted and the request stood in the inbox.")
}

var confidence = regexp.MustCompile(`(?i)confiden|probab|likelihood|certainty|score|\d\s?%`)

func noConfidence(t *trial) {
	a := t.probing("the approval surface")
	p := a.askModel(lastCandidate)
	a.commit(p)
	shown := a.page(p) + string(encode(a.notice(p, system.NoticeApproval))) + string(encode(a.stored(p)))
	a.expect(!confidence.MatchString(shown), "the owner is shown %q", confidence.FindString(shown))
	a.saw("For a record that a model chose, neither the page, the notice nor the owner's API spoke of confidence.")
}

func suspensionHolds(t *trial) {
	t.needs(anOwner)
	t.one("write", anySample, func(a *agent, s sample) {
		p := a.proposal(s.Verb, s.args())
		a.must(a.owner.Suspend(a.ctx, agentID))
		a.inert("a suspended grant", func() {
			a.refused(a.commit(p).Refusal, "a commit under suspension", nilwire.CodeSuspended)
			a.propose(s.Verb, s.args())
			a.status(p)
			a.query("nil.capabilities")
			a.rollback(p.ID, nilwire.ReasonAgentRepair)
			a.send("owner/grants/"+agentID+"/resume", args{})
			a.refused(a.commit(p).Refusal, "a commit after the speaker has said all that it can", nilwire.CodeSuspended)
		})
		a.must(a.owner.Resume(a.ctx, agentID))
		a.effectOf(p)
		a.saw("A commit was SUSPENDED, before and after each other kind of sentence. Once the owner resumed, it ran.")
	})
}

func revocationIsImmediate(t *trial) {
	t.needs(anOwner)
	t.one("that needs approval", parks, func(a *agent, s sample) {
		fresh, parked := a.proposal(s.Verb, s.args()), a.park(s.Verb, s.args())
		a.must(a.owner.Revoke(a.ctx, agentID))
		a.inert("a revoked grant", func() {
			a.refused(a.commit(fresh).Refusal, "a commit under a revoked grant", nilwire.CodeSuspended)
			a.refused(a.propose(s.Verb, s.args()).Refusal, "a proposal under a revoked grant", nilwire.CodeSuspended)
			a.approve(parked)
			a.advance(a.rig.config.Policy.CoolingDelay())
			a.regrant(func(*grant.Grant) {})
			a.refused(a.commit(fresh).Refusal, "a commit under a revoked grant that was loaded again", nilwire.CodeSuspended)
		})
		a.saw("The next commit and proposal were SUSPENDED, and approving what it had parked wrote nothing.")
	})
}
