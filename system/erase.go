package system

import (
	"cmp"
	"context"
	"slices"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/auditstore"
	"github.com/nilscript-go/nilscript/internal/forget"
	"github.com/nilscript-go/nilscript/internal/identifier"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// eraseBatchSize is how many groups of audit details one transaction erases. Runners
// search every run for each request, so their batches are larger.
const eraseBatchSize, runErasureBatchSize = 32, 1024

// An Erasure says what [Owner.Erase] did.
type Erasure struct {
	// Erased counts the proposals and refused sentences whose values are gone.
	Erased int `json:"erased"`

	// Pending are proposals that are executing, and still need their facts.
	// Erase again once they have ended or been settled.
	Pending []string `json:"pending,omitempty"`
}

// Erase removes one person's values from the audit trail, from proposals, notices
// and undelivered events, and, through a runner on the same store, from plan
// runs. The person is an id as verbs give it in Concerns. Name also any proposal
// that no verb could index under them, such as one to create them that never ran.
//
// Order, ids, amounts and every proof survive. A waiting proposal is rejected,
// and an effect can no longer be undone. The values cannot be restored. It
// works in batches, each audited; after an error, call it again.
func (o *Owner) Erase(ctx context.Context, person string, proposals ...string) (total Erasure, err error) {
	if err := identifier.Validate("the person", person); err != nil {
		return total, wrapInvalid(err)
	}
	for _, id := range proposals {
		if _, err := o.Explain(ctx, id); err != nil {
			return total, err
		}
	}
	var requested []string // the groups that the runners have been asked to erase
	for after := ""; ; proposals = nil {
		var (
			groups, nowRequested []string
			batch                Erasure
		)
		r := o.newRequest(ctx, "erase")
		r.scope.Erases = true
		err := o.runControlRequest(ctx, r, person, func(t *txn) (_ audit.Record, err error) {
			if groups, err = auditstore.ListGroups(t.Context, &t.Tx, person, after, eraseBatchSize); err != nil {
				return audit.Record{}, err
			}
			isUnrequested := func(group string) bool { return !slices.Contains(requested, group) }
			if nowRequested = requested; after == "" || slices.ContainsFunc(groups, isUnrequested) {
				if nowRequested, err = requestRunErasure(t, person, after, proposals); err != nil {
					return audit.Record{}, err
				}
			}
			batch, err = o.eraseGroups(t, person, proposal.MergeIDs(groups, proposals))
			return audit.Record{Count: int64(batch.Erased)}, err
		})
		if err != nil {
			return total, err
		}
		total.Erased, total.Pending = total.Erased+batch.Erased, append(total.Pending, batch.Pending...)
		if len(groups) < eraseBatchSize {
			return total, nil
		}
		after, requested = groups[len(groups)-1], nowRequested
	}
}

// requestRunErasure asks the runners to delete the runs that mention person, proposals,
// or person's next groups, which it returns.
func requestRunErasure(t *txn, person, after string, proposals []string) ([]string, error) {
	groups, err := auditstore.ListGroups(t.Context, &t.Tx, person, after, runErasureBatchSize)
	if err != nil {
		return nil, err
	}
	return groups, forget.Ask(t.Context, &t.Tx, records.NewID("f", t.Now), t.Now, append(proposal.MergeIDs(groups, proposals), person)...)
}

// eraseGroups erases groups of audit details. A group's id is its proposal's, if it has one.
func (o *Owner) eraseGroups(t *txn, person string, groups []string) (batch Erasure, err error) {
	initialSize := t.trail.Size()
	if err := t.Prefetch(records.ProposalKeys(groups)); err != nil {
		return batch, err
	}
	hasMessages, err := findProposalsWithMessages(t, groups)
	if err != nil {
		return batch, err
	}
	for _, id := range groups {
		a, err := t.loadAction(id)
		if err == nil && a != nil && a.p.State == proposal.Executing {
			batch.Pending = append(batch.Pending, id)
			continue
		}
		if err == nil && a != nil {
			err = a.eraseProposal(o.approver)
		}
		if err == nil && (hasMessages[id] || t.trail.Size() > initialSize) { // a new audit record may have new messages
			err = eraseMessages(t, id)
		}
		if err := cmp.Or(err, auditstore.EraseGroup(t.Context, &t.Tx, person, id)); err != nil {
			return batch, err
		}
		batch.Erased++
	}
	return batch, nil
}

func newErasedPreview() nilwire.Preview { return nilwire.Preview{"en": "[erased]"} }

func (a *action) eraseProposal(approver proposal.Approver) error {
	p := a.p
	if !p.State.Final() {
		if _, err := a.rejectProposal(approver, audit.Entry{}); err != nil {
			return err
		}
	}
	// The ids of business keys and entity locks are hashes of values that may be personal.
	if err := a.ReleaseBusinessKeys(p.ID, p.BusinessKeys); err != nil {
		return err
	}
	if p.BusinessKeys = nil; p.Reversal != nil {
		p.Reversal.BusinessKeys = nil
	}
	switch lock, err := a.LoadEntityLock(p); {
	case err != nil:
		return err
	case lock.Proposal != "" && !lock.Held:
		a.Delete(records.EntityLockKey(p))
	}
	p.Terms = proposal.Terms{Preview: newErasedPreview(), Resolved: []byte("{}"), Exposure: p.Exposure}
	p.ActsFor, p.Outcome, p.Result = nil, nil, anonymizeResult(p.Result)
	if p.State == proposal.Executed && p.Result.Compensation.Token != "" {
		p.Result.Compensation.ExpiresAt = a.Now.UTC()
	}
	return a.SaveProposal(p)
}

// anonymizeResult returns only what an audit record would hold of r, which may be nil.
func anonymizeResult(r *nilwire.Result) *nilwire.Result {
	if r == nil {
		return nil
	}
	kept := nilwire.Result{Claim: r.Claim, Changed: r.Changed, Verified: r.Verified, Source: r.Source, Compensation: r.Compensation}
	if r.Entity != nil {
		kept.Entity = &nilwire.Entity{Type: r.Entity.Type, ID: r.Entity.ID}
	}
	if r.Claim == nilwire.ClaimFailure {
		cause := nilwire.Status{State: proposal.Failed, Result: r}.Failure()
		kept.Data = nilwire.Args(nilwire.Refusal{Code: cause.Code, Message: "[erased]"})
	}
	return &kept
}
