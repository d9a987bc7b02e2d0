package system_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/digest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/verb"
)

var businessKeyOptions = []configOption{
	withVerbChange("shop.invoice", func(v *verb.Write[amountArgs, amountFacts]) {
		v.BusinessKey, v.KeyWindow = func(f amountFacts) string { return f.Amount.String() }, time.Hour
	}),
	withVerbChange("shop.note", func(v *verb.Write[noteArgs, noteFacts]) { v.BusinessKey = func(f noteFacts) string { return f.Text } }),
}

func TestBusinessKey_RefusesDuplicates(t *testing.T) {
	forEachStoreWithTwoNodes(t, func(t *testing.T, a, b *fixture) {
		requireDuplicate := func(f *fixture, name, args, expectedMessage string) {
			t.Helper()
			r := f.sendPropose(name, args).Refusal
			requireRefusal(t, r, nilwire.CodePreconditionFailed, "")
			assert.Contains(t, r.Message, expectedMessage)
		}
		supersededID := a.mustPropose("shop.invoice", formatAmountArgs("100"))
		_, err := b.Speaker(workspaceID, agentID).DryRun(t.Context(), nilwire.Propose{Verb: "shop.invoice", Args: []byte(formatAmountArgs("100"))})
		require.NoError(t, err)
		assert.Equal(t, proposed, a.State(supersededID))
		id := b.mustReachState("shop.invoice", formatAmountArgs("100"), parked)
		requireRefusal(t, a.sendCommit(supersededID).Refusal, nilwire.CodeExpired, "proposal")

		// The key is reserved while the proposal is parked. A modification reserves both values.
		a.Advance(2 * time.Hour)
		requireDuplicate(a, "shop.invoice", formatAmountArgs("100"), id)
		requireDuplicate(b.loadUnrelatedGrant(), "shop.invoice", formatAmountArgs("100"), "another agent's proposal")
		assert.Equal(t, executed, a.sendModification(id, 1, formatAmountArgs("90")).State)
		a.Advance(time.Hour - time.Second)
		requireDuplicate(b, "shop.invoice", formatAmountArgs("100"), id)
		requireDuplicate(b, "shop.invoice", formatAmountArgs("90"), id)
		requireRefusal(t, a.sendModification(a.mustReachState("shop.invoice", formatAmountArgs("5"), parked), 1, formatAmountArgs("90")).Refusal, nilwire.CodePreconditionFailed, "")

		// Window expiry, rejection and reversal each release the key.
		a.Advance(time.Second)
		a.Reject(b.mustReachState("shop.invoice", formatAmountArgs("100"), parked))
		b.mustReachState("shop.invoice", formatAmountArgs("100"), parked)
		note := a.mustReachState("shop.note", `{"text": "once"}`, executed)
		requireDuplicate(b, "shop.note", `{"text": "once"}`, note)
		assert.Equal(t, executed, b.sendCommit(b.sendRollback(note, nilwire.ReasonOwnerCancel).ID).State)
		b.mustReachState("shop.note", `{"text": "once"}`, executed)

		counts := runConcurrently(t, 12, func(i int) (nilwire.Status, error) {
			agent := []*fixture{a, b}[i%2].agent
			p, err := agent.Propose(t.Context(), nilwire.Propose{Verb: "shop.note", Args: []byte(`{"text": "racing"}`)})
			if err != nil || p.Refusal != nil {
				return nilwire.Status{Refusal: p.Refusal}, err
			}
			return agent.Commit(t.Context(), nilwire.Commit{Proposal: p.ID, Key: p.ID})
		})
		assert.Equal(t, 1, counts["executed"], counts)
		assert.Equal(t, []string{"shop.invoice 90.00 SAR", "shop.note once", "shop.note racing"}, a.listWrites())
		a.readAuditTrail()
	}, businessKeyOptions...)
}

func TestErase_RemovesBusinessKeyDigest(t *testing.T) {
	f := newMemoryFixture(t, withVerbChange("shop.refund_now", func(v *verb.Write[orderArgs, orderFacts]) {
		v.BusinessKey = func(f orderFacts) string { return f.Name }
	}))
	dumpRecords := func() (text string) {
		for _, kind := range []string{"proposal", "business_key"} {
			records, err := f.storeReader().List(t.Context(), store.Range{Kind: kind, Limit: 9})
			require.NoError(t, err)
			text += fmt.Sprintf("%s", records)
		}
		return text
	}
	keyDigest := digest.Of([]byte("shop.refund_now\x00Noor Trading"))
	f.mustReachState("shop.refund_now", firstOrderArgs, executed)
	require.Contains(t, dumpRecords(), keyDigest)
	_, err := f.Owner.Erase(t.Context(), "c_1")
	require.NoError(t, err)
	assert.NotContains(t, dumpRecords(), keyDigest)
}
