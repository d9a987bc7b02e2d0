package system_test

import (
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/verb"
)

func TestPropose_ReturnsIndependentCopy(t *testing.T) {
	f := newMemoryFixture(t)
	proposal := f.sendPropose("shop.tip", `{"amount": 5}`)
	before := f.getProposal(proposal.ID)
	proposal.Preview["en"] = "Book nothing"
	clear(proposal.Resolved)

	require.Equal(t, executed, f.sendCommit(proposal.ID).State)
	assert.Equal(t, before.Preview, f.getProposal(proposal.ID).Preview)
	assert.Equal(t, before.Resolved, f.getProposal(proposal.ID).Resolved)
}

func TestCommit_IgnoresStaleCachedProposal(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		id := f.mustPropose("shop.tip", `{"amount": 5}`)
		require.Equal(t, executed, f.startNode().sendCommitWithKey(id, "key-remote").State)
		assert.True(t, f.sendCommitWithKey(id, "key-local").Replayed)
		assert.Len(t, f.listWrites(), 1)
	})
}

func TestRecheck_RepeatsAfterConflictingEffect(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		first, second := f.mustPropose("shop.wire", `{"order": "SO-1"}`), f.mustPropose("shop.wire", `{"order": "SO-1"}`)
		var recheckCount atomic.Int32
		f.setHook(func(stage string, call verb.Call) error {
			if stage == atResolve && call.Key == first && recheckCount.Add(1) == 1 {
				assert.Equal(t, executed, f.sendCommit(second).State)
			}
			return nil
		})
		f.sendCommit(first)
		assert.EqualValues(t, 2, recheckCount.Load())
	})
}

func TestRecheck_IsSkippedWhenSuspended(t *testing.T) {
	f := newMemoryFixture(t)
	id := f.mustPropose("shop.wire", `{"order": "SO-1"}`)
	require.NoError(t, f.Owner.Suspend(t.Context(), agentID))
	f.getStatus(id) // reloads the grant into the node's cache
	f.setHook(func(stage string, _ verb.Call) error { t.Error("unexpected backend call at stage", stage); return nil })
	requireRefusal(t, f.sendCommit(id).Refusal, nilwire.CodeSuspended, "")
}
