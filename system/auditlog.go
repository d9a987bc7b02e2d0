package system

import (
	"cmp"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// appendAudit completes e from the transaction and from origin, appends it, and
// publishes its events. p is the proposal that it is about, or nil.
func (t *txn) appendAudit(origin *audit.Record, e audit.Entry, p *proposal.Proposal) error {
	if err := t.auditPolicy(); err != nil {
		return err
	}
	r := &e.Record
	r.Workspace, r.Index, r.Time, r.Policy = t.request.scope.Workspace, t.trail.Size(), t.Now, t.workspace.Effective.PolicyVersion
	r.Actor, r.Sentence, r.Trace, r.Performative = origin.Actor, origin.Sentence, origin.Trace, origin.Performative
	r.Act, r.Verb, r.Key = cmp.Or(r.Act, origin.Act), origin.Verb, origin.Key
	if p != nil {
		r.Proposal, r.Revision, r.Verb, r.Tier = p.ID, p.Revision, p.Verb, p.Tier()
		r.State, r.Cause, r.Trace = p.State, p.Cause, cmp.Or(r.Trace, p.Trace)
		if p.Reversal != nil {
			r.Reverses = p.Reversal.Proposal
		}
		if e.Detail != nil {
			e.Detail.Concerns = p.Concerns
		}
	}
	if err := t.trail.Append(e); err != nil {
		return err
	}
	return t.newPublisher().publishEvents(r, p)
}

// auditPolicy stores the text of the policy in force, the first time that a record names it.
func (t *txn) auditPolicy() error {
	if t.workspace.AuditedPolicy == t.workspace.Effective.PolicyVersion {
		return nil
	}
	w := *t.workspace
	w.AuditedPolicy = t.trail.Keep(w.Effective.PolicyJSON)
	t.workspace = &w
	return t.PutJSON(records.WorkspaceKey(), &w, time.Time{})
}

// recordEntry audits a request that changed no state. p may be nil.
func (g grantTxn) recordEntry(e audit.Entry, p *proposal.Proposal) error {
	if e.Record.Grants = g.auth.ListVersions(); p != nil {
		e.Record.From = p.State
	}
	return g.appendAudit(g.origin, e, p)
}

// refuseRequest audits a denial about no proposal, and returns it as the result.
func (g grantTxn) refuseRequest(denial *authz.Denial) (result, error) {
	return g.recordDenial(denial, audit.Entry{}, nil)
}

// recordDenial adds denial to e, audits that, and returns the denial as the result.
//
// Its message may quote the agent, so it is stored only where it can be indexed by the
// people whom it concerns: with a proposal, or with other details.
func (g grantTxn) recordDenial(denial *authz.Denial, e audit.Entry, p *proposal.Proposal) (result, error) {
	r := &e.Record
	r.Code, r.RefusedBy = denial.Refusal.Code, denial.GrantID
	if p != nil && e.Detail == nil {
		e.Detail = &audit.Detail{}
	}
	if e.Detail != nil {
		e.Detail.Message = cmp.Or(denial.AuditMessage, denial.Refusal.Message)
	}
	if g.origin.Actor.Type == audit.Speaker && g.origin.Act != actDryRun {
		r.Events = []nilwire.EventKind{nilwire.EventRefused}
		if r.Code == nilwire.CodeBudgetExhausted || r.Code == nilwire.CodeQuotaExhausted {
			r.Events = append(r.Events, nilwire.EventBudgetExhausted)
		}
		if g.origin.Performative == nilwire.ROLLBACK {
			r.Events = append(r.Events, nilwire.EventCompensationRefused)
		}
	}
	return result{refusal: denial.Refusal}, g.recordEntry(e, p)
}

// newJudgmentEntry returns an entry with the policy's part of d.
func newJudgmentEntry(d authz.Decision) audit.Entry {
	return audit.Entry{Record: audit.Record{Judgment: d.Judgment}}
}

// newActEntry returns an entry for an act on target.
func newActEntry(act, target string) audit.Entry {
	return audit.Entry{Record: audit.Record{Act: act, Target: target}}
}

// withResult returns e with an effect's result, and cause as the message for a failure.
func withResult(e audit.Entry, res *nilwire.Result, cause string) audit.Entry {
	detail := audit.Detail{}
	if e.Detail != nil {
		detail = *e.Detail
	}
	detail.Result, detail.Message = res, cause
	e.Record.Outcome, e.Detail = newAuditOutcome(res), &detail
	return e
}

// newAuditOutcome returns the fields of res that hold no personal data.
func newAuditOutcome(res *nilwire.Result) *audit.Outcome {
	outcome := &audit.Outcome{Claim: res.Claim, Changed: res.Changed, Verified: res.Verified}
	if res.Entity != nil {
		outcome.EntityType, outcome.EntityID = res.Entity.Type, res.Entity.ID
	}
	return outcome
}
