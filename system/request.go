package system

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/auditstore"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// A request is a sentence, an owner's control or a background job, across all the
// transactions that it needs.
type request struct {
	scope  store.Scope
	origin audit.Record // see grantTxn.origin

	// caller is the context that the store's update was given.
	caller context.Context

	// unconditional is for a request that only stops or records something. It proceeds
	// even if the clock has stepped back, and does not wait for the entitlements.
	unconditional bool

	// onCommit, if it is set, gets the result of the step as soon as that is durable.
	onCommit func(result)

	// The results of work outside the transaction: see [prerequisite].
	cachedProposal *proposal.Proposal
	entitlement    *authz.Entitlement
	draft          *draft
	recheck        *recheck
	failure        *effect.Failure // to be recorded in place of running the effect
	fenced         []string        // proposals whose attempts it has fenced
	lockDeadline   time.Time       // ends the wait for an entity lock
}

func (s *System) newRequest(workspace string, actor audit.Actor, reads ...store.Key) *request {
	const typicalReadCount = 6
	r := &request{origin: audit.Record{Actor: actor, Sentence: records.NewID("s", s.config.Now())}}
	r.scope = store.Scope{Workspace: workspace, Reads: append(make([]store.Key, 0, typicalReadCount), records.WorkspaceKey(), auditstore.HeadKey())}
	r.addReads(reads...)
	return r
}

func (s *System) newSystemRequest(workspace string, reads ...store.Key) *request {
	return s.newRequest(workspace, audit.Actor{Type: audit.System}, reads...)
}

// addReads lets the store prefetch records in one round trip.
func (r *request) addReads(keys ...store.Key) { r.scope.Reads = append(r.scope.Reads, keys...) }

// applyHeader takes the sentence id and the trace from h, if it is valid.
func (r *request) applyHeader(h nilwire.Header) {
	if h.Check() == nil {
		r.origin.Sentence, r.origin.Trace = cmp.Or(h.ID, r.origin.Sentence), h.Trace
	}
}

// A step is the part of a request that runs inside a transaction.
type step func(*txn) (result, error)

// A result is the output of a [step].
type result struct {
	// The response is refusal if that is set, and otherwise proposal.
	refusal  *nilwire.Refusal
	proposal *proposal.Proposal
	replayed bool

	// prerequisite, if it is set, discards the rest of the result: the transaction is
	// rolled back, the prerequisite is satisfied, and the step runs again.
	prerequisite prerequisite

	// These follow the commit.
	attempt  *attempt
	runHooks func()

	// isJointCommit marks the result of a COMMIT in the transaction of its PROPOSE.
	isJointCommit bool
}

// handleRequest runs a step, and then the effect that the step has begun, if any.
func (s *System) handleRequest(ctx context.Context, r *request, run step) (result, error) {
	res, err := s.runStep(ctx, r, run)
	if err != nil {
		return result{}, err
	}
	if r.onCommit != nil {
		r.onCommit(res)
	}
	if res.runHooks != nil {
		res.runHooks()
	}
	if res.replayed && s.effects.IsRunning(res.proposal) { // a retry gets the outcome too
		res.proposal, err = s.waitForAttempt(ctx, r.scope.Workspace, res.proposal.ID)
	}
	for res.attempt != nil && err == nil { // an aborted attempt is followed by another
		res, err = s.runAttempt(context.WithoutCancel(ctx), res.attempt)
	}
	return res, err
}

// errRollback is what a step returns to the store when it has a prerequisite.
var errRollback = errors.New("system: the transaction is rolled back, to be run again")

// runStep runs a step until its transaction commits, or fails.
func (s *System) runStep(ctx context.Context, r *request, run step) (result, error) {
	r.caller = ctx
	for commitFailures := 0; ; {
		var (
			t   *txn
			res result
		)
		err := s.config.Store.Update(ctx, r.scope, func(ctx context.Context, tx store.Tx) (err error) {
			if t, err = s.beginTxn(ctx, tx, r); err != nil {
				return err
			}
			res, err = t.runStep(run)
			return err
		})
		if errors.Is(err, store.ErrInDoubt) && t != nil {
			err = s.resolveCommitInDoubt(context.WithoutCancel(ctx), t, err)
		}
		switch {
		case err == nil:
			s.publishChanges(t)
			return res, nil
		case errors.Is(err, errRollback) && res.prerequisite != nil:
			if err := res.prerequisite.satisfy(ctx, s, r); err != nil {
				return result{}, err
			}
		case t == nil || t.executed == nil || errors.Is(err, store.ErrInDoubt):
			return result{}, err
		default:
			// A failed commit has undone an inline effect. One failure may be the
			// database's; a second is the effect's, as with a deferred constraint.
			if commitFailures++; commitFailures > 1 {
				r.failure = s.effects.NewFailure(ctx, t.executed, err)
			}
		}
	}
}

// runStep returns an error that wraps errRollback if the result has a prerequisite.
func (t *txn) runStep(run step) (res result, err error) {
	if res.prerequisite = t.loadEntitlement(); res.prerequisite == nil {
		res, err = run(t)
	}
	if err != nil || res.prerequisite == nil {
		return res, err
	}
	if failed, ok := res.prerequisite.(effectRollback); ok && failed.cause != nil {
		return res, errors.Join(errRollback, failed.cause) // so that a store can retry a deadlock
	}
	return res, errRollback
}

var errCommitLost = errors.New("system: the connection to the store was lost, and nothing changed; try again")

// resolveCommitInDoubt returns nil if t committed, which its last audit entry shows.
func (s *System) resolveCommitInDoubt(ctx context.Context, t *txn, errInDoubt error) error {
	if t.LastEntry.Data == nil {
		return errInDoubt
	}
	var stored []store.Entry
	scope := store.Scope{Workspace: t.request.scope.Workspace, Urgent: t.request.scope.Urgent}
	err := s.config.Store.Update(ctx, scope, func(ctx context.Context, tx store.Tx) (err error) {
		stored, err = tx.Log(ctx, t.LastEntry.Index, 1)
		return err
	})
	switch {
	case err != nil:
		return errors.Join(errInDoubt, err)
	case len(stored) == 0 || !bytes.Equal(stored[0].Data, t.LastEntry.Data):
		return errCommitLost
	default:
		return nil
	}
}

// publishChanges tells this node's watchers, caches and pollers that t has committed.
// Other nodes find out when they next read.
func (s *System) publishChanges(t *txn) {
	workspace := t.request.scope.Workspace
	for _, key := range t.ChangedKeys {
		switch key.Kind {
		case records.KindProposal:
			s.watchers.notifyChange(key.ID)
		case records.KindGrant:
			s.grants.remove(grantRef{workspace, key.ID})
		case records.KindWorkspace:
			s.workspaces.remove(workspace)
		}
	}
	for _, kind := range t.DueKinds {
		s.wakePoller(kind)
	}
}

// toStatus returns the response to a request about a proposal.
func toStatus(res result, err error) (nilwire.Status, error) {
	switch {
	case err != nil:
		return nilwire.Status{}, err
	case res.refusal != nil:
		return nilwire.Status{Refusal: res.refusal}, nil
	}
	status := res.proposal.Status()
	if status.Replayed = res.replayed; status.Result != nil {
		status.Result.Replayed = res.replayed
	}
	return status, nil
}
