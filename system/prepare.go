package system

import (
	"context"
	"encoding/json"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
	"github.com/nilscript-go/nilscript/verb"
)

// A node does the work of a [prerequisite] before the transaction if its caches show
// that the step will need it. That saves a rollback. The step uses the work only if it
// finds the same records.

// A node caches the proposals that it has just made, since their commits usually follow
// at once. These limits bound the memory of those that are never committed.
const (
	maxCachedProposals     = 1024
	maxCachedProposalBytes = 4 << 10
)

type proposalRef struct{ workspace, id string }

func (s *System) cacheProposal(workspace string, p *proposal.Proposal) {
	if p.Encoded != nil && len(p.Encoded) <= maxCachedProposalBytes {
		s.proposals.set(proposalRef{workspace, p.ID}, p)
	}
}

// prepareSnapshot returns the speaker's cached snapshot, or nil, and has r prefetch its ancestors.
func (sp *Speaker) prepareSnapshot(r *request) *authz.Snapshot {
	auth := sp.system.getCachedSnapshot(sp.ref)
	if auth != nil {
		for _, id := range auth.ListAncestorIDs() {
			r.addReads(records.GrantKey(id), records.LedgerKey(id))
		}
	}
	return auth
}

// mayCallVerb keeps a sentence that will be refused from reaching the backend.
func (sp *Speaker) mayCallVerb(ctx context.Context, auth *authz.Snapshot, v *verb.Compiled) bool {
	return !sp.system.isClosed() && sp.checkHeader(nilwire.HeaderFrom(ctx)) == nil && sp.isAuthenticated(auth) &&
		auth.CheckActive() == nil && auth.CheckVerb(v, sp.vouched) == nil
}

// prepareDraft resolves a PROPOSE before its transaction.
func (sp *Speaker) prepareDraft(ctx context.Context, r *request, v *verb.Compiled, args json.RawMessage) {
	auth := sp.prepareSnapshot(r)
	if auth == nil || v == nil || !sp.mayCallVerb(ctx, auth, v) {
		return
	}
	r.draft = sp.system.draftProposal(ctx, proposeDraft{auth, v, args, sp.vouched}, r.origin.Trace)
	if id := r.draft.proposal.BusinessKey; id != "" {
		r.addReads(records.BusinessKey(id))
	}
}

// prepareCachedCommit prepares a COMMIT, if this node has just made its proposal.
func (sp *Speaker) prepareCachedCommit(ctx context.Context, r *request, id string) {
	r.cachedProposal = sp.system.proposals.remove(proposalRef{sp.ref.workspace, id})
	if r.cachedProposal == nil || r.cachedProposal.Grant != sp.ref.grant {
		return
	}
	if auth := sp.prepareSnapshot(r); auth != nil {
		sp.prepareRecheck(ctx, r, auth, r.cachedProposal)
	}
}

// prepareRecheck rechecks an external effect before the transaction of its COMMIT.
// The result is valid only if its entity lock has no record.
func (sp *Speaker) prepareRecheck(ctx context.Context, r *request, auth *authz.Snapshot, p *proposal.Proposal) {
	if p.EntityLock != "" {
		r.addReads(records.EntityLockKey(p))
	}
	v, verbAction := sp.system.verbs.FindAction(p)
	if verbAction != nil && verbAction.Mode.External && !p.NeedsApproval() && !p.IsOverdue(auth.Now) && sp.mayCallVerb(ctx, auth, v) {
		r.recheck = sp.system.recheckFacts(ctx, factsRecheck{auth: auth, proposal: p})
	}
}
