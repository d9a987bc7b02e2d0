package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// An attempt is one leased run of an effect outside the engine's transaction. It takes
// three steps: a transaction begins it, the effect runs, and a transaction records it.
type attempt struct {
	effect.Invocation
	lease    string
	external *effect.ExternalSteps // nil if it is transactional
}

// beginAttempt records the intent to run the proposal's effect under p.Attempt.
func (a *action) beginAttempt(external *effect.ExternalSteps, entry audit.Entry) (result, error) {
	if err := errors.Join(a.AcquireEntityLock(a.p), a.setReversedBy(a.p.ID)); err != nil {
		return result{}, err
	}
	return a.leaseAttempt(proposal.BeginAttempt, external, entry)
}

// leaseAttempt gives p.Attempt a new lease, and returns the attempt that holds it.
// No earlier attempt can record an outcome afterwards.
func (a *action) leaseAttempt(transition proposal.Transition, external *effect.ExternalSteps, entry audit.Entry) (result, error) {
	state := a.p.Attempt
	next := &attempt{Invocation: a.system.newInvocation(a.auth, a.p), lease: records.NewID("a", a.Now), external: external}
	state.Lease, entry.Record.Target = next.lease, next.lease
	if external == nil {
		state.RecoverAt = a.Now.Add(effect.TransactionalLease).UTC()
		a.Put(store.Record{Key: records.AttemptKey(a.p), Value: []byte(effectstore.Pending)})
	} else {
		state.RecoverAt = a.Now.Add(effect.ComputeExternalLease(next.Action)).UTC()
	}
	if external == nil || external.Execute {
		state.StartedAt = a.Now.UTC()
	}
	return result{proposal: a.p, attempt: next}, a.applyTransition(transition, entry)
}

// runAttempt runs an attempt, with no lock held, and records its result.
func (s *System) runAttempt(ctx context.Context, at *attempt) (result, error) {
	if at.external == nil {
		return s.runTransactional(ctx, at)
	}
	return s.runExternal(ctx, at)
}

// updateAttempt runs a step on a proposal whose attempt has begun, and may have lost its lease.
func (s *System) updateAttempt(ctx context.Context, r *request, id string, run func(*action) (result, error)) (result, error) {
	r.unconditional = true
	r.addReads(records.ProposalKey(id))
	res, err := s.runStep(ctx, r, func(t *txn) (result, error) {
		a, err := t.loadAction(id)
		if a == nil || err != nil {
			return result{}, cmp.Or(err, errors.New("it was removed while its effect ran"))
		}
		return run(a)
	})
	if err != nil {
		return result{}, fmt.Errorf("system: the outcome of proposal %s is not yet recorded; ask for its status: %w", id, err)
	}
	return res, nil
}

// newOutcomeRequest returns the request that records the result of at, whose proposal it takes over.
func (s *System) newOutcomeRequest(at *attempt) *request {
	r := s.newSystemRequest(at.Call.Workspace, records.GrantKey(at.Call.Grant))
	r.cachedProposal = at.Proposal
	return r
}
