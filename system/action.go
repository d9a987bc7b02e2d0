package system

import (
	"errors"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/verb"
)

// An action is a proposal inside a transaction, under its own grant. Its methods are
// the only ones that change a proposal's state.
type action struct {
	grantTxn
	p *proposal.Proposal

	// defersEffect leaves a runnable proposal to the background, for a request that must not wait for a verb.
	defersEffect bool
}

// asSystem returns a with the engine as its actor, for a change that no caller asked for.
func (a *action) asSystem() *action {
	system := *a
	system.origin = &audit.Record{Actor: audit.Actor{Type: audit.System}, Sentence: records.NewID("s", a.Now)}
	return &system
}

// findVerbAction returns nil if the deployment no longer has the proposal's verb.
func (a *action) findVerbAction() *verb.Action {
	_, verbAction := a.system.verbs.FindAction(a.p)
	return verbAction
}

// respond returns the proposal as the result.
func (a *action) respond(err error) (result, error) { return result{proposal: a.p}, err }

// refuse audits a refusal that leaves the proposal as it is.
func (a *action) refuse(denial *authz.Denial, e audit.Entry) (result, error) {
	return a.recordDenial(denial, e, a.p)
}

// replay audits a repeated request, which changes nothing.
func (a *action) replay(e audit.Entry) (result, error) {
	e.Record.Replayed = true
	return result{proposal: a.p, replayed: true}, a.recordEntry(e, a.p)
}

func (a *action) expireIfOverdue() error {
	if !a.p.IsOverdue(a.Now) {
		return nil
	}
	return a.asSystem().applyTransition(proposal.Expire, audit.Entry{})
}

// applyTransition changes the proposal's state, with all that follows from that: its
// resources, the owner's notices, the audit entry e, its events and the stored record.
func (a *action) applyTransition(transition proposal.Transition, e audit.Entry) error {
	change, err := a.p.Apply(transition)
	if err != nil {
		return err
	}
	if err := a.releaseResources(); err != nil {
		return err
	}
	if err := a.newPublisher().updateInbox(a.p, change); err != nil {
		return err
	}
	e.Record.From, e.Record.Events, e.Record.Grants = change.From, append(change.Events, e.Record.Events...), a.auth.ListVersions()
	if err := a.appendAudit(a.origin, e, a.p); err != nil {
		return err
	}
	a.p.Cause = a.origin.Sentence
	return a.SaveProposal(a.p)
}

// releaseResources releases the proposal's attempt, budget holds, threshold shares and
// business keys, as its new state requires.
func (a *action) releaseResources() error {
	p := a.p
	if p.State != proposal.Executed && p.State != proposal.Failed && p.State != proposal.Retryable {
		p.Result = nil
	}
	if p.Attempt != nil && p.State != proposal.Executing {
		if err := a.releaseAttempt(); err != nil {
			return err
		}
	}
	if !p.State.Final() && p.State != proposal.Retryable {
		return nil
	}
	if p.State != proposal.Executed {
		if err := errors.Join(a.ReleaseHolds(a.auth.Chain, p.Holds), a.ReplaceShares(p, nil)); err != nil {
			return err
		}
	}
	p.Holds, p.Shares, p.AbortCount = nil, nil, 0
	if !p.State.Final() {
		return nil
	}
	p.ExtendRetention(a.Now.Add(a.system.config.Retention.Proposals))
	if p.Args, p.Modification = nil, nil; p.Outcome == nil {
		p.Facts = nil
	}
	var keyWindow time.Duration
	if verbAction := a.findVerbAction(); verbAction != nil {
		keyWindow = min(verbAction.KeyWindow, maxDuration)
	}
	return a.FinalizeBusinessKeys(p, keyWindow)
}

// releaseAttempt undoes what [action.beginAttempt] acquired.
func (a *action) releaseAttempt() error {
	if a.p.Attempt.Transactional {
		a.Delete(records.AttemptKey(a.p))
	}
	a.p.Attempt = nil
	if a.p.State != proposal.Executed {
		if err := a.setReversedBy(""); err != nil {
			return err
		}
	}
	return a.ReleaseEntityLock(a.p)
}

// recordSuccess records the effect, and what its undo needs.
func (a *action) recordSuccess(transition proposal.Transition, c *effect.Completion, e audit.Entry) error {
	p := a.p
	p.Result = c.NewResult(a.system.config.Name)
	if verbAction := a.findVerbAction(); verbAction != nil && verbAction.Undo != nil && p.Result.Changed && !c.Outcome.Irreversible {
		undoDeadline := a.Now.Add(min(verbAction.UndoWindow, maxDuration)).UTC()
		p.Result.Compensation = &nilwire.Compensation{Reversibility: verbAction.Reversibility, Token: p.ID, ExpiresAt: undoDeadline}
		p.Outcome = &c.Outcome
		p.ExtendRetention(undoDeadline)
	}
	if err := a.setReversedBy(p.ID); err != nil {
		return err
	}
	p.Concerns = proposal.MergeIDs(p.Concerns, c.Outcome.Concerns)
	return a.applyTransition(transition, withResult(e, p.Result, ""))
}

// recordFailure records that nothing changed, and whether another commit could succeed.
func (a *action) recordFailure(failure *effect.Failure, e audit.Entry) error {
	data, err := records.Encode(failure.Refusal)
	if err != nil {
		return err
	}
	a.p.Result = &nilwire.Result{Claim: nilwire.ClaimFailure, Data: data}
	transition := proposal.FailTerminal
	if e.Record.Code = failure.Refusal.Code; e.Record.Code.Retriable() {
		transition = proposal.FailRetryable
	}
	return a.applyTransition(transition, withResult(e, a.p.Result, failure.Cause))
}

// failByDenial fails a committed proposal that is no longer authorized.
func (a *action) failByDenial(denial *authz.Denial, e audit.Entry) (result, error) {
	e.Record.RefusedBy = denial.GrantID
	return a.respond(a.recordFailure(&effect.Failure{Refusal: denial.Refusal}, e))
}
