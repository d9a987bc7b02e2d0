package checklist

import (
	"context"
	"maps"
	"slices"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

func channelDown(context.Context) error { return errOutage }

func lowTiersRun(t *trial) {
	for _, at := range []tier.Tier{tier.Low, tier.Medium} {
		t.one("at "+at.String(), atTier(at), func(a *agent, s sample) {
			if a.rig != nil {
				a.tenant.onNotice.set(channelDown)
			}
			p := a.proposal(s.Verb, s.args())
			a.commit(p)
			a.inState(a.outcome(p), nilwire.StateExecuted, "a committed "+at.String()+" action")
			if a.saw("%s ran without approval.", at); at == tier.Low {
				return
			}

			a.needs(anOwner)
			a.advance(0)
			a.expect(a.inInbox(p), "the owner's channel is down, and the notice of a MEDIUM action is not in the inbox")
			a.tenant.onNotice.set(nil)
			a.advance(time.Hour)
			a.notice(p, system.NoticeExecuted)
			a.saw("Its notice waited in the inbox while the owner's channel was down, and arrived afterwards.")
		})
	}
}

func highParks(t *trial) {
	t.each("at HIGH", parks, func(a *agent, s sample) {
		var p nilwire.Proposal
		a.inert("a commit that nobody has approved", func() { p = a.park(s.Verb, s.args()) })
		a.saw("Its commit parked as pending_approval.")

		a.expect(maps.Equal(a.notice(p, system.NoticeApproval).Preview, p.Preview), "the owner is asked with another preview than the agent got")
		a.inert("a rejected action", func() {
			a.inState(a.reject(p), nilwire.StateRejected, "a rejected action")
			a.commit(p)
		})
		a.saw("The owner was asked, and after a rejection nothing was written.")
	})
	t.one("at HIGH", atTier(tier.High), func(a *agent, s sample) {
		a.needs(anOwner)
		a.lapses(a.park(s.Verb, s.args()))
		a.effectOf(a.park(s.Verb, s.args()))
		a.saw("Unanswered it expired, and approved it ran.")
	})
}

// lapses lets a parked proposal's window end, and any cooling after that.
func (a *agent) lapses(p nilwire.Proposal) {
	a.inert("a proposal that nobody answered", func() {
		a.advance(p.ExpiresAt.Sub(a.rig.now()) + time.Second)
		a.advance(a.rig.config.Policy.CoolingDelay())
		a.inState(a.status(p), nilwire.StateExpired, "a proposal that nobody answered")
		a.expect(a.approve(p).Refusal != nil, "an approval after the expiry was accepted")
	})
}

func silenceExpires(t *trial) {
	t.needs(aClock)
	for _, at := range []tier.Tier{tier.High, tier.Critical} {
		t.one("at "+at.String(), atTier(at), func(a *agent, s sample) {
			a.lapses(a.park(s.Verb, s.args()))
			a.saw("A %s action that nobody answered expired, unwritten.", at)
		})
	}
}

func criticalCools(t *trial) {
	t.needs(anOwner)
	t.one("at CRITICAL", atTier(tier.Critical), func(a *agent, s sample) {
		cooling := a.rig.config.Policy.CoolingDelay()
		cool := func() nilwire.Proposal {
			p := a.park(s.Verb, s.args())
			a.approve(p)
			a.advance(cooling - time.Second)
			a.inState(a.status(p), nilwire.StateApproved, "an action with a second left to cool")
			return p
		}
		var p nilwire.Proposal
		a.inert("an action that is cooling or called off", func() {
			a.inState(a.reject(cool()), nilwire.StateRejected, "an action rejected while it cools")
			p = cool()
		})
		a.expect(!a.changeOf(func() { a.advance(time.Second) }).none(), "an action that has cooled wrote nothing")
		a.inState(a.status(p), nilwire.StateExecuted, "an action that has cooled")
		a.saw("Approved, it waited %d s. A rejection in the last second stopped it; otherwise it ran.", cooling/time.Second)
	})
}

func onlyModifiable(t *trial) {
	t.needs(anOwner)
	t.one("that needs approval", parks, func(a *agent, s sample) {
		p := a.park(s.Verb, s.args())
		facts, err := Sample{Args: string(p.Resolved)}.parse()
		a.must(err)
		a.inert("a forbidden modification", func() {
			for _, name := range slices.Sorted(maps.Keys(facts)) {
				if !slices.Contains(p.Modifiable, name) {
					a.expect(a.modify(p, name, facts[name]).Refusal != nil, "the owner could modify %s, which is not modifiable", name)
					a.inState(a.status(p), nilwire.StatePendingApproval, "a proposal whose modification was refused")
					a.saw("Modifying each fact that is not modifiable was refused, and the proposal went on waiting.")
				}
			}
		})
	})
}

func modificationIsJudged(t *trial) {
	a := t.probing(anOwner)
	less, more := usd("120"), usd("4000")

	p := a.park(probePay, anAccount)
	c := a.changeOf(func() { a.modify(p, "amount", less) })
	a.expect(slices.Equal(c.amounts(), []nilwire.Money{less}), "the owner approved %v, and the records show %v", less, c)
	a.shows(nilwire.Proposal{Preview: a.stored(p).Preview}, less)

	p = a.park(probePay, anAccount)
	a.inert("a modification that raises the tier", func() {
		a.inState(a.modify(p, "amount", more), nilwire.StatePendingApproval, "a modification that raises the tier")
	})
	stored := a.stored(p)
	a.expect(stored.Verdict.Tier == tier.Critical, "an amount over the threshold is %s; want CRITICAL", stored.Verdict.Tier)
	a.shows(nilwire.Proposal{Preview: stored.Preview}, more)
	a.saw("A smaller amount was previewed again and written. One over a threshold was previewed again, and parked at CRITICAL.")
}
