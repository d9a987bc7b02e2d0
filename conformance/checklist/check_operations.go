package checklist

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilhttp/webhook"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// limited sends a sentence by the routes that have a rate limit.
func (a *agent) limited(credential system.Secret, p nilwire.Performative, body any) reply {
	return a.fetch(a.url+limitedPath+nilhttp.Prefix+strings.ToLower(string(p)), credential, encode(a.envelope(p, body).with("grant", "")))
}

// flood queries until it is throttled, and returns how many got through.
func (a *agent) flood(credential system.Secret) int {
	for n := range workspaceBurst + 1 {
		if a.limited(credential, nilwire.QUERY, nilwire.Query{Verb: probeRead}).status == http.StatusTooManyRequests {
			return n
		}
	}
	a.failf("a flood of sentences was never throttled")
	return 0
}

func ratesAreLimited(t *trial) {
	a := t.probing("a rate limit that the kit may run into")
	told := a.limited(a.secret, nilwire.QUERY, nilwire.Query{Verb: "nil.capabilities"})
	limits := jsonx.Parse(told.body).Object().Get("data").Object().Get("rate_limits").Object()
	a.expect(limits.Get("grant").Present() && limits.Get("workspace").Present(), "nil.capabilities does not give the rate limits")
	a.expect(a.flood(a.secret) == grantBurst-1, "a grant is not held to its limit")

	p := a.proposal(probeNote, aNote)
	a.inert("a throttled commit", func() {
		r := a.limited(a.secret, nilwire.COMMIT, nilwire.Commit{Proposal: p.ID, Key: "key-" + p.ID})
		throttled := r.status == http.StatusTooManyRequests && holds(string(nilwire.CodeRateLimited), string(r.body))
		a.expect(throttled && r.header.Get("Retry-After") != "", "a commit over the limit got %d; want 429 with RATE_LIMITED and Retry-After", r.status)
	})
	a.expect(!a.finish(p).Replayed, "a throttled commit used up its key")

	second := probeGrant()
	second.ID += "_2"
	a.must(a.owner.LoadGrant(a.ctx, second))
	_, secret, err := a.owner.IssueCredential(a.ctx, second.ID)
	a.must(err)
	a.expect(a.flood(secret) == workspaceBurst-grantBurst, "a workspace is not held to its limit")
	a.saw("The limits of a grant and of a workspace were published and held. A commit over them got 429, RATE_LIMITED and Retry-After, and neither wrote nor used up its key.")
	t.result.Operator = "That the deployment's handlers have a limiter. The kit mounts its own."
}

// listen adds an endpoint on the kit's own server, and returns its secret.
func (a *agent) listen() string {
	endpoint, err := a.owner.AddEndpoint(a.ctx, a.url+endpointPath+a.who.Workspace, "")
	a.must(err)
	return a.rig.webhooks.Secret(endpoint)
}

func webhooksArrive(t *trial) {
	const longerThanAnyBackoff, rounds = 12 * time.Hour, 20
	a, neighbour := t.probing(anOwner), t.probing(aTenant)
	secret := a.listen()
	neighbour.listen()
	a.tenant.endpointDown.Store(true)
	a.finish(a.proposal(probeNote, aNote))
	neighbour.finish(neighbour.proposal(probeNote, aNote))
	a.advance(0)
	a.expect(len(neighbour.tenant.deliveries.all()) == len(neighbour.events()), "one workspace's dead endpoint holds up another's events")

	for range rounds {
		a.advance(longerThanAnyBackoff)
	}
	failed := a.tenant.deliveries.all()
	a.expect(len(failed) > 1, "a failed delivery was not tried again")
	a.tenant.endpointDown.Store(false)
	revived, err := a.owner.Redeliver(a.ctx)
	a.must(err)
	events := a.events()
	arrived := a.tenant.deliveries.all()[len(failed):]
	a.expect(revived == len(events) && len(arrived) == revived, "of %d events, %d were dead letters and %d then arrived", len(events), revived, len(arrived))
	a.expect(arrived[0].body == failed[0].body && arrived[0].header.Get("Webhook-Id") == failed[0].header.Get("Webhook-Id"), "a redelivery differs from the first attempt")

	var sequence []int64
	for _, d := range arrived {
		verified, err := a.verify(secret, d)
		a.expect(err == nil, "a delivery does not verify: %v", err)
		sequence = append(sequence, verified.Sequence)
	}
	a.expect(slices.IsSorted(sequence), "a proposal's events arrived out of order")
	a.rejectsForgeries(secret, arrived[0])
	a.saw("Events for a dead endpoint were retried and parked, while a neighbour's arrived. Redelivered, they came unchanged, signed and in order. An altered or old one did not verify.")
}

func (a *agent) verify(secret string, d delivery) (webhook.Delivery, error) {
	verifier, err := webhook.NewVerifier(secret)
	a.must(err)
	r, err := http.NewRequestWithContext(a.ctx, http.MethodPost, "/", strings.NewReader(d.body))
	a.must(err)
	r.Header = d.header
	return verifier.Verify(r)
}

func (a *agent) rejectsForgeries(secret string, d delivery) {
	_, err := a.verify(secret, delivery{header: d.header, body: d.body + " "})
	a.expect(err != nil, "an altered delivery verifies")

	signer, err := standardwebhooks.NewWebhook(secret)
	a.must(err)
	then := time.Now().Add(-time.Hour)
	signature, err := signer.Sign(d.header.Get("Webhook-Id"), then, []byte(d.body))
	a.must(err)
	d.header = d.header.Clone()
	d.header.Set("Webhook-Timestamp", strconv.FormatInt(then.Unix(), 10))
	d.header.Set("Webhook-Signature", signature)
	_, err = a.verify(secret, d)
	a.expect(err != nil, "a delivery from an hour ago verifies")
}

// capabilities returns the answer to nil.capabilities, if it has this library's members.
// The standard gives it no schema.
func (a *agent) capabilities() jsonx.Object {
	answer, err := a.speaker.Query(a.ctx, nilwire.Query{Verb: "nil.capabilities"})
	a.expect(err == nil && answer.Refusal == nil, "nil.capabilities is not answered")
	told := jsonx.ParseUnlimited(answer.Data).Object()
	if a.rig == nil && !told.Get("retention_seconds").Present() {
		a.lacks("The kit cannot read this server's nil.capabilities, for which the standard has no schema.")
	}
	return told
}

func retentionIsPublished(t *trial) {
	t.result.Operator = "The retention of each class of record, the backend's own and backups included."
	if t.rig == nil {
		t.lacks("Only the operator can meet it.")
	}
	a := t.probing(aHook)
	kept := a.capabilities().Get("retention_seconds").Object()
	a.expect(kept.Get("keys").Int() > 0 && kept.Get("proposals").Int() > 0, "nil.capabilities does not say how long keys and proposals are kept")
	a.saw("nil.capabilities gave the retention of keys and proposals. A class that it leaves out is kept for good.")
}

func ownCapabilities(t *trial) {
	t.one("write", anySample, func(a *agent, s sample) {
		told := a.capabilities()
		a.expect(holds(s.Verb, string(told.RawObject())) && told.Get("budgets").Present(), "nil.capabilities lacks the grant's verbs or budgets")
		a.saw("It gave the grant's verbs, budgets and retention.")
	})
	a, neighbour := t.probing(aTenant), t.probing(aTenant)
	before := a.capabilities()
	neighbour.finish(neighbour.proposal(probeNote, aNote))
	a.expect(string(a.capabilities().RawObject()) == string(before.RawObject()), "another workspace's action shows in nil.capabilities")
	a.expect(!holds(neighbour.who.Workspace, string(before.RawObject())), "nil.capabilities names another workspace")
	a.finish(a.proposal(probeNote, aNote))
	told := string(a.capabilities().RawObject())
	a.expect(holds(`"left":999`, told), "nil.capabilities does not show what is left after an action")
	a.expect(holds(`"tier":"HIGH"`, told), "nil.capabilities does not give the tiers")
	a.saw("It gave each tier and what was left, which the grant's own action moved and another workspace's did not.")
}

func operatorHosts(t *trial) {
	t.result.Operator = "That every binding is served over TLS 1.2 or later, the hosting regions, and the jurisdiction of the audit trail."
	t.lacks("Only the operator can meet it.")
}

func operationsAreOpen(t *trial) {
	t.result.Operator = "Each deprecation's sunset, at least one minor release ahead, and how incidents that touch isolation or credentials are disclosed."
	a := t.probing("a backend that fails on demand")
	a.proposal(probeReport, aNote)
	warned := slices.ContainsFunc(a.events(), func(e system.Event) bool {
		return e.Kind == nilwire.EventDeprecationWarning && holds(probeSunset, string(e.Body))
	})
	a.expect(warned, "a deprecated verb emitted no warning with its sunset")
	a.refused(a.propose(probeNote, note{mishapDown}).Refusal, "a proposal with the backend down", nilwire.CodeUpstreamUnavailable)
	a.expect(a.fetch(a.url+nilhttp.Prefix+"health", "", nil).status == http.StatusOK, "health is not 200, although only the backend is down")
	a.saw("A deprecated verb emitted deprecation_warning with its date. With the backend down the refusal was UPSTREAM_UNAVAILABLE, and health stayed 200.")
	a.lacks("Only the operator can meet the rest.")
}
