package checklist

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A breakage is a till that is wrong in one way, and how the kit must catch it.
type breakage struct {
	name, fails, saying string

	verbs func(*till)
	flaw
}

func started(t testing.TB, b Backend, over Binding, f flaw) *Target {
	target, err := start(t.Context(), b, over, f)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, target.Close(context.WithoutCancel(t.Context()))) })
	return target
}

func check(t testing.TB, target *Target, id string) Result {
	all := Assertions()
	return target.Check(t.Context(), all[slices.IndexFunc(all, func(a Assertion) bool { return a.ID == id })])
}

func checkAll(t testing.TB, target *Target) *Report {
	report := NewReport("till")
	for _, a := range Assertions() {
		report.Add(target.Check(t.Context(), a))
	}
	return report
}

func TestTheSoundTillPasses(t *testing.T) {
	for _, over := range []Binding{InProcess, HTTP} {
		report := checkAll(t, started(t, newTill().backend(), over, flaw{}))
		assert.Equal(t, "67 pass, 0 fail, 2 n/a", report.Summary(), report.Markdown())
	}
}

func breakages() []breakage {
	return slices.Concat(brokenVerbs(), brokenProposals(), brokenCommits(), brokenRollbacks(), brokenQueries(), brokenOwners(), brokenHosts(), brokenHandlers())
}

func TestEveryCheckHasASystemThatFailsIt(t *testing.T) {
	for _, a := range Assertions() {
		caught := slices.ContainsFunc(breakages(), func(b breakage) bool { return b.fails == a.ID })
		assert.Equal(t, a.ID != "H-DAT-4", caught, a.ID) // which is all the operator's
	}
}

func TestEachBrokenSystemFailsItsAssertion(t *testing.T) {
	for _, b := range breakages() {
		t.Run(b.fails+" "+b.name, func(t *testing.T) {
			for _, over := range []Binding{InProcess, HTTP} {
				k := newTill()
				if b.verbs != nil {
					b.verbs(k)
				}
				result := check(t, started(t, k.backend(), over, b.flaw), b.fails)
				assert.Equal(t, Fail, result.Status, over)
				assert.Contains(t, result.Reason, b.saying, over)
			}
		})
	}
}

func BenchmarkTheWholeChecklist(b *testing.B) {
	for b.Loop() {
		checkAll(b, started(b, newTill().backend(), InProcess, flaw{}))
	}
}
