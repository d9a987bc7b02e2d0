package system_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func TestDelegate_AppliesAncestorBudgetAndState(t *testing.T) {
	forEachStoreWithTwoNodes(t, func(t *testing.T, a, b *fixture) {
		ctx := t.Context()
		require.NoError(t, a.Owner.SetBudgets(ctx, agentID, grant.Actions(1000, grant.Day), grant.Money(sar("2000"), grant.Month)))
		child, sibling := a.delegateGrant(agentID, "child", "2000"), b.delegateGrant(agentID, "sibling", "2000")
		grandchild := b.delegateGrant("child", "grandchild", "1500")

		// A parked amount is held and released on every ancestor.
		parkedID := grandchild.mustReachState("shop.invoice", formatAmountArgs("700"), parked)
		assert.Equal(t, "700.00", a.getBudgetUsed("SAR"))
		assert.Equal(t, []string{"child", agentID}, a.getProposal(parkedID).Ancestors)
		explanation, err := a.Owner.Explain(ctx, parkedID)
		require.NoError(t, err)
		require.Len(t, explanation.Grants, 3)
		assert.Equal(t, []string{"grandchild", "child", agentID}, []string{explanation.Grants[0].ID, explanation.Grants[1].ID, explanation.Grants[2].ID})
		a.Reject(parkedID)
		assert.Equal(t, "0.00", a.getBudgetUsed("SAR"))

		// The descendants' total spending is limited by the root's budget.
		parkedID = grandchild.mustReachState("shop.invoice", formatAmountArgs("200"), parked)
		assert.Equal(t, map[string]int{"executed": 6, "BUDGET_EXHAUSTED": 9}, commitConcurrently(15, "shop.tip", formatAmountArgs("300"), child, sibling, a))
		r := grandchild.sendPropose("shop.tip", formatAmountArgs("1")).Refusal
		requireRefusal(t, r, nilwire.CodeBudgetExhausted, "")
		assert.Equal(t, `a grant above "grandchild" has no budget for this; try less, or later`, r.Message)
		assert.Equal(t, agentID, a.readLastAuditRecord().RefusedBy)

		require.NoError(t, a.Owner.Suspend(ctx, "child"))
		requireRefusal(t, grandchild.sendQuery("shop.orders").Refusal, nilwire.CodeSuspended, "")
		assert.Nil(t, sibling.sendQuery("shop.orders").Refusal)
		assert.Equal(t, suspended, a.Approve(parkedID).State)
		require.NoError(t, a.Owner.Resume(ctx, "child"))
		a.Advance(0)
		assert.Equal(t, executed, a.State(parkedID))

		require.NoError(t, a.Owner.SetBudgets(ctx, agentID, newBroadGrant().Budgets...))
		parkedID = grandchild.mustReachState("shop.invoice", formatAmountArgs("1"), parked)
		require.NoError(t, a.Owner.Revoke(ctx, agentID))
		a.Advance(0)
		assert.Equal(t, failed, a.State(parkedID))
		r = grandchild.sendPropose("shop.note", `{"text": "hello"}`).Refusal
		requireRefusal(t, r, nilwire.CodeSuspended, "")
		assert.NotContains(t, r.Message, agentID)
	})
}

func TestDelegate_RejectsWiderGrant(t *testing.T) {
	f := newMemoryFixture(t)
	parent := grant.Grant{
		ID: "parent", Audience: grant.Automation, Subject: "c_1", Principal: "7", Origin: "partner",
		Scopes: []string{"shop.*"}, Resources: []string{"file/reports/**"}, ExpiresAt: f.Clock.Now().Add(time.Hour),
		Budgets: []grant.Budget{grant.Money(sar("100"), grant.Day)},
	}
	require.NoError(t, f.Owner.LoadGrant(t.Context(), parent))
	for expectedError, child := range map[string]grant.Grant{
		`scope "shop.purge"`:   {Scopes: []string{"shop.purge"}},
		`scope "bank.*"`:       {Scopes: []string{"bank.*"}},
		`resource "file/**"`:   {Resources: []string{"file/**"}},
		"auto_compensate":      {AutoCompensate: []string{"shop.note"}},
		"attended":             {Attended: true},
		"subject":              {Subject: "c_2"},
		"principal":            {Principal: "8"},
		"origin":               {Origin: "console"},
		"audience":             {Audience: grant.Owner},
		"expires after":        {ExpiresAt: parent.ExpiresAt.Add(time.Second)},
		"SAR budget is larger": {Budgets: []grant.Budget{grant.Money(sar("100.01"), grant.Day)}},
		"USD budget":           {Budgets: []grant.Budget{grant.Money(nilwire.MustMoney("1", "USD"), grant.Day)}},
	} {
		child.ID = "child"
		err := f.Owner.Delegate(t.Context(), "parent", child)
		require.ErrorIs(t, err, system.ErrInvalid, expectedError)
		require.ErrorContains(t, err, expectedError)
	}

	require.NoError(t, f.Owner.Delegate(t.Context(), "parent", grant.Grant{ID: "child", Scopes: []string{"shop.orders"}}))
	assert.Nil(t, f.withGrant("child").sendQuery("shop.orders").Refusal)
	requireRefusal(t, f.withGrant("child").sendPropose("shop.tip", formatAmountArgs("1")).Refusal, nilwire.CodePolicyDenied, "")
	assert.Equal(t, "child", f.readLastAuditRecord().RefusedBy)
	require.ErrorContains(t, f.Owner.SetBudgets(t.Context(), "child", grant.Money(sar("101"), grant.Day)), "larger")
	require.ErrorContains(t, f.Owner.LoadGrant(t.Context(), grant.Grant{ID: "child", Audience: grant.Owner}), "cannot change its parent")
	require.Error(t, f.Owner.LoadGrant(t.Context(), grant.Grant{ID: "loop", Parent: "loop", Audience: grant.Owner}))

	parent.Scopes = []string{"shop.note"}
	require.NoError(t, f.Owner.LoadGrant(t.Context(), parent))
	requireRefusal(t, f.withGrant("child").sendQuery("shop.orders").Refusal, nilwire.CodePolicyDenied, "")
}

func TestDelegate_EnforcesMaxDepth(t *testing.T) {
	f, parent := newMemoryFixture(t), agentID
	for depth := range grant.MaxDepth {
		f.delegateGrant(parent, fmt.Sprint("g", depth), "10").mustReachState("shop.tip", formatAmountArgs("1"), executed)
		parent = fmt.Sprint("g", depth)
	}
	require.ErrorContains(t, f.Owner.Delegate(t.Context(), parent, grant.Grant{ID: "deep"}), "limit of 8 ancestors")
}

// For any sequence of delegations and grant updates, an agent does only what
// every ancestor allows, and no grant's subtree exceeds that grant's budget.
func TestDelegate_NeverExceedsAncestors(t *testing.T) {
	argsByVerb := map[string]string{"shop.tip": formatAmountArgs("40"), "shop.note": `{"text": "a"}`, "shop.purge": `{"text": "a"}`, "shop.memo": `{"text": "a"}`}
	var descendantActionCount int
	rapid.Check(t, func(rt *rapid.T) {
		f := newMemoryFixture(t)
		defer f.Close(t.Context())
		ids, grants, spent := []string{agentID}, map[string]grant.Grant{agentID: newBroadGrant()}, map[string]int64{}
		limits := map[string]int64{agentID: 100_000}
		for step := range 30 {
			id := rapid.SampledFrom(ids).Draw(rt, "grant")
			if rapid.IntRange(0, 2).Draw(rt, "load") == 0 {
				g, limit := drawGrant(rt, id, grants[id].Parent, step)
				if f.Owner.LoadGrant(t.Context(), g) == nil {
					ids, grants[g.ID], limits[g.ID] = append(ids, g.ID), g, limit
				}
				continue
			}
			name := rapid.SampledFrom([]string{"shop.tip", "shop.tip", "shop.note", "shop.purge", "shop.memo"}).Draw(rt, "verb")
			p := f.withGrant(id).sendPropose(name, argsByVerb[name])
			if p.Refusal != nil || f.withGrant(id).sendCommit(p.ID).Refusal != nil {
				continue
			}
			for ancestorID := id; ancestorID != ""; ancestorID = grants[ancestorID].Parent {
				g := grants[ancestorID]
				g.Audience = grant.Automation
				require.Nil(rt, g.Allows(grant.Verb{Name: name, Destructive: name == "shop.purge", ExplicitRequest: name == "shop.purge"}, false))
				if name == "shop.tip" {
					spent[ancestorID] += 40
					require.LessOrEqual(rt, spent[ancestorID], limits[ancestorID], ancestorID)
				}
				if ancestorID != id {
					descendantActionCount++
				}
			}
		}
	})
	assert.Greater(t, descendantActionCount, 50, "too few actions by derived grants")
}

// drawGrant returns a child of grant id, or sometimes a replacement for it, and its limit in SAR.
func drawGrant(t *rapid.T, id, parent string, serial int) (grant.Grant, int64) {
	scopes := rapid.SliceOfN(rapid.SampledFrom([]string{"shop.*", "shop.*", "shop.tip", "shop.note", "shop.purge"}), 1, 2)
	limit := rapid.Int64Range(0, 5).Draw(t, "limit") * 40
	if rapid.IntRange(0, 3).Draw(t, "new") > 0 {
		id, parent = fmt.Sprint("g", serial), id
	}
	return grant.Grant{
		ID: id, Parent: parent, Audience: grant.Automation, Scopes: scopes.Draw(t, "scopes"), Attended: rapid.Bool().Draw(t, "attended"),
		Budgets: []grant.Budget{grant.Actions(1000, grant.Day), grant.Money(sar(fmt.Sprint(limit)), grant.Month)},
	}, limit
}
