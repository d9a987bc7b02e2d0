package nilhttp_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilhttp/ratelimit"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

var speakerRoutes = []string{
	"POST propose", "POST commit", "POST query", "POST rollback", "POST dry-run", "POST decide",
	"GET status/p_12345678", "GET watch/p_12345678", "GET describe", "GET catalog",
}

func TestEveryRouteButHealthNeedsACredential(t *testing.T) {
	s := newSite(t)
	before := len(s.Records())
	for _, route := range speakerRoutes {
		for _, bearer := range []string{"", "owner-token", s.bearer + "x", s.bearer[:len(s.bearer)-4], strings.Repeat("x", 1e5)} {
			a := s.as(bearer).send(route, envelope(nilwire.PROPOSE, noteBody)).isProblem(http.StatusUnauthorized, "")
			assert.Equal(t, "Bearer", a.Header().Get("WWW-Authenticate"))
		}
		s.as("").send(route, "", "Authorization", "Basic "+s.bearer).is(http.StatusUnauthorized)
		s.as("").send(route+"?access_token="+s.bearer, "", "Cookie", "token="+s.bearer).is(http.StatusUnauthorized)
	}
	assert.Len(t, s.Records(), before)
	s.as("").send("GET describe", "", "Authorization", "bearer  "+s.bearer).is(http.StatusOK)
}

func TestHealthSaysWhetherToSendSentences(t *testing.T) {
	s := newSite(t).as("")
	assert.JSONEq(t, `{"status": "ok"}`, s.send("GET health", "").is(http.StatusOK).Body.String())
	require.NoError(t, s.Close(t.Context()))
	s.send("GET health", "").isProblem(http.StatusServiceUnavailable, "")
	closed := s.as(string(s.Secret)).say(nilwire.PROPOSE, noteBody).isProblem(http.StatusServiceUnavailable, "")
	assert.Equal(t, "1", closed.Header().Get("Retry-After"))
}

func TestAnAnswerIsASentenceOfItsOwnThatIsNeverCached(t *testing.T) {
	a := newSite(t).say(nilwire.PROPOSE, noteBody).is(http.StatusOK)
	assert.Equal(t, []string{"PROPOSAL", "agent", "ws_test", "trace-1", "proposal"},
		[]string{a.at("performative"), a.at("grant"), a.at("workspace"), a.at("trace"), a.at("body.outcome")})
	assert.NotEqual(t, "sentence-1", a.at("id"))
	assert.Equal(t, "application/json", a.Header().Get("Content-Type"))
	assert.Equal(t, "no-store", a.Header().Get("Cache-Control"))
	assert.Equal(t, "nosniff", a.Header().Get("X-Content-Type-Options"))
}

func TestARefusalIsAnsweredWith200(t *testing.T) {
	s := newSite(t)
	for code, a := range map[string]answer{
		"POLICY_DENIED":        s.say(nilwire.PROPOSE, `{"verb": "vault.open", "args": {"text": "a"}}`),
		"INVALID_ARGS":         s.say(nilwire.PROPOSE, `{"verb": "till.note", "args": {"text": "a", "pin": null}}`),
		"UNKNOWN_VERB":         s.say(nilwire.QUERY, `{"verb": "till.nothing"}`),
		"EXPIRED":              s.send("GET status/p_12345678", ""),
		"COMPENSATION_EXPIRED": s.say(nilwire.ROLLBACK, `{"compensation_token": "12345678", "reason": "owner_cancel"}`),
		"SCOPE_DENIED":         s.send("POST propose", strings.Replace(envelope(nilwire.PROPOSE, noteBody), "ws_test", "ws_other", 1)),
	} {
		a.is(http.StatusOK)
		assert.Equal(t, []string{"PROPOSAL", "ws_test", code}, []string{a.at("performative"), a.at("workspace"), a.at("body.code")})
	}
}

func TestAMalformedSentenceIsA400ThatNamesTheMemberAndGoesOnRecord(t *testing.T) {
	s := newSite(t)
	good := envelope(nilwire.PROPOSE, noteBody)
	for _, c := range []struct{ sentence, field, detail string }{
		{envelope(nilwire.PROPOSE, `{"verb": "till.note", "verb": "till.pay", "args": {}}`), "verb", "twice"},
		{envelope(nilwire.PROPOSE, `{"verb": "till.note", "Verb": "till.pay", "args": {}}`), "Verb", `write "verb"`},
		{envelope(nilwire.PROPOSE, "{\"verb\": \"till.note\", \"args\": {\"text\": \"\xff\"}}"), "args.text", "UTF-8"},
		{envelope(nilwire.COMMIT, noteBody), "performative", "takes PROPOSE"},
		{strings.Replace(good, `"ts"`, `"timestamp"`, 1), "timestamp", `write "ts"`},
		{strings.Replace(good, "trace-1", strings.Repeat("t", 257), 1), "trace", "256 bytes"},
		{strings.Replace(envelope(nilwire.QUERY, noteBody), "ws_test", "ws_other", 1), "performative", "takes PROPOSE"},
		{good[:len(good)-9], "", "cut short"},
		{good + good, "", "goes on"},
		{"", "", "empty"},
	} {
		before := len(s.Records())
		a := s.send("POST propose", c.sentence).isProblem(http.StatusBadRequest, nilwire.CodeMalformed)
		assert.Equal(t, c.field, a.at("field"))
		assert.Contains(t, a.at("detail"), c.detail)
		assert.Len(t, s.Records(), before+1)
		assert.Equal(t, nilwire.CodeMalformed, s.Last().Code)
	}
	s.send("POST propose", envelope("SHOUT", noteBody)).isProblem(http.StatusBadRequest, nilwire.CodeUnknownPerformative)
	assert.Equal(t, "trace-1", s.Last().Trace)
}

func TestDecideIsForbiddenOnEverySpeakerRoute(t *testing.T) {
	s := newSite(t)
	parked := s.park("200")
	decision := fmt.Sprintf(`{"proposal": %q, "approved": true, "actor": "owner:me"}`, parked)
	for _, route := range speakerRoutes[:6] {
		for _, body := range []string{decision, envelope(nilwire.DECIDE, decision), `{"performative": "DECIDE"}`} {
			s.send(route, body).isProblem(http.StatusForbidden, nilwire.CodeUnknownPerformative)
			assert.Equal(t, nilwire.DECIDE, s.Last().Performative)
		}
	}
	s.send("POST owner/grants/agent/credentials", "").isProblem(http.StatusNotFound, "")
	assert.Equal(t, nilwire.StatePendingApproval, s.State(parked))
}

func TestAWrongRouteOrMethodIsAProblem(t *testing.T) {
	s := newSite(t)
	s.send("GET nothing", "").isProblem(http.StatusNotFound, "")
	assert.Equal(t, "POST", s.send("GET commit", "").isProblem(http.StatusMethodNotAllowed, "").Header().Get("Allow"))
}

func TestTraceparentIsTheTraceOfASentenceThatHasNone(t *testing.T) {
	const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	s := newSite(t)
	s.send("GET status/p_12345678", "", "Traceparent", parent)
	assert.Equal(t, parent, s.Last().Trace)
	s.send("POST propose", "{", "Traceparent", parent)
	assert.Equal(t, parent, s.Last().Trace)
	s.send("POST propose", envelope(nilwire.PROPOSE, noteBody), "Traceparent", parent)
	assert.Equal(t, "trace-1", s.Last().Trace)
}

func TestOnlyTheHostsHookVouches(t *testing.T) {
	const wipe = `{"verb": "till.wipe", "args": {"text": "all"}}`
	plain := newSite(t)
	assert.Equal(t, "POLICY_DENIED", plain.send("POST propose", envelope(nilwire.PROPOSE, wipe), "X-Turn", "asked").at("body.code"))

	s := siteOf(t, plain.Till, nilhttp.Config{Vouch: func(r *http.Request, who nilwire.Header) bool {
		return who.Grant == wiretest.Agent && r.Header.Get("X-Turn") == "asked"
	}})
	assert.Equal(t, "POLICY_DENIED", s.say(nilwire.PROPOSE, wipe).at("body.code"))
	assert.Equal(t, "proposal", s.send("POST propose", envelope(nilwire.PROPOSE, wipe), "X-Turn", "asked").at("body.outcome"))
}

func TestAThrottledSentenceIsA429AndIsOnlyCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		till := wiretest.NewTill(t, system.Config{})
		limiter := must(ratelimit.New(till.System, ratelimit.Limits{
			Grant: ratelimit.Rate{PerSecond: 0.4, Burst: 1}, Workspace: ratelimit.Rate{PerSecond: 50}, Total: ratelimit.Rate{PerSecond: 999},
		}))
		s := siteOf(t, till, nilhttp.Config{Limiter: limiter})
		assert.JSONEq(t, `{"grant": {"per_second": 0.4, "burst": 1}, "workspace": {"per_second": 50, "burst": 50}}`,
			s.say(nilwire.QUERY, `{"verb": "nil.capabilities"}`).at("data.rate_limits"))

		before := len(s.Records())
		for _, route := range speakerRoutes {
			a := s.send(route, "{").isProblem(http.StatusTooManyRequests, nilwire.CodeRateLimited)
			assert.Equal(t, "3", a.Header().Get("Retry-After"))
		}
		assert.Len(t, s.Records(), before)
		require.NoError(t, limiter.Flush(t.Context()))
		assert.EqualValues(t, len(speakerRoutes), s.Last().Count)
	})
}

func TestTheProtocolsOwnQueriesAreAnswered(t *testing.T) {
	s := newSite(t)
	assert.Contains(t, s.say(nilwire.QUERY, `{"verb": "nil.profiles"}`).at("data.profiles"), `"verb":"till.note"`)
	capabilities := s.say(nilwire.QUERY, `{"verb": "nil.capabilities"}`)
	assert.Equal(t, "{}", capabilities.at("data.rate_limits"))
	assert.Contains(t, capabilities.at("data.budgets"), `"left"`)
}

func TestNoSecretReachesTheLogAndNoFaultReachesTheSpeaker(t *testing.T) {
	s := newSite(t)
	const withPIN = `{"verb": "till.wire", "args": {"text": "a", "pin": "pin-771945"}}`
	id := s.say(nilwire.PROPOSE, withPIN).at("body.id")
	s.say(nilwire.COMMIT, fmt.Sprintf(`{"proposal": %q, "idempotency_key": %[1]q}`, id)).is(http.StatusOK)
	s.say(nilwire.PROPOSE, withPIN[:len(withPIN)-1]).is(http.StatusBadRequest)
	s.as(s.bearer+"x").say(nilwire.PROPOSE, withPIN).is(http.StatusUnauthorized)

	s.Down.Store(true)
	for _, route := range speakerRoutes {
		a := s.send(route+"?token="+s.bearer, envelope(nilwire.PROPOSE, withPIN)).isProblem(http.StatusInternalServerError, "")
		assert.NotContains(t, a.Body.String(), "db-7")
	}
	assert.Contains(t, s.Log(), wiretest.ErrOutage.Error())
	assert.Contains(t, s.Log(), "no answer for pin")
	assert.NotContains(t, s.Log(), "771945")
	assert.NotContains(t, s.Log(), s.bearer[len("nil_sk_"):])
}

// BenchmarkHandler is the server's share of a sentence. Package wiretest times whole actions.
func BenchmarkHandler(b *testing.B) {
	till := wiretest.NewTill(b, system.Config{})
	h, sentence := nilhttp.NewHandler(till.System, nilhttp.Config{}), envelope(nilwire.PROPOSE, noteBody)
	r := httptest.NewRequest(http.MethodPost, nilhttp.Prefix+"propose", nil)
	r.Header.Set("Authorization", "Bearer "+string(till.Secret))
	b.ReportAllocs()
	for b.Loop() {
		w := httptest.NewRecorder()
		r.Body = io.NopCloser(strings.NewReader(sentence))
		h.ServeHTTP(w, r)
		require.Equal(b, http.StatusOK, w.Code)
	}
}
