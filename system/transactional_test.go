package system_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

// pastLease is longer than the lease of a transactional attempt.
const pastLease = 11 * time.Second

// crashDuringCommit commits a proposal whose verb calls crash after its write, and restarts the node.
func (f *faultFixture) crashDuringCommit(id string, crash func()) {
	f.setHook(func(stage string, _ verb.Call) error {
		if stage == afterWrite {
			crash()
		}
		return nil
	})
	_, err := f.agent.Commit(f.t.Context(), nilwire.Commit{Proposal: id, Key: id})
	require.ErrorContains(f.t, err, "not yet recorded")
	f.clearHook()
	f.restartWithStore(f.faulty.Store)
	require.Equal(f.t, executing, f.State(id))
}

func TestRecovery_RunsUncommittedEffectAgain(t *testing.T) {
	t.Parallel()
	var seen atomic.Pointer[contextValues]
	f := newFaultFixture(t, testdb.Postgres(t), &faultyStore{}, withoutEvents, func(c *system.Config) {
		c.Context = func(ctx context.Context, _ verb.Call) context.Context {
			seen.Store(new(readContextValues(ctx)))
			return ctx
		}
	})
	p, err := f.agent.Propose(nilwire.WithHeader(t.Context(), nilwire.Header{Trace: testTrace}), nilwire.Propose{Verb: "shop.tip", Args: []byte(`{"amount": 5}`)})
	require.NoError(t, err)
	f.crashDuringCommit(p.ID, func() { f.faulty.crashed.Store(true) })
	require.Empty(t, f.listWrites())

	seen.Store(nil)
	f.Advance(pastLease)
	assert.Equal(t, executed, f.State(p.ID))
	assert.Equal(t, &contextValues{header: nilwire.Header{Trace: testTrace}}, seen.Load())
	assert.Equal(t, 1, f.countAbortedAttempts())
	assert.Empty(t, f.listNoticeKinds(), "the outcome is never unknown")
	f.checkInvariants()
}

func TestRecovery_RecordsStoredOutcome(t *testing.T) {
	t.Parallel()
	for name, recoverAttempt := range map[string]func(*faultFixture, string){
		"lease end":  func(f *faultFixture, _ string) { f.Advance(pastLease) },
		"suspension": func(f *faultFixture, _ string) { require.NoError(f.t, f.Owner.Suspend(f.t.Context(), agentID)) },
		"rejection": func(f *faultFixture, id string) {
			assert.NotNil(f.t, f.sendDecision(f.Owner, nilwire.Decide{Proposal: id}).Refusal, "the rejection is too late")
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFaultFixture(t, testdb.Postgres(t), &faultyStore{}, withoutEvents)
			id := f.mustPropose("shop.note", `{"text": "a"}`)
			f.crashDuringCommit(id, func() { f.faulty.crashAtStep(3) }) // the response to the effect's COMMIT
			require.Len(t, f.listWrites(), 1)

			recoverAttempt(f, id)
			result := f.getProposal(id).Result
			require.NotNil(t, result)
			assert.Equal(t, []any{nilwire.ClaimSuccess, "row"}, []any{result.Claim, result.Entity.Type})
			assert.Zero(t, f.countAbortedAttempts())
			f.checkInvariants()
		})
	}
}

func TestRecovery_FencesStalledNode(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testdb.Postgres(t), connectInProcess, withoutEvents)
	f.setBudgets(newLifetimeBudgets("100")...)
	other := f.startNode()
	reached, release := f.blockAtStage(afterWrite)
	id := f.mustPropose("shop.tip", `{"amount": 5}`)
	status := f.commitAsync(id)
	<-reached

	f.Clock.Add(pastLease)
	require.NoError(t, other.RunDue(t.Context()))
	release()
	assert.Equal(t, executed, (<-status).State)
	assert.Len(t, f.listWrites(), 1)
	f.checkInvariants()
}

func TestRecovery_KeepsOwnRunningAttempt(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testdb.Postgres(t), connectInProcess, withoutEvents)
	reached, release := f.blockAtStage(afterWrite)
	status := f.commitAsync(f.mustPropose("shop.tip", `{"amount": 5}`))
	<-reached

	f.Advance(pastLease)
	release()
	assert.Equal(t, executed, (<-status).State)
	assert.Zero(t, f.countAbortedAttempts())
}

func TestRecovery_FailsAfterRepeatedCrashes(t *testing.T) {
	t.Parallel()
	f := newFaultFixture(t, testdb.Postgres(t), &faultyStore{}, withoutEvents)
	id, runCount := f.mustPropose("shop.tip", `{"amount": 5}`), 0
	f.setHook(func(stage string, _ verb.Call) error {
		if stage == afterWrite {
			runCount++
			f.faulty.crashed.Store(true)
		}
		return nil
	})
	_, err := f.agent.Commit(t.Context(), nilwire.Commit{Proposal: id, Key: id})
	require.Error(t, err)
	for range 5 {
		f.faulty.crashed.Store(false)
		f.restartWithStore(f.faulty)
		f.Clock.Add(pastLease)
		_ = f.RunDue(t.Context()) // fails if the verb runs again
	}
	assert.Equal(t, []any{retryable, 3}, []any{f.State(id), runCount})
	assert.Equal(t, "0.00", f.getBudgetUsed("SAR"))
	f.checkInvariants()
}

func TestCommit_RetryWaitsForRunningEffect(t *testing.T) {
	t.Parallel()
	f := newFixture(t, testdb.Postgres(t), connectInProcess, withoutEvents)
	reached, release := f.blockAtStage(afterWrite)
	id := f.mustPropose("shop.tip", `{"amount": 5}`)
	first := f.commitAsync(id)
	<-reached
	assert.Equal(t, executing, f.getStatus(id).State)

	retry := f.commitAsync(id)
	waitUntil(t, func() bool { return f.readLastAuditRecord().Replayed })
	release()
	assert.Equal(t, executed, (<-first).State)
	status := <-retry
	assert.Equal(t, []any{executed, true}, []any{status.State, status.Replayed})
}

func TestAttemptRecord_IsDeletedWithOutcome(t *testing.T) {
	t.Parallel()
	f := newSQLFixture(t, testdb.Postgres(t), newPaymentVerb(nil, insertPayment))
	f.mustReachState("shop.note", `{"text": "a"}`, executed)
	f.failAtStage(afterWrite, errTimeout)
	f.mustReachState("shop.note", `{"text": "b"}`, retryable)
	assert.Zero(t, f.queryInt(`SELECT count(*) FROM nil_records WHERE kind = 'attempt'`))
}
