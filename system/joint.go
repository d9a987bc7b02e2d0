package system

import (
	"context"

	"github.com/nilscript-go/nilscript/internal/joint"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// A deferredProposal is a runner's PROPOSE that has been answered from its draft alone.
// Nothing depends on that response unless the transaction gives the same: see package joint.
type deferredProposal struct {
	speaker *Speaker
	request *request
	propose sentenceStep
	offer   nilwire.Proposal

	commitsSeparately bool // the runner sends the COMMIT itself
}

// deferProposal returns the response to a runner's PROPOSE, and sets jointStep.Finish.
// r must have a draft with no failure.
func (sp *Speaker) deferProposal(ctx context.Context, r *request, jointStep *joint.Step, propose sentenceStep) nilwire.Proposal {
	auth, p := r.draft.auth, r.draft.proposal
	_, verbAction := sp.system.verbs.FindAction(&p)
	r.draft.reservedID = records.NewID("p", auth.Now)
	p.ID, p.Revision, p.Verdict = r.draft.reservedID, 1, auth.Policy().Evaluate(auth.NewPolicyInput(&p, verbAction))
	sp.prepareRecheck(ctx, r, auth, &p)

	deferred := &deferredProposal{speaker: sp, request: r, propose: propose, offer: sp.system.newOffer(&p)}
	jointStep.Finish = deferred.proposeAndCommit
	return deferred.offer
}

// proposeAndCommit is [joint.Step.Finish].
func (d *deferredProposal) proposeAndCommit(ctx context.Context, note joint.Note) (offer nilwire.Proposal, status nilwire.Status, _ error) {
	sp, r, committed := d.speaker, d.request, false
	r.addReads(records.IdempotencyKey(sp.ref.grant, nilwire.COMMIT, note.Key), note.Head)
	r.onCommit = func(res result) {
		if committed = res.isJointCommit; committed {
			note.Stored()
		}
	}
	res, err := sp.handleSentence(ctx, r, nil, func(g grantTxn) (result, error) {
		res, err := d.propose(g)
		if err != nil || !d.matchesOffer(res) || note.Write(g.Context, g.Tx.Tx) != nil {
			return res, err
		}
		return d.commitJointly(g, res.proposal, note.Key)
	})
	if committed {
		status, err = toCommitStatus(res, err)
	} else {
		offer, err = sp.toCachedOffer(res, err)
	}
	return offer, status, err
}

func (d *deferredProposal) matchesOffer(res result) bool {
	return !d.commitsSeparately && res.proposal != nil && res.proposal.ID == d.offer.ID && res.proposal.Tier() == d.offer.Tier
}

// commitJointly runs the COMMIT of p, as a sentence of its own, in the transaction of its PROPOSE.
func (d *deferredProposal) commitJointly(g grantTxn, p *proposal.Proposal, key string) (result, error) {
	origin := *g.origin
	origin.Performative, origin.Sentence, origin.Key = nilwire.COMMIT, records.NewID("s", g.Now), key
	g.origin, d.request.cachedProposal = &origin, p

	res, err := commitProposal(g, nilwire.Commit{Proposal: p.ID, Key: key})
	if rollback, ok := res.prerequisite.(effectRollback); res.prerequisite != nil && (!ok || rollback.stopDone != nil && rollback.cause == nil) {
		res.prerequisite = d // the COMMIT's own may be slow, and the runner is waiting
	}
	res.isJointCommit = true
	return res, err
}

// satisfy makes d the [prerequisite] that leaves the COMMIT to the runner.
func (d *deferredProposal) satisfy(context.Context, *System, *request) error {
	d.commitsSeparately = true
	return nil
}
