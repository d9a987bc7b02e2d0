package system_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

func TestBackground_ExecutesAfterCooling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, b := t.Context(), &backend{backendTable: openBackendTable(t, nil)}
		s, err := system.New(system.Config{Store: memstore.New(), Verbs: b.newVerbs()})
		require.NoError(t, err)
		defer s.Close(ctx)
		owner, agent, g := s.Owner(workspaceID, "test"), s.Speaker(workspaceID, agentID), newBroadGrant()
		g.ID, g.Audience = agentID, grant.Automation
		require.NoError(t, owner.LoadGrant(ctx, g))

		p, err := agent.Propose(ctx, nilwire.Propose{Verb: "shop.purge", Args: nilwire.Args(noteArgs{Text: "all"})})
		require.NoError(t, err)
		_, err = agent.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: p.ID})
		require.NoError(t, err)
		_, err = owner.Decide(ctx, nilwire.Decide{Proposal: p.ID, Approved: true})
		require.NoError(t, err)

		start := time.Now()
		status, err := agent.Watch(ctx, p.ID, approved)
		require.NoError(t, err)
		assert.Equal(t, executed, status.State)
		assert.WithinRange(t, time.Now(), start.Add(300*time.Second), start.Add(301*time.Second))
	})
}

func TestWatch_SeesOtherNodeAndEndsOnClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newMemoryFixture(t)
		decidedID, undecidedID := f.mustReachState("shop.refund", firstOrderArgs, parked), f.mustReachState("shop.invoice", `{"amount": 1}`, parked)
		results := make(chan string)
		for _, id := range []string{decidedID, undecidedID} {
			go func() {
				status, err := f.agent.Watch(t.Context(), id, parked)
				results <- fmt.Sprint(status.State, " ", err)
			}()
		}
		synctest.Wait()
		f.startNode().Approve(decidedID)
		assert.Equal(t, "executed <nil>", <-results)
		require.NoError(t, f.Close(t.Context()))
		assert.Equal(t, " system: closed", <-results)
	})
}

func TestRunDue_ExecutesOnceAcrossNodes(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		for i := range 20 {
			f.Approve(f.mustReachState("shop.purge", fmt.Sprintf(`{"text": "%d"}`, i), parked))
		}
		f.Advance(0) // otherwise the clock jump would expire a delivery lease
		nodes := []*fixture{f, f.startNode(), f.startNode()}
		f.Clock.Add(tier.MinCooling)
		runConcurrently(t, len(nodes), func(i int) (nilwire.Status, error) { return nilwire.Status{}, nodes[i].RunDue(t.Context()) })
		assert.Len(t, f.listWrites(), 20)
		require.NoError(t, errors.Join(nodes[1].Close(t.Context()), nodes[2].Close(t.Context())))
		f.Advance(0)

		delivered := map[string]bool{}
		for _, e := range f.recordedEvents() {
			assert.False(t, delivered[e.ID], "with no fault, an event is delivered once")
			delivered[e.ID] = true
		}
		assert.Len(t, delivered, 20*5)
	})
}

func TestBackground_DoesNotStarveWorkspaces(t *testing.T) {
	unblock, otherEvents := make(chan struct{}), make(chan system.Event, 8)
	onEvent := func(c *system.Config) {
		c.OnEvent = func(_ context.Context, e system.Event) error {
			if e.Workspace == workspaceID {
				<-unblock
			} else {
				otherEvents <- e
			}
			return nil
		}
	}
	f := newMemoryFixture(t, onEvent)
	defer close(unblock)
	for range 1000 {
		f.mustPropose("shop.note", `{"text": "a"}`)
	}
	f.Clock.Add(time.Second) // the whole backlog is due before the other workspace's event

	g := newBroadGrant()
	g.Workspace = "ws_idle"
	f.agent = f.loadGrant(g)
	id := f.mustPropose("shop.note", `{"text": "a"}`)
	assert.Equal(t, id, (<-otherEvents).Proposal)
}

func TestClock_BackwardStepFailsClosed(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		criticalID, refundID := f.mustReachState("shop.purge", `{"text": "all"}`, parked), f.mustReachState("shop.refund", firstOrderArgs, parked)
		f.Advance(0)
		f.Clock.Add(-time.Hour)

		_, err := f.agent.Propose(t.Context(), nilwire.Propose{Verb: "shop.note", Args: nilwire.Args(noteArgs{Text: "a"})})
		require.ErrorIs(t, err, system.ErrClock)
		assert.ErrorContains(t, err, "1h0m0s behind")
		_, err = f.Owner.Decide(t.Context(), nilwire.Decide{Proposal: criticalID, Approved: true})
		require.ErrorIs(t, err, system.ErrClock, "an approval dated an hour ago would skip its cooling")
		assert.Equal(t, rejected, f.Reject(refundID).State, "the owner can still reject")

		f.Clock.Add(time.Hour - 5*time.Second) // a small backward step is clamped, not refused
		f.Approve(criticalID)
		f.Advance(304 * time.Second)
		assert.Equal(t, approved, f.State(criticalID))
		f.Advance(time.Second)
		assert.Equal(t, executed, f.State(criticalID))
	})
}

func TestAcceptClock_AcceptsCorrectedTime(t *testing.T) {
	f := newMemoryFixture(t)
	f.setBudgets(grant.Actions(1, grant.Day))
	f.Clock.Add(365 * 24 * time.Hour)
	f.mustReachState("shop.note", `{"text": "from the future"}`, executed)
	f.Advance(0)
	f.Clock.Add(-365 * 24 * time.Hour)

	require.NoError(t, f.Owner.AcceptClock(t.Context()))
	requireRefusal(t, f.sendPropose("shop.note", `{"text": "a"}`).Refusal, nilwire.CodeBudgetExhausted, "")
	f.Advance(24 * time.Hour)
	f.mustReachState("shop.note", `{"text": "a"}`, executed)
}

const day = 24 * time.Hour

// countRecords counts the workspace's records of the given kinds, except empty audit details.
func (f *fixture) countRecords(kinds ...string) (n int) {
	for _, kind := range kinds {
		records, err := f.storeReader().List(f.t.Context(), store.Range{Kind: kind, Limit: 1000})
		require.NoError(f.t, err)
		for _, r := range records {
			if string(r.Value) != "{}" || kind != "audit.detail" {
				n++
			}
		}
	}
	return n
}

func TestRetention_DeletesOnlyExpiredRecords(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		memoID := f.mustReachState("shop.memo", `{"text": "Noor called"}`, executed)
		reversibleID := f.mustReachState("shop.note", `{"text": "a"}`, executed)
		f.mustReachState("shop.wire", `{"order": "SO-2"}`, executed)
		parkedID := f.mustReachState("shop.refund", firstOrderArgs, parked)

		f.Advance(2*day - time.Second)
		assert.True(t, f.sendCommit(memoID).Replayed, "an unexpired key retains its proposal past Retention.Proposals")
		f.Advance(time.Second)
		requireRefusal(t, f.sendCommit(memoID).Refusal, nilwire.CodeExpired, "proposal")
		assert.Len(t, f.listWrites(), 2)

		f.Advance(7 * day)
		assert.Equal(t, []system.NoticeKind{system.NoticeApproval}, f.listNoticeKinds())
		assert.Equal(t, executed, f.Approve(parkedID).State)

		f.Advance(20 * day)
		assert.Equal(t, executed, f.sendCommit(f.sendRollback(reversibleID, nilwire.ReasonAgentRepair).ID).State, "the undo window is longer than Retention.Details")

		f.Advance(12 * day)
		assert.Zero(t, f.countRecords("proposal", "key", "queue", "notice", "turn", "letter", "audit.detail", "audit.person"))
		explanation, err := f.Owner.Explain(t.Context(), memoID)
		require.NoError(t, err)
		assert.Equal(t, []any{executed, true}, []any{explanation.State, explanation.Erased})
		assert.Nil(t, explanation.Preview)
		assert.NotEmpty(t, f.readAuditTrail())
	}, func(c *system.Config) {
		c.DecisionWindow = 10 * day
		c.Retention = system.Retention{Keys: 2 * day, Proposals: time.Hour, Details: 11 * day, Notices: day}
	})
}
