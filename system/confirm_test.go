package system_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

// sendConfirmation records that customer accepted revision 1 of proposal id.
func (f *fixture) sendConfirmation(id, customer string) nilwire.Status {
	f.t.Helper()
	status, err := f.Owner.Confirm(f.t.Context(), system.Confirmation{Proposal: id, Customer: customer})
	require.NoError(f.t, err)
	return status
}

func TestConfirm_IsRequiredBeforeCommit(t *testing.T) {
	forEachStoreWithTwoNodes(t, func(t *testing.T, a, b *fixture) {
		id := a.mustPropose("shop.refund", `{"order": "SO-1"}`)
		assert.Equal(t, []string{"c_1"}, b.getProposal(id).Unconfirmed)
		requireRefusal(t, a.sendCommitWithKey(id, "the-same-key").Refusal, nilwire.CodePolicyDenied, "")
		assert.Equal(t, executed, a.sendCommitWithKey(a.mustPropose("shop.tip", formatAmountArgs("1")), "the-same-key").State, "the key stays unused")
		requireRefusal(t, b.sendConfirmation(id, "c_2").Refusal, nilwire.CodeInvalidArgs, "customer")

		// A confirmation does not replace an approval, and blocks modification once committed.
		require.Nil(t, b.sendConfirmation(id, "c_1").Refusal)
		assert.Equal(t, parked, a.sendCommit(id).State)
		requireRefusal(t, b.sendModification(id, 1, formatAmountArgs("50")).Refusal, nilwire.CodePreconditionFailed, "")
		assert.Equal(t, executed, b.Approve(id).State)

		// An approval does not replace a confirmation, and each revision needs its own.
		id = a.mustPropose("shop.refund", `{"order": "SO-2"}`)
		b.sendConfirmation(id, "c_2")
		assert.Equal(t, approved, b.sendModification(id, 1, formatAmountArgs("50")).State)
		requireRefusal(t, a.sendCommit(id).Refusal, nilwire.CodePolicyDenied, "")
		requireRefusal(t, b.sendConfirmation(id, "c_2").Refusal, nilwire.CodePreconditionFailed, "revision")
		assert.Equal(t, map[string]int{"approved": 1, "replayed": 5}, runConcurrently(t, 6, func(i int) (nilwire.Status, error) {
			return []*fixture{a, b}[i%2].Owner.Confirm(t.Context(), system.Confirmation{Proposal: id, Revision: 2, Customer: "c_2"})
		}))
		assert.Equal(t, executed, a.sendCommit(id).State)

		// Grant.Confirm also requires confirmation, for the grant and its descendants.
		g := newBroadGrant()
		g.Confirm = []string{"shop.refund_now", "shop.tip"}
		a.loadGrant(g)
		child := b.delegateGrant(agentID, "child", "1000")
		requireRefusal(t, child.sendCommit(child.mustPropose("shop.refund_now", `{"order": "SO-3"}`)).Refusal, nilwire.CodePolicyDenied, "")
		assert.Contains(t, child.sendPropose("shop.tip", formatAmountArgs("1")).Refusal.Message, "concerns nobody")
	}, withVerbChange("shop.refund", func(v *verb.Write[orderArgs, orderFacts]) { v.Confirm = true }))
}
