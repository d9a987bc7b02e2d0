package system_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

func (f *fixture) newApprover(id string, roles ...string) *system.Owner {
	return f.System.Owner(workspaceID, "dashboard:"+id).As(id, roles...)
}

func newApproval(id string, revision int) nilwire.Decide {
	return nilwire.Decide{Proposal: id, Approved: true, Revision: revision}
}

func TestQuorum_RequiresEligibleApprovers(t *testing.T) {
	forEachStoreWithTwoNodes(t, func(t *testing.T, a, b *fixture) {
		g := newBroadGrant()
		g.Principal = "0"
		a.loadGrant(g)
		a.setPolicy(`{"quorums": {"CRITICAL": [{"approvers": 1, "role": "legal"}]}, "rules": [
			{"name": "four eyes", "verbs": ["shop.invoice"], "tier": "HIGH", "quorum": {"approvers": 2, "role": "finance", "independent": true}}]}`)
		first, second, legalApprover := a.newApprover("1", "finance"), b.newApprover("2", "finance"), b.newApprover("3", "legal")

		id := b.delegateGrant(agentID, "child", "90000").mustReachState("shop.invoice", formatAmountArgs("100"), parked)
		for _, ineligible := range []*system.Owner{a.Owner, legalApprover, a.newApprover("0", "finance")} {
			requireRefusal(t, a.sendDecision(ineligible, newApproval(id, 1)).Refusal, nilwire.CodePolicyDenied, "")
			changed := nilwire.Decide{Proposal: id, Approved: true, Modification: []byte(formatAmountArgs("1"))}
			requireRefusal(t, a.sendDecision(ineligible, changed).Refusal, nilwire.CodePolicyDenied, "")
		}
		assert.Equal(t, parked, a.sendDecision(first, newApproval(id, 1)).State)
		assert.True(t, b.sendDecision(b.System.Owner(workspaceID, "chat:1").As("1", "finance"), newApproval(id, 1)).Replayed, "one person, on another channel")
		assert.Equal(t, []tier.Quorum{{Approvers: 1, Role: "finance", Independent: true}}, a.getProposal(id).Awaited)

		// A modification counts as the first approval of the new revision.
		assert.Equal(t, parked, b.sendDecision(second, nilwire.Decide{Proposal: id, Approved: true, Modification: []byte(formatAmountArgs("80"))}).State)
		require.Len(t, a.getProposal(id).Approvals, 1)
		assert.Equal(t, "2", a.getProposal(id).Approvals[0].Person)
		assert.Equal(t, executed, a.sendDecision(first, newApproval(id, 2)).State)

		id = a.mustReachState("shop.invoice", formatAmountArgs("100"), parked)
		a.sendDecision(first, newApproval(id, 1))
		assert.Equal(t, rejected, b.sendDecision(legalApprover, nilwire.Decide{Proposal: id}).State)

		// Both quorums apply to a CRITICAL invoice. Cooling starts at the last approval.
		id = a.mustReachState("shop.invoice", formatAmountArgs("6000"), parked)
		a.sendDecision(first, newApproval(id, 1))
		b.sendDecision(second, newApproval(id, 1))
		a.Advance(time.Hour)
		assert.Equal(t, approved, b.sendDecision(legalApprover, newApproval(id, 1)).State)
		a.Advance(299 * time.Second)
		assert.Equal(t, approved, a.State(id))
		a.Advance(time.Second)
		assert.Equal(t, executed, a.State(id))

		id = a.mustReachState("shop.invoice", formatAmountArgs("7"), parked)
		assert.Equal(t, map[string]int{"pending_approval": 1, "executed": 1, "replayed": 6}, runConcurrently(t, 8, func(i int) (nilwire.Status, error) {
			return []*fixture{a, b}[i%2].newApprover(fmt.Sprint(1+i/2), "finance").Decide(t.Context(), newApproval(id, 1))
		}))
		assert.Equal(t, []string{"shop.invoice 6000.00 SAR", "shop.invoice 7.00 SAR", "shop.invoice 80.00 SAR"}, a.listWrites())
	})
}

func TestQuorum_ChangeInvalidatesApproval(t *testing.T) {
	f := newMemoryFixture(t)
	id := f.mustReachState("shop.invoice", formatAmountArgs("100"), parked)
	f.setPolicy(`{"quorums": {"HIGH": [{"approvers": 2}]}}`)
	assert.Equal(t, parked, f.Approve(id).State)
	assert.Equal(t, parked, f.sendDecision(f.newApprover("1"), newApproval(id, 2)).State)
	assert.Equal(t, executed, f.sendDecision(f.newApprover("2"), newApproval(id, 2)).State)
}

func TestQuorum_AppliesAfterModification(t *testing.T) {
	f := newMemoryFixture(t)
	f.setPolicy(`{"rules": [{"name": "big", "above": [{"amount": 500, "currency": "SAR"}], "tier": "HIGH", "quorum": {"approvers": 2}}]}`)
	id := f.mustReachState("shop.tip", formatAmountArgs("600"), parked)
	assert.Equal(t, parked, f.sendDecision(f.newApprover("1"), nilwire.Decide{Proposal: id, Approved: true, Modification: []byte(formatAmountArgs("500"))}).State)
	assert.Equal(t, executed, f.sendDecision(f.newApprover("2"), newApproval(id, 2)).State)
}
