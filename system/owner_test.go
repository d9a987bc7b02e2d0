package system_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

// ConvertibleTo is the compiler's own rule for conversions.
func TestSpeaker_IsNotConvertibleToOwner(t *testing.T) {
	speaker, owner := reflect.TypeFor[*system.Speaker](), reflect.TypeFor[*system.Owner]()
	assert.False(t, speaker.ConvertibleTo(owner))
	assert.False(t, speaker.Elem().ConvertibleTo(owner.Elem()))
	for field := range speaker.Elem().Fields() {
		assert.False(t, field.IsExported(), field.Name)
	}
	for method := range speaker.Methods() {
		_, shared := owner.MethodByName(method.Name)
		assert.False(t, shared, method.Name)
		for out := range method.Type.Outs() {
			assert.NotContains(t, out.String(), "system.", "%s returns a type of package system", method.Name)
		}
	}
}

func TestOwner_AuditsActor(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		ctx, owner, before := t.Context(), f.System.Owner(workspaceID, "dashboard:42"), len(f.readAuditTrail())
		issued, _, err := owner.IssueCredential(ctx, agentID)
		require.NoError(t, err)
		_, _, err = owner.RotateCredentials(ctx, agentID, time.Hour)
		for _, err := range []error{
			err,
			owner.RevokeCredential(ctx, agentID, issued.ID),
			owner.SetBudgets(ctx, agentID, grant.Actions(1, grant.Hour)),
			owner.SetPolicy(ctx, tier.Policy{Cooling: time.Hour}),
			owner.Configure(ctx, system.Settings{TimeZone: "Asia/Dubai"}),
			owner.Suspend(ctx, agentID), owner.Resume(ctx, agentID),
			owner.SuspendWorkspace(ctx), owner.ResumeWorkspace(ctx),
			owner.Revoke(ctx, agentID),
		} {
			require.NoError(t, err)
		}

		var acts []string
		for _, e := range f.readAuditTrail()[before:] {
			assert.Equal(t, audit.Actor{Type: audit.Owner, ID: "owner:dashboard:42"}, e.Record.Actor)
			acts = append(acts, e.Record.Act)
		}
		assert.Equal(t, strings.Fields(`issue_credential rotate_credentials revoke_credential set_budgets set_policy
			configure suspend resume suspend_workspace resume_workspace revoke`), acts)

		settings, err := owner.Workspace(ctx)
		require.NoError(t, err)
		assert.Equal(t, system.Workspace{
			Settings: system.Settings{Locales: []string{"en", "ar"}, TimeZone: "Asia/Dubai"}, Policy: tier.Policy{Cooling: time.Hour},
		}, settings)
	})
}

func TestOwner_RejectsInvalidInput(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		ctx, before, oversizedID := t.Context(), len(f.readAuditTrail()), strings.Repeat("x", 5000)
		_, grantErr := f.Owner.Grant(ctx, oversizedID)
		_, proposalErr := f.Owner.Proposal(ctx, "p\x00")
		_, explainErr := f.Owner.Explain(ctx, oversizedID)
		for _, err := range []error{
			grantErr, proposalErr, explainErr, f.Owner.Revoke(ctx, "unknown_grant"), f.Owner.Suspend(ctx, oversizedID),
			f.Owner.Dismiss(ctx, ""), f.Owner.RevokeCredential(ctx, agentID, "cr_none"), f.System.Owner("ws_other", "test").Revoke(ctx, agentID),
		} {
			assert.ErrorIs(t, err, system.ErrNotFound)
		}

		_, queueErr := f.Owner.Waiting(ctx, "later", system.Page{})
		for expectedError, err := range map[string]error{
			"is not one of parked":      queueErr,
			"the actor is missing":      f.System.Owner(workspaceID, "").Revoke(ctx, agentID),
			`is for workspace "other"`:  f.Owner.LoadGrant(ctx, grant.Grant{ID: "g", Workspace: "other", Audience: grant.Owner}),
			"neither a verb nor":        f.Owner.LoadGrant(ctx, grant.Grant{ID: "g", Audience: grant.Owner, Scopes: []string{"*"}}),
			"has a negative amount":     f.Owner.SetBudgets(ctx, agentID, grant.Actions(-1, grant.Day)),
			"only the deployment sets":  f.Owner.SetPolicy(ctx, tier.Policy{Tiers: map[string]tier.Tier{"shop.note": tier.Low}}),
			"names shop.refnud, but":    f.Owner.SetPolicy(ctx, tier.Policy{Rules: []tier.Rule{{Name: "r", Verbs: []string{"shop.refnud"}, Deny: true}}}),
			"either deny or give a tie": f.Owner.SetPolicy(ctx, tier.Policy{Rules: []tier.Rule{{Name: "r"}}}),
		} {
			assert.ErrorIs(t, err, system.ErrInvalid)
			assert.ErrorContains(t, err, expectedError)
		}
		assert.Len(t, f.readAuditTrail(), before)
	})
}

func TestList_Paginates(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		var ids []string
		for range 7 {
			f.Clock.Add(time.Second)
			ids = append(ids, f.mustReachState("shop.invoice", `{"amount": 1}`, parked))
		}
		listAllIDs := func(list func(system.Page) (system.List[system.Proposal], error)) (found []string) {
			for page := (system.Page{Limit: 3}); ; {
				l, err := list(page)
				require.NoError(t, err)
				require.NotEmpty(t, l.Items)
				for _, p := range l.Items {
					found = append(found, p.ID)
				}
				if page.After = l.Next; l.Next == "" {
					return found
				}
			}
		}
		assert.Equal(t, ids, listAllIDs(func(p system.Page) (system.List[system.Proposal], error) {
			return f.Owner.Waiting(t.Context(), system.Parked, p)
		}))
		slices.Reverse(ids)
		assert.Equal(t, ids, listAllIDs(func(p system.Page) (system.List[system.Proposal], error) { return f.Owner.History(t.Context(), p) }))

		entries, err := f.Owner.Trail(t.Context(), 2, 3)
		require.NoError(t, err)
		assert.Equal(t, f.readAuditTrail()[2:5], entries)
	})
}

func TestCredential_IsHashedAndRevocable(t *testing.T) {
	forEachStore(t, func(t *testing.T, f *fixture) {
		ctx, other := t.Context(), f.startNode()
		authenticate := func(secret system.Secret) error {
			sp, err := other.Authenticate(ctx, string(secret))
			if err == nil {
				_, err = sp.Catalog(ctx)
			}
			return err
		}
		_, old, err := f.Owner.IssueCredential(ctx, agentID)
		require.NoError(t, err)
		assert.Regexp(t, `^nil_sk_[\w-]{60,}$`, string(old))
		require.NoError(t, authenticate(old))

		issued, current, err := f.Owner.RotateCredentials(ctx, agentID, time.Hour)
		require.NoError(t, err)
		f.loadGrant(newBroadGrant())
		require.NoError(t, authenticate(old))
		require.NoError(t, authenticate(current))
		f.Advance(time.Hour)
		require.ErrorIs(t, authenticate(old), system.ErrUnauthenticated)

		speaker, err := other.Authenticate(ctx, string(current))
		require.NoError(t, err)
		require.NoError(t, f.Owner.RevokeCredential(ctx, agentID, issued.ID))
		_, err = speaker.Catalog(ctx)
		require.ErrorIs(t, err, system.ErrUnauthenticated)

		for _, forged := range []system.Secret{"", "nil_sk_", "nil_sk_!", current[:len(current)-2], current + "A", "owner:test"} {
			assert.ErrorIs(t, authenticate(forged), system.ErrUnauthenticated)
		}

		grants, err := f.storeReader().List(ctx, store.Range{Kind: "grant", Limit: 10})
		require.NoError(t, err)
		slog.New(slog.NewJSONHandler(f.recorder, nil)).Info("issued", "secret", current, "inside", struct{ S system.Secret }{current})
		output := fmt.Sprintf("%s %v %#v %+v %s", grants[0].Value, current, current, f.readAuditTrail(), f.logOutput())
		assert.NotContains(t, output, string(current)[len(current)-30:])
	})
}

func TestExplain_ReconstructsOutcome(t *testing.T) {
	forEachStoreAndTransport(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		policy := tier.Policy{Rules: []tier.Rule{{Name: "large", Above: []nilwire.Money{sar("50")}, Tier: tier.High}}}
		require.NoError(t, f.Owner.SetPolicy(ctx, policy))
		id := f.mustReachState("shop.refund_now", firstOrderArgs, parked)
		f.getStatus(id)
		f.sendModification(id, 1, `{"amount": 500}`)
		_, err := f.System.Owner(workspaceID, "whatsapp:7").Decide(ctx, nilwire.Decide{
			Proposal: id, Approved: true, Actor: "owner:somebody-else", Reason: "half is fair", Modification: json.RawMessage(`{"amount": 100}`),
		})
		require.NoError(t, err)
		proposal := f.getProposal(id)

		require.NoError(t, f.Owner.SetPolicy(ctx, tier.Policy{}))
		require.NoError(t, f.Owner.Revoke(ctx, agentID))
		f.Advance(31 * day) // retention deletes the proposal record
		explanation, err := f.Owner.Explain(ctx, id)
		require.NoError(t, err)

		assert.Equal(t, []any{"shop.refund_now", executed, agentID}, []any{explanation.Verb, explanation.State, explanation.Actor.ID})
		assert.Equal(t, newBroadGrant().Budgets, explanation.Grants[0].Budgets)
		assert.False(t, explanation.Grants[0].Revoked)
		assert.Equal(t, policy, explanation.Policy)
		version, err := policy.Version()
		require.NoError(t, err)
		assert.Equal(t, version, explanation.PolicyVersion)
		assert.Equal(t, explanation.Judgment.Verdict, explanation.Policy.Evaluate(explanation.Judgment.Action))
		assert.Equal(t, []any{"large", sar("100")}, []any{explanation.Judgment.Verdict.Rule, explanation.Judgment.Action.Exposure})
		assert.Equal(t, proposal.Preview, explanation.Preview)
		assert.Equal(t, proposal.Result, explanation.Result)
		assert.Equal(t, []audit.Decision{*proposal.Approval}, explanation.Decisions)
		assert.Equal(t, "owner:whatsapp:7", explanation.Decisions[0].Actor)
		assert.Len(t, explanation.Entries, 5+f.countAttemptEntries(), "the STATUS call is audited but not part of the explanation")

		logEntries, err := f.storeReader().Log(ctx, 0, 100)
		require.NoError(t, err)
		for _, e := range logEntries {
			assert.NotRegexp(t, "Noor|fair", string(e.Data))
		}
	})
}

func TestExplain_IgnoresRefusedRollback(t *testing.T) {
	f := newMemoryFixture(t)
	id := f.mustReachState("shop.note", `{"text": "a"}`, executed)
	require.NoError(t, f.Owner.SetPolicy(t.Context(), tier.Policy{Rules: []tier.Rule{{Name: "keep", Verbs: []string{"shop.erase"}, Deny: true}}}))
	requireRefusal(t, f.sendRollback(id, nilwire.ReasonAgentRepair).Refusal, nilwire.CodePolicyDenied, "")

	explanation, err := f.Owner.Explain(t.Context(), id)
	require.NoError(t, err)
	assert.Equal(t, f.getProposal(id).Preview, explanation.Preview)
	assert.Equal(t, "shop.note", explanation.Judgment.Action.Verb)
}

func TestLoadGrant_LogsUnmatchedScope(t *testing.T) {
	f := newMemoryFixture(t)
	assert.NotContains(t, f.logOutput(), "cover no verb")
	require.NoError(t, f.Owner.LoadGrant(t.Context(), grant.Grant{ID: "new", Audience: grant.Automation, Scopes: []string{"shop.*", "shpo.*"}}))
	assert.Contains(t, f.logOutput(), "scopes=[shpo.*]")
}
