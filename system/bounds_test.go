package system_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
)

func newBoundedGrant(bounds ...grant.Bound) grant.Grant {
	g := newBroadGrant()
	g.ID, g.Audience, g.Bounds = agentID, grant.Automation, bounds
	return g
}

func TestBounds_ApplyToResolvedFacts(t *testing.T) {
	forEachStoreWithTwoNodes(t, func(t *testing.T, a, b *fixture) {
		proposedID, parkedID := b.mustPropose("shop.refund_now", `{"order": "SO-3"}`), b.mustReachState("shop.invoice", formatAmountArgs("600"), parked)
		a.loadGrant(newBoundedGrant(
			grant.Bound{Verb: "shop.refund_now", Require: `$.amount.amount <= 300 && $.amount.currency == "SAR"`},
			grant.Bound{Verb: "shop.invoice", Require: `$.amount.amount <= 500`},
		))

		// Bounds apply to the resolved facts, not the args, even if added after the preview.
		r := b.sendPropose("shop.refund_now", `{"order": "SO-3", "amount": 1}`).Refusal
		requireRefusal(t, r, nilwire.CodePolicyDenied, "")
		assert.Contains(t, r.Message, "$.amount.amount <= 300")
		requireRefusal(t, b.sendCommit(proposedID).Refusal, nilwire.CodePolicyDenied, "")
		assert.Equal(t, failed, a.Approve(parkedID).State)
		b.mustReachState("shop.refund_now", `{"order": "SO-2"}`, executed)

		// Bounds also apply to a modification and to a child grant, whose refusal omits them.
		requireRefusal(t, a.sendModification(b.mustReachState("shop.invoice", formatAmountArgs("500"), parked), 1, formatAmountArgs("500.01")).Refusal, nilwire.CodePolicyDenied, "")
		r = b.delegateGrant(agentID, "child", "9000").sendPropose("shop.invoice", formatAmountArgs("501")).Refusal
		requireRefusal(t, r, nilwire.CodePolicyDenied, "")
		assert.NotContains(t, r.Message, "500")
		trail := a.readAuditTrail()
		assert.Equal(t, agentID, trail[len(trail)-1].Record.RefusedBy)
		assert.Contains(t, trail[len(trail)-1].Detail.Message, "$.amount.amount <= 500", "the audit detail names the bound")

		a.setPolicy(`{"rules": [
			{"name": "watched", "verbs": ["shop.note"], "when": "$.text in ['x', 'y']", "tier": "HIGH"},
			{"name": "numbers", "verbs": ["shop.memo"], "when": "$.text > 5", "deny": true}]}`)
		assert.Equal(t, map[string]int{"pending_approval": 6}, commitConcurrently(6, "shop.note", `{"text": "y"}`, a, b))
		assert.Equal(t, "watched", a.getProposal(b.mustReachState("shop.note", `{"text": "x"}`, parked)).Verdict.Rule)
		b.mustReachState("shop.note", `{"text": "z"}`, executed)
		b.mustReachState("shop.memo", `{"text": "5"}`, executed)
		requireRefusal(t, b.sendPropose("shop.memo", `{"text": "6"}`).Refusal, nilwire.CodePolicyDenied, "")
		assert.Contains(t, b.sendPropose("shop.memo", `{"text": "five"}`).Refusal.Message, `rule "numbers" cannot be evaluated`)
	})
}

func TestCondition_IsTypeCheckedOnLoad(t *testing.T) {
	f := newMemoryFixture(t)
	for expectedError, b := range map[string]grant.Bound{
		`no member "amuont"`: {Verb: "shop.tip", Require: `$.amuont.amount < 5`},
		`no member "pin"`:    {Verb: "shop.note", Require: `$.pin == "1234"`},
		"an object":          {Verb: "shop.tip", Require: `$.amount < 5`},
		"no such":            {Verb: "shop.orders", Require: `true`},
	} {
		require.ErrorContains(t, f.Owner.LoadGrant(t.Context(), newBoundedGrant(b)), expectedError)
		rule := tier.Rule{Name: "r", Verbs: []string{b.Verb}, When: b.Require, Deny: true}
		require.ErrorContains(t, f.Owner.SetPolicy(t.Context(), tier.Policy{Rules: []tier.Rule{rule}}), expectedError)
	}
}
