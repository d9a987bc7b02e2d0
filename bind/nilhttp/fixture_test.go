package nilhttp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

const noteBody = `{"verb": "till.note", "args": {"text": "Count the stock"}}`

var note = nilwire.Propose{Verb: "till.note", Args: json.RawMessage(`{"text": "Count the stock"}`)}

// A site is a till behind one handler, and a caller who sends it raw requests.
type site struct {
	*wiretest.Till
	t       *testing.T
	handler http.Handler
	bearer  string
}

func newSite(t *testing.T) site {
	return siteOf(t, wiretest.NewTill(t, system.Config{}), nilhttp.Config{})
}

func siteOf(t *testing.T, till *wiretest.Till, o nilhttp.Config) site {
	o.Logger = till.Logger
	return site{till, t, nilhttp.NewHandler(till.System, o), string(till.Secret)}
}

func (s site) as(bearer string) site {
	s.bearer = bearer
	return s
}

// send makes a request such as "GET health". The headers are names and values in turn.
func (s site) send(route, body string, headers ...string) answer {
	method, path, _ := strings.Cut(route, " ")
	r := httptest.NewRequestWithContext(s.t.Context(), method, nilhttp.Prefix+path, strings.NewReader(body))
	if s.bearer != "" {
		r.Header.Set("Authorization", "Bearer "+s.bearer)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return answer{w, s.t}
}

// say posts a body to the route of its performative.
func (s site) say(p nilwire.Performative, body string) answer {
	return s.send("POST "+strings.ToLower(string(p)), envelope(p, body))
}

// client returns a client that reaches a handler in memory.
func (s site) client(h http.Handler, c nilhttp.ClientConfig) *nilhttp.Client {
	c.URL, c.Credential, c.Logger = wiretest.PipeURL, s.Secret, s.Logger
	if c.Transport == nil {
		c.Transport = wiretest.NewPipe(s.t, &http.Server{Handler: h}).Transport
	}
	return must(nilhttp.NewClient(c))
}

// park returns a payment that waits for the owner.
func (s site) park(amount json.Number) string {
	status := s.Do(s.Local, "till.pay", map[string]json.Number{"amount": amount})
	require.Equal(s.t, nilwire.StatePendingApproval, status.State, status.Refusal)
	return status.Proposal
}

func envelope(p nilwire.Performative, body string) string {
	return fmt.Sprintf(`{"nil": "0.1", "id": "sentence-1", "performative": %q, "grant": "agent", "workspace": "ws_test",
		"ts": "2026-01-15T09:00:00Z", "trace": "trace-1", "body": %s}`, p, body)
}

type answer struct {
	*httptest.ResponseRecorder
	t *testing.T
}

// at returns the member at a path such as "body.id", as text.
func (a answer) at(path string) string {
	a.t.Helper()
	raw := json.RawMessage(a.Body.Bytes())
	for name := range strings.SplitSeq(path, ".") {
		var members map[string]json.RawMessage
		require.NoError(a.t, json.Unmarshal(raw, &members), "%s in %s", path, a.Body)
		raw = members[name]
	}
	text := string(raw)
	_ = json.Unmarshal(raw, &text) // anything but a string stays as it is written
	return text
}

func (a answer) is(status int) answer {
	a.t.Helper()
	require.Equal(a.t, status, a.Code, "%s", a.Body)
	return a
}

func (a answer) isProblem(status int, code nilwire.Code) answer {
	a.t.Helper()
	a.is(status)
	assert.Equal(a.t, "application/problem+json", a.Header().Get("Content-Type"))
	assert.Equal(a.t, fmt.Sprint(status), a.at("status"))
	assert.Equal(a.t, string(code), a.at("code"))
	return a
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
