package checklist

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

func TestTheChecklistHas51CoreAnd18HostedAssertions(t *testing.T) {
	hosted := map[bool]map[string]bool{false: {}, true: {}}
	for _, a := range Assertions() {
		hosted[a.Hosted()][a.ID] = true
	}
	assert.Len(t, Assertions(), 69)
	assert.Len(t, hosted[false], 51)
	assert.Len(t, hosted[true], 18)
}

func TestWhatTheSamplesCannotReachDoesNotPass(t *testing.T) {
	k := newTill()
	k.samples = k.samples[1:2]
	target := started(t, k.backend(), InProcess, flaw{})
	report := checkAll(t, target)

	assert.Empty(t, report.With(Fail))
	assert.Equal(t, []string{"RES-1", "RES-2", "RES-3", "RES-7", "PRV-1", "PRV-2", "RBK-7", "H-ISO-2", "H-DAT-4", "H-OPS-1"}, report.With(NotExercised))
	assert.Equal(t, "It needs a sample with a Hint.", check(t, target, "RES-1").Account())
	assert.Equal(t, "No sample reached the undo of till.pay. So far: The declared undo was run, and the records bore it out.", check(t, target, "RBK-7").Account())
	assert.Equal(t, []string{"till.pay", "till.rename"}, target.Unsampled())

	parked := check(t, target, "TIER-2")
	assert.True(t, parked.Probes && parked.Verbs == nil, "with no HIGH sample, only the probes show it")
}

func TestABackendThatCouldShowNothingIsAnError(t *testing.T) {
	for want, spoil := range map[string]func(*Backend){
		"Config has no Store":  func(b *Backend) { b.Config.Store = nil },
		"Records is not set":   func(b *Backend) { b.Records = nil },
		"there are no samples": func(b *Backend) { b.Samples = nil },
		`a sample names "till.nothing", which is not among the write verbs`: func(b *Backend) { b.Samples[1].Verb = "till.nothing" },
		"the args of the sample for till.tag are not a JSON object":         func(b *Backend) { b.Samples[1].Args = `{text: 1}` },
		`names "order" as its ref, but has no such arg`:                     func(b *Backend) { b.Samples[0].Ref = "order" },
		"has an ambiguous value; give it a ref":                             func(b *Backend) { b.Samples[0].Ref = "" },
		"the sample for till.pay is refused (UNRESOLVED":                    func(b *Backend) { b.Samples[0].Args = `{"bill": "X"}` },
	} {
		b := newTill().backend()
		spoil(&b)
		_, err := Start(t.Context(), b, InProcess)
		assert.ErrorContains(t, err, want)
	}
}

func TestAVendorsOwnPolicyAndLocaleDoNotUpsetTheProbes(t *testing.T) {
	k := newTill()
	for _, templates := range []map[string]string{k.pay.Preview, k.refund.Preview, k.tag.Preview, k.untag.Preview, k.rename.Preview} {
		templates["en-GB"] = templates["en"]
	}
	b := k.backend()
	b.Config.Locales = []string{"en-GB"}
	b.Config.Policy = tier.Policy{Cooling: 2 * tier.MinCooling, Rules: []tier.Rule{{Name: "large", Above: []nilwire.Money{usd("100")}, Tier: tier.Critical}}}
	report := checkAll(t, started(t, b, InProcess, flaw{}))
	assert.Equal(t, "67 pass, 0 fail, 2 n/a", report.Summary(), report.Markdown())
}

// A host is a till that runs without the kit.
type host struct {
	*systemtest.Engine
	backend Backend
	agent   nilwire.Speaker
}

func newHost(t *testing.T, budget int64) host {
	k := newTill()
	type tags struct {
		Tags []string `json:"tags"`
	}
	k.more = []verb.Verb{verb.Read[struct{}, tags]{Name: "till.tags", Run: func(_ context.Context, call verb.Call, _ struct{}) (all tags, _ error) {
		for _, r := range k.read(call.Workspace)[1:] {
			all.Tags = append(all.Tags, r.Value)
		}
		return all, nil
	}}}
	h := host{backend: k.backend()}
	h.Engine = systemtest.New(t, h.backend.Config)
	require.NoError(t, k.seed(t.Context(), systemtest.Workspace))
	h.agent = h.Grant(grant.Grant{ID: "g", Scopes: []string{"till.*"}, Budgets: []grant.Budget{grant.Actions(budget, grant.Day), grant.Money(usd("99999"), grant.Day)}})
	return h
}

func (h host) server(t *testing.T) Server {
	_, secret, err := h.Owner.IssueCredential(t.Context(), "g")
	require.NoError(t, err)
	server := httptest.NewServer(nilhttp.NewHandler(h.System, nilhttp.Config{}))
	t.Cleanup(server.Close)
	return Server{
		URL: server.URL, Credential: secret, Grant: "g", Workspace: systemtest.Workspace, AllowWrites: true,
		Samples: h.backend.Samples, Observe: []nilwire.Query{{Verb: "till.tags"}},
	}
}

func dialled(t *testing.T, s Server) *Target {
	target, err := Dial(t.Context(), s)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, target.Close(t.Context())) })
	return target
}

func TestTheKitsClockExpiresNobodyElsesProposal(t *testing.T) {
	h := newHost(t, 10)
	theirs := h.Do(h.agent, "till.pay", billArgs{Bill: "B-1"}).Proposal
	before, err := h.Owner.Checkpoint(t.Context())
	require.NoError(t, err)

	assert.Equal(t, Pass, check(t, started(t, h.backend, InProcess, flaw{}), "TIER-3").Status)

	after, err := h.Owner.Checkpoint(t.Context())
	require.NoError(t, err)
	assert.Equal(t, before, after)
	assert.Equal(t, nilwire.StatePendingApproval, h.State(theirs))
}

func TestAServerPassesOnlyWhatAnAgentCanSee(t *testing.T) {
	s := newHost(t, 1000).server(t)
	target := dialled(t, s)
	report := checkAll(t, target)
	assert.Empty(t, report.With(Fail))
	assert.Equal(t, []string{"ENV-1", "ENV-2", "ENV-3", "VAL-1", "VAL-2", "RES-2", "RES-3", "RES-7", "G2-1", "RBK-1", "RBK-3"}, report.With(Pass))
	assert.Equal(t, "It needs the owner's controls, which a server at a URL does not offer. So far: Its commit parked as pending_approval.",
		check(t, target, "TIER-2").Account())
	assert.Equal(t, []string{"till.tag"}, check(t, target, "G2-1").Verbs, "the query shows no other verb's effect")

	s.Observe = nil
	assert.Equal(t, NotExercised, check(t, dialled(t, s), "G2-1").Status, "with no view of the records, an unseen write is no evidence")
}

func TestAServersSpentBudgetIsNoFailure(t *testing.T) {
	report := checkAll(t, dialled(t, newHost(t, 2).server(t)))
	assert.Empty(t, report.With(Fail))
	assert.Contains(t, report.Markdown(), "The grant ran into BUDGET_EXHAUSTED; give the kit one with more room.")
}

func TestNothingIsSentUntilWritesAreAllowed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the server was asked") }))
	defer server.Close()
	_, err := Dial(t.Context(), Server{URL: server.URL, Credential: "secret", Samples: newTill().samples})
	assert.ErrorIs(t, err, ErrWrites)
}

func TestARawSentenceFollowsNoRedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the credential was carried away") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	target := &Target{transport: &http.Transport{}}
	r, err := target.exchange(t.Context(), server.URL, "secret", []byte("{}"))
	require.NoError(t, err)
	assert.False(t, r.accepted() || r.rejected())
}
