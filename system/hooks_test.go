package system_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func TestEntitlements_ApplyToEveryRequest(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		var (
			entitledVerbs atomic.Pointer[[]string]
			callCount     atomic.Int64
		)
		setEntitlements := func(verbs *[]string) { entitledVerbs.Store(verbs); f.Advance(30 * time.Second) }
		f.restartWithConfig(func(c *system.Config) {
			c.Entitlements = func(context.Context, string) ([]string, error) { callCount.Add(1); return *entitledVerbs.Load(), nil }
		})
		setEntitlements(&[]string{"shop.*"})
		proposedID, parkedID, invoiceID := f.mustPropose("shop.note", `{"text": "a"}`), f.mustReachState("shop.refund", firstOrderArgs, parked), f.mustReachState("shop.invoice", `{"amount": 1}`, parked)
		assert.EqualValues(t, 1, callCount.Load())

		setEntitlements(&[]string{"shop.invoice"})
		requireRefusal(t, f.sendPropose("shop.note", `{"text": "a"}`).Refusal, nilwire.CodeCapabilityDenied, "")
		requireRefusal(t, f.sendCommit(proposedID).Refusal, nilwire.CodeCapabilityDenied, "")
		requireRefusal(t, f.sendQuery("shop.orders").Refusal, nilwire.CodeCapabilityDenied, "")
		assert.Equal(t, nilwire.CodeCapabilityDenied, f.Approve(parkedID).Failure().Code)
		assert.NotContains(t, string(f.sendQuery("nil.capabilities").Data), "shop.note")

		setEntitlements(nil) // the resolver panics
		requireRefusal(t, f.sendPropose("shop.invoice", `{"amount": 1}`).Refusal, nilwire.CodeUpstreamUnavailable, "")
		assert.Equal(t, retryable, f.Approve(invoiceID).State)
		assert.Empty(t, f.listWrites())
		require.NoError(t, f.Owner.Suspend(t.Context(), agentID))
		require.NoError(t, f.Owner.Resume(t.Context(), agentID))

		entitledVerbs.Store(&[]string{"shop.invoice"})
		assert.Equal(t, executed, f.sendCommit(invoiceID).State, "a resolver failure is not cached")
	})
}

type disambiguator func(context.Context, system.Ambiguity) (string, error)

func newAmbiguousFixture(t *testing.T, disambiguate disambiguator) *fixture {
	f := newMemoryFixture(t, func(c *system.Config) { c.Disambiguate = disambiguate })
	f.putOrder("SO-4", "c_4", "Noor Trading", "50.00")
	return f
}

func TestDisambiguate_RunsOnlyWhenAmbiguous(t *testing.T) {
	var ambiguities []system.Ambiguity
	f := newAmbiguousFixture(t, func(_ context.Context, a system.Ambiguity) (string, error) {
		ambiguities = append(ambiguities, a)
		return "SO-4", nil
	})
	f.mustPropose("shop.refund_now", `{"order": "Dana Bakery"}`)
	requireRefusal(t, f.sendPropose("shop.refund_now", `{"order": "nobody"}`).Refusal, nilwire.CodeUnresolved, "order")
	require.Empty(t, ambiguities)

	id := f.mustReachState("shop.refund_now", `{"order": "noor trading"}`, executed)
	assert.Equal(t, []string{"refund SO-4 50.00 SAR"}, f.listWrites())
	require.Len(t, ambiguities, 1, "the recheck does not call Disambiguate")
	assert.Equal(t, []any{"order", "noor trading", 2}, []any{ambiguities[0].Field, ambiguities[0].Hint, len(ambiguities[0].Candidates)})
	explanation, err := f.Owner.Explain(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, "disambiguate", explanation.Entries[0].Record.Act)

	for i := range 7 {
		f.putOrder(fmt.Sprint("SO-1", i), "c_4", "Noor Trading", "50.00")
	}
	requireRefusal(t, f.sendPropose("shop.refund_now", `{"order": "noor trading"}`).Refusal, nilwire.CodeAmbiguous, "order")
	assert.Len(t, ambiguities, 1, "a truncated candidate list is not passed to Disambiguate")
}

func TestDisambiguate_FailureKeepsRefusal(t *testing.T) {
	for name, disambiguate := range map[string]disambiguator{
		"another record": func(context.Context, system.Ambiguity) (string, error) { return "SO-2", nil },
		"a forged candidate": func(_ context.Context, a system.Ambiguity) (string, error) {
			a.Candidates[0].ID = "SO-2"
			return "SO-2", nil
		},
		"an error": func(context.Context, system.Ambiguity) (string, error) { return "SO-4", errors.New("unparsable") },
		"a panic":  func(context.Context, system.Ambiguity) (string, error) { panic("no") },
		"a delay": func(context.Context, system.Ambiguity) (string, error) {
			<-time.After(3 * time.Second)
			return "SO-4", nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				refusal := newAmbiguousFixture(t, disambiguate).sendPropose("shop.refund_now", `{"order": "noor trading"}`).Refusal
				requireRefusal(t, refusal, nilwire.CodeAmbiguous, "order")
				assert.Equal(t, "SO-1", refusal.Candidates[0].ID)
				assert.LessOrEqual(t, time.Since(start), 2*time.Second)
				<-time.After(2 * time.Second) // advances the synctest clock until the hook returns
			})
		})
	}
}
