package system

import (
	"context"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// Commit carries out a proposal, or parks it until the owner approves.
//
// A LOW or MEDIUM action has run when Commit returns, unless the owner stopped it, or
// it is external and its outcome is unknown; it is then executing. If the records no
// longer allow the action, the response is a refusal and the proposal has failed for good.
// Cancelling ctx does not stop an effect that has begun.
func (sp *Speaker) Commit(ctx context.Context, c nilwire.Commit) (nilwire.Status, error) {
	malformed := c.Check()
	if malformed != nil {
		c = nilwire.Commit{}
	}
	r := sp.newRequest(ctx, nilwire.COMMIT, records.ProposalKey(c.Proposal), records.IdempotencyKey(sp.ref.grant, nilwire.COMMIT, c.Key))
	r.origin.Key = c.Key
	sp.prepareCachedCommit(ctx, r, c.Proposal)
	return toCommitStatus(sp.handleSentence(ctx, r, malformed, func(g grantTxn) (result, error) { return commitProposal(g, c) }))
}

// commitProposal is the step of a COMMIT.
func commitProposal(g grantTxn, c nilwire.Commit) (result, error) {
	a, err := g.loadOwnAction(c.Proposal)
	if err != nil {
		return result{}, err
	}
	key, err := g.GetRecord(records.IdempotencyKey(g.auth.Grant().ID, nilwire.COMMIT, c.Key))
	if err != nil {
		return result{}, err
	}

	// A key is for one proposal, and a proposal runs once.
	switch isReused := key.Value != nil && string(key.Value) != c.Proposal; {
	case a == nil && isReused:
		return g.refuseRequest(denyReusedKey())
	case a == nil:
		return g.refuseRequest(denyMissingProposal())
	case isReused:
		return a.refuse(denyReusedKey(), audit.Entry{})
	case a.p.State == proposal.Expired && !a.p.Committed:
		return a.refuse(denyMissingProposal(), audit.Entry{})
	case a.p.Committed && a.p.State != proposal.Retryable || a.p.State.Final():
		return a.replayCommit(key)
	}

	// Check the grant and the policy, and reserve the budget. A refusal changes nothing.
	if denial := g.auth.CheckActive(); denial != nil {
		return a.refuse(denial, audit.Entry{})
	}
	decision, err := g.auth.EvaluateExecution(a.p, g.txn)
	if err == nil && decision.Denial == nil {
		decision.Denial, err = a.reserveBudgets()
	}
	if err != nil {
		return result{}, err
	}
	if decision.Denial != nil {
		return a.refuse(decision.Denial, newJudgmentEntry(decision))
	}

	// Claim the key, and park, cool or run the action.
	a.claimKey(key)
	a.p.Committed = true
	return a.applyDecision(decision)
}

// reserveBudgets gives the proposal holds on its cost, in place of any that it has.
// A reversal costs nothing.
func (a *action) reserveBudgets() (*authz.Denial, error) {
	if a.p.Reversal != nil {
		return nil, nil
	}
	holds, denial, err := a.chargeBudgets(a.auth.ComputeCost(a.p), a.p.Holds)
	if holds != nil {
		a.p.Holds = holds
	}
	return denial, err
}

// replayCommit returns the current status for a repeated commit. With a key that was
// already claimed, it does so even if the grant has expired or been suspended since.
func (a *action) replayCommit(key store.Record) (result, error) {
	if key.Value == nil {
		if denial := a.auth.CheckActive(); denial != nil {
			return a.refuse(denial, audit.Entry{})
		}
		a.claimKey(key)
		if err := a.SaveProposal(a.p); err != nil {
			return result{}, err
		}
		if !a.p.Committed { // it ended before its first commit
			return a.respond(a.recordEntry(audit.Entry{}, a.p))
		}
	}
	return a.replay(audit.Entry{})
}

// claimKey binds an unclaimed key to the proposal, which is then kept for at least as long.
func (a *action) claimKey(key store.Record) {
	if key.Value != nil {
		return
	}
	key.Value, key.Due = []byte(a.p.ID), a.Now.Add(a.system.config.Retention.Keys).UTC()
	a.p.ExtendRetention(key.Due)
	a.Put(key)
}

// toCommitStatus is [toStatus], with a new terminal failure as a refusal.
func toCommitStatus(res result, err error) (nilwire.Status, error) {
	status, err := toStatus(res, err)
	if status.State == proposal.Failed && !status.Replayed {
		return nilwire.Status{Refusal: status.Failure()}, nil
	}
	return status, err
}
