package system

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/verb"
)

// A prerequisite is work that a step needs, and that must not run under the workspace's
// lock: a verb's callback, a hook of the host's, or a wait. satisfy does the work, and
// leaves its result in the request for the step's next run.
type prerequisite interface {
	satisfy(ctx context.Context, s *System, r *request) error
}

// entitlementFetch asks the host for the workspace's entitlement.
type entitlementFetch struct{}

func (entitlementFetch) satisfy(ctx context.Context, s *System, r *request) error {
	r.entitlement = s.fetchEntitlement(ctx, r.scope.Workspace)
	return nil
}

// proposeDraft resolves the args of a PROPOSE.
type proposeDraft struct {
	auth    *authz.Snapshot
	verb    *verb.Compiled
	args    json.RawMessage
	vouched bool
}

func (d proposeDraft) satisfy(ctx context.Context, s *System, r *request) error {
	r.draft = s.draftProposal(ctx, d, r.origin.Trace)
	return nil
}

// reversalDraft resolves the undo of a ROLLBACK.
type reversalDraft struct {
	auth     *authz.Snapshot
	reversal proposal.Proposal
}

func (d reversalDraft) satisfy(ctx context.Context, s *System, r *request) error {
	r.draft = s.resolveDraft(ctx, d.auth, d.reversal)
	return nil
}

// modificationDraft resolves a proposal with the owner's values.
type modificationDraft struct {
	auth         *authz.Snapshot
	proposal     *proposal.Proposal
	modification json.RawMessage
}

func (d modificationDraft) satisfy(ctx context.Context, s *System, r *request) error {
	r.draft = s.draftModification(ctx, d)
	return nil
}

// factsRecheck rechecks the facts of an external effect.
type factsRecheck struct {
	auth        *authz.Snapshot
	proposal    *proposal.Proposal
	lockVersion string
}

// A recheck is the result of a factsRecheck. It is valid only for that revision, grant
// and version of the entity lock.
type recheck struct {
	auth        *authz.Snapshot
	revision    int
	lockVersion string
	failure     *effect.Failure
}

func (c factsRecheck) satisfy(ctx context.Context, s *System, r *request) error {
	r.recheck = s.recheckFacts(ctx, c)
	return nil
}

func (s *System) recheckFacts(ctx context.Context, c factsRecheck) *recheck {
	return &recheck{c.auth, c.proposal.Revision, c.lockVersion, s.effects.Recheck(ctx, s.newInvocation(c.auth, c.proposal))}
}

// entityLockWait waits for the external effect of holder to end. If that takes longer
// than timeout, or its outcome is unknown, the waiting proposal fails as retryable.
type entityLockWait struct {
	holder, verb string
	timeout      time.Duration
}

func (w entityLockWait) satisfy(ctx context.Context, s *System, r *request) error {
	if r.lockDeadline.IsZero() {
		r.lockDeadline = time.Now().Add(w.timeout)
	}
	ctx, cancel := context.WithDeadline(ctx, r.lockDeadline)
	defer cancel()
	holder, err := s.waitForProposal(ctx, r.scope.Workspace, w.holder, func(p *proposal.Proposal) bool {
		return p.State != proposal.Executing || p.HasUnknownOutcome()
	})
	if err != nil || holder == nil || holder.HasUnknownOutcome() {
		r.failure = effect.NewUnavailable("another %s on the same records has no outcome yet, so nothing was done; commit again later", w.verb)
	}
	return nil //nolint:nilerr // the step records the failure
}

// exclusiveTransaction asks the store for a transaction that no other update shares.
type exclusiveTransaction struct{}

func (exclusiveTransaction) satisfy(_ context.Context, _ *System, r *request) error {
	r.scope.Alone = true
	return nil
}

// effectRollback undoes an inline effect. The next run records cause as its failure,
// if it is set, and first waits for the stop control of stopDone, if there is one.
type effectRollback struct {
	proposal *proposal.Proposal
	cause    error
	stopDone <-chan struct{}
}

func (e effectRollback) satisfy(ctx context.Context, s *System, r *request) error {
	if e.cause != nil {
		r.failure = s.effects.NewFailure(ctx, e.proposal, e.cause)
	}
	if e.stopDone == nil {
		return nil
	}
	select {
	case <-e.stopDone:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// attemptFence fences the transactional attempts of some proposals, after which their
// attempt records are final.
type attemptFence []*proposal.Proposal

func (proposals attemptFence) satisfy(ctx context.Context, s *System, r *request) error {
	db := s.findEffectStore(r.scope.Workspace)
	if db == nil {
		return fmt.Errorf("system: proposal %s is executing in its own transaction, which this node's store cannot fence", proposals[0].ID)
	}
	for _, p := range proposals {
		r.fenced = append(r.fenced, p.ID)
	}
	return s.effects.Fence(ctx, db, r.scope.Workspace, proposals)
}
