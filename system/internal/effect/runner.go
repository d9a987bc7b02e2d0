// Package effect calls a backend's verbs. It has three executors: inline, inside the
// engine's update; transactional, in a transaction of the effect's own; and external.
// It stores nothing: the engine records the [Result] of each.
package effect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/verb"
)

// A Runner calls verbs for one engine. Its fields are those of the engine's Config.
type Runner struct {
	Now      func() time.Time
	Logger   *slog.Logger
	Context  func(context.Context, verb.Call) context.Context
	MapError func(error) error

	preemptor preemptor
	attempts  sync.Map // from the lease of a running transactional attempt to its context.CancelCauseFunc
}

// An Invocation is what the callbacks of one proposal need.
type Invocation struct {
	Proposal *proposal.Proposal
	Action   *verb.Action
	Call     verb.Call // on the pool
}

// A Result is how a run of an effect ended.
type Result struct {
	// Completion is set if the effect happened, and Failure if it changed nothing.
	// With neither, the outcome is unknown, and UnknownCause may say why.
	Completion   *Completion
	Failure      *Failure
	UnknownCause string

	// Fenced is true if a transactional attempt was rolled back by a fence.
	Fenced bool

	// RunHooks, if it is set, runs the verb's after-commit hooks.
	RunHooks func()
}

// Resolve calls the verb's Resolve under ctx.
func (r *Runner) Resolve(ctx context.Context, in Invocation) (resolution verb.Resolution, err error) {
	ctx, cancel := context.WithTimeout(ctx, in.Action.Mode.Timeout)
	defer cancel()
	if ctx, err = r.extendContext(ctx, in.Call); err != nil {
		return resolution, err
	}
	return in.Action.Resolve(ctx, in.Call, in.Proposal.Args, in.Proposal.Modification)
}

// Query calls a read verb under ctx.
func (r *Runner) Query(ctx context.Context, v *verb.Compiled, call verb.Call, args json.RawMessage) (answer nilwire.Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, verb.DefaultTimeout)
	defer cancel()
	if ctx, err = r.extendContext(ctx, call); err != nil {
		return answer, err
	}
	return v.Query(ctx, call, args)
}

// Recheck returns nil if the facts are still those previewed. It uses the pool, and
// only the cancellation of ctx.
func (r *Runner) Recheck(ctx context.Context, in Invocation) *Failure {
	ctx, cancel := Detach(ctx, in.Call.Trace, in.Action.Mode.Timeout)
	defer cancel()
	if err := r.recheckFacts(ctx, in, in.Call); err != nil {
		return r.NewFailure(ctx, in.Proposal, err)
	}
	return nil
}

// A recheckError is an error from the recheck, as opposed to the effect.
type recheckError struct{ error }

func (e recheckError) Unwrap() error { return e.error }

func (r *Runner) recheckFacts(ctx context.Context, in Invocation, call verb.Call) (err error) {
	if ctx, err = r.extendContext(ctx, call); err != nil {
		return err
	}
	if err := in.Action.Recheck(ctx, call, in.Proposal.Args, in.Proposal.Modification, in.Proposal.Facts); err != nil {
		return recheckError{err}
	}
	return nil
}

// recheckInTx rechecks the facts in the transaction of conn.
func (r *Runner) recheckInTx(ctx context.Context, in Invocation, conn store.Conn) error {
	call := in.Call
	call.DB, call.InTx = conn, true
	return r.recheckFacts(ctx, in, call)
}

// executeInTx writes, calls validate, and reads back in the transaction of conn.
func (r *Runner) executeInTx(ctx context.Context, in Invocation, conn store.Conn, validate func(context.Context) error) (_ Result, err error) {
	var (
		hooks      hookList
		completion Completion
	)
	call := in.Call
	call.DB, call.InTx, call.AfterCommit = conn, true, hooks.addHook
	if ctx, err = r.extendContext(ctx, call); err != nil {
		return Result{}, err
	}
	if completion.Outcome, err = in.Action.Execute(ctx, call, in.Proposal.Facts); err != nil {
		return Result{}, err
	}
	if err := validate(ctx); err != nil {
		return Result{}, err
	}
	if completion.ReadBack = in.Action.Verify != nil; completion.ReadBack {
		if completion.Verified, err = in.Action.Verify(ctx, call, in.Proposal.Facts, completion.Outcome); err != nil {
			return Result{}, err
		}
	}
	completion.Outcome = sanitizeOutcome(completion.Outcome)
	return Result{Completion: &completion, RunHooks: r.bindHooks(in, &hooks)}, nil
}

// extendContext applies Config.Context.
func (r *Runner) extendContext(ctx context.Context, call verb.Call) (_ context.Context, err error) {
	if r.Context == nil {
		return ctx, nil
	}
	defer RecoverPanic("Config.Context", &err)
	if ctx = r.Context(ctx, call); ctx == nil {
		return nil, errors.New("Config.Context returned nil")
	}
	return ctx, nil
}

// RecoverPanic turns a panic of the named callback into *err. It must be deferred.
func RecoverPanic(callback string, err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("%s panicked: %v", callback, value)
	}
}

// A hookList collects the after-commit hooks of one run.
type hookList struct {
	mu    sync.Mutex
	hooks []func(context.Context)
}

func (l *hookList) addHook(hook func(context.Context)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hooks = append(l.hooks, hook)
}

// bindHooks returns the function that runs the hooks added so far, or nil if there are none.
func (r *Runner) bindHooks(in Invocation, l *hookList) func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.hooks) == 0 {
		return nil
	}
	hooks := slices.Clone(l.hooks)
	return func() {
		for _, hook := range hooks {
			if err := r.runHook(in.Call, hook); err != nil {
				r.logError(context.Background(), slog.LevelError, "nilscript: an after-commit hook failed", in.Proposal, err)
			}
		}
	}
}

func (r *Runner) runHook(call verb.Call, hook func(context.Context)) (err error) {
	ctx, cancel := context.WithTimeout(withTrace(context.Background(), call.Trace), verb.DefaultTimeout)
	defer cancel()
	defer RecoverPanic("the hook", &err)
	if ctx, err = r.extendContext(ctx, call); err == nil {
		hook(ctx)
	}
	return err
}
