package system_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A receiver records deliveries, and fails them while unavailable is set.
type receiver[T any] struct {
	unavailable atomic.Bool
	mu          sync.Mutex
	attempted   []T
	delivered   []T
}

func (r *receiver[T]) receiveMessage(_ context.Context, message T) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.attempted = append(r.attempted, message); r.unavailable.Load() {
		return errors.New("connection refused")
	}
	r.delivered = append(r.delivered, message)
	return nil
}

func listEventKinds(events []system.Event) (kinds []nilwire.EventKind) {
	for _, e := range events {
		kinds = append(kinds, e.Kind)
	}
	return kinds
}

// restartWithConfig applies change to the config and restarts the engine.
func (f *fixture) restartWithConfig(change configOption) {
	change(&f.config)
	f.restartEngine()
}

func (f *fixture) listDeadLetters() []system.DeadLetter {
	list, err := f.Owner.DeadLetters(f.t.Context(), system.Page{})
	require.NoError(f.t, err)
	return list.Items
}

var lowTierEvents = []nilwire.EventKind{nilwire.EventProposed, nilwire.EventExecuting, nilwire.EventExecuted}

func TestDelivery_RetriesInOrder(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		var r receiver[system.Event]
		r.unavailable.Store(true)
		f.restartWithConfig(func(c *system.Config) { c.OnEvent = r.receiveMessage })
		f.mustReachState("shop.note", `{"text": "a"}`, executed)

		for backoff, attempts := time.Second, 1; attempts <= 4; backoff, attempts = backoff*2, attempts+1 {
			f.Advance(0)
			f.Advance(backoff - time.Millisecond)
			require.Len(t, r.attempted, attempts, "delivery backs off and retries only the first event")
			if attempts == 4 {
				r.unavailable.Store(false)
				f.restartEngine()
			}
			f.Advance(time.Millisecond)
		}
		assert.Equal(t, lowTierEvents, listEventKinds(r.delivered))
		assert.Equal(t, r.attempted[0], r.delivered[0], "a redelivery is identical")
		assert.Less(t, r.delivered[0].Sequence, r.delivered[1].Sequence)
		assert.Less(t, r.delivered[1].Sequence, r.delivered[2].Sequence)
	})
}

func TestDeadLetters_RedeliverInOrder(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		var r receiver[system.Event]
		r.unavailable.Store(true)
		f.restartWithConfig(func(c *system.Config) { c.OnEvent, c.DecisionWindow = r.receiveMessage, 30*day })
		id := f.mustPropose("shop.note", `{"text": "a"}`)
		for range 18 {
			f.Advance(10 * time.Hour)
		}
		r.unavailable.Store(false)
		f.sendCommit(id)
		f.Advance(0)

		deadLetters := f.listDeadLetters()
		require.Len(t, deadLetters, 3, "events after a dead letter are dead-lettered too")
		assert.Equal(t, []any{"events", 17, "not delivered: connection refused"}, []any{deadLetters[0].To, deadLetters[0].Attempts, deadLetters[0].LastError})
		assert.Empty(t, r.delivered)

		require.NoError(t, f.Owner.Discard(t.Context(), deadLetters[1].ID))
		require.ErrorIs(t, f.Owner.Discard(t.Context(), deadLetters[1].ID), system.ErrNotFound)
		count, err := f.Owner.Redeliver(t.Context())
		require.NoError(t, err)
		f.Advance(0)
		assert.Equal(t, 2, count)
		assert.Equal(t, []nilwire.EventKind{nilwire.EventProposed, nilwire.EventExecuted}, listEventKinds(r.delivered))
		assert.Empty(t, f.listDeadLetters())
	})
}

func TestDeadLetters_FromReceiverPanicExpire(t *testing.T) {
	f := newMemoryFixture(t, func(c *system.Config) {
		c.OnEvent = func(context.Context, system.Event) error { panic("no") }
		c.Retention.DeadLetters = 30 * day
	})
	f.sendPropose("shop.missing", `{}`)
	for range 18 {
		f.Advance(10 * time.Hour)
	}
	require.Len(t, f.listDeadLetters(), 1)
	f.Advance(30 * day)
	assert.Empty(t, f.listDeadLetters())
}

func TestDelivery_FailsOverAfterLeaseExpiry(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		entered, unblock := make(chan struct{}), make(chan struct{})
		var once sync.Once
		f.restartWithConfig(func(c *system.Config) {
			c.OnEvent = func(context.Context, system.Event) error {
				once.Do(func() { close(entered) })
				<-unblock
				return errors.New("too late")
			}
		})
		id := f.mustPropose("shop.note", `{"text": "a"}`)
		<-entered
		canceledCtx, cancel := context.WithCancel(t.Context())
		cancel()
		require.Error(t, f.Close(canceledCtx))

		f.config.OnEvent = f.recordEvent
		secondNode := f.startNode()
		assert.Empty(t, secondNode.listProposalEvents(id), "the lease has not expired")
		secondNode.Advance(30 * time.Second)
		assert.Equal(t, []string{"proposed"}, secondNode.listProposalEvents(id))

		close(unblock)
		require.NoError(t, f.Close(t.Context()))
		secondNode.Advance(time.Hour)
		assert.Len(t, secondNode.listProposalEvents(id), 1, "the blocked node's late failure causes no redelivery")
	})
}

func TestNotify_FailureRetriesAndEmitsEvent(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		var r receiver[system.Notice]
		r.unavailable.Store(true)
		f.restartWithConfig(func(c *system.Config) { c.Notify = r.receiveMessage })
		f.mustReachState("shop.memo", `{"text": "a"}`, executed)
		f.Advance(time.Millisecond)
		id := f.mustReachState("shop.refund", firstOrderArgs, parked)

		assert.Equal(t, []string{"proposed", "approval_requested", "handoff_human"}, f.listProposalEvents(id))
		assert.Equal(t, []system.NoticeKind{system.NoticeApproval, system.NoticeExecuted}, f.listNoticeKinds())

		r.unavailable.Store(false)
		f.Advance(time.Minute)
		require.Len(t, r.delivered, 2)
		assert.Equal(t, []system.NoticeKind{system.NoticeApproval}, f.listNoticeKinds(), "an approval notice remains until the decision")
		for _, n := range r.delivered {
			assert.Equal(t, f.getProposal(n.Proposal).Preview, n.Preview)
		}
	})
}

func TestInbox_ReportsFailureAfterApproval(t *testing.T) {
	f := newMemoryFixture(t)
	id := f.mustReachState("shop.purge", `{"text": "all"}`, parked)
	f.Approve(id)
	f.failAtStage(atWrite, errors.New("down"))
	f.Advance(time.Hour)

	inbox, err := f.Owner.Inbox(t.Context(), system.Page{})
	require.NoError(t, err)
	require.Len(t, inbox.Items, 1)
	assert.Equal(t, system.NoticeFailed, inbox.Items[0].Kind)
	require.NoError(t, f.Owner.Dismiss(t.Context(), inbox.Items[0].ID))
	assert.Empty(t, f.listNoticeKinds())

	f.clearHook()
	assert.Equal(t, executed, f.sendCommit(id).State, "the approval remains valid")
}

func TestEndpoint_FiltersEventsByGrant(t *testing.T) {
	var r receiver[string]
	f := newMemoryFixture(t, func(c *system.Config) {
		c.Webhook = func(ctx context.Context, to system.Endpoint, e system.Event) error {
			return r.receiveMessage(ctx, to.URL+" "+e.Grant)
		}
	})
	g := newBroadGrant()
	g.ID = "other_agent"
	f.loadGrant(g)
	all, err := f.Owner.AddEndpoint(t.Context(), "https://all.example", "")
	require.NoError(t, err)
	_, err = f.Owner.AddEndpoint(t.Context(), "https://other.example", "other_agent")
	require.NoError(t, err)

	f.mustPropose("shop.note", `{"text": "a"}`)
	f.Advance(0)
	require.NoError(t, f.Owner.RemoveEndpoint(t.Context(), all.ID))
	f.agent = f.Speaker(workspaceID, "other_agent")
	f.mustPropose("shop.note", `{"text": "a"}`)
	f.Advance(0)
	assert.Equal(t, []string{"https://all.example test_agent", "https://other.example other_agent"}, r.delivered)

	for _, address := range []string{"", "ftp://x.example", "https://", "https://user:secret@x.example", "x.example/hook"} {
		_, err = f.Owner.AddEndpoint(t.Context(), address, "")
		assert.ErrorIs(t, err, system.ErrInvalid, address)
	}
	_, err = f.Owner.AddEndpoint(t.Context(), "https://x.example", "unknown_grant")
	assert.ErrorIs(t, err, system.ErrNotFound)
}
