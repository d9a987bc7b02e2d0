package system_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

const firstOrderArgs = `{"order": "SO-1"}`

var errTimeout = errors.New("the gateway did not answer")

// blockAtStage blocks the first call that reaches stage until release is called.
func (f *fixture) blockAtStage(stage string) (reached <-chan struct{}, release func()) {
	entered, unblock, first := make(chan struct{}), make(chan struct{}), make(chan struct{}, 1)
	first <- struct{}{}
	f.setHook(func(s string, _ verb.Call) error {
		if s != stage {
			return nil
		}
		select {
		case <-first:
			close(entered)
			<-unblock
		default:
		}
		return nil
	})
	return entered, func() { close(unblock) }
}

// commitAsync commits proposal id in a goroutine and returns a channel for its status.
func (f *fixture) commitAsync(id string) <-chan nilwire.Status {
	agent, statuses := f.agent, make(chan nilwire.Status, 1)
	go func() {
		status, err := agent.Commit(f.t.Context(), nilwire.Commit{Proposal: id, Key: "key-" + id})
		assert.NoError(f.t, err)
		statuses <- status
	}()
	return statuses
}

func (f *fixture) sendSettlement(id string, happened bool) nilwire.Status {
	p, _ := f.Owner.Proposal(f.t.Context(), id) // Settle refuses an unknown id
	status, err := f.Owner.Settle(f.t.Context(), system.Settlement{Proposal: id, Call: p.Calls, Happened: happened, Reason: "asked the bank"})
	require.NoError(f.t, err)
	return status
}

func TestExternal_RunsOnceWithoutLock(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.wire", firstOrderArgs)
		reached, release := f.blockAtStage(atWrite)
		first := f.commitAsync(id)
		<-reached

		f.mustReachState("shop.note", `{"text": "meanwhile"}`, executed)
		counts := runConcurrently(t, 49, func(int) (nilwire.Status, error) {
			status, err := f.agent.Commit(t.Context(), nilwire.Commit{Proposal: id, Key: "key-" + id})
			assert.Equal(t, executing, status.State)
			return status, err
		})
		requireRefusal(t, f.Reject(id).Refusal, nilwire.CodePreconditionFailed, "")
		requireRefusal(t, f.sendSettlement(id, false).Refusal, nilwire.CodePreconditionFailed, "")
		release()

		assert.Equal(t, executed, (<-first).State)
		assert.Equal(t, map[string]int{"replayed": 49}, counts)
		assert.Equal(t, 1, f.countCharges(id))
	})
}

func TestExternal_RechecksBeforeIntent(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.wire", firstOrderArgs)
		f.putOrder("SO-1", "c_1", "Noor Trading", "900.00")
		refusal := f.sendCommit(id).Refusal
		requireRefusal(t, refusal, nilwire.CodePreconditionFailed, "")
		assert.Contains(t, refusal.Message, "amount")
		assert.Equal(t, []string{"proposed", "failed_terminal"}, f.listProposalEvents(id))
		assert.Zero(t, f.countCharges(""))
	})
}

func TestExternal_DefiniteErrorsFail(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.wire", firstOrderArgs)
		f.failAtStage(atWrite, fmt.Errorf("%w: connection refused", verb.ErrNothingChanged))
		assert.Equal(t, retryable, f.sendCommit(id).State)
		assert.Equal(t, "0.00", f.getBudgetUsed("SAR"))

		f.failAtStage(atWrite, verb.Denied("order", "the card is blocked"))
		requireRefusal(t, f.sendCommit(id).Refusal, nilwire.CodePolicyDenied, "order")
		assert.Equal(t, failed, f.State(id))
	})
}

func TestExternal_UnknownOutcomeIsNotRetried(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.setHook(func(stage string, _ verb.Call) error {
			if stage == afterWrite {
				panic("after the bank was paid")
			}
			return nil
		})
		id := f.mustReachState("shop.wire", firstOrderArgs, executing)
		f.clearHook()
		f.Advance(90 * 24 * time.Hour)

		status := f.sendCommit(id)
		assert.Equal(t, executing, status.State)
		assert.Nil(t, status.Result, "an unknown outcome has no result")
		assert.Equal(t, []string{id}, f.listQueue(system.Unknown))
		assert.Equal(t, []system.NoticeKind{system.NoticeUnknown}, f.listNoticeKinds())

		settled := f.sendSettlement(id, true)
		assert.Equal(t, []any{executed, nilwire.ClaimPartial, false}, []any{settled.State, settled.Result.Claim, settled.Result.Verified})
		assert.Equal(t, []string{"proposed", "executing", "handoff_human", "executed"}, f.listProposalEvents(id))
		assert.Equal(t, 1, f.countCharges(""))
		assert.Empty(t, f.listNoticeKinds())
		requireRefusal(t, f.sendSettlement(id, false).Refusal, nilwire.CodePreconditionFailed, "")
	})
}

func TestExternal_UnknownOutcomeHoldsBudgetAndLock(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.failAtStage(atWrite, errTimeout)
		id := f.mustReachState("shop.wire", firstOrderArgs, executing)
		f.clearHook()
		conflictingID := f.mustReachState("shop.wire", firstOrderArgs, retryable)
		assert.Equal(t, "200.00", f.getBudgetUsed("SAR"))

		assert.Equal(t, retryable, f.sendSettlement(id, false).State)
		assert.Equal(t, "0.00", f.getBudgetUsed("SAR"))
		assert.Equal(t, executed, f.sendCommit(conflictingID).State)
		assert.Equal(t, 1, f.countCharges(""))
	})
}

func TestSettle_RefusesStaleCall(t *testing.T) {
	f := newMemoryFixture(t)
	f.failAtStage(atWrite, errTimeout)
	id := f.mustReachState("shop.wire", firstOrderArgs, executing)
	f.sendSettlement(id, false)
	f.failAtStage(afterWrite, errTimeout)
	f.sendCommit(id)

	stale, err := f.Owner.Settle(t.Context(), system.Settlement{Proposal: id})
	require.NoError(t, err)
	requireRefusal(t, stale.Refusal, nilwire.CodePreconditionFailed, "call")
	assert.Equal(t, executed, f.sendSettlement(id, true).State)
}

func TestRecovery_LooksUpOutcome(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		f.failAtStage(afterWrite, errTimeout)
		id := f.mustReachState("shop.wire_traced", firstOrderArgs, executing)
		f.failAtStage(atLookup, errTimeout)
		f.Advance(2 * time.Hour)
		assert.Equal(t, executing, f.State(id), "a failed lookup leaves the outcome unknown")

		f.clearHook()
		f.Advance(time.Minute)
		assert.Equal(t, id, f.getStatus(id).Result.Entity.ID)
		assert.Equal(t, 1, f.countCharges(""))
		assert.Empty(t, f.listNoticeKinds())
	})
}

func TestRecovery_NotFoundWaitsForDeadline(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		f.failAtStage(atWrite, errTimeout)
		id := f.mustReachState("shop.wire_traced", firstOrderArgs, executing)
		f.clearHook()
		f.Advance(time.Hour - time.Second)
		assert.Equal(t, executing, f.State(id))

		f.Advance(time.Minute)
		assert.Equal(t, retryable, f.State(id))
		assert.Equal(t, "0.00", f.getBudgetUsed("SAR"))
		assert.Equal(t, executed, f.sendCommit(id).State)
	})
}

func TestRecovery_RetriesWithSameKey(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		f.failAtStage(afterWrite, errTimeout)
		id := f.mustReachState("shop.wire_keyed", firstOrderArgs, executing)
		for _, err := range []error{verb.ErrNothingChanged, verb.Precondition("", "already refunded")} {
			f.failAtStage(afterWrite, err)
			f.Advance(time.Minute)
			assert.Equal(t, executing, f.State(id))
		}
		f.clearHook()
		f.Advance(time.Minute)
		assert.Equal(t, executed, f.State(id), "although the order now reads as refunded")
		assert.Equal(t, 1, f.countCharges(id))
	})
}

func TestRecovery_EscalatesToOwner(t *testing.T) {
	for name, preventRetry := range map[string]func(*fixture) error{
		"retry limit reached": func(f *fixture) error { f.failAtStage(atWrite, errTimeout); return f.t.Context().Err() },
		"grant revoked":       func(f *fixture) error { return f.Owner.Revoke(f.t.Context(), agentID) },
		"deny rule added": func(f *fixture) error {
			return f.Owner.SetPolicy(f.t.Context(), tier.Policy{Rules: []tier.Rule{{Name: "freeze", Deny: true}}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newMemoryFixture(t)
			f.failAtStage(atWrite, errTimeout)
			id := f.mustReachState("shop.wire_keyed", firstOrderArgs, executing)
			f.clearHook()
			require.NoError(t, preventRetry(f))
			for range 12 {
				f.Advance(time.Hour)
			}
			f.clearHook()
			f.Advance(time.Hour)
			assert.Equal(t, executing, f.State(id))
			assert.Equal(t, []system.NoticeKind{system.NoticeUnknown}, f.listNoticeKinds())
			assert.Zero(t, f.countCharges(""))
		})
	}
}

func TestRecovery_LateOutcomeKeepsSettlement(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		secondNode := f.startNode()
		id := f.mustPropose("shop.wire", firstOrderArgs)
		reached, release := f.blockAtStage(afterWrite)
		lateStatus := f.commitAsync(id)
		<-reached

		secondNode.Advance(time.Minute)
		assert.Empty(t, f.listQueue(system.Unknown), "the lease has not expired")
		f.Clock.Add(time.Minute)
		secondNode.Advance(0)
		assert.Equal(t, retryable, secondNode.sendSettlement(id, false).State)

		release()
		assert.Equal(t, retryable, (<-lateStatus).State)
		assert.Equal(t, []system.NoticeKind{system.NoticeLateEffect}, f.listNoticeKinds())
		trail := f.readAuditTrail()
		assert.Equal(t, "late_outcome", trail[len(trail)-1].Record.Act)
	})
}

func TestExternal_IsCanceledAtTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newMemoryFixture(t, func(c *system.Config) {
			blockingVerb := (&backend{}).newNoteVerb("shop.hang", tier.Low)
			blockingVerb.Verify = nil
			blockingVerb.Execute = verb.External(func(ctx context.Context, _ verb.Call, _ noteFacts) (verb.Outcome, error) {
				<-ctx.Done()
				return verb.Outcome{}, ctx.Err()
			}).Timeout(5 * time.Second)
			c.Verbs = append(c.Verbs, blockingVerb)
		})
		start := time.Now()
		f.mustReachState("shop.hang", `{"text": "a"}`, executing)
		assert.Equal(t, 5*time.Second, time.Since(start))
	})
}

func TestClose_WaitsForRunningEffect(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.wire", firstOrderArgs)
		reached, release := f.blockAtStage(atWrite)
		statuses := f.commitAsync(id)
		<-reached

		canceledCtx, cancel := context.WithCancel(t.Context())
		cancel()
		require.ErrorIs(t, f.Close(canceledCtx), context.Canceled)
		_, err := f.agent.Status(t.Context(), id)
		require.ErrorIs(t, err, system.ErrClosed)
		require.ErrorIs(t, f.Ping(t.Context()), system.ErrClosed)

		release()
		require.NoError(t, f.Close(t.Context()))
		assert.Equal(t, executed, f.startNode().State(id))
		assert.Equal(t, executed, (<-statuses).State)
	})
}
