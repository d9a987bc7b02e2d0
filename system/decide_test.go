package system_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

func TestDecide_HighTierNeedsCommitAndApproval(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		first := f.mustReachState("shop.refund", `{"order": "SO-1"}`, parked)
		second := f.mustPropose("shop.refund", `{"order": "SO-2"}`)
		assert.Equal(t, approved, f.Approve(second).State)
		f.Advance(time.Hour)
		assert.Empty(t, f.listWrites())
		assert.Equal(t, []string{first}, f.listQueue(system.Parked))
		assert.Equal(t, []string{second}, f.listQueue(system.Uncommitted))
		assert.Equal(t, []system.NoticeKind{system.NoticeApproval}, f.listNoticeKinds())

		assert.Equal(t, executed, f.Approve(first).State)
		assert.Equal(t, executed, f.sendCommit(second).State)
		assert.Equal(t, []string{"proposed", "approval_requested", "approved", "executing", "executed"}, f.listProposalEvents(first))

		assert.True(t, f.sendCommit(first).Replayed)
		assert.True(t, f.Approve(first).Replayed)
		assert.Len(t, f.listWrites(), 2)
		assert.Empty(t, f.listNoticeKinds())
	})
}

func TestDecide_UncommittedApprovalExpires(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.refund", `{"order": "SO-1"}`)
		f.Approve(id)
		f.Advance(24 * time.Hour)
		requireRefusal(t, f.sendCommit(id).Refusal, nilwire.CodeExpired, "proposal")
		requireRefusal(t, f.Approve(id).Refusal, nilwire.CodeExpired, "proposal")
		assert.Empty(t, f.listWrites())
	})
}

func TestDecide_RejectionPersistsAcrossRestart(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.refund", `{"order": "SO-1"}`)
		f.Reject(id)
		f.restartEngine()

		assert.Equal(t, rejected, f.sendCommit(id).State)
		requireRefusal(t, f.Approve(id).Refusal, nilwire.CodePreconditionFailed, "")
		assert.True(t, f.Reject(id).Replayed)
		assert.Empty(t, f.listWrites())
		assert.Equal(t, "0.00", f.getBudgetUsed("SAR"))
	})
}

func TestDecide_ConcurrentCallsExecuteOnce(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.refund", `{"order": "SO-1"}`)
		nodes := []*fixture{f, f.startNode()}
		runConcurrently(t, 30, func(i int) (nilwire.Status, error) {
			n := nodes[i%2]
			if i%3 == 0 {
				return n.agent.Commit(t.Context(), nilwire.Commit{Proposal: id, Key: "shared-key-1"})
			}
			return n.Owner.Decide(t.Context(), nilwire.Decide{Proposal: id, Approved: true})
		})
		assert.Equal(t, executed, f.State(id))
		assert.Len(t, f.listWrites(), 1)
		requireRefusal(t, f.Reject(id).Refusal, nilwire.CodePreconditionFailed, "")
	})
}

func TestCooling_PersistsAcrossRestart(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustReachState("shop.purge", `{"text": "all"}`, parked)
		f.Advance(24*time.Hour - time.Minute) // cooling may end after the decision window
		assert.Equal(t, approved, f.Approve(id).State)
		assert.Equal(t, f.Clock.Now().Add(300*time.Second), f.getProposal(id).RunsAt)

		f.Advance(200 * time.Second)
		f.Approve(id) // a repeated approval neither restarts nor ends the delay
		f.restartEngine()
		f.Advance(100*time.Second - time.Nanosecond)
		assert.Equal(t, approved, f.sendCommit(id).State)
		assert.Equal(t, []string{id}, f.listQueue(system.Cooling))
		assert.Empty(t, f.listWrites())

		f.Advance(time.Nanosecond)
		assert.Equal(t, executed, f.getStatus(id).State)
		assert.Len(t, f.listWrites(), 1)
	})
}

func TestCooling_AppliesToLateCommit(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.purge", `{"text": "all"}`)
		f.Approve(id)
		f.Advance(299 * time.Second)
		assert.Equal(t, approved, f.sendCommit(id).State)
		f.Advance(time.Second)
		assert.Equal(t, executed, f.State(id))
	})
}

func TestCooling_RejectionAborts(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustReachState("shop.invoice", `{"amount": 7000}`, parked)
		f.Approve(id)
		f.Advance(299 * time.Second)
		assert.Equal(t, rejected, f.Reject(id).State)
		f.Advance(time.Hour)
		assert.Empty(t, f.listWrites())
		assert.Equal(t, "0.00", f.getBudgetUsed("SAR"))
	})
}

func TestCooling_PolicyExtendsDelay(t *testing.T) {
	f := newMemoryFixture(t)
	id := f.mustReachState("shop.purge", `{"text": "all"}`, parked)
	f.Approve(id)
	require.NoError(t, f.Owner.SetPolicy(t.Context(), tier.Policy{Cooling: time.Hour}))
	require.ErrorIs(t, f.Owner.SetPolicy(t.Context(), tier.Policy{Cooling: time.Minute}), system.ErrInvalid)

	f.Advance(59 * time.Minute)
	assert.Equal(t, approved, f.State(id))
	f.Advance(time.Minute)
	assert.Equal(t, executed, f.State(id))
}

func TestDecide_RechecksParkedProposal(t *testing.T) {
	narrowed := newBroadGrant()
	narrowed.Scopes = []string{"shop.note"}
	for name, c := range map[string]struct {
		change func(*fixture) error
		code   nilwire.Code
	}{
		"the grant is revoked":  {func(f *fixture) error { return f.Owner.Revoke(f.t.Context(), agentID) }, nilwire.CodeSuspended},
		"the grant is narrowed": {func(f *fixture) error { f.loadGrant(narrowed); return nil }, nilwire.CodePolicyDenied},
		"a deny rule is added": {func(f *fixture) error {
			return f.Owner.SetPolicy(f.t.Context(), tier.Policy{Rules: []tier.Rule{{Name: "freeze", Verbs: []string{"shop.*"}, Deny: true}}})
		}, nilwire.CodePolicyDenied},
		"the order amount changes": {func(f *fixture) error { f.putOrder("SO-1", "c_1", "Noor Trading", "900.00"); return nil }, nilwire.CodePreconditionFailed},
		"the order is deleted":     {func(f *fixture) error { return f.setRow(f.t.Context(), f.newHostCall(), "order/SO-1", "") }, nilwire.CodePreconditionFailed},
	} {
		t.Run(name, func(t *testing.T) {
			forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
				id := f.mustReachState("shop.refund", `{"order": "SO-1"}`, parked)
				require.NoError(t, c.change(f))
				f.Approve(id)

				p := f.getProposal(id)
				assert.Equal(t, failed, p.State)
				assert.Equal(t, c.code, nilwire.Status{State: p.State, Result: p.Result}.Failure().Code)
				assert.Empty(t, f.listWrites())
				assert.Equal(t, "0.00", f.getBudgetUsed("SAR"))
			})
		})
	}
}

func TestRevoke_FailsPendingProposals(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		g, other := newBroadGrant(), *f
		g.ID = "other_agent"
		other.agent = f.loadGrant(g)
		otherID := other.mustReachState("shop.invoice", `{"amount": 1}`, parked)
		coolingID := f.mustReachState("shop.purge", `{"text": "all"}`, parked)
		f.Approve(coolingID)
		for range 120 { // more than one batch
			f.mustReachState("shop.invoice", `{"amount": 1}`, parked)
		}

		require.NoError(t, f.Owner.Revoke(t.Context(), agentID))
		f.Advance(0)
		assert.Equal(t, []string{otherID}, f.listQueue(system.Parked))
		assert.Equal(t, failed, f.State(coolingID))
		assert.Equal(t, "0.00", f.getBudgetUsed("SAR"))
		requireRefusal(t, f.startNode().getStatus(coolingID).Refusal, nilwire.CodeSuspended, "")
	}, func(c *system.Config) { c.OnEvent = nil })
}

func TestDecide_RaisedTierParksAgain(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		low, high := f.mustPropose("shop.note", `{"text": "a"}`), f.mustReachState("shop.refund", `{"order": "SO-1"}`, parked)
		require.NoError(t, f.Owner.SetPolicy(t.Context(), tier.Policy{Rules: []tier.Rule{{Name: "audit week", Tier: tier.Critical}}}))

		assert.Equal(t, parked, f.sendCommit(low).State)
		assert.Equal(t, parked, f.sendModification(high, 1, ``).State)
		requireRefusal(t, f.sendModification(high, 1, ``).Refusal, nilwire.CodePreconditionFailed, "revision")
		assert.Equal(t, tier.Verdict{Tier: tier.Critical, By: tier.ByRule, Rule: "audit week"}, f.getProposal(high).Verdict)
		f.Advance(time.Hour)
		assert.Empty(t, f.listWrites())

		assert.Equal(t, approved, f.sendModification(high, 2, ``).State)
		f.Advance(tier.MinCooling)
		assert.Len(t, f.listWrites(), 1)
	})
}

func TestModify_LowersAmount(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustReachState("shop.refund", `{"order": "SO-1"}`, parked)
		assert.Equal(t, preview.Shape{{Name: "amount", Kind: preview.KindMoney}}, f.getProposal(id).Fields)
		assert.Equal(t, executed, f.sendModification(id, 0, `{"amount": 80.00}`).State)
		assert.Equal(t, []string{"refund SO-1 80.00 SAR"}, f.listWrites())
		assert.Equal(t, "80.00", f.getBudgetUsed("SAR"))
		assert.Contains(t, f.getProposal(id).Preview["en"], "SAR 80.00")
		assert.Equal(t, []string{"proposed", "approval_requested", "modified", "approved", "executing", "executed"}, f.listProposalEvents(id))
	})
}

func TestModify_RaisedTierNeedsNewApproval(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustReachState("shop.invoice", `{"amount": 4000}`, parked)
		assert.Equal(t, parked, f.sendModification(id, 0, `{"amount": 7000}`).State)
		requireRefusal(t, f.sendModification(id, 0, `{"amount": 7000}`).Refusal, nilwire.CodePreconditionFailed, "revision")
		f.Advance(time.Hour)

		p := f.getProposal(id)
		assert.Equal(t, []any{parked, tier.Critical, 2}, []any{p.State, p.Verdict.Tier, p.Revision})
		assert.Nil(t, p.Approval)
		assert.Equal(t, "7000.00", f.getBudgetUsed("SAR"))
		assert.Empty(t, f.listWrites())

		f.Approve(id)
		f.Advance(tier.MinCooling)
		assert.Equal(t, []string{"shop.invoice 7000.00 SAR"}, f.listWrites())
	})
}

func TestModify_RestartsCooling(t *testing.T) {
	f := newMemoryFixture(t)
	id := f.mustReachState("shop.invoice", `{"amount": 7000}`, parked)
	f.Approve(id)
	f.Advance(299 * time.Second)
	assert.Equal(t, approved, f.sendModification(id, 1, `{"amount": 9000}`).State)
	f.Advance(299 * time.Second)
	assert.Empty(t, f.listWrites())
	f.Advance(time.Second)
	assert.Equal(t, []string{"shop.invoice 9000.00 SAR"}, f.listWrites())
}

func TestModify_RefusalLeavesProposalUnchanged(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		f.setBudgets(grant.Money(sar("2000"), grant.Day))
		refund, invoice := f.mustReachState("shop.refund", `{"order": "SO-1"}`, parked), f.mustReachState("shop.invoice", `{"amount": 1000}`, parked)
		before := []system.Proposal{f.getProposal(refund), f.getProposal(invoice)}

		requireRefusal(t, f.sendModification(refund, 1, `{"order": "SO-2"}`).Refusal, nilwire.CodeInvalidArgs, "order")
		requireRefusal(t, f.sendModification(refund, 1, `{"amount": 200.01}`).Refusal, nilwire.CodeInvalidArgs, "amount")
		requireRefusal(t, f.sendModification(refund, 1, `{"amount": 1.001}`).Refusal, nilwire.CodeInvalidArgs, "amount")
		requireRefusal(t, f.sendModification(refund, 1, `[]`).Refusal, nilwire.CodeMalformed, "modification")
		requireRefusal(t, f.sendModification(invoice, 1, `{"amount": 1800.01}`).Refusal, nilwire.CodeBudgetExhausted, "")

		f.putOrder("SO-1", "c_1", "Someone Else", "200.00")
		requireRefusal(t, f.sendModification(refund, 1, `{"amount": 80}`).Refusal, nilwire.CodePreconditionFailed, "")

		assert.Equal(t, before[0], f.getProposal(refund))
		assert.Equal(t, before[1], f.getProposal(invoice))
		assert.Equal(t, "1200.00", f.getBudgetUsed("SAR"))
		assert.Equal(t, executed, f.sendModification(invoice, 1, `{"amount": 1800}`).State, "the modification replaces the proposal's existing hold")
	})
}

func TestSuspend_BlocksUntilResumeOrExpiry(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		olderID := f.mustReachState("shop.refund", `{"order": "SO-1"}`, parked)
		f.Advance(time.Hour)
		newerID := f.mustReachState("shop.refund", `{"order": "SO-2"}`, parked)
		require.NoError(t, f.Owner.Suspend(t.Context(), agentID))
		require.NoError(t, f.Owner.SuspendWorkspace(t.Context()))
		f.loadGrant(newBroadGrant())

		assert.Equal(t, suspended, f.Approve(olderID).State)
		assert.Equal(t, suspended, f.Approve(newerID).State)
		requireRefusal(t, f.sendPropose("shop.note", `{"text": "a"}`).Refusal, nilwire.CodeSuspended, "")
		requireRefusal(t, f.sendQuery("shop.orders").Refusal, nilwire.CodeSuspended, "")

		require.NoError(t, f.Owner.ResumeWorkspace(t.Context()))
		f.Advance(23 * time.Hour)
		assert.Equal(t, []nilwire.State{expired, suspended}, []nilwire.State{f.getStatus(olderID).State, f.getStatus(newerID).State})

		require.NoError(t, f.Owner.Resume(t.Context(), agentID))
		assert.Equal(t, []string{"proposed", "approval_requested", "approved", "suspended", "resumed", "executing", "executed"}, f.listProposalEvents(newerID))
		assert.Equal(t, []string{"refund SO-2 300.00 SAR"}, f.listWrites())
	})
}
