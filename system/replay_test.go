package system_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func (f *fixture) replayPolicy(policy string) audit.Impact {
	f.t.Helper()
	impact, err := f.Owner.ReplayPolicy(f.t.Context(), parsePolicy(f.t, policy))
	require.NoError(f.t, err)
	return impact
}

func TestReplayPolicy_ReportsChanges(t *testing.T) {
	const stricterPolicy = `{"rules": [
		{"name": "tips", "verbs": ["shop.tip"], "above": [{"amount": 1000, "currency": "SAR"}], "sum": {"per": "grant", "seconds": 3600}, "tier": "HIGH"},
		{"name": "four eyes", "verbs": ["shop.invoice"], "tier": "HIGH", "quorum": {"approvers": 3}},
		{"name": "not them", "verbs": ["shop.refund_now"], "when": "$.customer == 'c_2'", "deny": true},
		{"name": "no lists", "verbs": ["shop.orders"], "deny": true}]}`
	forEachStoreWithTwoNodes(t, func(t *testing.T, a, b *fixture) {
		a.setPolicy(`{"rules": [{"name": "no memos", "verbs": ["shop.memo"], "deny": true}]}`)
		assert.Equal(t, map[string]int{"executed": 4}, commitConcurrently(4, "shop.tip", formatAmountArgs("400"), a, b))
		a.mustPropose("shop.tip", formatAmountArgs("999")) // never committed, so not an action
		a.Approve(b.mustReachState("shop.invoice", formatAmountArgs("5"), parked))
		a.mustReachState("shop.refund_now", `{"order": "SO-1"}`, executed)
		refund := b.mustReachState("shop.refund_now", `{"order": "SO-2"}`, executed)
		a.sendQuery("shop.orders")
		b.sendPropose("shop.memo", `{"text": "a"}`)

		size := len(a.readAuditTrail())
		impact := b.replayPolicy(stricterPolicy)
		assert.Len(t, a.readAuditTrail(), size, "a replay writes nothing")
		var changes []string
		for _, c := range impact.Changes {
			changes = append(changes, fmt.Sprint(c.Verb, " ", c.Was.Approvals(), c.Was.Denied, c.Would.Approvals(), c.Would.Denied))
		}
		assert.Equal(t, []string{
			"shop.tip 0 false 1 false", "shop.tip 0 false 1 false", "shop.invoice 1 false 3 false",
			"shop.refund_now 0 false 0 true", "shop.orders 0 false 0 true", "shop.memo 0 true 0 false",
		}, changes)
		assert.Equal(t, audit.Impact{Actions: 9, Changed: 6, Refused: 2, Parked: 2, Freed: 1, MoreApprovals: 4, Changes: impact.Changes}, impact)
		assert.Equal(t, refund, impact.Changes[3].Proposal)

		var export bytes.Buffer
		_, err := a.Owner.Export(t.Context(), &export)
		require.NoError(t, err)
		offline, err := audit.ReplayExport(&export, parsePolicy(t, stricterPolicy))
		require.NoError(t, err)
		assert.Equal(t, impact, offline)

		_, err = a.Owner.Erase(t.Context(), "c_2")
		require.NoError(t, err)
		impact = b.replayPolicy(stricterPolicy)
		assert.Equal(t, []int{1, 1}, []int{impact.Unknown, impact.Refused})
	})
}

// The second replay compares its own running totals with the engine's: naming a
// verb twice changes the totals' keys, so no recorded total can be reused.
func TestReplayPolicy_CurrentPolicyHasNoChanges(t *testing.T) {
	const policy = `{"quorums": {"CRITICAL": [{"approvers": 2}]}, "rules": [
		{"name": "tips", "verbs": ["shop.tip"%s], "above": [{"amount": 1000, "currency": "SAR"}], "sum": {"per": "grant", "seconds": 7200}, "tier": "HIGH"},
		{"name": "cap", "verbs": ["shop.tip"%[1]s], "above": [{"amount": 4000, "currency": "SAR"}], "sum": {"per": "grant", "seconds": 7200}, "deny": true},
		{"name": "words", "verbs": ["shop.note"], "when": "$.text == '3'", "deny": true}]}`
	var actionCount, parkedBySumCount int
	rapid.Check(t, func(rt *rapid.T) {
		f := newMemoryFixture(t, readThenSendOptions...)
		defer f.Close(t.Context())
		f.setPolicy(fmt.Sprintf(policy, ""))
		agents := []*fixture{f, f.delegateGrant(agentID, "child", "9000"), f.loadUnrelatedGrant()}
		for range 25 {
			agent, n := rapid.SampledFrom(agents).Draw(rt, "agent"), rapid.IntRange(1, 9).Draw(rt, "n")
			var p nilwire.Proposal
			switch parkedIDs := f.listQueue(system.Parked); rapid.IntRange(0, 9).Draw(rt, "step") {
			case 0:
				agent.sendQuery("shop.orders")
			case 1:
				f.Advance(time.Duration(n) * 20 * time.Minute)
			case 2:
				p = agent.sendPropose("shop.note", fmt.Sprintf(`{"text": "%d"}`, n))
			case 3:
				p = agent.sendPropose("shop.invoice", formatAmountArgs(fmt.Sprint(n*900)))
			case 4, 5:
				if len(parkedIDs) > 0 {
					d := nilwire.Decide{Proposal: parkedIDs[0], Revision: f.getProposal(parkedIDs[0]).Revision, Approved: n > 2}
					if n > 6 {
						d.Modification = []byte(formatAmountArgs(fmt.Sprint((n - 6) * 1100)))
					}
					f.sendDecision(f.newApprover(fmt.Sprint(n%2)), d)
				}
			default:
				p = agent.sendPropose("shop.tip", formatAmountArgs(fmt.Sprint(n*110)))
			}
			if p.ID != "" && agent.sendCommit(p.ID).State == parked && p.Verb == "shop.tip" {
				parkedBySumCount++
			}
		}
		for _, alias := range []string{"", `, "shop.tip"`} {
			impact := f.replayPolicy(fmt.Sprintf(policy, alias))
			require.Equal(rt, audit.Impact{Actions: impact.Actions, Changes: []audit.Change{}}, impact)
			actionCount += impact.Actions
		}
	})
	assert.Greater(t, actionCount, 1000)
	assert.Greater(t, parkedBySumCount, 20)
}
