package system

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
)

// Decide approves a proposal, approves it with a modification, or rejects it.
//
// An approval is for the revision that the owner saw. If the proposal has a later
// revision it is refused, and if it is repeated it is replayed; neither changes
// anything. With a quorum, the state changes at the last approval. An approved HIGH
// action that has its commit runs before Decide returns.
//
// One rejection is enough. It waits for no verb, and also aborts a CRITICAL action that
// is cooling, or an effect in its own transaction that has not committed.
func (o *Owner) Decide(ctx context.Context, d nilwire.Decide) (nilwire.Status, error) {
	if malformed := d.Check(); malformed != nil {
		return nilwire.Status{Refusal: malformed}, nil
	}
	r := o.newRequest(ctx, "")
	r.origin.Performative = nilwire.DECIDE
	if d.Approved {
		return o.updateProposal(ctx, r, d.Proposal, func(a *action) (result, error) { return a.approveProposal(o.approver, d) })
	}
	defer o.system.effects.BeginStop(o.workspace)()
	r.unconditional, r.scope.Urgent = true, true
	return o.updateProposal(ctx, r, d.Proposal, func(a *action) (result, error) { return a.rejectProposal(o.approver, newReasonEntry(d)) })
}

// newReasonEntry returns an audit entry with the owner's reason, if they gave one.
func newReasonEntry(d nilwire.Decide) audit.Entry {
	if d.Reason == "" {
		return audit.Entry{}
	}
	return audit.Entry{Detail: &audit.Detail{Reason: d.Reason}}
}

// newDecision returns approver's rejection of the current revision.
func (a *action) newDecision(approver proposal.Approver) audit.Decision {
	return audit.Decision{Actor: a.origin.Actor.ID, Revision: a.p.Revision, Time: a.Now.UTC(), Person: approver.Person, Roles: approver.Roles}
}

func (a *action) rejectProposal(approver proposal.Approver, entry audit.Entry) (result, error) {
	if a.p.HasTransactionalAttempt() {
		switch resolved, err := a.resolveAttempt(); {
		case err != nil:
			return result{}, err
		case !resolved:
			return result{prerequisite: attemptFence{a.p}}, nil
		}
	}
	switch {
	case a.p.State == proposal.Rejected:
		return a.replay(entry)
	case !a.p.CanApply(proposal.Reject):
		return a.refuse(denyLateDecision(a.p), entry)
	}
	entry.Record.Decisions = []audit.Decision{a.newDecision(approver)}
	return a.respond(a.applyTransition(proposal.Reject, entry))
}

func (a *action) approveProposal(approver proposal.Approver, d nilwire.Decide) (result, error) {
	p, entry, isModified := a.p, newReasonEntry(d), len(splitMembers(d.Modification)) > 0
	switch revision := cmp.Or(d.Revision, 1); {
	case revision != p.Revision:
		return a.refuse(denyStaleRevision("approval", revision, p), entry)
	case (p.Approval != nil || p.IsApprovedBy(approver)) && !isModified && p.State != proposal.Rejected && p.State != proposal.Expired:
		return a.replay(entry)
	case isModified && p.IsWaiting() && p.State != proposal.Retryable:
		return a.modifyProposal(approver, d)
	case isModified || !p.CanApply(proposal.Approve):
		return a.refuse(denyLateDecision(p), entry)
	}
	if denial := authz.CheckApprover(p, approver, p.UnmetQuorums()); denial != nil {
		return a.refuse(denial, entry)
	}
	approval := a.newDecision(approver)
	approval.Approved = true
	entry.Record.Decisions = []audit.Decision{approval}
	if p.AddApproval(approval) {
		return a.completeApproval(proposal.Approve, entry)
	}
	return a.respond(errors.Join(a.recordEntry(entry, p), a.SaveProposal(p)))
}

// completeApproval records the last approval that the proposal needs, and advances it.
func (a *action) completeApproval(transition proposal.Transition, entry audit.Entry) (result, error) {
	a.p.CoolsAt = time.Time{}
	a.p.UpdateCooling(a.auth.Policy().CoolingDelay())
	if err := a.applyTransition(transition, entry); err != nil {
		return result{}, err
	}
	return a.advanceState()
}
