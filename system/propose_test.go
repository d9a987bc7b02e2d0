package system_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

func TestPropose_PreviewsFactsWithoutWriting(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		p := f.sendPropose("shop.refund", `{"order": "noor trading", "amount": 999999}`)
		require.Nil(t, p.Refusal)
		assert.Regexp(t, `^[A-Za-z0-9_-]{8,128}$`, p.ID)
		assert.Equal(t, tier.High, p.Tier)
		assert.Equal(t, `Requested by test_agent: Refund SAR 200.00 to “Noor Trading” for SO-1`, p.Preview["en"])
		assert.Contains(t, p.Preview["ar"], "200.00")
		assert.JSONEq(t, `{"order": "SO-1", "customer": "c_1", "name": "Noor Trading", "amount": {"amount": "200.00", "currency": "SAR"}}`, string(p.Resolved))
		assert.Equal(t, []string{"amount"}, p.Modifiable)
		assert.Equal(t, f.Clock.Now().Add(24*time.Hour), p.ExpiresAt)
		assert.Empty(t, f.listWrites())
		assert.Equal(t, "0.00", f.getBudgetUsed("SAR"))

		f.sendCommit(p.ID)
		f.Approve(p.ID)
		assert.Equal(t, []string{"refund SO-1 200.00 SAR"}, f.listWrites())
	})
}

func TestPropose_RefusesInvalidInput(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		for _, c := range []struct {
			verb, args string
			code       nilwire.Code
			field      string
		}{
			{"shop.missing", `{}`, nilwire.CodeUnknownVerb, "verb"},
			{"shop.orders", `{}`, nilwire.CodeUnknownVerb, "verb"},
			{"Shop.Note", `{}`, nilwire.CodeMalformed, "verb"},
			{"shop.note", `{}`, nilwire.CodeInvalidArgs, "text"},
			{"shop.note", `{"text": 12}`, nilwire.CodeInvalidArgs, "text"},
			{"shop.note", `{"text": "a", "pin": null}`, nilwire.CodeInvalidArgs, "pin"},
			{"shop.note", `{"text": "a", "workspace": "other"}`, nilwire.CodeInvalidArgs, "workspace"},
			{"shop.note", `{"text": "a", "text": "b"}`, nilwire.CodeMalformed, "args.text"},
			{"shop.note", `[]`, nilwire.CodeMalformed, "args"},
			{"shop.tip", `{"amount": "12"}`, nilwire.CodeInvalidArgs, "amount"},
			{"shop.tip", `{"amount": 700.5, "currency": "JPY"}`, nilwire.CodeInvalidArgs, "amount"},
			{"shop.tip", `{"amount": 1e60}`, nilwire.CodeInvalidArgs, "amount"},
			{"shop.tip", `{"amount": 1e99999999}`, nilwire.CodeMalformed, "args.amount"},
			{"shop.refund", `{"order": "SO-9"}`, nilwire.CodeUnresolved, "order"},
			{"shop.refund", `{"order": "Noor Tradng"}`, nilwire.CodeUnresolved, "order"},
		} {
			requireRefusal(t, f.sendPropose(c.verb, c.args).Refusal, c.code, c.field)
		}
		history, err := f.Owner.History(t.Context(), system.Page{})
		require.NoError(t, err)
		assert.Empty(t, history.Items)
		assert.Empty(t, f.listWrites())
	})
}

func TestPropose_RewritesAliases(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.mustReachState("shop.note", `{"body": "alias"}`, executed)
		f.mustReachState("shop.note", `{"body": "alias", "text": "canonical"}`, executed)
		assert.Equal(t, []string{"shop.note alias", "shop.note canonical"}, f.listWrites())
	})
}

func TestPropose_AuthorizesBeforeResolve(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.setHook(func(string, verb.Call) error { t.Error("unexpected backend call"); return nil })
		loadChangedGrant := func(change func(*grant.Grant)) *fixture {
			g := newBroadGrant()
			change(&g)
			f.loadGrant(g)
			return f
		}
		note := `{"text": "a"}`
		requireRefusal(t, loadChangedGrant(func(g *grant.Grant) { g.Scopes = []string{"shop.tip"} }).sendPropose("shop.note", note).Refusal, nilwire.CodePolicyDenied, "")
		requireRefusal(t, f.sendQuery("shop.orders").Refusal, nilwire.CodePolicyDenied, "")
		requireRefusal(t, loadChangedGrant(func(g *grant.Grant) { g.Scopes = []string{"shop.*"} }).sendPropose("shop.purge", note).Refusal, nilwire.CodePolicyDenied, "")
		requireRefusal(t, loadChangedGrant(func(g *grant.Grant) { g.Audience = grant.Customer }).sendPropose("shop.note", note).Refusal, nilwire.CodeScopeDenied, "")
		requireRefusal(t, loadChangedGrant(func(g *grant.Grant) { g.ExpiresAt = f.Clock.Now() }).sendPropose("shop.note", note).Refusal, nilwire.CodeExpired, "")

		unattended := loadChangedGrant(func(g *grant.Grant) { g.Attended = false }).sendPropose("shop.purge", note).Refusal
		requireRefusal(t, unattended, nilwire.CodePolicyDenied, "")
		assert.Contains(t, unattended.Message, "vouch")
		assert.Contains(t, unattended.Message, "attended")
	})
}

func TestVouch_AllowsExplicitRequest(t *testing.T) {
	f := newMemoryFixture(t)
	g := newBroadGrant()
	g.Attended = false
	unvouched := f.Grant(g)

	status := f.Do(f.Vouch(unvouched), "shop.purge", noteArgs{Text: "asked for"})
	require.Equal(t, parked, status.State)
	requireRefusal(t, f.Do(unvouched, "shop.purge", noteArgs{Text: "not"}).Refusal, nilwire.CodePolicyDenied, "")

	f.Approve(status.Proposal)
	f.Advance(tier.MinCooling)
	assert.Equal(t, []string{"shop.purge asked for"}, f.listWrites())
}

func TestSpeaker_UnknownGrantIsRefusedUnaudited(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		before := len(f.readAuditTrail())
		for _, sp := range []*system.Speaker{f.Speaker(workspaceID, "unknown_grant"), f.Speaker("elsewhere", agentID), f.Speaker("", "a\x00b")} {
			requireRefusal(t, f.Do(sp, "shop.note", noteArgs{Text: "a"}).Refusal, nilwire.CodePolicyDenied, "")
		}
		assert.Len(t, f.readAuditTrail(), before)
	})
}

func TestHeader_ChecksScopeAndPropagatesTrace(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		body := nilwire.Propose{Verb: "shop.refund", Args: json.RawMessage(`{"order": "SO-1"}`)}
		p, err := f.Speaker(workspaceID, agentID).Propose(nilwire.WithHeader(t.Context(), nilwire.Header{Workspace: "other"}), body)
		require.NoError(t, err)
		requireRefusal(t, p.Refusal, nilwire.CodeScopeDenied, "workspace")

		p, err = f.agent.Propose(nilwire.WithHeader(t.Context(), nilwire.Header{Trace: testTrace}), body)
		require.NoError(t, err)
		f.setHook(func(_ string, call verb.Call) error { assert.Equal(t, testTrace, call.Trace); return nil })
		f.sendCommit(p.ID)
		f.Approve(p.ID)

		explanation, err := f.Owner.Explain(t.Context(), p.ID)
		require.NoError(t, err)
		require.Len(t, explanation.Entries, 4+f.countAttemptEntries())
		for _, e := range explanation.Entries {
			assert.Equal(t, testTrace, e.Record.Trace)
		}
		require.Len(t, f.listProposalEvents(p.ID), 5)
		for _, e := range f.recordedEvents() {
			assert.Equal(t, e.Proposal == p.ID, e.Trace == testTrace)
		}
	})
}

func TestPropose_HidesOtherCustomersRecords(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.putOrder("SO-4", "c_2", "Noor Trading", "50.00")
		ambiguous := f.sendPropose("shop.refund", `{"order": "Noor Trading"}`).Refusal
		requireRefusal(t, ambiguous, nilwire.CodeAmbiguous, "order")
		assert.Len(t, ambiguous.Candidates, 2)

		g := newBroadGrant()
		g.Audience, g.Subject = grant.Customer, "c_1"
		f.loadGrant(g)
		assert.Contains(t, f.sendPropose("shop.refund", `{"order": "Noor Trading"}`).Preview["en"], "SO-1")
		otherCustomer, missing := f.sendPropose("shop.refund", `{"order": "SO-2"}`).Refusal, f.sendPropose("shop.refund", `{"order": "SO-9"}`).Refusal
		requireRefusal(t, otherCustomer, nilwire.CodeUnresolved, "order")
		assert.Equal(t, missing.Message, strings.ReplaceAll(otherCustomer.Message, "SO-2", "SO-9"))
		assert.Empty(t, otherCustomer.Candidates)

		g.Subject = ""
		f.loadGrant(g)
		requireRefusal(t, f.sendPropose("shop.refund", `{"order": "SO-1"}`).Refusal, nilwire.CodeUnresolved, "order")
	})
}

func TestPropose_MatchesNormalizedNames(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		for i, c := range []struct {
			stored string
			typed  []string
		}{
			{"أحمد", []string{"احمد", "أَحْمَد", "ا\u0654حمد"}},
			{"İnci Tekstil", []string{"inci tekstil"}},
			{"IŞIK Gıda", []string{"ışık gıda", "işik gida"}},
		} {
			f.putOrder(fmt.Sprint("N-", i), "c_9", c.stored, "10.00")
			for _, hint := range c.typed {
				assert.Contains(t, f.sendPropose("shop.refund", fmt.Sprintf(`{"order": %q}`, hint)).Preview["en"], c.stored)
			}
		}
	})
}

func TestPreview_EscapesRecordText(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.putOrder("SO-2041-7", "c_9", "Eve\u202e\u200b\nTotal: SAR 1.00", "-1250.50")
		p := f.sendPropose("shop.refund", `{"order": "SO-2041-7"}`)
		for _, text := range p.Preview {
			assert.False(t, strings.ContainsAny(text, "\n\u202e\u200b"), "%q", text)
			assert.Contains(t, text, "202E")
			assert.Less(t, strings.Index(text, "1,250.50"), strings.Index(text, "1.00"))
		}
		assert.Contains(t, p.Preview["ar"], "\u2068SO-2041-7\u2069", "an id keeps its direction in Arabic")
	})
}

func TestSecretFact_IsRedactedOutsideVerb(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		f.failAtStage(atWrite, errors.New(`the bank refused PIN 73519 for "Noor's note"`))
		p := f.sendPropose("shop.note", `{"text": "Noor's note", "pin": "73519"}`)
		failure := f.sendCommit(p.ID)
		f.clearHook()
		success := f.sendCommit(p.ID)
		assert.Equal(t, []string{"shop.note Noor's note73519"}, f.listWrites())

		f.Advance(0)
		output, err := json.Marshal([]any{p, failure, success, f.getProposal(p.ID), f.readAuditTrail(), f.recordedEvents()})
		require.NoError(t, err)
		assert.NotContains(t, string(output), `73519"`)
		assert.NotContains(t, string(output), `PIN 73519`)
		assert.Contains(t, f.logOutput(), `the bank refused PIN [redacted] for \"[redacted]\"`)
	})
}

func TestVerbError_IsHiddenFromAgent(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		for _, fault := range []stageHook{
			func(string, verb.Call) error { return errors.New("table backend_rows is locked") },
			func(string, verb.Call) error { panic("table backend_rows is corrupt") },
			func(string, verb.Call) error { return (*nilwire.Refusal)(nil) },
		} {
			f.setHook(fault)
			for _, refusal := range []*nilwire.Refusal{f.sendPropose("shop.note", `{"text": "a"}`).Refusal, f.sendQuery("shop.orders").Refusal} {
				requireRefusal(t, refusal, nilwire.CodeUpstreamUnavailable, "")
				assert.NotContains(t, refusal.Message, "backend_rows")
			}
		}
		assert.Contains(t, f.logOutput(), "is locked")
		assert.Contains(t, f.logOutput(), "is corrupt")
	})
}

func TestDryRun_CannotBeCommittedOrApproved(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		p, err := f.agent.DryRun(t.Context(), nilwire.Propose{Verb: "shop.invoice", Args: json.RawMessage(`{"amount": 7000}`)})
		require.NoError(t, err)
		assert.Equal(t, tier.Critical, p.Tier)
		assert.Contains(t, p.Preview["en"], "7,000.00")

		f.Advance(0)
		assert.Empty(t, f.recordedEvents())
		assert.Empty(t, f.listQueue(system.Uncommitted))
		requireRefusal(t, f.sendCommit(p.ID).Refusal, nilwire.CodeExpired, "proposal")
		requireRefusal(t, f.sendModification(p.ID, 1, ``).Refusal, nilwire.CodeExpired, "proposal")
	})
}

func TestConfigure_SetsWorkspaceLocales(t *testing.T) {
	f := newMemoryFixture(t)
	require.NoError(t, f.Owner.Configure(t.Context(), system.Settings{Locales: []string{"ar-SA", "fr"}}))
	p := f.sendPropose("shop.tip", `{"amount": 5}`)
	assert.Len(t, p.Preview, 1)
	assert.Contains(t, p.Preview["ar-SA"], "قيد")

	for settings, expectedError := range map[*system.Settings]string{
		{Locales: []string{"fr", "en"}}: `no preview in the primary locale "fr"`,
		{Locales: []string{"en_!"}}:     "not a BCP 47 tag",
		{TimeZone: "Mars/Olympus"}:      "give an IANA name",
		{TimeZone: "Local"}:             "give an IANA name",
	} {
		err := f.Owner.Configure(t.Context(), *settings)
		require.ErrorIs(t, err, system.ErrInvalid)
		assert.ErrorContains(t, err, expectedError)
	}
}
