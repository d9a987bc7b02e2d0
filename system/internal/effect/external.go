package effect

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nilscript-go/nilscript/verb"
)

// ComputeExternalLease returns how long one run of an external effect has to record
// its outcome: a timeout for the look-up and the call, one for the read-back, and a margin.
func ComputeExternalLease(action *verb.Action) time.Duration {
	const margin = 30 * time.Second
	return 2*action.Mode.Timeout + margin
}

// ExternalSteps say what one run of an external effect does.
type ExternalSteps struct {
	// LookUp searches for an earlier call's effect. Execute calls the verb, unless that was found.
	LookUp, Execute bool

	// IsFirstCall is true if there was no earlier call. IsPastDeadline is true if
	// every earlier call is too old to take effect.
	IsFirstCall, IsPastDeadline bool
}

var errCallExpired = fmt.Errorf("%w: the node paused until the call's timeout had passed", verb.ErrNothingChanged)

// NewNoEffectFailure is the failure of a call that is known to have had no effect.
func NewNoEffectFailure() *Failure {
	return NewUnavailable("the call never took effect; it may be committed again")
}

// RunExternal runs steps. Only a first call can fail: if a repeat returns an error,
// the call before it may still have taken effect.
func (r *Runner) RunExternal(in Invocation, steps ExternalSteps) Result {
	var hooks hookList
	ctx, call := withTrace(context.Background(), in.Call.Trace), in.Call
	call.AfterCommit = hooks.addHook

	outcome, err := r.callExternal(ctx, in, call, steps)
	switch {
	case err == nil:
		return Result{Completion: r.verifyExternal(ctx, in, call, outcome), RunHooks: r.bindHooks(in, &hooks)}
	case steps.IsFirstCall && (extractRefusal(err) != nil || errors.Is(err, verb.ErrNothingChanged)):
		return Result{Failure: r.NewFailure(ctx, in.Proposal, err)}
	case !steps.Execute && errors.Is(err, verb.ErrNotFound) && steps.IsPastDeadline:
		return Result{Failure: NewNoEffectFailure()}
	default:
		return Result{UnknownCause: r.logError(ctx, slog.LevelWarn, "nilscript: an outcome is unknown", in.Proposal, err)}
	}
}

func (r *Runner) callExternal(ctx context.Context, in Invocation, call verb.Call, steps ExternalSteps) (outcome verb.Outcome, err error) {
	timeout := in.Action.Mode.Timeout
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if ctx, err = r.extendContext(ctx, call); err != nil {
		return outcome, fmt.Errorf("%w: %w", verb.ErrNothingChanged, err)
	}
	err = verb.ErrNotFound
	if steps.LookUp {
		outcome, err = in.Action.LookUp(ctx, in.Call, in.Proposal.Facts)
	}
	switch {
	case err == nil || !steps.Execute:
		return outcome, err
	case !r.Now().Before(call.Now.Add(timeout)):
		return outcome, errCallExpired
	default:
		return in.Action.Execute(ctx, call, in.Proposal.Facts)
	}
}

// verifyExternal never turns an effect into a failure: at worst it is not verified.
func (r *Runner) verifyExternal(ctx context.Context, in Invocation, call verb.Call, outcome verb.Outcome) *Completion {
	completion := &Completion{Outcome: sanitizeOutcome(outcome)}
	if in.Action.Verify == nil {
		return completion
	}
	timedCtx, cancel := context.WithTimeout(ctx, in.Action.Mode.Timeout)
	defer cancel()
	verified := false
	verifyCtx, err := r.extendContext(timedCtx, call)
	if err == nil {
		verified, err = in.Action.Verify(verifyCtx, call, in.Proposal.Facts, outcome)
	}
	if err != nil {
		r.NewFailure(ctx, in.Proposal, err) // which logs it
		return completion
	}
	completion.ReadBack, completion.Verified = true, verified
	return completion
}
