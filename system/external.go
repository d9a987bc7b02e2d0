package system

import (
	"context"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
)

// Recovery waits twice as long after each unknown outcome, up to an hour. After
// maxUnknownOutcomes the owner is notified; look-ups continue, and repeats stop.
const maxUnknownOutcomes = 10

// beginExternal records the intent of an external call, once its facts have been rechecked.
func (a *action) beginExternal(entry audit.Entry) (result, error) {
	p := a.p
	lock, err := a.LoadEntityLock(p)
	switch c := a.request.recheck; {
	case err != nil:
		return result{}, err
	case lock.Held:
		return result{prerequisite: entityLockWait{lock.Proposal, p.Verb, a.findVerbAction().Mode.Timeout}}, nil
	case c == nil || c.revision != p.Revision || c.lockVersion != lock.Version || !c.auth.HasSameRecords(a.auth):
		return result{prerequisite: factsRecheck{a.auth, p, lock.Version}}, nil
	case c.failure != nil:
		return a.respond(a.recordFailure(c.failure, entry))
	}
	p.Attempt = &proposal.Attempt{}
	p.CallCount++
	return a.beginAttempt(&effect.ExternalSteps{Execute: true, IsFirstCall: true}, entry)
}

// runExternal makes an attempt's calls, and records their result. If the store fails,
// this node keeps the result for recovery.
func (s *System) runExternal(ctx context.Context, at *attempt) (result, error) {
	run := s.effects.RunExternal(at.Invocation, *at.external)
	res, err := s.updateAttempt(ctx, s.newOutcomeRequest(at), at.Proposal.ID, func(a *action) (result, error) {
		if !a.p.HasLease(at.lease) {
			return a.respond(a.recordLateResult(at.lease, run.Completion))
		}
		return a.respond(a.recordExternalResult(run))
	})
	if err != nil {
		s.unrecorded.set(at.lease, run)
	}
	if run.RunHooks != nil {
		run.RunHooks()
	}
	return res, err
}

func (a *action) recordExternalResult(run effect.Result) error {
	switch {
	case run.Completion != nil:
		return a.recordSuccess(proposal.CompleteAttempt, run.Completion, audit.Entry{})
	case run.Failure != nil:
		return a.recordFailure(run.Failure, audit.Entry{})
	default:
		return a.recordUnknownOutcome(run.UnknownCause)
	}
}

// recordUnknownOutcome leaves the proposal executing, with its budget, and schedules recovery.
func (a *action) recordUnknownOutcome(cause string) error {
	state := a.p.Attempt
	state.UnknownCount++
	state.Lease, state.RecoverAt = "", time.Time{}
	steps, err := a.planRecovery()
	if err != nil {
		return err
	}
	if steps.LookUp || steps.Execute {
		state.RecoverAt = a.Now.Add(min(time.Second<<min(state.UnknownCount-1, 12), time.Hour)).UTC()
	}
	transition := proposal.ContinueAttempt
	if !state.Escalated && (state.RecoverAt.IsZero() || state.UnknownCount >= maxUnknownOutcomes) {
		state.Escalated, transition = true, proposal.EscalateAttempt
	}
	return a.applyTransition(transition, audit.Entry{Record: audit.Record{Act: "outcome_unknown"}, Detail: &audit.Detail{Message: cause}})
}

// planRecovery returns what may be done about an unknown outcome. A repeat could make
// the effect happen only now, so it needs a grant that may still act.
func (a *action) planRecovery() (steps effect.ExternalSteps, err error) {
	verbAction, state := a.findVerbAction(), a.p.Attempt
	if verbAction == nil {
		return steps, nil
	}
	steps.LookUp, steps.IsPastDeadline = verbAction.LookUp != nil, !a.Now.Before(state.StartedAt.Add(verbAction.Mode.Deadline))
	if verbAction.Mode.Repeatable && state.UnknownCount < maxUnknownOutcomes {
		steps.Execute, err = a.auth.StillAuthorizes(a.p, a.txn)
	}
	return steps, err
}

// recoverExternal handles an attempt whose lease, or whose backoff, has ended.
func (a *action) recoverExternal() (result, error) {
	if lease := a.p.Attempt.Lease; lease != "" {
		run, ok := a.system.unrecorded.get(lease)
		if !ok {
			run.UnknownCause = "the node that made the call recorded no outcome"
		}
		return a.respond(a.recordExternalResult(run))
	}
	switch steps, err := a.planRecovery(); {
	case err != nil:
		return result{}, err
	case steps.LookUp || steps.Execute:
		return a.leaseAttempt(proposal.ContinueAttempt, &steps, newActEntry("recover", ""))
	default:
		return a.respond(a.recordUnknownOutcome("the effect can no longer be looked up or repeated"))
	}
}

// recordLateResult audits the result of an attempt that had lost its lease. It changes
// no state, but the owner is notified of an effect that the proposal does not show.
func (a *action) recordLateResult(lease string, completion *effect.Completion) error {
	entry := newActEntry("late_outcome", lease)
	if completion != nil {
		entry.Record.Outcome = newAuditOutcome(completion.NewResult(a.system.config.Name))
		if a.p.State != proposal.Executed {
			if err := a.newPublisher().publishNotice(a.p, NoticeLateEffect); err != nil {
				return err
			}
		}
	}
	return a.recordEntry(entry, a.p)
}
