package effect

import (
	"context"
	"errors"
	"time"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// TransactionalLease is how long a transactional attempt may go without renewal before
// another node fences it. Fencing early is safe, so it is short.
const TransactionalLease = 10 * time.Second

const renewalInterval = TransactionalLease / 3

// RunTransactional runs the proposal's attempt in its own transaction. While that
// lasts it calls renewLease, and cancels the verb if the attempt has been fenced.
//
// A Result with no Failure that is not Fenced means that COMMIT was sent. Its
// Completion is nil if no response came; the attempt record then has the outcome.
func (r *Runner) RunTransactional(db effectstore.Store, in Invocation, renewLease func() (fenced bool)) Result {
	ctx, cancel := context.WithCancelCause(withTrace(context.Background(), in.Call.Trace))
	defer cancel(nil)
	lease := in.Proposal.Attempt.Lease
	r.attempts.Store(lease, cancel)
	defer r.attempts.Delete(lease)
	defer time.AfterFunc(renewalInterval, func() { renewUntilDone(ctx, cancel, renewLease) }).Stop()

	var result Result
	attempt := effectstore.Attempt{Workspace: in.Call.Workspace, Key: records.AttemptKey(in.Proposal), ReadCommitted: in.Action.Mode.ReadCommitted}
	err := db.Transact(ctx, attempt, func(ctx context.Context, tx effectstore.Tx) (_ []byte, err error) {
		if result, err = r.runEffectTx(ctx, in, tx); err != nil {
			return nil, err
		}
		return records.Encode(result.Completion)
	})
	switch {
	case err == nil:
		return result
	case errors.Is(err, store.ErrInDoubt):
		return Result{RunHooks: result.RunHooks}
	case errors.Is(err, effectstore.ErrFenced) || ctx.Err() != nil:
		return Result{Fenced: true}
	default:
		return Result{Failure: r.NewFailure(ctx, in.Proposal, err)}
	}
}

func (r *Runner) runEffectTx(ctx context.Context, in Invocation, tx effectstore.Tx) (Result, error) {
	if err := r.recheckInTx(ctx, in, tx.Conn()); err != nil {
		return Result{}, err
	}
	err := tx.ValidateReads(ctx, func(latest store.Conn) error {
		call := in.Call
		call.DB = latest
		return r.recheckFacts(ctx, in, call)
	})
	if err != nil {
		return Result{}, err
	}
	return r.executeInTx(ctx, in, tx.Conn(), tx.ValidateSnapshot)
}

func renewUntilDone(ctx context.Context, cancel context.CancelCauseFunc, renewLease func() (fenced bool)) {
	for !renewLease() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(renewalInterval):
		}
	}
	cancel(effectstore.ErrFenced)
}

// IsRunning reports whether this node is running a transactional attempt of p.
func (r *Runner) IsRunning(p *proposal.Proposal) bool {
	if !p.HasTransactionalAttempt() {
		return false
	}
	_, ok := r.attempts.Load(p.Attempt.Lease)
	return ok
}

// Fence ends the transactional attempts of proposals: when it returns, each has either
// committed or can never commit. It also cancels those that this node is running.
func (r *Runner) Fence(ctx context.Context, db effectstore.Store, workspace string, proposals []*proposal.Proposal) error {
	keys := make([]store.Key, len(proposals))
	for i, p := range proposals {
		keys[i] = records.AttemptKey(p)
	}
	if err := db.Fence(ctx, workspace, keys...); err != nil {
		return err
	}
	for _, p := range proposals {
		if cancel, ok := r.attempts.LoadAndDelete(p.Attempt.Lease); ok {
			cancel.(context.CancelCauseFunc)(effectstore.ErrFenced)
		}
	}
	return nil
}
