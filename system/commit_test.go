package system_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

func TestCommit_ExecutesAndVerifiesLowTier(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.note", `{"text": "hello"}`)
		f.setHook(func(stage string, call verb.Call) error {
			assert.Equal(t, []any{workspaceID, agentID, id, true}, []any{call.Workspace, call.Grant, call.Key, call.InTx}, stage)
			return nil
		})
		status := f.sendCommit(id)

		assert.Equal(t, executed, status.State)
		assert.False(t, status.Replayed)
		assert.Equal(t, nilwire.ClaimSuccess, status.Result.Claim)
		assert.True(t, status.Result.Changed && status.Result.Verified && status.Result.Source.ReadAfterWrite)
		assert.Equal(t, &nilwire.Compensation{Reversibility: nilwire.Reversible, Token: id, ExpiresAt: f.Clock.Now().Add(30 * 24 * time.Hour)}, status.Compensation)
		assert.Equal(t, status, f.getStatus(id))
		assert.Equal(t, []string{"shop.note hello"}, f.listWrites())
		assert.Equal(t, []string{"proposed", "executing", "executed"}, f.listProposalEvents(id))
		assert.Empty(t, f.listNoticeKinds())
	})
}

func TestCommit_MediumTierNotifiesOwner(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustReachState("shop.memo", `{"text": "hello"}`, executed)
		assert.Equal(t, []system.NoticeKind{system.NoticeExecuted}, f.listNoticeKinds())
		assert.Equal(t, []string{"proposed", "deprecation_warning", "executing", "executed"}, f.listProposalEvents(id))
	})
}

func TestCommit_ClaimIsPartialWithoutVerify(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		truncated := f.getStatus(f.mustReachState("shop.note", `{"text": "kept|dropped"}`, executed)).Result
		assert.Equal(t, []any{nilwire.ClaimPartial, false, true}, []any{truncated.Claim, truncated.Verified, truncated.Source.ReadAfterWrite})

		unverified := f.getStatus(f.mustReachState("shop.tip", `{"amount": 1}`, executed)).Result
		assert.Equal(t, []any{nilwire.ClaimPartial, false, false}, []any{unverified.Claim, unverified.Verified, unverified.Source.ReadAfterWrite})
	})
}

func TestCommit_ConcurrentCallsWriteOnce(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.note", `{"text": "once"}`)
		counts := runConcurrently(t, 50, func(int) (nilwire.Status, error) {
			return f.agent.Commit(t.Context(), nilwire.Commit{Proposal: id, Key: "shared-key-1"})
		})
		assert.Equal(t, map[string]int{"executed": 1, "replayed": 49}, counts)
		assert.Len(t, f.listWrites(), 1)
		assert.Equal(t, "1", f.getBudgetUsed(""))
	})
}

func TestCommit_KeyBindsToOneProposal(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		first, second := f.mustPropose("shop.note", `{"text": "first"}`), f.mustPropose("shop.note", `{"text": "second"}`)
		original := f.sendCommitWithKey(first, "key-number-1")

		replay := f.sendCommitWithKey(first, "key-number-2")
		assert.True(t, replay.Replayed && replay.Result.Replayed)
		assert.Equal(t, original.Result.Entity, replay.Result.Entity)

		requireRefusal(t, f.sendCommitWithKey(second, "key-number-1").Refusal, nilwire.CodeInvalidArgs, "idempotency_key")
		requireRefusal(t, f.sendCommitWithKey(second, "key-number-2").Refusal, nilwire.CodeInvalidArgs, "idempotency_key")
		requireRefusal(t, f.sendCommitWithKey(second, "short").Refusal, nilwire.CodeMalformed, "idempotency_key")
		assert.Equal(t, []string{"shop.note first"}, f.listWrites())
	})
}

func TestCommit_IsScopedToGrantAndWorkspace(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		original := f.sendCommitWithKey(f.mustPropose("shop.note", `{"text": "ours"}`), "shared-key\x00")
		for _, scope := range [][2]string{{"ws_other", agentID}, {workspaceID, "other_agent"}} {
			g, other := newBroadGrant(), *f
			g.Workspace, g.ID = scope[0], scope[1]
			other.agent = f.loadGrant(g)

			requireRefusal(t, other.getStatus(original.Proposal).Refusal, nilwire.CodeExpired, "proposal")
			assert.Equal(t, other.sendCommit("p_never_existed"), other.sendCommit(original.Proposal))
			assert.Equal(t, other.sendRollback("p_never_existed", nilwire.ReasonAgentRepair), other.sendRollback(original.Compensation.Token, nilwire.ReasonAgentRepair))

			otherStatus := other.sendCommitWithKey(other.mustPropose("shop.note", `{"text": "theirs"}`), "shared-key\x00")
			assert.Equal(t, executed, otherStatus.State)
			assert.False(t, otherStatus.Replayed)
			assert.NotEqual(t, original.Result.Entity, otherStatus.Result.Entity)
		}
		assert.Equal(t, []string{"shop.note ours", "shop.note theirs"}, f.listWrites())
	})
}

func TestCommit_ReplaysUntilRevocation(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		g := newBroadGrant()
		g.ExpiresAt = f.Clock.Now().Add(time.Hour)
		f.loadGrant(g)
		id := f.mustReachState("shop.note", `{"text": "a"}`, executed)

		require.NoError(t, f.Owner.Suspend(t.Context(), agentID))
		assert.True(t, f.sendCommit(id).Replayed)
		f.Advance(49 * time.Hour)
		assert.True(t, f.sendCommit(id).Replayed)
		requireRefusal(t, f.getStatus(id).Refusal, nilwire.CodeExpired, "")

		require.NoError(t, f.Owner.Revoke(t.Context(), agentID))
		requireRefusal(t, f.sendCommit(id).Refusal, nilwire.CodeSuspended, "")
		assert.Len(t, f.listWrites(), 1)
	})
}

func TestCommit_RefusalLeavesKeyUnused(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		first, second := f.mustPropose("shop.note", `{"text": "first"}`), f.mustPropose("shop.note", `{"text": "second"}`)
		require.NoError(t, f.Owner.SuspendWorkspace(t.Context()))
		requireRefusal(t, f.sendCommitWithKey(first, "shared-key-1").Refusal, nilwire.CodeSuspended, "")
		require.NoError(t, f.Owner.ResumeWorkspace(t.Context()))

		assert.Equal(t, executed, f.sendCommitWithKey(second, "shared-key-1").State)
		assert.Equal(t, proposed, f.getStatus(first).State)
	})
}

func TestCommit_IgnoresMutatedArgs(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		args := json.RawMessage(`{"amount": 10}`)
		p, err := f.agent.Propose(t.Context(), nilwire.Propose{Verb: "shop.tip", Args: args})
		require.NoError(t, err)
		copy(args, `{"amount": 99}`)
		p.Preview["en"] = "something else"

		f.sendCommit(p.ID)
		assert.Equal(t, []string{"shop.tip 10.00 SAR"}, f.listWrites())
		assert.Contains(t, f.getProposal(p.ID).Preview["en"], "10.00")
	})
}

func TestCommit_SerializesEffectsOnOneEntity(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		for i, name := range []string{"shop.refund_now", "shop.wire"} {
			args := fmt.Sprintf(`{"order": "SO-%d"}`, i+1)
			agents := []nilwire.Speaker{f.agent, f.startNode().agent}
			var ids []string
			for range 8 {
				ids = append(ids, f.mustPropose(name, args))
			}
			counts := runConcurrently(t, len(ids), func(i int) (nilwire.Status, error) {
				return agents[i%2].Commit(t.Context(), nilwire.Commit{Proposal: ids[i], Key: ids[i]})
			})
			assert.Equal(t, map[string]int{"executed": 1, "PRECONDITION_FAILED": 7}, counts, name)
		}
		assert.Len(t, f.listWrites(), 1)
		assert.Equal(t, 1, f.countCharges(""))
		assert.Equal(t, "500.00", f.getBudgetUsed("SAR"))
	})
}

func TestCommit_FailedEffectIsRetryable(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.note", `{"text": "a"}`)
		for _, stage := range []string{atResolve, atWrite, afterWrite, atVerify} {
			for _, fail := range []func() error{func() error { return errors.New("no") }, func() error { panic("no") }} {
				f.setHook(func(s string, _ verb.Call) error {
					if s == stage {
						return fail()
					}
					return nil
				})
				status := f.sendCommit(id)
				require.Equal(t, retryable, status.State, stage)
				requireRefusal(t, status.Failure(), nilwire.CodeUpstreamUnavailable, "")
				assert.Equal(t, nilwire.ClaimFailure, status.Result.Claim)
				assert.Empty(t, f.listWrites())
				assert.Equal(t, "0", f.getBudgetUsed(""))
			}
		}
		f.clearHook()
		assert.Equal(t, executed, f.sendCommit(id).State)
		assert.Len(t, f.listWrites(), 1)
		assert.Equal(t, "1", f.getBudgetUsed(""))
	})
}

func TestCommit_VerbRefusalIsTerminal(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.note", `{"text": "a"}`)
		f.failAtStage(afterWrite, verb.Denied("lines[17].item", "the order has shipped"))
		expected := &nilwire.Refusal{Code: nilwire.CodePolicyDenied, Field: "lines[17].item", Message: "the order has shipped"}
		assert.Equal(t, expected, f.sendCommit(id).Refusal)

		f.clearHook()
		replay := f.sendCommit(id)
		assert.Equal(t, []any{failed, true, expected}, []any{replay.State, replay.Replayed, replay.Failure()})
		assert.Empty(t, f.listWrites())
	})
}

func TestCommit_RefusesExpiredProposal(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.note", `{"text": "a"}`)
		f.Clock.Add(24 * time.Hour) // no background work runs, so Commit must detect the expiry
		requireRefusal(t, f.sendCommit(id).Refusal, nilwire.CodeExpired, "proposal")
		assert.Equal(t, expired, f.getStatus(id).State)
		assert.Empty(t, f.listWrites())
	})
}

func TestCommit_EffectIgnoresCancellation(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		for i, name := range []string{"shop.refund_now", "shop.wire"} {
			id := f.mustPropose(name, fmt.Sprintf(`{"order": "SO-%d"}`, i+1))
			ctx, cancel := context.WithCancel(t.Context())
			f.setHook(func(stage string, _ verb.Call) error {
				if stage == atWrite {
					cancel()
				}
				return nil
			})
			status, err := f.agent.Commit(ctx, nilwire.Commit{Proposal: id, Key: id})
			cancel()
			require.NoError(t, err)
			assert.Equal(t, executed, status.State)
		}
	})
}

func TestCommit_IsolatesDeferredConstraintFailure(t *testing.T) {
	for name, open := range map[string]func(testing.TB) testdb.DB{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, open(t), connectInProcess)
			_, err := f.storeReader().Conn().ExecContext(t.Context(), `CREATE TABLE links (row_id TEXT REFERENCES backend_rows (id) DEFERRABLE INITIALLY DEFERRED)`)
			require.NoError(t, err)
			var ids []string
			for i := range 21 {
				ids = append(ids, f.mustPropose("shop.note", fmt.Sprintf(`{"text": "%d"}`, i)))
			}
			f.setHook(func(stage string, call verb.Call) (err error) {
				if stage == afterWrite && call.Key == ids[10] {
					_, err = call.DB.ExecContext(t.Context(), `INSERT INTO links VALUES ('missing')`)
				}
				return err
			})
			counts := runConcurrently(t, len(ids), func(i int) (nilwire.Status, error) {
				return f.agent.Commit(t.Context(), nilwire.Commit{Proposal: ids[i], Key: ids[i]})
			})
			assert.Equal(t, map[string]int{"executed": 20, "failed_retryable": 1}, counts)
			assert.Len(t, f.listWrites(), 20)
			assert.Equal(t, "20", f.getBudgetUsed(""))
		})
	}
}

func TestWatch_ReturnsOnStateChange(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustReachState("shop.refund", `{"order": "SO-1"}`, parked)
		canceledCtx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := f.agent.Watch(canceledCtx, id, parked)
		require.ErrorIs(t, err, context.Canceled)

		statuses := make(chan nilwire.Status)
		go func() {
			status, err := f.agent.Watch(t.Context(), id, parked)
			assert.NoError(t, err)
			statuses <- status
		}()
		f.Approve(id)
		assert.Equal(t, executed, (<-statuses).State)

		final, err := f.agent.Watch(t.Context(), id, executed)
		require.NoError(t, err)
		assert.Equal(t, executed, final.State)
	})
}

func TestCommit_KeepsCurrencyPrecision(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		for currency, c := range map[string]struct{ at, above string }{"JPY": {"700", "701"}, "KWD": {"4.125", "4.126"}, "USD": {"19.99", "20.00"}} {
			require.NoError(t, f.Owner.SetBudgets(t.Context(), agentID, grant.Money(nilwire.MustMoney("5000", currency), grant.Day)))
			args := `{"amount": %s, "currency": "` + currency + `"}`
			assert.Equal(t, nilwire.High, f.sendPropose("shop.tip", fmt.Sprintf(args, c.above)).Tier)

			p := f.sendPropose("shop.tip", fmt.Sprintf(args, c.at))
			assert.Equal(t, nilwire.Low, p.Tier)
			assert.Regexp(t, currency+" "+c.at+"$", p.Preview["en"])
			f.sendCommit(p.ID)
			assert.Equal(t, c.at, f.getBudgetUsed(currency))
			assert.Contains(t, f.listWrites(), "shop.tip "+c.at+" "+currency)
		}
	})
}
