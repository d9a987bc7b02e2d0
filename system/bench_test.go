package system_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

var databases = []struct {
	name string
	open func(testing.TB) testdb.DB
}{{"memory", testdb.Memory}, {"sqlite", testdb.SQLite}, {"postgres", testdb.Postgres}}

// newBenchmarkSystem returns a system on the real clock, with one verb that
// inserts a row and one whose external call returns immediately.
func newBenchmarkSystem(b *testing.B, db testdb.DB) *system.System {
	s := db.Open(b)
	backend := &backend{backendTable: openBackendTable(b, s.Read(workspaceID).Conn())}
	insert := func(ctx context.Context, call verb.Call, f amountFacts) (verb.Outcome, error) {
		return verb.Outcome{Entity: nilwire.Entity{Type: "row", ID: call.Key}}, backend.setRow(ctx, call, call.Key, f.Amount.String())
	}
	call := func(context.Context, verb.Call, amountFacts) (verb.Outcome, error) { return verb.Outcome{}, nil }
	inTx, external := backend.newAmountVerb("shop.in_tx", tier.Low), backend.newAmountVerb("shop.external", tier.Low)
	inTx.Execute, external.Execute = verb.InTx(insert), verb.External(call).Overlapping()

	sys, err := system.New(system.Config{Store: s, Verbs: []verb.Verb{inTx, external}, Locales: []string{"en", "ar"}})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, sys.Close(context.WithoutCancel(b.Context()))) })
	require.NoError(b, sys.Owner(workspaceID, "bench").LoadGrant(b.Context(), grant.Grant{
		ID: agentID, Audience: grant.Automation, Scopes: []string{"shop.*"},
		Budgets: []grant.Budget{grant.Actions(1<<40, grant.Day), grant.Money(sar("1e15"), grant.Month)},
	}))
	return sys
}

// runActions proposes and commits p n times on callerCount goroutines. Each
// action must reach the expected state.
func runActions(b *testing.B, agent nilwire.Speaker, n, callerCount int, p nilwire.Propose, expected nilwire.State) {
	var (
		wg           sync.WaitGroup
		startedCount atomic.Int64
	)
	for range callerCount {
		wg.Go(func() {
			for startedCount.Add(1) <= int64(n) {
				proposal, proposeErr := agent.Propose(b.Context(), p)
				status, commitErr := agent.Commit(b.Context(), nilwire.Commit{Proposal: proposal.ID, Key: proposal.ID})
				if status.State != expected {
					b.Error(proposal.Refusal, status.Failure(), proposeErr, commitErr)
					return
				}
			}
		})
	}
	wg.Wait()
}

// An action is a PROPOSE and a COMMIT, with every default: validation, grant,
// two budgets, a preview in two languages, the recheck, audit and a durable commit.
func BenchmarkAction(b *testing.B) {
	for _, db := range databases {
		for _, name := range []string{"in_tx", "external"} {
			for _, callerCount := range []int{1, 64} {
				b.Run(fmt.Sprintf("%s/%s/%d", db.name, name, callerCount), func(b *testing.B) {
					sys := newBenchmarkSystem(b, db.open(b))
					b.ResetTimer()
					runActions(b, sys.Speaker(workspaceID, agentID), b.N, callerCount, nilwire.Propose{Verb: "shop." + name, Args: []byte(`{"amount": 19.99}`)}, executed)
					b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "actions/s")
				})
			}
		}
	}
}

func BenchmarkWaiting_FirstPage(b *testing.B) {
	for _, db := range databases {
		for _, size := range []int{50, 20_000} {
			b.Run(fmt.Sprintf("%s/%d parked", db.name, size), func(b *testing.B) {
				sys := newBenchmarkSystem(b, db.open(b))
				runActions(b, sys.Speaker(workspaceID, agentID), size, 64, nilwire.Propose{Verb: "shop.in_tx", Args: []byte(`{"amount": 2000}`)}, parked)
				for b.Loop() {
					page, err := sys.Owner(workspaceID, "bench").Waiting(b.Context(), system.Parked, system.Page{})
					require.NoError(b, err)
					require.Len(b, page.Items, 50)
				}
			})
		}
	}
}

// Policy evaluation reads a running total, the last sensitive read and each
// ancestor's ledger. None of them grows with the number of earlier actions.
func BenchmarkAction_DelegatedWithCumulativeRule(b *testing.B) {
	for _, priorActionCount := range []int{0, 100_000} {
		b.Run(fmt.Sprint(priorActionCount, " earlier actions"), func(b *testing.B) {
			sys := newBenchmarkSystem(b, testdb.Memory(b))
			owner, p := sys.Owner(workspaceID, "bench"), nilwire.Propose{Verb: "shop.in_tx", Args: []byte(`{"amount": 19.99}`)}
			require.NoError(b, owner.SetPolicy(b.Context(), parsePolicy(b, `{"rules": [{"name": "sum", "verbs": ["shop.in_tx"], "when": "$.amount.amount > 0",
				"above": [{"amount": 1e12, "currency": "SAR"}], "sum": {"per": "grant", "seconds": 86400}, "tier": "HIGH"}]}`)))
			require.NoError(b, owner.Delegate(b.Context(), agentID, grant.Grant{
				ID: "child", Scopes: []string{"shop.*"}, Budgets: []grant.Budget{grant.Money(sar("1e15"), grant.Month)},
			}))
			child := sys.Speaker(workspaceID, "child")
			runActions(b, child, priorActionCount, 1, p, executed)
			for b.Loop() {
				runActions(b, child, 1, 1, p, executed)
			}
		})
	}
}
