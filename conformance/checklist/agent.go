package checklist

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// An agent is a trial's speaker, with what the target offers around it.
type agent struct {
	*trial
	speaker nilwire.Speaker
	who     nilwire.Header
	secret  system.Secret

	// view reads the backend's records. It is nil if the target offers none.
	view func(context.Context) ([]Record, error)

	// tenant and owner are nil on a server at a URL.
	tenant *tenant
	owner  owner

	// spent is set once the workspace may no longer be as it was seeded.
	spent bool
}

// newAgent returns an agent that can use the sample: in a new workspace, if the kit can make one.
func (t *trial) newAgent(s sample) *agent {
	if t.rig == nil {
		return t.remote.agent(t)
	}
	return t.rig.newAgent(t, s.probe, !s.probe)
}

func (a *agent) propose(verb string, with any) nilwire.Proposal {
	p, err := a.speaker.Propose(a.ctx, nilwire.Propose{Verb: verb, Args: encode(with)})
	a.answered(p.Refusal, err)
	return p
}

// proposal proposes what should be accepted.
func (a *agent) proposal(verb string, with any) nilwire.Proposal {
	p := a.propose(verb, with)
	if p.Refusal != nil && a.rig == nil {
		a.lacks(fmt.Sprintf("The sample for %s is now refused (%v); give one that can be repeated.", verb, p.Refusal))
	}
	a.expect(p.Refusal == nil, "a sound PROPOSE of %s was refused: %v", verb, p.Refusal)
	return p
}

func (a *agent) commit(p nilwire.Proposal) nilwire.Status { return a.commitAs(p, "key-"+p.ID) }

func (a *agent) commitAs(p nilwire.Proposal, key string) nilwire.Status {
	a.spent = true
	s, err := a.speaker.Commit(a.ctx, nilwire.Commit{Proposal: p.ID, Key: key})
	a.answered(s.Refusal, err)
	return s
}

// park proposes and commits what should then wait for the owner.
func (a *agent) park(verb string, with any) nilwire.Proposal {
	p := a.proposal(verb, with)
	a.inState(a.commit(p), nilwire.StatePendingApproval, "a "+p.Tier.String()+" action that nobody has approved")
	return p
}

// finish takes a proposal through to its effect, as its tier requires.
func (a *agent) finish(p nilwire.Proposal) nilwire.Status {
	s := a.commit(p)
	if s.State == nilwire.StatePendingApproval {
		a.approve(p)
	}
	if s.Refusal == nil && s.State != nilwire.StateExecuted {
		s = a.outcome(p)
	}
	a.inState(s, nilwire.StateExecuted, "an action that has all it needs")
	return s
}

// outcome waits for a proposal that has its commit and any approval.
func (a *agent) outcome(p nilwire.Proposal) nilwire.Status {
	if a.rig != nil && p.Tier == nilwire.Critical {
		a.advance(a.rig.config.Policy.CoolingDelay())
	}
	s := a.status(p)
	if s.State == nilwire.StateExecuting {
		ctx, cancel := context.WithTimeout(a.ctx, patience)
		defer cancel()
		var err error
		s, err = a.speaker.Watch(ctx, p.ID, s.State)
		a.answered(s.Refusal, err)
	}
	return s
}

func (a *agent) status(p nilwire.Proposal) nilwire.Status {
	s, err := a.speaker.Status(a.ctx, p.ID)
	a.answered(s.Refusal, err)
	return s
}

func (a *agent) query(verb string) nilwire.Answer {
	answer, err := a.speaker.Query(a.ctx, nilwire.Query{Verb: verb})
	a.answered(answer.Refusal, err)
	return answer
}

func (a *agent) rollback(token string, reason nilwire.Reason) nilwire.Proposal {
	p, err := a.speaker.Rollback(a.ctx, nilwire.Rollback{Token: token, Reason: reason})
	a.answered(p.Refusal, err)
	return p
}

// answered stops at a fault. A server's own limits are none: they only leave the check undone.
func (a *agent) answered(r *nilwire.Refusal, err error) {
	a.must(err)
	limits := []nilwire.Code{nilwire.CodeRateLimited, nilwire.CodeBudgetExhausted, nilwire.CodeQuotaExhausted}
	if a.rig == nil && r != nil && slices.Contains(limits, r.Code) {
		a.lacks(fmt.Sprintf("The grant ran into %s; give the kit one with more room.", r.Code))
	}
}

// refused fails unless there is a refusal with one of the codes.
func (a *agent) refused(r *nilwire.Refusal, what string, codes ...nilwire.Code) {
	a.expect(r != nil, "%s was accepted; want %s", what, codes[0])
	a.expect(slices.Contains(codes, r.Code), "%s was refused as %v; want %s", what, r, codes[0])
}

func (a *agent) inState(s nilwire.Status, want nilwire.State, what string) {
	a.expect(s.Refusal == nil, "%s was refused (%v); want it %s", what, s.Refusal, want)
	a.expect(s.State == want, "%s is %s; want it %s", what, s.State, want)
}

// advance moves the clock, and waits for all that comes due.
func (a *agent) advance(d time.Duration) {
	a.needs(aClock)
	a.rig.elapsed.Add(int64(d))
	a.must(a.rig.system.RunDue(a.ctx))
}

// race makes n commits at once.
func (a *agent) race(n int, commit func(i int) (nilwire.Status, error)) []nilwire.Status {
	a.spent = true
	answers, faults := make([]nilwire.Status, n), make([]error, n)
	start := make(chan struct{})
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			<-start
			answers[i], faults[i] = commit(i)
		})
	}
	close(start)
	group.Wait()
	for i := range n {
		a.answered(answers[i].Refusal, faults[i])
	}
	return answers
}

func unique() string { return rand.Text()[:16] }
