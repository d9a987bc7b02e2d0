package checklist

import (
	"errors"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

// cacheLife is the longest that the standard lets a node trust what it has cached.
const cacheLife = time.Minute

func floorsHold(t *trial) {
	t.needs(aHook)
	t.one("that needs approval", parks, func(a *agent, s sample) {
		a.rule(tier.Rule{Name: "lower", Tier: tier.Low})
		got := a.proposal(s.Verb, s.args()).Tier
		a.expect(got == s.tier, "a workspace's rule moved the tier from %s to %s", s.tier, got)
		a.saw("A workspace's rule did not lower the tier.")
	})

	a := t.probing(aHook)
	lowered := a.rig.secondNode()
	lowered.Policy.Tiers = map[string]tier.Tier{probePay: tier.Medium}
	if node, err := system.New(lowered); err == nil {
		a.must(errors.Join(errors.New("a deployment set a verb under its floor, and the system started"), node.Close(a.ctx)))
	}
	a.saw("A deployment that set a verb under its floor did not start.")

	a.rule(tier.Rule{Name: "closed", Deny: true})
	a.refused(a.propose(probeNote, aNote).Refusal, "what a rule denies", nilwire.CodePolicyDenied)
	a.subscribe(nil, nil)
	a.refused(a.propose(probeNote, aNote).Refusal, "what the subscription lacks and a rule denies", nilwire.CodeCapabilityDenied)
	a.regrant(func(g *grant.Grant) { g.Audience = grant.Customer })
	a.refused(a.propose(probeNote, aNote).Refusal, "what the audience cannot reach", nilwire.CodeScopeDenied)
	a.saw("The audience refused before the subscription did, and that before a rule.")

	a = t.probing(aHook)
	a.regrant(func(g *grant.Grant) { g.Scopes = []string{probePay} })
	r := a.propose(probeNote, aNote).Refusal
	a.refused(r, "a verb outside the grant", nilwire.CodeScopeDenied, nilwire.CodePolicyDenied)
	a.saw("A verb outside the grant was %s. The specification says SCOPE_DENIED and this library POLICY_DENIED; the kit takes either.", r.Code)
}

// subscribe changes what the host answers for the workspace's subscription.
func (a *agent) subscribe(verbs []string, err error) {
	a.tenant.onEntitlements.set(func() ([]string, error) { return verbs, err })
	a.advance(cacheLife)
}

func explicitRequest(t *trial) {
	t.needs(anOwner)
	t.each("that needs an explicit request", func(s sample) bool { return s.info.ExplicitRequest }, func(a *agent, s sample) {
		a.regrant(func(g *grant.Grant) { g.Attended = false })
		a.refused(a.propose(s.Verb, s.args()).Refusal, "a proposal that no person asked for", nilwire.CodePolicyDenied)
		a.regrant(func(*grant.Grant) {})
		a.proposal(s.Verb, s.args())
		a.spent = false
		a.saw("It was POLICY_DENIED with nobody present, and accepted on an attended grant.")
	})
}

func originOnlyRaises(t *trial) {
	a := t.probing(anOwner)
	a.rule(tier.Rule{Name: "partners", Origins: []string{"partner"}, Tier: tier.Medium})
	a.expect(a.proposal(probeNote, aNote).Tier == tier.Low, "a rule for another origin moved the tier")
	a.regrant(func(g *grant.Grant) { g.Origin = "partner" })
	a.expect(a.proposal(probeNote, aNote).Tier == tier.Medium, "a rule for the origin did not raise LOW to MEDIUM")
	a.expect(a.proposal(probePay, anAccount).Tier == tier.High, "a rule for the origin moved a HIGH action")
	a.saw("A MEDIUM rule for one origin raised its LOW action, and left its HIGH one alone.")
}

func budgetsStop(t *trial) {
	t.needs(anOwner)
	t.each("that moves money", movesMoney, func(a *agent, s sample) {
		p := a.proposal(s.Verb, s.args())
		short, err := nilwire.MinorUnits(s.exposure.Minor()-1, s.exposure.Currency())
		a.must(err)
		a.limit(grant.Money(short, grant.Day), s)
		a.inert("a commit over its budget", func() {
			a.refused(a.commit(p).Refusal, "a commit over its money budget", nilwire.CodeBudgetExhausted)
		})
		a.limit(grant.Money(s.exposure, grant.Day), s)
		r := a.commit(p).Refusal
		a.expect(r == nil, "a commit that just fits its money budget was refused: %v", r)
		a.saw("A money budget one minor unit short refused the commit, with nothing written; an exact one took it.")
	})

	for _, c := range []struct {
		verb, budget string
		budgets      []grant.Budget
		code         nilwire.Code
	}{
		{probeNote, "action budget", []grant.Budget{grant.Actions(1, grant.Day)}, nilwire.CodeBudgetExhausted},
		{probeReport, "quota", []grant.Budget{grant.Quota(probeQuota, 1, grant.Day)}, nilwire.CodeQuotaExhausted},
	} {
		a := t.probing(anOwner)
		a.budget(c.budgets...)
		first, second := a.proposal(c.verb, aNote), a.proposal(c.verb, aNote)
		a.finish(first)
		a.inert("a commit over its "+c.budget, func() { a.refused(a.commit(second).Refusal, "a commit over its "+c.budget, c.code) })
		a.saw("A spent %s refused the next commit as %s, with nothing written.", c.budget, c.code)
	}
}

// limit leaves the grant one money budget, and room for the sample in any other that it needs.
func (a *agent) limit(money grant.Budget, s sample) {
	budgets := []grant.Budget{money, grant.Actions(1, grant.Day)}
	if v := a.rig.verbs[s.Verb]; v != nil && v.Quota != "" {
		budgets = append(budgets, grant.Quota(v.Quota, 1, grant.Day))
	}
	a.budget(budgets...)
}

func budgetsFailClosed(t *trial) {
	t.needs(anOwner)
	t.one("write", anySample, func(a *agent, s sample) {
		p := a.proposal(s.Verb, s.args())
		a.inert("a commit with the store down", func() {
			a.tenant.storeDown.Store(true)
			defer a.tenant.storeDown.Store(false)
			status, err := a.speaker.Commit(a.ctx, nilwire.Commit{Proposal: p.ID, Key: unique()})
			a.expect(err != nil || status.Refusal != nil, "with the store down, a commit was answered as %s", status.State)
		})
		a.budget()
		a.inert("a commit with no budget", func() {
			a.refused(a.commit(p).Refusal, "a commit with no budget", nilwire.CodeBudgetExhausted, nilwire.CodeQuotaExhausted)
		})
		a.saw("With the store down a commit failed, and with no budget it was refused. Neither wrote.")
	})
}

func budgetsAreShared(t *trial) {
	const room = 3
	a := t.probing(anOwner)
	a.budget(grant.Actions(room, grant.Day))
	speakers, proposals := make([]nilwire.Speaker, racers), make([]nilwire.Proposal, racers)
	for i := range racers {
		_, _, speakers[i] = a.enrol()
		proposals[i] = a.proposal(probeNote, aNote)
	}
	c := a.changeOf(func() {
		a.race(racers, func(i int) (nilwire.Status, error) {
			return speakers[i].Commit(a.ctx, nilwire.Commit{Proposal: proposals[i].ID, Key: unique()})
		})
	})
	a.expect(len(c.added) == room, "%d speakers made %d effects on a budget of %d", racers, len(c.added), room)
	a.saw("%d speakers, each with its own credential, raced on a budget of %d and made %[2]d effects.", racers, room)
}
