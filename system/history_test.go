package system_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

const cumulativePolicy = `{"rules": [
	{"name": "tips", "verbs": ["shop.tip"], "above": [{"amount": 1000, "currency": "SAR"}], "sum": {"per": "grant", "seconds": 86400}, "tier": "HIGH"},
	{"name": "many tips", "verbs": ["shop.tip"], "above": [{"amount": 8500, "currency": "SAR"}], "sum": {"per": "grant", "seconds": 86400}, "tier": "CRITICAL"},
	{"name": "one customer", "verbs": ["shop.refund_now"], "above": [{"amount": 500, "currency": "SAR"}], "sum": {"per": "counterparty", "seconds": 3600}, "deny": true}]}`

func TestCumulativeThreshold_SumsRollingWindow(t *testing.T) {
	forEachStoreWithTwoNodes(t, func(t *testing.T, a, b *fixture) {
		a.setPolicy(cumulativePolicy)
		child, unrelated := b.delegateGrant(agentID, "child", "9000"), b.loadUnrelatedGrant()

		assert.Equal(t, map[string]int{"executed": 1, "pending_approval": 9}, commitConcurrently(10, "shop.tip", formatAmountArgs("900"), a, child))
		unrelated.mustReachState("shop.tip", formatAmountArgs("900"), executed)

		// Each proposal keeps the tier given by the running total at its commit.
		idsByRule := map[string][]string{}
		for _, id := range a.listQueue(system.Parked) {
			rule := a.getProposal(id).Verdict.Rule
			idsByRule[rule] = append(idsByRule[rule], id)
		}
		require.Len(t, idsByRule["tips"], 8)
		require.Len(t, idsByRule["many tips"], 1)
		assert.Equal(t, executed, a.Approve(idsByRule["tips"][0]).State)

		// A rejected amount leaves the total, and a modified amount replaces the original.
		for _, id := range append(idsByRule["tips"][2:], idsByRule["many tips"]...) {
			a.Reject(id)
		}
		assert.Equal(t, executed, a.sendModification(idsByRule["tips"][1], a.getProposal(idsByRule["tips"][1]).Revision, formatAmountArgs("100")).State)
		assert.Equal(t, tier.High, a.sendPropose("shop.tip", formatAmountArgs("1")).Tier)
		assert.Equal(t, []int64{1901_00}, listTotals(a.readLastAuditRecord().Judgment.Action.Sums))

		// The window is rolling: it does not reset at midnight.
		a.Advance(24*time.Hour - time.Second)
		assert.Equal(t, tier.High, b.sendPropose("shop.tip", formatAmountArgs("1")).Tier)
		a.Advance(time.Hour + time.Second)
		b.mustReachState("shop.tip", formatAmountArgs("1000"), executed)

		// A counterparty's sum spans grants.
		a.mustReachState("shop.refund_now", `{"order": "SO-2"}`, executed)
		requireRefusal(t, unrelated.sendPropose("shop.refund_now", `{"order": "SO-3"}`).Refusal, nilwire.CodePolicyDenied, "")
		unrelated.mustReachState("shop.refund_now", `{"order": "SO-1"}`, executed)
	})
}

func listTotals(sums map[string]int64) (totals []int64) {
	for _, total := range sums {
		totals = append(totals, total)
	}
	return totals
}

var readThenSendOptions = []configOption{
	withVerbChange("shop.orders", func(v *verb.Read[struct{}, orderList]) { v.Sensitive = true }),
	withVerbChange("shop.note", func(v *verb.Write[noteArgs, noteFacts]) { v.Outbound = true }),
}

func TestSensitiveRead_RaisesOutboundTier(t *testing.T) {
	const noteArgsJSON = `{"text": "the customer list"}`
	forEachStoreWithTwoNodes(t, func(t *testing.T, a, b *fixture) {
		reader, sender, unrelated := a.delegateGrant(agentID, "reader", "1"), b.delegateGrant(agentID, "sender", "1"), b.loadUnrelatedGrant()
		sender.mustReachState("shop.note", noteArgsJSON, executed)
		proposedID := sender.mustPropose("shop.note", noteArgsJSON)

		require.Nil(t, reader.sendQuery("shop.orders").Refusal)
		read := a.readLastAuditRecord()
		assert.Equal(t, parked, sender.sendCommit(proposedID).State)
		assert.Equal(t, tier.Verdict{Tier: tier.High, By: tier.ByRead, After: &tier.Read{
			Verb: "shop.orders", Grant: "reader", Time: read.Time, Record: read.Index,
		}}, a.getProposal(proposedID).Verdict)
		assert.Equal(t, map[string]int{"pending_approval": 6}, commitConcurrently(6, "shop.note", noteArgsJSON, a, sender))
		sender.mustReachState("shop.memo", noteArgsJSON, executed)
		unrelated.mustReachState("shop.note", noteArgsJSON, executed)

		a.Advance(24*time.Hour - time.Second)
		assert.Equal(t, tier.High, sender.sendPropose("shop.note", noteArgsJSON).Tier)
		a.Advance(time.Second)
		sender.mustReachState("shop.note", noteArgsJSON, executed)
		a.setPolicy(`{"sensitive_seconds": 172800}`)
		sender.mustReachState("shop.note", noteArgsJSON, parked)
	}, readThenSendOptions...)
}
