package system

import (
	"errors"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/tier"
)

// modifyProposal resolves, renders, tiers and budgets the proposal again with the owner's
// values. If any of that is refused, the proposal stays as it was.
func (a *action) modifyProposal(approver proposal.Approver, body nilwire.Decide) (result, error) {
	if denial := a.checkModifiable(approver); denial != nil {
		return a.refuse(denial, newReasonEntry(body))
	}
	d := a.request.draft
	if !d.isValidUnder(a.auth) || d.proposal.Revision != a.p.Revision {
		return result{prerequisite: modificationDraft{a.auth, a.p, body.Modification}}, nil
	}
	refused := audit.Entry{Detail: &audit.Detail{Reason: body.Reason, Modification: body.Modification}}
	if d.failure != nil {
		return a.refuse(authz.Deny(d.failure.Refusal), refused)
	}

	// With no verdict, the evaluation always starts a new revision.
	modified := *a.p
	modified.Terms, modified.Modification, modified.Verdict = d.proposal.Terms, d.proposal.Modification, tier.Verdict{}
	next, evaluate := a.bindProposal(&modified), a.auth.EvaluateProposal
	if modified.Committed {
		evaluate = a.auth.EvaluateExecution
	}
	decision, err := evaluate(&modified, a.txn)
	if err != nil {
		return result{}, err
	}
	admission, err := next.admitTerms(decision.Denial)
	if err != nil {
		return result{}, err
	}
	if admission.denial != nil {
		refused.Record.Judgment, refused.Record.Target = decision.Judgment, admission.duplicateOf
		return a.refuse(admission.denial, refused)
	}
	if err := next.acquireBusinessKey(admission.superseded); err != nil {
		return result{}, err
	}

	approval, entry := a.newDecision(approver), d.newPreviewEntry(decision)
	approval.Approved, approval.Modified = true, true
	entry.Record.Decisions, entry.Detail.Reason, entry.Detail.Modification = []audit.Decision{approval}, body.Reason, body.Modification
	return next.applyRevision(a.p.Verdict, decision, approver, entry)
}

func (a *action) checkModifiable(approver proposal.Approver) *authz.Denial {
	if a.findVerbAction() == nil {
		return authz.DenyMissingVerb(a.p)
	}
	denial := authz.CheckApprover(a.p, approver, a.p.Verdict.Quorums)
	if denial == nil && a.p.Committed && len(a.p.Confirmers) > 0 {
		return denyPrecondition("", "the customer has accepted these terms and no others; approve or reject them as they are")
	}
	return denial
}

// applyRevision stores a modified proposal, which keeps the quorums of its previous verdict.
// The decision in entry is its first approval, unless the modification has raised the tier.
func (a *action) applyRevision(previous tier.Verdict, decision authz.Decision, approver proposal.Approver, entry audit.Entry) (result, error) {
	p := a.p
	decision.ApplyTo(p)
	if p.Verdict.Require(previous.Quorums...); len(p.Verdict.Quorums) > 0 {
		p.Verdict.Tier = max(p.Verdict.Tier, tier.High)
	}
	isRaised := p.Tier() > previous.Tier && p.Tier().NeedsApproval()
	if !isRaised && p.AcceptsApprover(approver, p.UnmetQuorums()) && p.AddApproval(entry.Record.Decisions[0]) {
		return a.completeApproval(proposal.ModifyAndApprove, entry)
	}
	p.UpdateCooling(a.auth.Policy().CoolingDelay())
	if !p.Committed {
		return a.respond(a.applyTransition(proposal.ModifyUncommitted, entry))
	}
	return a.respond(errors.Join(a.ReplaceShares(p, decision.Shares), a.applyTransition(proposal.ModifyAndPark, entry)))
}
