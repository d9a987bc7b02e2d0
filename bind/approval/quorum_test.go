package approval_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
)

func TestThePageShowsWhoHasApprovedAndWhoIsAwaited(t *testing.T) {
	d := newDesk(t)
	finance := tier.Quorum{Approvers: 2, Role: "finance", Independent: true}
	require.NoError(t, d.Owner.SetPolicy(t.Context(), tier.Policy{Quorums: map[tier.Tier][]tier.Quorum{tier.High: {finance}}}))
	id := d.Park("100")

	page := d.open(id)
	assert.Contains(t, page.text(), "Approvals awaited 2 with the role “finance” (not whoever the agent acts for)")
	assert.NotContains(t, page.html(), `value="approve"`)
	assert.Equal(t, http.StatusConflict, d.post("approve", id, "revision", "1").Code)

	d.Roles = []string{"finance"}
	page = d.follow(d.post("approve", id, "revision", "1"))
	assert.Contains(t, page.text(), "Approved by dashboard:42 Approvals awaited 1 with the role")
	assert.Contains(t, page.text(), "It waits for other people's approval.")
	assert.Contains(t, page.text(), "One approval was given by dashboard:42")
	assert.NotContains(t, page.html(), `value="approve"`)
	assert.Empty(t, d.Paid())

	d.Actor = "dashboard:43"
	assert.Contains(t, d.open(id).html(), `value="approve"`)
	assert.Contains(t, d.follow(d.post("approve", id, "revision", "1")).text(), "Approved by dashboard:42 dashboard:43")
	assert.Len(t, d.Paid(), 1)
}

func TestThePageShowsASubAgentsChainItsReadAndItsCustomer(t *testing.T) {
	d := newDesk(t)
	require.NoError(t, d.Owner.Delegate(t.Context(), "support_agent", grant.Grant{
		ID: "junior", Subject: "c_9", Scopes: []string{"shop.*"}, Confirm: []string{"shop.tag"}, Budgets: []grant.Budget{grant.Actions(1, grant.Day)},
	}))
	junior := d.Speaker(systemtest.Workspace, "junior")
	_, err := junior.Query(t.Context(), nilwire.Query{Verb: "shop.customers"})
	require.NoError(t, err)
	p, err := junior.Propose(t.Context(), nilwire.Propose{Verb: "shop.tag", Args: []byte(`{"text": "a"}`)})
	require.NoError(t, err)
	require.Nil(t, p.Refusal)

	text := d.open(p.ID).text()
	assert.Contains(t, text, "Asked by junior under support_agent")
	assert.Contains(t, text, "after private data was read Read earlier shop.customers, by junior, 15 January 2026, 12:00")
	assert.Contains(t, text, "Not yet accepted by c_9")
	assert.Contains(t, d.get("?view=agents").text(), "Works under support_agent")
}
