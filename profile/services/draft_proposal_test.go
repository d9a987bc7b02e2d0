package services_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// drafting returns a way to draft for 20 USD, on the verb as adjusted.
func drafting(t testing.TB, thresholds ...tier.Threshold) func() nilwire.Status {
	t.Helper()
	w, err := new(drafts).binding().Write()
	require.NoError(t, err)
	w.Thresholds = append(w.Thresholds, thresholds...)
	e := systemtest.New(t, system.Config{Verbs: []verb.Verb{w}})
	agent := e.Grant(grant.Grant{Scopes: []string{w.Name}, Budgets: []grant.Budget{grant.Actions(1e9, grant.Day)}})
	return func() nilwire.Status {
		return e.Do(agent, w.Name, map[string]any{"party_id": "c1", "title": "Logo", "amount": 20, "currency": "USD"})
	}
}

var dollars = tier.Threshold{Above: nilwire.MustMoney("300", "USD"), Tier: tier.High}

func TestAnotherCurrencyWaitsForTheOwnerUntilTheBackendGivesItAThreshold(t *testing.T) {
	assert.Equal(t, nilwire.StateExecuted, drafting(t, dollars)().State)
	assert.Equal(t, nilwire.StatePendingApproval, drafting(t)().State)
}

func BenchmarkDraftingAProposal(b *testing.B) {
	draft := drafting(b, dollars)
	for b.Loop() {
		draft()
	}
}
