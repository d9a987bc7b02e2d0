package system_test

import (
	"encoding/json"
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

func TestMain(m *testing.M) {
	panicOnError(flag.Set("rapid.seed", "1"))
	m.Run()
}

// forEachStoreWithTwoNodes runs test on each store, with two engines that share it.
func forEachStoreWithTwoNodes(t *testing.T, test func(t *testing.T, a, b *fixture), options ...configOption) {
	forEachStore(t, func(t *testing.T, f *fixture) { test(t, f, f.startNode()) }, options...)
}

// withVerbChange returns an option that applies change to the backend verb called name.
func withVerbChange[V verb.Verb](name string, change func(*V)) configOption {
	return func(c *system.Config) {
		i := slices.IndexFunc(c.Verbs, func(v verb.Verb) bool {
			compiled, err := v.Compile()
			return err == nil && compiled.Info.Name == name
		})
		v, _ := c.Verbs[i].(V)
		change(&v)
		c.Verbs[i] = v
	}
}

// withGrant returns a copy of f whose agent uses grantID.
func (f *fixture) withGrant(grantID string) *fixture {
	other := *f
	other.agent = f.Speaker(workspaceID, grantID)
	return &other
}

// delegateGrant derives grant id from parent, with scope shop.* and a monthly
// budget of amountSAR, and returns a fixture for its agent.
func (f *fixture) delegateGrant(parent, id, amountSAR string) *fixture {
	f.t.Helper()
	require.NoError(f.t, f.Owner.Delegate(f.t.Context(), parent, grant.Grant{
		ID: id, Scopes: []string{"shop.*"}, Budgets: []grant.Budget{grant.Actions(1000, grant.Day), grant.Money(sar(amountSAR), grant.Month)},
	}))
	return f.withGrant(id)
}

// loadUnrelatedGrant loads a second root grant and returns a fixture for its agent.
func (f *fixture) loadUnrelatedGrant() *fixture {
	g := newBroadGrant()
	g.ID = "unrelated"
	f.loadGrant(g)
	return f.withGrant(g.ID)
}

func (f *fixture) setPolicy(policy string) {
	f.t.Helper()
	require.NoError(f.t, f.Owner.SetPolicy(f.t.Context(), parsePolicy(f.t, policy)))
}

func parsePolicy(t testing.TB, text string) tier.Policy {
	t.Helper()
	p, err := tier.ParsePolicy([]byte(text))
	require.NoError(t, err)
	return p
}

// commitConcurrently proposes n actions and commits them concurrently,
// round-robin across fixtures. It returns the counts of runConcurrently.
func commitConcurrently(n int, name, args string, fixtures ...*fixture) map[string]int {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fixtures[i%len(fixtures)].mustPropose(name, args)
	}
	t := fixtures[0].t
	return runConcurrently(t, n, func(i int) (nilwire.Status, error) {
		return fixtures[i%len(fixtures)].agent.Commit(t.Context(), nilwire.Commit{Proposal: ids[i], Key: ids[i]})
	})
}

func (f *fixture) sendDecision(owner *system.Owner, d nilwire.Decide) nilwire.Status {
	f.t.Helper()
	status, err := owner.Decide(f.t.Context(), d)
	require.NoError(f.t, err)
	return status
}

func (f *fixture) readLastAuditRecord() audit.Record {
	trail := f.readAuditTrail()
	return trail[len(trail)-1].Record
}

func (f *fixture) countAbortedAttempts() (count int) {
	for _, e := range f.readAuditTrail() {
		if e.Record.Act == "abort_attempt" {
			count++
		}
	}
	return count
}

func formatAmountArgs(amountSAR string) string {
	return string(nilwire.Args(map[string]json.Number{"amount": json.Number(amountSAR)}))
}
