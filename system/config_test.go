package system_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

func TestNew_RejectsInvalidConfig(t *testing.T) {
	b := &backend{}
	for expectedError, invalidate := range map[string]configOption{
		"Store is nil":                         func(c *system.Config) { c.Store = nil },
		"Verbs[0] is nil":                      func(c *system.Config) { c.Verbs[0] = nil },
		`"shop.note" is declared twice`:        func(c *system.Config) { c.Verbs = append(c.Verbs, c.Verbs[0]) },
		"the protocol's own":                   func(c *system.Config) { c.Verbs[0] = b.newNoteVerb("nil.note", tier.Low) },
		`verb "shop.note": it has no tier`:     func(c *system.Config) { c.Verbs[0] = b.newNoteVerb("shop.note", 0) },
		`"shop.erase" has no preview in the`:   func(c *system.Config) { c.Locales = []string{"fr", "en"} },
		"to MEDIUM, below its floor of HIGH":   func(c *system.Config) { c.Policy.Tiers = map[string]tier.Tier{"shop.refund": tier.Medium} },
		"tier of shop.orders, but there is no": func(c *system.Config) { c.Policy.Tiers = map[string]tier.Tier{"shop.orders": tier.High} },
		"the cooling delay is 4m59s":           func(c *system.Config) { c.Policy.Cooling = 299 * time.Second },
		"between 48h0m0s":                      func(c *system.Config) { c.Retention.Keys = 47 * time.Hour },
		"Retention.Details is 24h0m0s":         func(c *system.Config) { c.Retention.Details = day },
		"DecisionWindow is -1ns":               func(c *system.Config) { c.DecisionWindow = -1 },
	} {
		c := system.Config{Store: memstore.New(), Verbs: b.newVerbs()}
		invalidate(&c)
		_, err := system.New(c)
		assert.ErrorContains(t, err, expectedError)
	}
}

func TestPropose_RefusesPreviewWithoutExposure(t *testing.T) {
	f := newMemoryFixture(t, func(c *system.Config) {
		doubled := (&backend{}).newAmountVerb("shop.double", tier.Low)
		doubled.Exposure = func(f amountFacts) nilwire.Money { sum, _ := f.Amount.Add(f.Amount); return sum }
		c.Verbs = append(c.Verbs, doubled)
	})
	requireRefusal(t, f.sendPropose("shop.double", `{"amount": 5}`).Refusal, nilwire.CodeUpstreamUnavailable, "")
	assert.Contains(t, f.logOutput(), "does not show its Exposure")
}

func TestDecide_FailsIfVerbRemovedOrChanged(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		removedID, changedID := f.mustReachState("shop.refund", firstOrderArgs, parked), f.mustReachState("shop.invoice", `{"amount": 5}`, parked)
		changedVerb := verb.Write[amountArgs, noteFacts]{
			Name: "shop.invoice", Floor: tier.High, Preview: f.newNoteVerb("", 0).Preview, Execute: f.newNoteVerb("", 0).Execute,
			Resolve: func(context.Context, verb.Call, amountArgs) (noteFacts, error) { return noteFacts{Text: "new"}, nil },
		}
		f.config.Verbs = []verb.Verb{changedVerb}
		f.restartEngine()

		requireRefusal(t, f.sendModification(removedID, 1, `{"amount": 1}`).Refusal, nilwire.CodeUnknownVerb, "")
		require.Equal(t, nilwire.CodeUnknownVerb, f.Approve(removedID).Failure().Code)
		require.Equal(t, nilwire.CodePreconditionFailed, f.Approve(changedID).Failure().Code)
		assert.Empty(t, f.listWrites())
		assert.Equal(t, "0.00", f.getBudgetUsed("SAR"))
	})
}

func TestAlone_UsesDedicatedTransaction(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		aloneVerb := f.newNoteVerb("shop.alone", tier.Low)
		aloneVerb.Execute = aloneVerb.Execute.Alone()
		spy := &faultyStore{Store: f.config.Store}
		f.config.Verbs = append(f.config.Verbs, aloneVerb)
		f.restartWithStore(spy)

		f.mustReachState("shop.note", `{"text": "a"}`, executed)
		assert.Zero(t, spy.aloneUpdateCount.Load())
		f.mustReachState("shop.alone", `{"text": "a"}`, executed)
		assert.EqualValues(t, 1-f.countAttemptEntries(), spy.aloneUpdateCount.Load(), "a transactional effect already has its own transaction")
	})
}

func TestTargets_MustMatchGrantResources(t *testing.T) {
	f := newMemoryFixture(t)
	fileVerb := f.newNoteVerb("shop.file", tier.High)
	fileVerb.Targets = func(f noteFacts) []string { return []string{f.Text} }
	f.restartWithConfig(func(c *system.Config) { c.Verbs = append(c.Verbs, fileVerb) })
	requireRefusal(t, f.sendPropose("shop.file", `{"text": "inbox/a"}`).Refusal, nilwire.CodePolicyDenied, "")

	g := newBroadGrant()
	g.Resources = []string{"inbox/**"}
	f.loadGrant(g)
	id := f.mustReachState("shop.file", `{"text": "inbox/a"}`, parked)
	f.loadGrant(newBroadGrant())
	assert.Equal(t, nilwire.CodePolicyDenied, f.Approve(id).Failure().Code)
}
