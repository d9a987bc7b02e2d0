package system

import (
	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
)

// advanceState takes a waiting proposal as far as it can go now, after an approval, the
// end of a cooling delay, a resumption or an aborted attempt.
func (a *action) advanceState() (result, error) {
	p := a.p
	if denial := a.auth.CheckValidity(); denial != nil {
		return a.failByDenial(denial, audit.Entry{})
	}
	if !p.Committed {
		return a.respond(a.SaveProposal(p))
	}
	if p.State == proposal.Suspended && !a.auth.IsSuspended() {
		if err := a.applyTransition(proposal.Resume, audit.Entry{}); err != nil {
			return result{}, err
		}
	}
	decision, err := a.auth.EvaluateExecution(p, a.txn)
	switch {
	case err != nil:
		return result{}, err
	case decision.Denial != nil:
		return a.failByDenial(decision.Denial, newJudgmentEntry(decision))
	default:
		return a.applyDecision(decision)
	}
}

// applyDecision parks, delays or runs a committed proposal that decision allows.
// It is the only path to an effect.
func (a *action) applyDecision(decision authz.Decision) (result, error) {
	p, entry := a.p, newJudgmentEntry(decision)
	decision.ApplyTo(p)
	switch denial, err := a.checkReversal(); {
	case err != nil:
		return result{}, err
	case denial != nil:
		return a.failByDenial(denial, entry)
	}
	if err := a.ReplaceShares(p, decision.Shares); err != nil {
		return result{}, err
	}
	p.UpdateCooling(a.auth.Policy().CoolingDelay())

	switch {
	case p.NeedsApproval() && (p.State != proposal.Parked || decision.Revised):
		return a.respond(a.applyTransition(proposal.Park, entry))
	case a.Now.Before(p.CoolsAt) && a.origin.Performative == nilwire.COMMIT:
		return a.respond(a.applyTransition(proposal.Cool, entry))
	case a.Now.Before(p.CoolsAt) || p.NeedsApproval() || p.State == proposal.Suspended:
		return a.respond(a.SaveProposal(p))
	case a.auth.IsSuspended():
		return a.respond(a.applyTransition(proposal.Suspend, entry))
	case a.defersEffect:
		p.CoolsAt = a.Now.UTC()
		return a.respond(a.SaveProposal(p))
	default:
		return a.startEffect(entry)
	}
}

// startEffect runs the effect inline, or begins its attempt.
func (a *action) startEffect(entry audit.Entry) (result, error) {
	mode, r := a.findVerbAction().Mode, a.request
	switch {
	case r.failure != nil:
		return a.respond(a.recordFailure(r.failure, entry))
	case mode.External:
		return a.beginExternal(entry)
	case a.system.findEffectStore(a.auth.WorkspaceID) != nil:
		return a.beginTransactional(entry)
	case mode.Alone && !r.scope.Alone:
		return result{prerequisite: exclusiveTransaction{}}, nil
	default:
		return a.executeInline(entry)
	}
}

// executeInline rechecks, writes and reads back inside this transaction.
func (a *action) executeInline(entry audit.Entry) (result, error) {
	before := *a.p
	a.executed = &before
	run, stopDone, err := a.system.effects.RunInline(a.Context, a.request.caller, a.system.newInvocation(a.auth, &before), a.Conn())
	if err != nil || stopDone != nil {
		return result{prerequisite: effectRollback{&before, err, stopDone}}, nil
	}
	return result{proposal: a.p, runHooks: run.RunHooks}, a.recordSuccess(proposal.Execute, run.Completion, entry)
}
