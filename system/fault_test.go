package system_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// A faultFixture is a fixture on a faultyStore. Its agent and owner retry failed
// calls, on a restarted engine after a simulated crash.
type faultFixture struct {
	*fixture
	faulty      *faultyStore
	proposalIDs []string
}

func newFaultFixture(t *testing.T, db testdb.DB, faulty *faultyStore, options ...configOption) *faultFixture {
	f := newFixture(t, db, connectInProcess, options...)
	f.setBudgets(newLifetimeBudgets("10000")...)
	faulty.Store = f.config.Store
	f.restartWithStore(faulty)
	return &faultFixture{fixture: f, faulty: faulty}
}

func (f *faultFixture) retryCall(call func(context.Context) error) {
	for range 3 {
		err := call(f.t.Context())
		if f.faulty.crashed.Load() {
			f.restartWithStore(f.faulty.Store)
			f.faulty.crashed.Store(false)
		}
		if err == nil {
			return
		}
	}
	f.t.Fatal("the engine did not recover")
}

func (f *faultFixture) advanceClock(d time.Duration) {
	f.Clock.Add(d)
	f.retryCall(func(ctx context.Context) error { return f.RunDue(ctx) })
}

// executeProposal calls propose and drives the proposal to the executed state.
func (f *faultFixture) executeProposal(propose func(context.Context) (nilwire.Proposal, error)) string {
	var p nilwire.Proposal
	f.retryCall(func(ctx context.Context) (err error) { p, err = propose(ctx); return err })
	require.Nil(f.t, p.Refusal)
	f.proposalIDs = append(f.proposalIDs, p.ID)

	for range 6 {
		var status nilwire.Status
		f.retryCall(func(ctx context.Context) (err error) {
			switch status, err = f.agent.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: p.ID}); {
			case status.State == parked:
				status, err = f.Owner.Decide(ctx, nilwire.Decide{Proposal: p.ID, Approved: true})
			case status.State == executing && p.Verb == "shop.wire":
				_, err = f.Owner.Settle(ctx, system.Settlement{Proposal: p.ID, Call: f.getProposal(p.ID).Calls, Happened: f.countCharges(p.ID) > 0})
			}
			return err
		})
		if require.Nil(f.t, status.Refusal); status.State == executed {
			return p.ID
		}
		f.advanceClock(2 * time.Hour)
	}
	f.t.Fatalf("%s did not reach the executed state", p.Verb)
	return ""
}

func (f *faultFixture) executeAction(name, args string) string {
	return f.executeProposal(func(ctx context.Context) (nilwire.Proposal, error) {
		return f.agent.Propose(ctx, nilwire.Propose{Verb: name, Args: []byte(args)})
	})
}

// checkOutcome checks that every acknowledged action executed once and that its
// events were delivered in order.
func (f *faultFixture) checkOutcome() {
	f.advanceClock(time.Hour)
	f.restartWithStore(f.faulty.Store)
	f.Advance(time.Hour)
	f.checkInvariants()

	lastSequence, executions := map[string]int64{}, map[string]bool{}
	for _, e := range f.recordedEvents() {
		require.GreaterOrEqual(f.t, e.Sequence, lastSequence[e.Proposal], "events were delivered out of order")
		lastSequence[e.Proposal], executions[e.Proposal] = e.Sequence, executions[e.Proposal] || e.Kind == nilwire.EventExecuted
	}
	for _, id := range f.proposalIDs {
		require.Equal(f.t, executed, f.State(id))
		require.True(f.t, executions[id] || f.config.OnEvent == nil, "an event was lost")
	}
}

var faultScenarios = map[string]func(*faultFixture){
	"action and rollback": func(f *faultFixture) {
		id := f.executeAction("shop.note", `{"text": "a"}`)
		f.executeProposal(func(ctx context.Context) (nilwire.Proposal, error) {
			return f.agent.Rollback(ctx, nilwire.Rollback{Token: id, Reason: nilwire.ReasonAgentRepair, Key: id})
		})
	},
	"approval and cooling":      func(f *faultFixture) { f.executeAction("shop.invoice", `{"amount": 7000}`) },
	"external call":             func(f *faultFixture) { f.executeAction("shop.wire", firstOrderArgs) },
	"external call with lookup": func(f *faultFixture) { f.executeAction("shop.wire_traced", firstOrderArgs) },
	"repeatable external call":  func(f *faultFixture) { f.executeAction("shop.wire_keyed", firstOrderArgs) },
}

// On the SQL stores, faults are injected at the actions' commits. On the memory
// store they are also injected at every read and during event delivery.
func TestFaultInjection_EveryStoreCall(t *testing.T) {
	t.Parallel()
	for kind, newDB := range map[string]func(testing.TB) testdb.DB{"memory": testdb.Memory, "sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		for name, runScenario := range faultScenarios {
			t.Run(kind+"/"+name, func(t *testing.T) {
				newDB(t)
				step := int64(0)
				for injected := true; injected && !t.Failed(); {
					step++
					for _, crash := range []bool{false, true} {
						t.Run(fmt.Sprintf("step %d crash %t", step, crash), func(t *testing.T) {
							faulty := &faultyStore{failAtStep: step, crashOnFault: crash, onlyUpdates: kind != "memory"}
							f := newFaultFixture(t, newDB(t), faulty, func(c *system.Config) {
								if faulty.onlyUpdates {
									c.OnEvent = nil
								}
							})
							runScenario(f)
							f.checkOutcome()
							injected = faulty.hasInjectedFault()
						})
					}
				}
				assert.Greater(t, step, int64(8))
			})
		}
	}
}

func TestFaultInjection_ExternalCallChargesOnce(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"shop.wire", "shop.wire_traced", "shop.wire_keyed"} {
		for _, stage := range []string{atWrite, afterWrite} {
			for _, crash := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s at %s, crash %t", name, stage, crash), func(t *testing.T) {
					testdb.Each(t, func(t *testing.T, db testdb.DB) {
						f := newFaultFixture(t, db, &faultyStore{})
						f.setHook(func(s string, _ verb.Call) error {
							if s != stage {
								return nil
							}
							f.clearHook()
							f.faulty.crashed.Store(crash)
							return errTimeout
						})
						f.executeAction(name, firstOrderArgs)
						f.checkOutcome()
						assert.Equal(t, 1, f.countCharges(""))
					})
				})
			}
		}
	}
}

func TestExternal_RecordsOutcomeAfterStoreFailure(t *testing.T) {
	f := newFaultFixture(t, testdb.Memory(t), &faultyStore{})
	id := f.mustPropose("shop.wire", firstOrderArgs)
	f.setHook(func(stage string, _ verb.Call) error {
		f.faulty.crashed.Store(stage == afterWrite)
		return nil
	})
	_, err := f.agent.Commit(t.Context(), nilwire.Commit{Proposal: id, Key: id})
	require.ErrorContains(t, err, "not yet recorded")

	f.faulty.crashed.Store(false)
	f.Advance(tier.MinCooling)
	assert.Equal(t, executed, f.State(id))
	assert.Empty(t, f.listNoticeKinds(), "the node knows the outcome, so the owner gets no notice")
}
