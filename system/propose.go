package system

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/joint"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

const actDryRun = "dry_run"

// Propose previews a write. It changes nothing in the backend, and charges nothing.
func (sp *Speaker) Propose(ctx context.Context, p nilwire.Propose) (nilwire.Proposal, error) {
	return sp.handlePropose(ctx, p, "")
}

// DryRun is Propose with nothing stored but its audit record. The id in its response
// names no proposal.
func (sp *Speaker) DryRun(ctx context.Context, p nilwire.Propose) (nilwire.Proposal, error) {
	return sp.handlePropose(ctx, p, actDryRun)
}

func (sp *Speaker) handlePropose(ctx context.Context, body nilwire.Propose, act string) (nilwire.Proposal, error) {
	r := sp.newRequest(ctx, nilwire.PROPOSE)
	r.origin.Act = act
	jointStep := joint.Take(ctx, sp, sp.system.config.Store)
	malformed := body.Check()
	v, unknownVerb := sp.system.verbs.FindVerb(body.Verb, false)
	if malformed == nil {
		r.origin.Verb = body.Verb
		sp.prepareDraft(ctx, r, v, body.Args)
	}
	propose := func(g grantTxn) (result, error) {
		if denial := cmp.Or(g.auth.CheckActive(), authz.Deny(unknownVerb)); denial != nil {
			return g.refuseRequest(denial)
		}
		if denial := g.auth.CheckVerb(v, sp.vouched); denial != nil {
			return g.refuseRequest(denial)
		}
		if !r.draft.isValidUnder(g.auth) {
			return result{prerequisite: proposeDraft{g.auth, v, body.Args, sp.vouched}}, nil
		}
		return createProposal(g, r.draft, nil)
	}
	if jointStep != nil && r.draft != nil && r.draft.failure == nil {
		return sp.deferProposal(ctx, r, jointStep, propose), nil
	}
	return sp.toCachedOffer(sp.handleSentence(ctx, r, malformed, propose))
}

// createProposal stores d as a new proposal, if the policy and the budgets allow it.
// A refusal is audited under original, the effect that d reverses, which may be nil.
func createProposal(g grantTxn, d *draft, original *proposal.Proposal) (result, error) {
	if d.failure != nil {
		return g.recordDenial(authz.Deny(d.failure.Refusal), audit.Entry{}, original)
	}
	p := d.proposal
	a := g.bindProposal(&p)
	p.Ancestors = g.auth.ListAncestorIDs()
	decision, err := g.auth.EvaluateProposal(&p, g.txn)
	if err != nil {
		return result{}, err
	}
	admission, err := a.admitTerms(decision.Denial)
	if err != nil {
		return result{}, err
	}
	entry := d.newPreviewEntry(decision)
	if entry.Record.Target = admission.duplicateOf; admission.denial != nil {
		return g.recordDenial(admission.denial, entry, original)
	}

	decision.ApplyTo(&p)
	p.CreatedAt = g.Now.UTC()
	if end := p.CreatedAt.Add(g.system.config.DecisionWindow); p.ExpiresAt.IsZero() || end.Before(p.ExpiresAt) {
		p.ExpiresAt = end
	}
	if g.origin.Act == actDryRun {
		p.ID = records.NewID("dry", g.Now)
		return a.respond(g.recordEntry(entry, nil))
	}
	if p.ID = d.reservedID; p.ID == "" {
		p.ID = records.NewID("p", g.Now)
	}
	if err := a.acquireBusinessKey(admission.superseded); err != nil {
		return result{}, err
	}
	if d.disambiguated {
		entry.Record.Act = "disambiguate"
	}
	if p.Reversal == nil && g.system.verbs.Deprecation(p.Verb) != "" {
		entry.Record.Events = []nilwire.EventKind{nilwire.EventDeprecationWarning}
	}
	return a.respond(a.applyTransition(proposal.Propose, entry))
}

// An admission says whether new terms are a duplicate, or exceed a budget.
type admission struct {
	denial      *authz.Denial
	duplicateOf string             // the committed proposal that has their business key
	superseded  *proposal.Proposal // the uncommitted one that has it
}

// admitTerms checks the proposal's business key and budgets, unless policyDenial is set.
// It reserves the budgets of a committed proposal, and charges nothing for any other.
func (a *action) admitTerms(policyDenial *authz.Denial) (admission, error) {
	if policyDenial != nil {
		return admission{denial: policyDenial}, nil
	}
	p := a.p
	duplicate, superseded, err := a.FindDuplicate(p)
	switch {
	case err != nil:
		return admission{}, err
	case duplicate != nil:
		name := "another agent's proposal"
		if duplicate.Grant == p.Grant {
			name = "proposal " + duplicate.Proposal
		}
		denial := denyPrecondition("", "this %s has been committed already, as %s; do not propose it again", p.Verb, name)
		return admission{denial: denial, duplicateOf: duplicate.Proposal}, nil
	case p.Committed || p.Reversal != nil:
		denial, err := a.reserveBudgets()
		return admission{denial: denial, superseded: superseded}, err
	}
	ledgers, err := a.LoadLedgers(a.auth.Chain)
	if err != nil {
		return admission{}, err
	}
	return admission{denial: a.auth.CheckBudgets(ledgers, a.auth.ComputeCost(p)), superseded: superseded}, nil
}

// acquireBusinessKey expires superseded, which may be nil, and takes its business key.
func (a *action) acquireBusinessKey(superseded *proposal.Proposal) error {
	if superseded != nil {
		holder, err := a.newAction(superseded)
		if err != nil {
			return err
		}
		if err := holder.asSystem().applyTransition(proposal.Expire, newActEntry("supersede", a.p.ID)); err != nil {
			return err
		}
	}
	return a.AcquireBusinessKey(a.p)
}

// toCachedOffer is [System.toOffer], and caches the new proposal for its COMMIT.
func (sp *Speaker) toCachedOffer(res result, err error) (nilwire.Proposal, error) {
	offer, err := sp.system.toOffer(res, err)
	if err == nil && res.refusal == nil {
		sp.system.cacheProposal(sp.ref.workspace, res.proposal)
	}
	return offer, err
}

// toOffer returns the response to a PROPOSE or a ROLLBACK.
func (s *System) toOffer(res result, err error) (nilwire.Proposal, error) {
	if err != nil || res.refusal != nil {
		return nilwire.Proposal{Refusal: res.refusal}, err
	}
	return s.newOffer(res.proposal), nil
}

// newOffer returns a copy of what p's speaker sees of it.
func (s *System) newOffer(p *proposal.Proposal) nilwire.Proposal {
	offer := nilwire.Proposal{
		ID: p.ID, Verb: p.Verb, Tier: p.Tier(), ExpiresAt: p.ExpiresAt, Preview: maps.Clone(p.Preview), Resolved: slices.Clone(p.Resolved),
	}
	if _, verbAction := s.verbs.FindAction(p); verbAction != nil {
		offer.Modifiable = slices.Clone(verbAction.Modifiable)
	}
	return offer
}
