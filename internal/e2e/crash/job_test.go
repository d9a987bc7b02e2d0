//go:build unix

package crash

import (
	"math/rand/v2"
	"sync"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A job is one purchase, from its proposal to its end, as an agent and an owner
// would see it through.
type job struct {
	workspace, verb string
	payment         payment

	// These vary how it goes.
	twice, rejected, undone bool

	// proposal is the payment's, and then that of its undo.
	proposal string

	// noticed is when the owner saw that its outcome is unknown.
	noticed time.Time
}

func newJob(purchase string, random *rand.Rand) *job {
	return &job{
		workspace: []string{tight, ample[random.IntN(len(ample))]}[random.IntN(2)],
		verb:      verbNames[random.IntN(len(verbNames))],
		payment:   payment{purchase, riyals(1 + random.Int64N(1000))},
		twice:     random.IntN(4) == 0,
		rejected:  random.IntN(5) == 0,
		undone:    random.IntN(4) == 0,
	}
}

// advance takes the job as far as it goes without time passing, and reports
// whether it has ended.
func (j *job) advance(l *load) (ended bool) {
	if j.proposal == "" {
		j.proposal = offer(l, proposeRoute, j.workspace, nilwire.Propose{Verb: j.verb, Args: nilwire.Args(j.payment)})
	}
	if j.proposal == "" {
		return true
	}

	status := j.commit(l)
	if status.State == nilwire.StatePendingApproval {
		status = move(l, decideRoute, j.workspace, nilwire.Decide{Proposal: j.proposal, Approved: !j.rejected, Actor: "owner:test"})
	}
	if status.State == nilwire.StateExecuting && (j.verb == blind || j.verb == repeated) { // a suspension prevents a repeat
		j.settle(l)
	}
	if status.State == nilwire.StateExecuted && j.undone {
		undo := nilwire.Rollback{Token: j.proposal, Reason: nilwire.ReasonAgentRepair, Key: "undo_" + j.proposal}
		j.proposal, j.undone = offer(l, rollbackRoute, j.workspace, undo), false
		return j.proposal == "" || j.advance(l)
	}
	if refusal := status.Refusal; refusal != nil {
		return !refusal.Code.Retriable() && refusal.Code != nilwire.CodeSuspended
	}
	return status.State.Final()
}

// commit always uses the same key, so it is also how the job asks after its state.
func (j *job) commit(l *load) nilwire.Status {
	c := nilwire.Commit{Proposal: j.proposal, Key: "key_" + j.proposal}
	var duplicate sync.WaitGroup
	defer duplicate.Wait()
	if j.twice {
		duplicate.Go(func() { move(l, commitRoute, j.workspace, c) })
	}
	return move(l, commitRoute, j.workspace, c)
}

// settle is the owner, who looks at the gateway and tells the truth. They are slow,
// so that an engine which would call again has the time to.
func (j *job) settle(l *load) {
	_, p := ask(l, lookRoute, j.workspace, j.proposal)
	switch {
	case p.Queue != system.Unknown:
	case j.noticed.IsZero():
		j.noticed = l.gateway.now()
	case l.gateway.now().Sub(j.noticed) > 2*leaseLapse:
		e := l.gateway.find(j.proposal)
		move(l, settleRoute, j.workspace, system.Settlement{Proposal: j.proposal, Call: p.Calls, Happened: e.ID != "", Entity: e.outcome().Entity})
		j.noticed = time.Time{}
	}
}
