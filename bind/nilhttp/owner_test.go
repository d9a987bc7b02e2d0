package nilhttp_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/internal/web"
	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilhttp/webhook"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// newOffice returns a till behind the owner's handler. Its host takes the name
// of a workspace, as a bearer token or a cookie, for that workspace's owner.
func newOffice(t *testing.T) site {
	sender := must(webhook.NewSender(webhook.Config{Key: []byte(strings.Repeat("k", 32))}))
	till := wiretest.NewTill(t, system.Config{Webhook: sender.Send})
	authenticate := func(r *http.Request) (*system.Owner, error) {
		workspace := web.Bearer(r) + strings.TrimPrefix(r.Header.Get("Cookie"), "session=")
		if !strings.HasPrefix(workspace, "ws_") {
			return nil, errors.New("sessions.internal has no such session")
		}
		return till.System.Owner(workspace, "dashboard:42"), nil
	}
	return site{till, t, must(nilhttp.NewOwnerHandler(authenticate, nilhttp.OwnerConfig{Webhooks: sender, Logger: till.Logger})), "ws_test"}
}

func approval(proposal string) string {
	return fmt.Sprintf(`{"proposal": %q, "approved": true, "actor": "owner:someone-else"}`, proposal)
}

func TestTheOwnersHandlerCannotBeBuiltWithoutAnAuthenticator(t *testing.T) {
	_, err := nilhttp.NewOwnerHandler(nil, nilhttp.OwnerConfig{})
	assert.ErrorContains(t, err, "authenticates")
}

func TestOnlyTheAuthenticatedOwnerDecidesAndIsTheActorOnRecord(t *testing.T) {
	s := newOffice(t)
	parked := s.park("200")
	assert.NotContains(t, s.as("").send("POST decide", approval(parked)).isProblem(http.StatusUnauthorized, "").Body.String(), "sessions.internal")
	assert.Equal(t, "EXPIRED", s.as("ws_other").send("POST decide", approval(parked)).is(http.StatusOK).at("code"))
	assert.Zero(t, s.Writes.Load())

	assert.Equal(t, "executed", s.send("POST decide", approval(parked), "Traceparent", "trace-9").is(http.StatusOK).at("state"))
	assert.Equal(t, "trace-9", s.Last().Trace)
	assert.Equal(t, "owner:dashboard:42", s.send("GET owner/proposals/"+parked, "").at("approval.actor"))
	assert.Equal(t, "true", s.send("POST decide", approval(parked)).at("replayed"))
	assert.EqualValues(t, 1, s.Writes.Load())
}

func TestASpeakersCredentialNeverActsForTheOwnerWhateverTheHostSays(t *testing.T) {
	s := newSite(t)
	s.handler = must(nilhttp.NewOwnerHandler(func(*http.Request) (*system.Owner, error) { return s.Owner, nil }, nilhttp.OwnerConfig{}))
	s.send("POST decide", approval(s.park("200"))).isProblem(http.StatusForbidden, "")
	s.send("GET owner/grants", "").isProblem(http.StatusForbidden, "")
	assert.Zero(t, s.Writes.Load())

	s.handler = must(nilhttp.NewOwnerHandler(func(*http.Request) (*system.Owner, error) { return nil, nil }, nilhttp.OwnerConfig{}))
	s.as("").send("GET owner/grants", "").isProblem(http.StatusUnauthorized, "")
}

func TestAnotherSitesPageCannotUseTheOwnersCookie(t *testing.T) {
	s := newOffice(t).as("")
	parked := s.park("200")
	for _, route := range []string{"POST decide", "POST owner/grants/agent/revoke"} {
		send := func(contentType string, headers ...string) answer {
			return s.send(route, approval(parked), append(headers, "Cookie", "session=ws_test", "Content-Type", contentType)...)
		}
		send("application/json", "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
		send("application/json", "Sec-Fetch-Site", "same-site").is(http.StatusForbidden)
		send("application/json", "Origin", "https://elsewhere.example").is(http.StatusForbidden)
		for _, formType := range []string{"", "text/plain", "text/plain; application/json", "application/x-www-form-urlencoded"} {
			send(formType).is(http.StatusUnsupportedMediaType)
		}
	}
	require.Equal(t, nilwire.StatePendingApproval, s.State(parked))
	own := s.send("POST decide", approval(parked), "Cookie", "session=ws_test", "Content-Type", "application/json; charset=utf-8", "Sec-Fetch-Site", "same-origin")
	assert.Equal(t, "executed", own.at("state"))
}

func TestAnApprovalIsForTheRevisionInIfMatch(t *testing.T) {
	s := newOffice(t)
	p := must(s.Local.Propose(t.Context(), nilwire.Propose{Verb: "till.pay", Args: []byte(`{"amount": 200}`)}))
	etag := func() string { return s.send("GET owner/proposals/"+p.ID, "").Header().Get("ETag") }
	require.Equal(t, `"1"`, etag())
	lower := fmt.Sprintf(`{"proposal": %q, "approved": true, "actor": "owner:me", "modification": {"amount": "80"}}`, p.ID)
	assert.Equal(t, "approved", s.send("POST decide", lower, "If-Match", `"1"`).at("state"))
	require.Equal(t, `"2"`, etag())

	s.send("POST decide", lower, "If-Match", `"1"`).isProblem(http.StatusPreconditionFailed, nilwire.CodePreconditionFailed)
	assert.Equal(t, "PRECONDITION_FAILED", s.send("POST decide", lower).is(http.StatusOK).at("code"), "no If-Match is for the first")
	for _, tag := range []string{"*", "", `"1", "2"`, `"0"`, `"two"`} {
		s.send("POST decide", lower, "If-Match", tag).isProblem(http.StatusBadRequest, nilwire.CodeMalformed)
	}
	assert.Equal(t, "true", s.send("POST decide", approval(p.ID), "If-Match", `W/"2"`).at("replayed"))
	assert.Equal(t, "rejected", s.send("POST decide", strings.Replace(approval(p.ID), "true", "false", 1), "If-Match", `"1"`).at("state"))
}

func TestTheOwnersBodiesAreReadStrictly(t *testing.T) {
	s := newOffice(t)
	before := len(s.Records())
	for _, c := range []struct{ route, body, detail string }{
		{"POST decide", `{"proposal": "p_1", "decision": "approve", "actor": "owner:me"}`, `write "approved"`},
		{"POST decide", `{"proposal": "p_1", "approved": false, "approved": true, "actor": "owner:me"}`, "twice"},
		{"POST decide", envelope(nilwire.DECIDE, approval("p_1")), "not a member"},
		{"POST owner/settle", `{"proposal": "p_1"}`, "happened is missing"},
		{"PUT owner/workspace/settings", `null`, "must be an object"},
		{"PUT owner/workspace/settings", `{"Locales": ["ar"]}`, `write "locales"`},
		{"PUT owner/workspace/settings", `{"time_zone": "Mars/Olympus"}`, "Mars/Olympus"},
		{"PUT owner/workspace/policy", `{"rule": []}`, "not a member"},
		{"PUT owner/workspace/policy", ``, "empty"},
		{"POST owner/grants", `{"id": "g", "workspace": "ws_other", "audience": "automation", "scopes": ["till.*"], "budgets": {}}`, "ws_other"},
		{"PUT owner/grants/agent/budgets", `{}, "scopes": ["vault.*"]`, "goes on"},
		{"PUT owner/grants/agent/budgets", `null`, "must be an object"},
		{"POST owner/grants/agent/rotate", `{"overlap_seconds": -1}`, "from 0"},
		{"POST owner/endpoints", `{"url": "ftp://hooks.example"}`, "http or https"},
		{"POST owner/trail/verify", `{"checkpoints": [{"size": 1, "root": "?"}]}`, "base64"},
		{"GET owner/proposals?limit=ten", ``, "whole number"},
		{"GET owner/trail?from=-1", ``, "whole number"},
		{"GET owner/queues/lost", ``, "lost"},
	} {
		assert.Contains(t, s.send(c.route, c.body).is(http.StatusBadRequest).at("detail"), c.detail, c.route)
	}
	s.send("POST decide", strings.Repeat(" ", nilwire.MaxSentenceBytes+1)).is(http.StatusRequestEntityTooLarge)
	assert.Len(t, s.Records(), before)
}
