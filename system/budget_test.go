package system_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

func (f *fixture) setBudgets(budgets ...grant.Budget) {
	require.NoError(f.t, f.Owner.SetBudgets(f.t.Context(), agentID, budgets...))
}

func TestBudget_IsSharedAcrossNodes(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.setBudgets(grant.Money(sar("100"), grant.Day))
		agents := []nilwire.Speaker{f.agent, f.startNode().agent}
		var ids []string
		for range 50 {
			ids = append(ids, f.mustPropose("shop.tip", `{"amount": 30}`))
		}
		var resolveCount atomic.Int64
		f.setHook(func(stage string, _ verb.Call) error {
			if stage == atResolve {
				resolveCount.Add(1)
			}
			return nil
		})
		counts := runConcurrently(t, 50, func(i int) (nilwire.Status, error) {
			return agents[i%2].Commit(t.Context(), nilwire.Commit{Proposal: ids[i], Key: ids[i]})
		})
		assert.Equal(t, map[string]int{"executed": 3, "BUDGET_EXHAUSTED": 47}, counts)
		assert.EqualValues(t, 3, resolveCount.Load(), "a refused commit never reaches the backend")
		assert.Len(t, f.listWrites(), 3)
		assert.Equal(t, "90.00", f.getBudgetUsed("SAR"))
	})
}

func TestBudget_RefusesUncoveredWrite(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.setBudgets(grant.Money(sar("100"), grant.Day))
		requireRefusal(t, f.sendPropose("shop.note", `{"text": "a"}`).Refusal, nilwire.CodeBudgetExhausted, "")
		requireRefusal(t, f.sendPropose("shop.tip", `{"amount": 1, "currency": "USD"}`).Refusal, nilwire.CodeBudgetExhausted, "")
		requireRefusal(t, f.sendPropose("shop.tip", `{"amount": 100.01}`).Refusal, nilwire.CodeBudgetExhausted, "")
		requireRefusal(t, f.sendPropose("shop.tip", `{"amount": -100.01}`).Refusal, nilwire.CodeBudgetExhausted, "")

		f.mustReachState("shop.tip", `{"amount": -60}`, executed)
		assert.Equal(t, "60.00", f.getBudgetUsed("SAR"))
		assert.Contains(t, f.listProposalEvents(""), "budget_exhausted")
	})
}

func TestBudget_IsHeldWhileParked(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.setBudgets(grant.Money(sar("900"), grant.Month))
		approvedID := f.mustReachState("shop.refund", `{"order": "SO-1"}`, parked)
		rejectedID := f.mustReachState("shop.refund", `{"order": "SO-2"}`, parked)
		undecidedID := f.mustReachState("shop.refund", `{"order": "SO-3"}`, parked)
		requireRefusal(t, f.sendPropose("shop.tip", `{"amount": 0.01}`).Refusal, nilwire.CodeBudgetExhausted, "")

		f.Approve(approvedID)
		f.Reject(rejectedID)
		assert.Equal(t, "600.00", f.getBudgetUsed("SAR"))
		f.Advance(24 * time.Hour)

		assert.Equal(t, []nilwire.State{executed, rejected, expired}, []nilwire.State{f.State(approvedID), f.State(rejectedID), f.State(undecidedID)})
		assert.Equal(t, []string{"refund SO-1 200.00 SAR"}, f.listWrites())
		assert.Equal(t, "200.00", f.getBudgetUsed("SAR"))
		assert.Empty(t, f.listQueue(system.Parked))
		assert.Empty(t, f.listNoticeKinds())
	})
}

func TestBudget_WindowUsesWorkspaceTimeZone(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.Owner.Configure(t.Context(), system.Settings{TimeZone: "Asia/Riyadh"}))
		f.setBudgets(grant.Money(sar("300"), grant.Day))
		previousDayID := f.mustReachState("shop.refund", `{"order": "SO-1"}`, parked)

		f.Advance(12*time.Hour - time.Second) // 23:59:59 in Riyadh
		exhausted := f.sendPropose("shop.tip", `{"amount": 300}`).Refusal
		requireRefusal(t, exhausted, nilwire.CodeBudgetExhausted, "")
		assert.Contains(t, exhausted.Message, "resets at 2026-01-16T00:00:00+03:00")

		f.Advance(time.Second)
		f.mustReachState("shop.tip", `{"amount": 300}`, executed)
		f.Reject(previousDayID)
		assert.Equal(t, "300.00", f.getBudgetUsed("SAR"), "releasing the previous window's hold does not credit the current window")
	})
}

func TestLoadGrant_ReloadKeepsState(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		g, err := grant.Parse([]byte(`{"grant": "test_agent", "workspace": "ws_test", "audience": "third_party_agent",
			"scopes": ["shop.tip"], "budget": {"currency": "SAR", "limit": "100.00", "spent": "25.00"}}`))
		require.NoError(t, err)
		f.loadGrant(g)
		f.mustReachState("shop.tip", `{"amount": 50}`, executed)
		f.loadGrant(g)
		assert.Equal(t, "75.00", f.getBudgetUsed("SAR"))

		f.setBudgets(grant.Money(sar("100"), grant.Hour))
		assert.Equal(t, "50.00", f.getBudgetUsed("SAR"), "a new window counts what was spent in it")

		require.NoError(t, f.Owner.Revoke(t.Context(), agentID))
		f.loadGrant(g)
		requireRefusal(t, f.sendPropose("shop.tip", `{"amount": 1}`).Refusal, nilwire.CodeSuspended, "")
		assert.ErrorIs(t, f.Owner.Resume(t.Context(), agentID), system.ErrInvalid)
	})
}

func TestQuota_CountsOnlySuccessfulReads(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		requireRefusal(t, f.sendQuery("shop.report").Refusal, nilwire.CodeQuotaExhausted, "")
		f.setBudgets(grant.Quota("reports", 1, grant.Month))

		f.failAtStage(atResolve, errors.New("down"))
		requireRefusal(t, f.sendQuery("shop.report").Refusal, nilwire.CodeUpstreamUnavailable, "")
		f.clearHook()
		assert.Nil(t, f.sendQuery("shop.report").Refusal)

		exhausted := f.sendQuery("shop.report").Refusal
		requireRefusal(t, exhausted, nilwire.CodeQuotaExhausted, "")
		assert.Contains(t, exhausted.Message, `quota "reports"`)
		assert.Contains(t, exhausted.Message, "month")
		assert.Nil(t, f.sendQuery("shop.orders").Refusal)
	})
}
