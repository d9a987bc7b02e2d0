package linearizable

import nilwire "github.com/nilscript-go/nilscript/nil"

// A history is about one grant, with so few proposals and keys that everything
// is fought over. Amounts are whole riyals.
const (
	proposals, keys = 8, 10
	limit           = 1000
)

// amountOf is what a proposal first asks for. Together they are over the limit.
func amountOf(proposal int) int64 { return 120 + 30*int64(proposal) }

// isHigh says which proposals need an approval.
func isHigh(proposal int) bool { return proposal%3 != 0 }

type kind string

const (
	commit  kind = "commit"
	approve kind = "approve" // with an amount, a modification
	reject  kind = "reject"
	look    kind = "look"    // at a proposal
	balance kind = "balance" // what the budget has used
	paid    kind = "paid"    // what the backend's table adds up to
	suspend kind = "suspend"
	resume  kind = "resume"
)

type input struct {
	Kind                    kind
	Proposal, Key, Revision int
	Amount                  int64

	// Set by checkHistory.
	Client   int
	IsReturn bool
}

type output struct {
	Code     nilwire.Code
	State    nilwire.State
	Replayed bool
	Amount   int64
}

// A world is the model's state. It is a value, so a step changes only its copy.
type world struct {
	isThreeStep, isSuspended bool

	used, paid int64
	proposals  [proposals]proposal
	keys       [keys]claim
}

type proposal struct {
	amount              int64
	revision            int
	high                bool
	committed, approved bool
	phase               phase

	// awaitedPhases has, by client, the phase that the proposal must enter before the
	// client's request returns, or phaseWaiting if there is none.
	awaitedPhases [clients + 1]phase
}

type claim struct {
	taken    bool
	proposal int
}

func (p proposal) state() nilwire.State {
	switch {
	case p.phase == phaseRejected:
		return nilwire.StateRejected
	case p.phase == phaseExecuted:
		return nilwire.StateExecuted
	case p.phase == phaseReserved || p.phase == phaseCompleted:
		return nilwire.StateExecuting
	case p.phase == phaseSuspended:
		return nilwire.StateSuspended
	case p.committed:
		return nilwire.StatePendingApproval
	case p.approved:
		return nilwire.StateApproved
	default:
		return nilwire.StateProposed
	}
}

func (w *world) step(in input) output {
	p := &w.proposals[in.Proposal]
	switch in.Kind {
	case commit:
		return w.commit(p, in)
	case approve:
		return w.approve(p, in)
	case reject:
		return w.reject(p)
	case suspend, resume:
		w.isSuspended = in.Kind == suspend
		return output{}
	case look:
		return output{State: p.state(), Amount: p.amount}
	case balance:
		return output{Amount: w.used}
	default:
		return output{Amount: w.paid}
	}
}

func (w *world) commit(p *proposal, in input) output {
	key, ours := &w.keys[in.Key], claim{true, in.Proposal}
	switch {
	case key.taken && *key != ours:
		return output{Code: nilwire.CodeInvalidArgs}
	case w.isSuspended && !key.taken:
		return output{Code: nilwire.CodeSuspended}
	case p.committed || p.phase == phaseRejected:
		replayed := p.committed || key.taken
		*key = ours
		return output{State: p.state(), Replayed: replayed}
	case w.used+p.amount > limit:
		return output{Code: nilwire.CodeBudgetExhausted} // and the key stays free
	}
	*key, p.committed = ours, true
	w.used += p.amount
	return w.advanceProposal(p)
}

func (w *world) approve(p *proposal, in input) output {
	var held int64
	if p.committed {
		held = p.amount
	}
	switch {
	case in.Revision != p.revision || p.phase == phaseRejected:
		return output{Code: nilwire.CodePreconditionFailed}
	case in.Amount == 0 && p.approved:
		return output{State: p.state(), Replayed: true}
	case in.Amount == 0:
	case p.state().Final() || p.state() == nilwire.StateExecuting:
		return output{Code: nilwire.CodePreconditionFailed}
	case w.used-held+in.Amount > limit:
		return output{Code: nilwire.CodeBudgetExhausted}
	default:
		if p.committed {
			w.used += in.Amount - held
		}
		p.amount, p.revision = in.Amount, p.revision+1
	}
	p.approved = true
	return w.advanceProposal(p)
}

func (w *world) reject(p *proposal) output {
	if p.phase == phaseCompleted { // the fence came too late, and the rejection records the outcome
		w.enterPhase(p, phaseExecuted)
	}
	switch {
	case p.phase == phaseRejected:
		return output{State: p.state(), Replayed: true}
	case p.state().Final():
		return output{Code: nilwire.CodePreconditionFailed}
	case p.committed:
		w.used -= p.amount
	}
	w.enterPhase(p, phaseRejected)
	return output{State: p.state()}
}

// advanceProposal responds for a proposal that has just changed, and starts its effect if it is ready.
func (w *world) advanceProposal(p *proposal) output {
	if p.committed && (p.approved || !p.high) {
		w.enterPhase(p, w.getStartPhase())
	}
	return output{State: p.state()}
}
