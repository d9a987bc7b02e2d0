package system

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// Rollback previews the undoing of one of this grant's effects. It changes
// nothing: commit the proposal that it returns. However many of those there are,
// an effect is reversed at most once.
func (sp *Speaker) Rollback(ctx context.Context, body nilwire.Rollback) (nilwire.Proposal, error) {
	malformed := body.Check()
	if malformed != nil {
		body = nilwire.Rollback{}
	}
	key := records.IdempotencyKey(sp.ref.grant, nilwire.ROLLBACK, body.Key)
	r := sp.newRequest(ctx, nilwire.ROLLBACK, records.ProposalKey(body.Token), key)
	r.origin.Key = body.Key
	return sp.system.toOffer(sp.handleSentence(ctx, r, malformed, func(g grantTxn) (result, error) { return proposeReversal(g, body, key) }))
}

// proposeReversal is the step of a ROLLBACK.
func proposeReversal(g grantTxn, body nilwire.Rollback, keyID store.Key) (result, error) {
	key, err := g.GetRecord(keyID)
	if err != nil {
		return result{}, err
	}
	if key.Value != nil {
		return replayRollback(g, body, string(key.Value))
	}
	if denial := g.auth.CheckActive(); denial != nil {
		return g.refuseRequest(denial)
	}
	original, err := g.loadOwnAction(body.Token)
	if err != nil {
		return result{}, err
	}
	if original == nil {
		return g.refuseRequest(denyExpiredToken())
	}
	if denial := checkReversible(g.auth, original.p, ""); denial != nil {
		return original.refuse(denial, audit.Entry{})
	}
	if !g.request.draft.isValidUnder(g.auth) {
		reversal, err := original.newReversal(body.Reason)
		return result{prerequisite: reversalDraft{g.auth, reversal}}, err
	}

	res, err := createProposal(g, g.request.draft, original.p)
	if err != nil || res.refusal != nil || body.Key == "" {
		return res, err
	}
	g.bindProposal(res.proposal).claimKey(key)
	return res, g.SaveProposal(res.proposal)
}

func replayRollback(g grantTxn, body nilwire.Rollback, reversalID string) (result, error) {
	switch a, err := g.loadOwnAction(reversalID); {
	case err != nil:
		return result{}, err
	case a == nil || a.p.Reversal.Proposal != body.Token:
		return g.refuseRequest(denyReusedKey())
	default:
		return a.replay(audit.Entry{})
	}
}

func denyExpiredToken() *authz.Denial {
	return authz.Deny(nilwire.Refuse(nilwire.CodeCompensationExpired, "the compensation token is unknown or has expired").At("compensation_token"))
}

// checkReversible denies an effect that the proposal reversalID, or a new one, cannot
// undo now. original may be nil.
func checkReversible(auth *authz.Snapshot, original *proposal.Proposal, reversalID string) *authz.Denial {
	if original == nil || original.State != proposal.Executed {
		return denyExpiredToken()
	}
	_, verbAction := auth.Verbs.FindAction(original)
	switch c := original.Result.Compensation; {
	case c.Reversibility == nilwire.Irreversible || verbAction == nil || verbAction.Undo == nil:
		return authz.Deny(nilwire.Refuse(nilwire.CodeIrreversible, "this %s cannot be undone", original.Verb))
	case original.ReversedBy != "" && original.ReversedBy != reversalID:
		return denyPrecondition("", "the effect is already reversed by proposal %s", original.ReversedBy)
	case !auth.Now.Before(c.ExpiresAt):
		return denyExpiredToken()
	default:
		return nil
	}
}

// newReversal returns the unresolved undo of the proposal's effect.
func (a *action) newReversal(reason nilwire.Reason) (proposal.Proposal, error) {
	original, verbAction := a.p, a.findVerbAction()
	floor := cmp.Or(verbAction.Undo.Tier, original.Tier())
	isUnlistedUnwind := reason == nilwire.ReasonSagaUnwind && !slices.Contains(a.auth.Grant().AutoCompensate, original.Verb)
	if verbAction.Reversibility == nilwire.Compensable || isUnlistedUnwind {
		floor = max(floor, tier.High)
	}
	args, err := records.Encode(verb.Done[json.RawMessage]{Facts: original.Facts, Outcome: *original.Outcome})
	return proposal.Proposal{
		Grant: original.Grant, Verb: verbAction.Undo.Name, Args: args, Trace: cmp.Or(a.origin.Trace, original.Trace),
		Reversal:  &proposal.Reversal{Proposal: original.ID, Verb: original.Verb, Tier: floor, BusinessKeys: original.BusinessKeys},
		Terms:     proposal.Terms{Concerns: original.Concerns},
		ExpiresAt: original.Result.Compensation.ExpiresAt,
	}, err
}

// checkReversal denies a reversal whose original can no longer be undone.
func (a *action) checkReversal() (*authz.Denial, error) {
	if a.p.Reversal == nil {
		return nil, nil
	}
	original, err := a.LoadProposal(a.p.Reversal.Proposal)
	if err != nil {
		return nil, err
	}
	return checkReversible(a.auth, original, a.p.ID), nil
}

// setReversedBy sets ReversedBy in the original of a reversal, which claims that effect.
// An empty reversalID releases the claim.
func (a *action) setReversedBy(reversalID string) error {
	if a.p.Reversal == nil {
		return nil
	}
	original, err := a.LoadProposal(a.p.Reversal.Proposal)
	if original == nil { // its retention ended while the reversal's outcome was unknown
		return err
	}
	original.ReversedBy = reversalID
	return a.SaveProposal(original)
}
