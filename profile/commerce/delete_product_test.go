package commerce_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// deleting looks products up in one catalog and deletes them from another, at HIGH.
func deleting(t testing.TB, read, written catalog) (*systemtest.Engine, nilwire.Speaker) {
	t.Helper()
	w, err := commerce.DeleteProduct{
		Products: profile.Lookup[commerce.Product]{ByID: read.byID, Search: read.search},
		Execute:  verb.External(written.delete),
	}.Write()
	require.NoError(t, err)
	w.Tier = tier.High
	e := systemtest.New(t, system.Config{Verbs: []verb.Verb{w}})
	return e, e.Grant(grant.Grant{Attended: true, Scopes: []string{w.Name}, Budgets: []grant.Budget{grant.Actions(10, grant.Day)}})
}

func TestADeletionSucceedsOnlyIfTheProductIsThenGone(t *testing.T) {
	products := catalog{"p1": "Mug"}
	for _, c := range []struct {
		written catalog
		want    nilwire.Claim
	}{{catalog{}, nilwire.ClaimPartial}, {products, nilwire.ClaimSuccess}} {
		e, agent := deleting(t, products, c.written)
		status := e.Approve(e.Do(agent, "commerce.delete_product", map[string]string{"product_id": "p1"}).Proposal)
		require.NotNil(t, status.Result)
		assert.Equal(t, c.want, status.Result.Claim)
	}
}

func BenchmarkProposingADeletion(b *testing.B) {
	_, agent := deleting(b, catalog{"p1": "Mug"}, nil)
	for b.Loop() {
		_, err := agent.DryRun(b.Context(), nilwire.Propose{Verb: "commerce.delete_product", Args: []byte(`{"product_id": "mug"}`)})
		require.NoError(b, err)
	}
}
