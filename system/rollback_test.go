package system_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
)

func TestRollback_NeedsNoScopeOrBudget(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.mustReachState("shop.note", `{"text": "same"}`, executed)
		original := f.getStatus(f.mustReachState("shop.note", `{"text": "same"}`, executed))
		f.loadGrant(grant.Grant{Budgets: []grant.Budget{grant.Actions(2, grant.Day)}})

		undo := f.sendRollback(original.Compensation.Token, nilwire.ReasonAgentRepair)
		require.Nil(t, undo.Refusal)
		assert.Equal(t, []any{"shop.erase", tier.Low}, []any{undo.Verb, undo.Tier})
		assert.Contains(t, undo.Preview["en"], original.Result.Entity.ID)
		assert.Len(t, f.listWrites(), 2)

		assert.Equal(t, executed, f.sendCommit(undo.ID).State)
		assert.Len(t, f.listWrites(), 1)
		assert.Equal(t, "2", f.getBudgetUsed(""))
		assert.Equal(t, []string{"proposed", "executing", "compensating", "executed", "compensated"}, f.listProposalEvents(undo.ID))
		requireRefusal(t, f.sendRollback(undo.ID, nilwire.ReasonAgentRepair).Refusal, nilwire.CodeIrreversible, "")

		explanation, err := f.Owner.Explain(t.Context(), original.Proposal)
		require.NoError(t, err)
		assert.Equal(t, []any{executed, undo.ID}, []any{explanation.State, explanation.ReversedBy})
	})
}

func TestRollback_CompensatesOnce(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustReachState("shop.invoice", `{"amount": 100}`, parked)
		f.Approve(id)
		undos := []nilwire.Proposal{f.sendRollback(id, nilwire.ReasonOwnerCancel), f.sendRollback(id, nilwire.ReasonOwnerCancel)}
		for _, undo := range undos {
			assert.Equal(t, tier.High, undo.Tier, "an offset is at least HIGH, whatever it declares")
			assert.Empty(t, undo.Modifiable)
			assert.Equal(t, parked, f.sendCommit(undo.ID).State)
		}
		counts := runConcurrently(t, 2, func(i int) (nilwire.Status, error) {
			return f.Owner.Decide(t.Context(), nilwire.Decide{Proposal: undos[i].ID, Approved: true})
		})
		assert.Equal(t, map[string]int{"executed": 1, "failed_terminal": 1}, counts)
		assert.Equal(t, []string{"shop.credit 100.00 SAR", "shop.invoice 100.00 SAR"}, f.listWrites())
		assert.Equal(t, "100.00", f.getBudgetUsed("SAR"))
		requireRefusal(t, f.sendRollback(id, nilwire.ReasonOwnerCancel).Refusal, nilwire.CodePreconditionFailed, "")
	})
}

func TestRollback_RefusesIrreversibleOrExpired(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		tip := f.getStatus(f.mustReachState("shop.tip", `{"amount": 1}`, executed))
		assert.Equal(t, &nilwire.Compensation{Reversibility: nilwire.Irreversible}, tip.Compensation)
		requireRefusal(t, f.sendRollback(tip.Proposal, nilwire.ReasonAgentRepair).Refusal, nilwire.CodeIrreversible, "")
		assert.Contains(t, f.listProposalEvents(tip.Proposal), "compensation_refused")

		invoice := f.mustReachState("shop.invoice", `{"amount": 100}`, parked)
		unknown := f.sendRollback("no-such-token", nilwire.ReasonAgentRepair).Refusal
		requireRefusal(t, unknown, nilwire.CodeCompensationExpired, "compensation_token")
		assert.Equal(t, unknown, f.sendRollback(invoice, nilwire.ReasonAgentRepair).Refusal, "the invoice has not executed")

		f.Approve(invoice)
		f.Advance(71 * time.Hour)
		late := f.sendRollback(invoice, nilwire.ReasonAgentRepair)
		assert.Equal(t, f.Clock.Now().Add(time.Hour), late.ExpiresAt)
		f.Advance(time.Hour)
		assert.Equal(t, unknown, f.sendRollback(invoice, nilwire.ReasonAgentRepair).Refusal)
		requireRefusal(t, f.sendCommit(late.ID).Refusal, nilwire.CodeExpired, "proposal")
		requireRefusal(t, f.sendRollback(invoice, "because").Refusal, nilwire.CodeMalformed, "reason")
	})
}

func TestRollback_AutoCompensateSkipsApproval(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		id := f.mustReachState("shop.note", `{"text": "a"}`, executed)
		assert.Equal(t, tier.High, f.sendRollback(id, nilwire.ReasonSagaUnwind).Tier)

		g := newBroadGrant()
		g.AutoCompensate = []string{"shop.note"}
		f.loadGrant(g)
		assert.Equal(t, tier.Low, f.sendRollback(id, nilwire.ReasonSagaUnwind).Tier)
	})
}

func TestRollback_IsRecheckedOnCommit(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		original := f.getStatus(f.mustReachState("shop.note", `{"text": "a"}`, executed))
		undo := f.sendRollback(original.Proposal, nilwire.ReasonAgentRepair)
		require.NoError(t, f.setRow(t.Context(), f.newHostCall(), original.Result.Entity.ID, ""))

		requireRefusal(t, f.sendCommit(undo.ID).Refusal, nilwire.CodePreconditionFailed, "")
		expectedEvents := []string{"proposed", "failed_terminal", "compensation_refused"}
		if f.countAttemptEntries() > 0 { // the recheck is part of the attempt
			expectedEvents = slices.Insert(expectedEvents, 1, "executing", "compensating")
		}
		assert.Equal(t, expectedEvents, f.listProposalEvents(undo.ID))
		assert.Empty(t, f.getProposal(original.Proposal).ReversedBy)
	})
}

func TestRollback_IsIdempotentByKey(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		rollbackWithKey := func(token string) nilwire.Proposal {
			p, err := f.agent.Rollback(t.Context(), nilwire.Rollback{Token: token, Reason: nilwire.ReasonAgentRepair, Key: "shared-key-1"})
			require.NoError(t, err)
			return p
		}
		first, second := f.mustReachState("shop.note", `{"text": "a"}`, executed), f.mustReachState("shop.note", `{"text": "b"}`, executed)
		undo := rollbackWithKey(first)
		assert.Equal(t, executed, f.sendCommitWithKey(undo.ID, "shared-key-1").State, "a key belongs to one operation")
		assert.Equal(t, undo, rollbackWithKey(first))
		requireRefusal(t, rollbackWithKey(second).Refusal, nilwire.CodeInvalidArgs, "idempotency_key")
	})
}
