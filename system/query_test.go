package system_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

func TestQuery_IsUncachedAuditedAndExact(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		answer := f.sendQuery("shop.orders")
		assert.Equal(t, `{"orders":["SO-1","SO-2"],"serial":9007199254740995}`, string(answer.Data)) //nolint:testifylint // JSONEq compares through floats
		assert.True(t, answer.Partial)

		f.putOrder("SO-0", "c_1", "Noor Trading", "1.00")
		assert.Contains(t, string(f.sendQuery("shop.orders").Data), "SO-0")
		last := f.readAuditTrail()[len(f.readAuditTrail())-1].Record
		assert.Equal(t, []any{nilwire.QUERY, "shop.orders"}, []any{last.Performative, last.Verb})

		requireRefusal(t, f.sendQuery("shop.note").Refusal, nilwire.CodeUnknownVerb, "verb")
		extra, err := f.agent.Query(t.Context(), nilwire.Query{Verb: "shop.orders", Args: json.RawMessage(`{"all": true}`)})
		require.NoError(t, err)
		requireRefusal(t, extra.Refusal, nilwire.CodeInvalidArgs, "all")
	})
}

func TestCatalog_ReflectsGrant(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.mustReachState("shop.tip", `{"amount": 40}`, executed)
		f.loadGrant(grant.Grant{Scopes: []string{"shop.note"}, Origin: "partner", Budgets: []grant.Budget{grant.Money(sar("100"), grant.Lifetime)}})
		require.NoError(t, f.Owner.Suspend(t.Context(), agentID))

		c, err := f.agent.Catalog(t.Context())
		require.NoError(t, err)
		assert.True(t, c.Suspended)
		assert.Equal(t, "60.00", c.Budgets[0].Left.String())
		note, _ := c.Verb("shop.note")
		assert.Equal(t, []any{true, tier.High, nilwire.Reversible}, []any{note.Granted, note.Tier, note.Reversibility})
		assert.Contains(t, string(note.Args), `"required":["text"]`)
		tip, _ := c.Verb("shop.tip")
		assert.Equal(t, nilwire.VerbInfo{Name: "shop.tip"}, tip)

		assert.JSONEq(t, `{"profiles": [{"spec": "0.1", "profile": "shop", "verb": "shop.note"}]}`, string(f.sendQuery("nil.profiles").Data))
		capabilities := string(f.sendQuery("nil.capabilities").Data)
		assert.Contains(t, capabilities, `"keys":2592000`)
		assert.NotContains(t, capabilities, "shop.tip")

		f.loadGrant(grant.Grant{Audience: grant.Customer, Scopes: []string{"shop.*"}})
		c, err = f.agent.Catalog(t.Context())
		require.NoError(t, err)
		_, listed := c.Verb("shop.note")
		assert.False(t, listed, "shop.note does not allow the customer audience")
	}, func(c *system.Config) {
		c.Policy.Rules = []tier.Rule{{Name: "partners", Origins: []string{"partner"}, Tier: tier.High}}
	})
}

func TestSpeaker_AuditsDeclineAndThrottled(t *testing.T) {
	f := newMemoryFixture(t)
	sp := f.Speaker(workspaceID, agentID)
	require.NoError(t, sp.Decline(t.Context(), nilwire.PROPOSE, nilwire.Refuse(nilwire.CodeMalformed, "Noor is not a member")))
	require.NoError(t, sp.Throttled(t.Context(), 4000))

	trail := f.readAuditTrail()
	declined, throttled := trail[len(trail)-2], trail[len(trail)-1].Record
	assert.Equal(t, nilwire.CodeMalformed, declined.Record.Code)
	assert.Nil(t, declined.Detail, "text with no known subject could not be erased, so it is not stored")
	assert.Equal(t, []any{nilwire.CodeRateLimited, int64(4000)}, []any{throttled.Code, throttled.Count})
}

func TestQuery_AppliesDenyRuleAndRecordArgs(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		rule := tier.Rule{Name: "private", Verbs: []string{"shop.orders"}, Tier: tier.High}
		require.ErrorContains(t, f.Owner.SetPolicy(t.Context(), tier.Policy{Rules: []tier.Rule{rule}}), "only reads")
		rule.Tier, rule.Deny = 0, true
		require.NoError(t, f.Owner.SetPolicy(t.Context(), tier.Policy{Rules: []tier.Rule{rule}}))
		f.setBudgets(grant.Quota("reports", 1, grant.Day))

		requireRefusal(t, f.sendQuery("shop.orders").Refusal, nilwire.CodePolicyDenied, "")
		assert.Nil(t, f.sendQuery("shop.report").Refusal)
		trail := f.readAuditTrail()
		assert.Nil(t, trail[len(trail)-2].Detail)
		assert.JSONEq(t, `{}`, string(trail[len(trail)-1].Detail.Facts))
	})
}
