package nilmcp_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilhttp/ratelimit"
	"github.com/nilscript-go/nilscript/bind/nilmcp"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

const listing = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`

func calling(tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, tool, arguments)
}

// post sends one message as the official TypeScript client does, with no session.
// The headers are names and values in turn.
func post(h http.Handler, credential system.Secret, message string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, "/mcp", strings.NewReader(message))
	r.Header = http.Header{
		"Authorization": {"Bearer " + string(credential)}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-11-25"},
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func newHandler(t testing.TB) (*wiretest.Till, http.Handler) {
	till := wiretest.NewTill(t, system.Config{})
	return till, nilmcp.NewHandler(till.System, nilmcp.Config{Logger: till.Logger})
}

func TestEachRequestNeedsACredentialAndNoSession(t *testing.T) {
	till, h := newHandler(t)
	for _, credential := range []system.Secret{"", till.Secret + "x"} {
		w := post(h, credential, listing)
		assert.Equal(t, http.StatusUnauthorized, w.Code)
		assert.Equal(t, "Bearer", w.Header().Get("WWW-Authenticate"))
	}
	assert.Equal(t, http.StatusForbidden, post(h, till.Secret, listing, "Origin", "https://elsewhere.example").Code)

	w := post(h, till.Secret, `{"jsonrpc": "2.0", "id": 0, "method": "initialize",
		"params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}`)
	assert.Contains(t, w.Body.String(), `"capabilities":{"tools":{}}`)
	assert.Empty(t, w.Header().Get("Mcp-Session-Id"))
	assert.Equal(t, http.StatusAccepted, post(h, till.Secret, `{"jsonrpc": "2.0", "method": "notifications/initialized"}`).Code)
	assert.Contains(t, post(h, till.Secret, listing).Body.String(), "propose_till_note")

	// The TypeScript client next asks for a stream, and takes only 405 as a no.
	stream := httptest.NewRequest(http.MethodGet, "/mcp", nil)
	stream.Header.Set("Authorization", "Bearer "+string(till.Secret))
	w = httptest.NewRecorder()
	h.ServeHTTP(w, stream)
	assert.Equal(t, http.StatusMethodNotAllowed, w.Code)
}

func TestCallersAtOnceAreEachAnsweredAsThemselves(t *testing.T) {
	till, h := newHandler(t)
	var callers sync.WaitGroup
	for i := range 16 {
		workspace := fmt.Sprintf("ws_%d", i)
		_, secret := till.Admit(workspace, wiretest.Agent)
		callers.Go(func() {
			for range 5 {
				assert.Contains(t, post(h, secret, calling("nil_query", `{"verb": "nil.capabilities"}`)).Body.String(), `"workspace":"`+workspace+`"`)
			}
		})
	}
	callers.Wait()
}

func TestStructuredContentKeepsEveryDigit(t *testing.T) {
	till, h := newHandler(t)
	w := post(h, till.Secret, calling("query_till_echo", `{"id": 9007199254740995}`), "Traceparent", "trace-1")
	assert.Contains(t, w.Body.String(), `"structuredContent":{"data":{"id":9007199254740995}`)
	assert.Equal(t, "trace-1", till.Last().Trace)
}

func TestHostileArgumentsAreRefusedAsOverHTTP(t *testing.T) {
	till, h := newHandler(t)
	for arguments, limit := range map[string]string{
		"{\"text\": \"\xff\"}": "UTF-8",
		`{"a": 1e99999999}`:    "±64",
		`{"a": ` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + `}`: "32 levels",
		`{"a": "` + strings.Repeat("x", nilwire.MaxSentenceBytes) + `"}`:   "1 MiB",
		`{"a": "` + strings.Repeat("x", 4*nilwire.MaxSentenceBytes) + `"}`: `"status":413`,
	} {
		before := len(till.Records())
		body := post(h, till.Secret, calling("query_till_echo", arguments)).Body.String()
		assert.Contains(t, body, `"code":"MALFORMED"`)
		assert.Contains(t, body, limit)
		assert.Len(t, till.Records(), before+1)
	}
	for _, message := range []string{calling("query_till_echo", strings.Repeat("[", 500_000)), listing[:20], ""} {
		w := post(h, till.Secret, message)
		assert.Equal(t, http.StatusBadRequest, w.Code)
		assert.Less(t, w.Body.Len(), 1000)
	}
}

func TestArgumentsOverTheLimitDoNotEndTheSessionOfTheSDKsClient(t *testing.T) {
	till, h := newHandler(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", "Bearer "+string(till.Secret))
		h.ServeHTTP(w, r)
	}))
	defer server.Close()
	m := model{must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL}, nil)), t}
	defer m.Close()
	assert.Equal(t, "MALFORMED", m.call("query_till_echo", `{"a": %q}`, strings.Repeat("x", 2*nilwire.MaxSentenceBytes))["code"])
	assert.Contains(t, m.call("query_till_echo", `{}`), "data")
}

func TestABatchIsAnsweredUpToALimit(t *testing.T) {
	till, h := newHandler(t)
	batch := func(size int) string {
		calls := make([]string, size)
		for i := range calls {
			calls[i] = strings.Replace(calling("query_till_echo", `{}`), "1", strconv.Itoa(i), 1)
		}
		return post(h, till.Secret, " ["+strings.Join(calls, ",")+"]", "Mcp-Protocol-Version", "2025-03-26").Body.String()
	}
	assert.Equal(t, 32, strings.Count(batch(32), "structuredContent"))
	before := len(till.Records())
	assert.Contains(t, batch(33), "over the limit of 32 messages")
	assert.Len(t, till.Records(), before+1)
}

func TestASlowRequestTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		till, h := newHandler(t)
		conn, start := must(wiretest.NewPipe(t, &http.Server{Handler: h}).Dial()), time.Now()
		must(fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: till\r\nAuthorization: Bearer %s\r\nContent-Length: 100\r\n\r\n{", string(till.Secret)))
		assert.Equal(t, "HTTP/1.1 408 Request Timeout\r\n", must(bufio.NewReader(conn).ReadString('\n')))
		assert.Equal(t, 10*time.Second, time.Since(start))
		time.Sleep(time.Minute) // on the test's clock, for the server to hang up
	})
}

func TestHTTPAndMCPShareOneAllowance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		till := wiretest.NewTill(t, system.Config{})
		limiter := must(ratelimit.New(till.System, ratelimit.Limits{Grant: ratelimit.Rate{PerSecond: 0.5, Burst: 2}}))
		h := nilmcp.NewHandler(till.System, nilmcp.Config{Limiter: limiter})
		pipe := wiretest.NewPipe(t, &http.Server{Handler: nilhttp.NewHandler(till.System, nilhttp.Config{Limiter: limiter})})
		client := must(nilhttp.NewClient(nilhttp.ClientConfig{URL: wiretest.PipeURL, Credential: till.Secret, Transport: pipe.Transport}))
		echo := nilwire.Query{Verb: "till.echo"}

		assert.Nil(t, must(client.Query(t.Context(), echo)).Refusal)
		assert.Contains(t, post(h, till.Secret, calling("query_nil_capabilities", `{}`)).Body.String(), `"rate_limits":{"grant":{"per_second":0.5,"burst":2}}`)

		refusal := must(client.Query(t.Context(), echo)).Refusal
		require.Equal(t, nilwire.CodeRateLimited, refusal.Code)
		assert.Contains(t, post(h, till.Secret, calling("query_till_echo", `{}`)).Body.String(),
			`"structuredContent":`+string(nilwire.Args(nilwire.Proposal{Refusal: refusal})))
		assert.Contains(t, post(h, till.Secret, listing).Body.String(), "RATE_LIMITED")
		require.NoError(t, limiter.Flush(t.Context()))
		assert.EqualValues(t, 3, till.Last().Count)
	})
}

func TestOnlyTheHostsHookVouches(t *testing.T) {
	till, plain := newHandler(t)
	h := nilmcp.NewHandler(till.System, nilmcp.Config{Vouch: func(r *http.Request, _ nilwire.Header) bool { return r.Header.Get("X-Turn") == "asked" }})
	wipe := calling("propose_till_wipe", `{"text": "all"}`)
	assert.Contains(t, post(plain, till.Secret, wipe, "X-Turn", "asked").Body.String(), "POLICY_DENIED")
	assert.Contains(t, post(h, till.Secret, wipe).Body.String(), "POLICY_DENIED")
	assert.Contains(t, post(h, till.Secret, wipe, "X-Turn", "asked").Body.String(), `"outcome":"proposal"`)
}

func TestAFaultIsAnErrorThatTellsTheModelNothingAndTheLogNoSecret(t *testing.T) {
	till, h := newHandler(t)
	till.Down.Store(true)
	called := post(h, till.Secret, calling("propose_till_note", `{"text": "a", "pin": "pin-771945"}`)).Body.String()
	listed := post(h, till.Secret, listing).Body.String()
	assert.Contains(t, called, `"isError":true`)
	assert.Contains(t, listed, `"error"`)
	assert.NotContains(t, called+listed, "db-7")
	assert.Equal(t, 2, strings.Count(till.Log(), wiretest.ErrOutage.Error()))
	assert.NotContains(t, till.Log(), "771945")
	assert.NotContains(t, till.Log(), string(till.Secret))
}

func TestResultsSayThatTheyAreCompleteInTheProtocolThatAsksForIt(t *testing.T) {
	till, h := newHandler(t)
	const meta = `"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}`
	for method, params := range map[string]string{"tools/list": meta, "tools/call": meta + `, "name": "query_till_echo"`} {
		w := post(h, till.Secret, fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": {%s}}`, method, params),
			"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method, "Mcp-Name", "query_till_echo")
		assert.Contains(t, w.Body.String(), `"resultType":"complete"`, method)
	}
}

// BenchmarkHandler is the server's share of a call. Package wiretest times whole actions.
func BenchmarkHandler(b *testing.B) {
	till, h := newHandler(b)
	for name, message := range map[string]string{"propose": calling("propose_till_note", `{"text": "Count the stock"}`), "list": listing} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.Equal(b, http.StatusOK, post(h, till.Secret, message).Code)
			}
		})
	}
}
