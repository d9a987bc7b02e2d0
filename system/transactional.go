package system

import (
	"context"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// maxAborts is how many consecutive attempts of a proposal may be lost before it fails
// as retryable. It stops a verb that crashes its node from crashing every node.
const maxAborts = 3

// beginTransactional reserves an effect that will run in its own transaction.
func (a *action) beginTransactional(entry audit.Entry) (result, error) {
	a.p.Attempt = &proposal.Attempt{Transactional: true}
	return a.beginAttempt(nil, entry)
}

// runTransactional executes an attempt in its own transaction, and records the outcome
// that its attempt record has.
func (s *System) runTransactional(ctx context.Context, at *attempt) (result, error) {
	workspace, key := at.Call.Workspace, records.AttemptKey(at.Proposal)
	run := s.effects.RunTransactional(s.findEffectStore(workspace), at.Invocation, func() bool { return s.renewLease(ctx, at, key) })
	if run.Fenced {
		p, err := s.waitForAttempt(ctx, workspace, at.Proposal.ID)
		return result{proposal: p}, err
	}

	isExecuted := false
	r := s.newOutcomeRequest(at)
	r.addReads(key)
	res, err := s.updateAttempt(ctx, r, at.Proposal.ID, func(a *action) (result, error) {
		switch {
		case !a.p.HasLease(at.lease): // recovery has recorded it
			return a.respond(nil)
		case run.Failure != nil:
			return a.respond(a.recordFailure(run.Failure, audit.Entry{}))
		}
		res, err := a.resolveOrRetry()
		isExecuted = a.p.State == proposal.Executed
		return res, err
	})
	if run.RunHooks != nil && (run.Completion != nil || isExecuted && err == nil) {
		run.RunHooks()
	}
	return res, err
}

// waitForAttempt returns a proposal once another request has recorded its transactional
// attempt, or after one lease. If that request has crashed, recovery records it.
func (s *System) waitForAttempt(ctx context.Context, workspace, id string) (*proposal.Proposal, error) {
	waitCtx, cancel := context.WithTimeout(ctx, effect.TransactionalLease)
	defer cancel()
	_, _ = s.waitForProposal(waitCtx, workspace, id, func(p *proposal.Proposal) bool {
		return !p.HasTransactionalAttempt()
	}) // only an update proves that what it reads is durable
	res, err := s.updateAttempt(ctx, s.newSystemRequest(workspace), id, func(a *action) (result, error) { return a.respond(nil) })
	return res.proposal, err
}

// renewLease extends the lease of a running attempt, unless that has been fenced.
func (s *System) renewLease(ctx context.Context, at *attempt, key store.Key) (fenced bool) {
	_, err := s.updateAttempt(ctx, s.newSystemRequest(at.Call.Workspace, key), at.Proposal.ID, func(a *action) (result, error) {
		record, err := a.GetRecord(key)
		if fenced = record.Value == nil; fenced || err != nil {
			return result{}, err
		}
		return a.extendLease()
	})
	return fenced && err == nil // if the store is down, the lease simply ends
}

func (a *action) extendLease() (result, error) {
	a.p.Attempt.RecoverAt = a.Now.Add(effect.TransactionalLease).UTC()
	return a.respond(a.SaveProposal(a.p))
}

// resolveAttempt records the outcome of the proposal's transactional attempt: it becomes
// executed, or approved if the attempt was aborted. If the attempt may still commit,
// it changes nothing and returns false; fence the attempt, and call it again.
func (a *action) resolveAttempt() (resolved bool, _ error) {
	record, err := a.GetRecord(records.AttemptKey(a.p))
	if err != nil || string(record.Value) == effectstore.Pending {
		return false, err
	}
	completion, err := records.Decode[effect.Completion](record)
	switch {
	case err != nil:
		return false, err
	case completion != nil:
		return true, a.asSystem().recordSuccess(proposal.CompleteAttempt, completion, audit.Entry{})
	default:
		return true, a.asSystem().applyTransition(proposal.AbortAttempt, newActEntry("abort_attempt", a.p.Attempt.Lease))
	}
}

// resolveOrRetry records the outcome of an attempt that is no longer running, and
// begins another if that one was aborted.
func (a *action) resolveOrRetry() (result, error) {
	p, startedAt := a.p, a.p.Attempt.StartedAt
	switch resolved, err := a.resolveAttempt(); {
	case err != nil:
		return result{}, err
	case !resolved:
		return result{prerequisite: attemptFence{p}}, nil
	case p.State == proposal.Executed:
		return a.respond(nil)
	}
	if p.AbortCount++; p.AbortCount >= maxAborts || a.Now.Sub(startedAt) >= a.system.config.DecisionWindow {
		return a.respond(a.recordFailure(effect.NewNoEffectFailure(), audit.Entry{}))
	}
	return a.advanceState()
}

// recoverTransactional handles an attempt whose lease has ended.
func (a *action) recoverTransactional() (result, error) {
	if a.system.effects.IsRunning(a.p) {
		return a.extendLease()
	}
	return a.resolveOrRetry()
}
