package system_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// In these tests a verb stays blocked until the stop control has returned, so a control
// that waited for it would end with this timeout, which is below the stores' own.
const stopTimeout = 15 * time.Second

func newStopContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), stopTimeout)
	t.Cleanup(cancel)
	return ctx
}

// commitPaymentsAsync starts the commits of count payments of 1.
func (f *fixture) commitPaymentsAsync(count int) (ids []string, statuses []<-chan nilwire.Status) {
	for i := range count {
		ids = append(ids, f.proposePayment(i, 1))
	}
	for _, id := range ids {
		statuses = append(statuses, f.commitAsync(id))
	}
	return ids, statuses
}

func TestAbort_DoesNotWaitForBlockedVerbs(t *testing.T) {
	t.Parallel()
	f := newSQLFixture(t, testdb.Postgres(t), newPaymentVerb(nil, debitAccount))
	cooling := f.Approve(f.mustReachState("shop.invoice", `{"amount": 7000}`, parked)).Proposal
	f.Advance(tier.MinCooling - 24*time.Second)
	commitHostTx := f.beginHostTx(lockAccount)
	_, statuses := f.commitPaymentsAsync(2)
	f.waitForLockWaiters(2)

	status, err := f.Owner.Decide(newStopContext(t), nilwire.Decide{Proposal: cooling})
	require.NoError(t, err)
	assert.Equal(t, rejected, status.State)

	commitHostTx()
	for _, status := range statuses {
		assert.Equal(t, executed, (<-status).State)
	}
	f.Advance(time.Minute)
	assert.Empty(t, f.listWrites())
}

func TestStop_FencesRunningEffects(t *testing.T) {
	t.Parallel()
	narrowGrant := grant.Grant{ID: agentID, Audience: grant.Automation, Scopes: []string{"shop.note"}, Budgets: newBroadGrant().Budgets}
	for name, c := range map[string]struct {
		stop, resume func(*system.Owner, context.Context) error
		expected     nilwire.State
	}{
		"suspend": {
			stop:     func(o *system.Owner, ctx context.Context) error { return o.Suspend(ctx, agentID) },
			resume:   func(o *system.Owner, ctx context.Context) error { return o.Resume(ctx, agentID) },
			expected: suspended,
		},
		"suspend workspace": {stop: (*system.Owner).SuspendWorkspace, resume: (*system.Owner).ResumeWorkspace, expected: suspended},
		"revoke":            {stop: func(o *system.Owner, ctx context.Context) error { return o.Revoke(ctx, agentID) }, expected: failed},
		"narrow grant":      {stop: func(o *system.Owner, ctx context.Context) error { return o.LoadGrant(ctx, narrowGrant) }, expected: failed},
		"raise tier": {expected: parked, stop: func(o *system.Owner, ctx context.Context) error {
			return o.SetPolicy(ctx, tier.Policy{Rules: []tier.Rule{{Name: "payments", Verbs: []string{"shop.pay"}, Tier: tier.High}}})
		}},
	} {
		for _, node := range []string{"same node", "other node"} {
			t.Run(name+" on "+node, func(t *testing.T) {
				const paymentCount = 50
				f := newSQLFixture(t, testdb.Postgres(t), newPaymentVerb(nil, debitAccount))
				owner := f.Owner
				if node == "other node" {
					owner = f.startNode().Owner
				}
				commitHostTx := f.beginHostTx(lockAccount)
				ids, statuses := f.commitPaymentsAsync(paymentCount)
				waitUntil(t, func() bool {
					return f.queryInt(`SELECT count(*) FROM nil_records WHERE kind = 'attempt'`) == paymentCount
				})
				f.waitForLockWaiters(1)

				require.NoError(t, c.stop(owner, newStopContext(t)))
				for _, id := range ids {
					require.Equal(t, c.expected, f.State(id))
				}
				commitHostTx()
				for _, status := range statuses {
					assert.NotEqual(t, executed, (<-status).State)
				}
				f.Advance(time.Minute)
				assert.Zero(t, f.countPayments())

				if c.resume != nil {
					require.NoError(t, c.resume(owner, t.Context()))
					waitUntil(t, func() bool { f.Advance(0); return f.countPayments() >= paymentCount })
					assert.Equal(t, 100-paymentCount, f.queryInt(`SELECT balance FROM accounts`))
				}
			})
		}
	}
}

// A hookedStore calls beforeUpdate before each update.
type hookedStore struct {
	store.Store
	beforeUpdate func(store.Scope)
}

func (s hookedStore) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	s.beforeUpdate(scope)
	return s.Store.Update(ctx, scope, fn)
}

func TestResume_DuringSuspendRunsFencedEffect(t *testing.T) {
	t.Parallel()
	f := newSQLFixture(t, testdb.Postgres(t), newPaymentVerb(nil, debitAccount))
	other := f.startNode()
	other.restartWithStore(hookedStore{other.config.Store, func(scope store.Scope) {
		if scope.Urgent && f.queryInt(`SELECT count(*) FROM nil_records WHERE kind = 'attempt'`) == 0 { // it has been fenced
			assert.NoError(t, f.Owner.Resume(t.Context(), agentID))
		}
	}})
	commitHostTx := f.beginHostTx(lockAccount)
	id := f.proposePayment(1, 1)
	status := f.commitAsync(id)
	f.waitForLockWaiters(1)

	require.NoError(t, other.Owner.Suspend(t.Context(), agentID))
	commitHostTx()
	waitUntil(t, func() bool { return f.State(id) == executed }) // the clock stands still, so no lease ends
	<-status
	assert.Equal(t, 1, f.countPayments())
}

func TestResume_SurvivesRewriteOfProposal(t *testing.T) {
	f := newMemoryFixture(t)
	id := f.mustReachState("shop.refund", firstOrderArgs, parked)
	require.NoError(t, f.Owner.Suspend(t.Context(), agentID))
	require.Equal(t, suspended, f.Approve(id).State)

	var once sync.Once
	other := f.startNode()
	other.restartWithStore(noDueStore{f.config.Store})
	f.restartWithStore(hookedStore{f.config.Store, func(scope store.Scope) {
		if slices.Contains(scope.Reads, store.Key{Kind: "proposal", ID: id}) { // its job is about to run
			once.Do(func() { other.sendCommitWithKey(id, "another-key") })
		}
	}})
	require.NoError(t, f.Owner.Resume(t.Context(), agentID))
	f.Advance(0)
	assert.Equal(t, executed, f.State(id))
}

// A noDueStore keeps its engine from doing background work.
type noDueStore struct{ store.Store }

func (noDueStore) Due(context.Context, store.DueQuery) ([]store.Due, error) { return nil, nil }

func TestStop_LeavesOtherGrantsRunning(t *testing.T) {
	t.Parallel()
	f := newSQLFixture(t, testdb.Postgres(t), newPaymentVerb(nil, debitAccount))
	f.loadUnrelatedGrant()
	commitHostTx := f.beginHostTx(lockAccount)
	status := f.commitAsync(f.proposePayment(1, 1))
	f.waitForLockWaiters(1)

	require.NoError(t, f.Owner.Revoke(newStopContext(t), "unrelated"))
	commitHostTx()
	assert.Equal(t, executed, (<-status).State)
	assert.Zero(t, f.countAbortedAttempts())
}

func TestReject_FencesRunningEffect(t *testing.T) {
	t.Parallel()
	f := newSQLFixture(t, testdb.Postgres(t), newPaymentVerb(nil, debitAccount))
	commitHostTx := f.beginHostTx(lockAccount)
	id := f.proposePayment(1, 1)
	commitStatus := f.commitAsync(id)
	f.waitForLockWaiters(1)

	status, err := f.Owner.Decide(newStopContext(t), nilwire.Decide{Proposal: id})
	require.NoError(t, err)
	commitHostTx()
	assert.Equal(t, []nilwire.State{rejected, rejected}, []nilwire.State{status.State, (<-commitStatus).State})
	assert.Zero(t, f.countPayments())
	assert.Equal(t, "0", f.getBudgetUsed(""))
}

func TestSuspendWorkspace_DoesNotWaitForOtherWorkspaces(t *testing.T) {
	t.Parallel()
	const workspaceCount, paymentsPerWorkspace = 15, 2 // more than the pool has connections
	f := newSQLFixture(t, testdb.Postgres(t), newPaymentVerb(nil, debitAccount))
	commitHostTx := f.beginHostTx(lockAccount)
	var statuses []<-chan nilwire.Status
	for i := range workspaceCount {
		other := *f.fixture
		other.agent = f.In(fmt.Sprint("ws_", i)).Grant(newBroadGrant())
		_, started := other.commitPaymentsAsync(paymentsPerWorkspace)
		statuses = append(statuses, started...)
	}
	f.waitForLockWaiters(workspaceCount - 2)

	require.NoError(t, f.Owner.SuspendWorkspace(newStopContext(t)))
	commitHostTx()
	for _, status := range statuses {
		assert.Equal(t, executed, (<-status).State)
	}
}

func TestSuspendWorkspace_PreemptsSelfBlockedSQLiteVerb(t *testing.T) {
	t.Parallel()
	var (
		f       *sqlFixture
		started = make(chan struct{})
	)
	f = newSQLFixture(t, testdb.SQLite(t), newPaymentVerb(nil, func(ctx context.Context, _ verb.Call, p payment) error {
		close(started)
		return insertPayment(ctx, verb.Call{DB: f.hostDB}, p) // waits for the verb's own transaction
	}))
	other := f.In("ws_other")
	other.Grant(newBroadGrant())
	status := f.commitAsync(f.proposePayment(1, 1))
	<-started

	require.NoError(t, other.Owner.SuspendWorkspace(newStopContext(t)))
	assert.Equal(t, retryable, (<-status).State)
	assert.Zero(t, f.countPayments())
}

func TestSuspend_OvertakesQueuedInlineEffects(t *testing.T) {
	t.Parallel()
	for _, db := range []testdb.DB{testdb.Memory(t), testdb.SQLite(t)} {
		t.Run(db.Name, func(t *testing.T) {
			var (
				started   = make(chan struct{})
				startOnce sync.Once
			)
			f := newFixture(t, db, connectInProcess, withVerb(newPaymentVerb(nil, func(ctx context.Context, _ verb.Call, _ payment) (err error) {
				startOnce.Do(func() {
					close(started)
					<-ctx.Done()
					err = ctx.Err()
				})
				return err
			})))
			_, statuses := f.commitPaymentsAsync(50)
			<-started

			require.NoError(t, f.Owner.Suspend(newStopContext(t), agentID))
			for _, status := range statuses {
				assert.NotEqual(t, executed, (<-status).State)
			}
		})
	}
}
