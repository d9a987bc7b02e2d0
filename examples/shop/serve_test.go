package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// TestMain lets a test start this binary as the shop itself.
func TestMain(m *testing.M) {
	if os.Getenv("SHOP_TEST_RUN_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

// A served is a shop in a process of its own.
type served struct {
	ready
	link string

	// stop sends a signal, expects a clean exit, and returns standard error.
	stop func(os.Signal) string
}

func startServing(t *testing.T, flags ...string) served {
	t.Helper()
	args := append([]string{"serve", "--addr", ":0", "--owner-addr", "127.0.0.1:0"}, flags...)
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), os.Args[0], args...)
	cmd.Env = append(os.Environ(), "SHOP_TEST_RUN_MAIN=1")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	stderr, err := cmd.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	var said strings.Builder
	var once sync.Once
	lines := bufio.NewScanner(io.TeeReader(stderr, &said))
	s := served{stop: func(signal os.Signal) string {
		once.Do(func() {
			assert.NoError(t, cmd.Process.Signal(signal))
			_, _ = io.Copy(&said, stderr)
			assert.NoError(t, cmd.Wait(), said.String())
		})
		return said.String()
	}}
	t.Cleanup(func() { s.stop(syscall.SIGTERM) })

	first, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.Regexp(t, `^\{"speaker_url":".+","mcp_url":".+","owner_url":".+","owner_token":".+","tokens":\{.+\}\}\n$`, first)
	require.NoError(t, json.Unmarshal([]byte(first), &s.ready))
	for s.link == "" && lines.Scan() {
		s.link = regexp.MustCompile(`http://\S+/sign-in\S+`).FindString(lines.Text())
	}
	return s
}

func (s served) agent(t *testing.T, token string) *nilhttp.Client {
	t.Helper()
	client, err := nilhttp.NewClient(nilhttp.ClientConfig{URL: s.SpeakerURL, Credential: system.Secret(token), Attempts: 1})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

func (b bearer) client() *http.Client { return &http.Client{Transport: b} }

// ask makes a GET, or a POST if there is a body.
func ask(t *testing.T, client *http.Client, url, body string) (status int, answer string) {
	t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func commit(t *testing.T, agent nilwire.Speaker, verb, args string) nilwire.Status {
	t.Helper()
	p, err := agent.Propose(t.Context(), nilwire.Propose{Verb: verb, Args: json.RawMessage(args)})
	require.NoError(t, err)
	require.Nil(t, p.Refusal)
	status, err := agent.Commit(t.Context(), nilwire.Commit{Proposal: p.ID, Key: p.ID})
	require.NoError(t, err)
	return status
}

func grantFile(t *testing.T, id, workspace string) string {
	t.Helper()
	return fileWith(t, fmt.Sprintf(`{"grant": %q, "workspace": %q, "audience": "third_party_agent", "attended": true,
		"scopes": ["commerce.*"], "budget": {"currency": "SAR", "limit": "10000.00", "spent": "1250.00"}}`, id, workspace))
}

func fileWith(t *testing.T, text string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "grant.json")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

const payment = `{"order_id": "SO-1001", "event": "captured"}`

func approving(proposal string) string {
	return fmt.Sprintf(`{"proposal": %q, "approved": true, "actor": "owner:test"}`, proposal)
}

func TestServeKeepsItsDataAndRenewsItsCredentialsAtEachStart(t *testing.T) {
	for name, open := range map[string]func(testing.TB) testdb.DB{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		t.Run(name, func(t *testing.T) {
			flags := []string{"--db", open(t).DSN, "--grant", grantFile(t, "buyer", "ws_a"), "--grant", grantFile(t, "other", "ws_b")}
			before := startServing(t, append(flags, "--grant", grantFile(t, "dropped", "ws_a"))...)
			require.Len(t, before.Tokens, 3)
			parked := commit(t, before.agent(t, before.Tokens["buyer"]), "commerce.record_payment", payment)
			foreign := commit(t, before.agent(t, before.Tokens["other"]), "commerce.record_payment", payment)
			require.Equal(t, nilwire.StatePendingApproval, parked.State)
			before.stop(syscall.SIGTERM)

			after := startServing(t, flags...)
			for id, token := range before.Tokens {
				_, err := after.agent(t, token).Catalog(t.Context())
				assert.ErrorIs(t, err, system.ErrUnauthenticated, id)
			}
			decide := after.OwnerURL + "/nil/v0.1/decide"
			status, _ := ask(t, bearer(before.OwnerToken).client(), decide, approving(parked.Proposal))
			assert.Equal(t, http.StatusUnauthorized, status)

			_, answer := ask(t, bearer(after.OwnerToken).client(), decide, approving(parked.Proposal))
			assert.Contains(t, answer, `"state":"executed"`)
			_, answer = ask(t, bearer(after.OwnerToken).client(), decide, approving(foreign.Proposal))
			assert.NotContains(t, answer, "executed", "the token is only for the first grant's workspace")

			catalog, err := after.agent(t, after.Tokens["buyer"]).Catalog(t.Context())
			require.NoError(t, err)
			assert.Equal(t, "2500.50", catalog.Budgets[0].Used.String())
		})
	}
}

func TestServeNeedsNoSetUp(t *testing.T) {
	home := t.TempDir()
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(variable, home)
	}
	s := startServing(t)
	for _, base := range []string{s.SpeakerURL, s.OwnerURL} {
		assert.Regexp(t, `^http://127\.0\.0\.1:[1-9]\d*$`, base)
	}
	token := s.Tokens["demo_agent"]

	transport := &mcp.StreamableClientTransport{Endpoint: s.MCPURL, HTTPClient: bearer(token).client()}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	for range 200 { // no rate limit stops these
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "query_commerce_product", Arguments: map[string]string{"sku": "TSHIRT-01"}})
		require.NoError(t, err)
		require.Contains(t, string(nilwire.Args(result.StructuredContent)), `"stock":4`)
	}
	require.NoError(t, session.Close())

	said := s.stop(os.Interrupt)
	assert.Contains(t, said, s.MCPURL)
	assert.NotContains(t, said, token)
	assert.NotContains(t, said, s.OwnerToken)
	dir, err := os.UserConfigDir()
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(dir, "nilscript", "shop.db"))
}

func TestServeLimitsTheRateWhenAsked(t *testing.T) {
	s := startServing(t, "--db", testdb.SQLite(t).DSN, "--rate", "1")
	var statuses []int
	for range 20 {
		status, _ := ask(t, bearer(s.Tokens["demo_agent"]).client(), s.SpeakerURL+"/nil/v0.1/describe", "")
		statuses = append(statuses, status)
	}
	assert.Equal(t, http.StatusOK, statuses[0])
	assert.Contains(t, statuses, http.StatusTooManyRequests)
}

func TestAWrongStartNamesItsCauseAndChangesNothing(t *testing.T) {
	db := testdb.SQLite(t).DSN
	running := startServing(t, "--db", db)
	good := grantFile(t, "buyer", "ws_a")
	separated := fileWith(t, `{"grant": "g", "workspace": "w", "audience": "automation", "scopes": [], "budget": {"currency": "SAR", "limit": "10,000.00"}}`)
	missing := filepath.Join(t.TempDir(), "none.json")

	for name, c := range map[string]struct {
		flags  []string
		status int
		says   []string
	}{
		"a bad grant":     {[]string{"--grant", good, "--grant", separated}, 1, []string{separated, "thousands separator"}},
		"a missing grant": {[]string{"--grant", missing}, 1, []string{missing, "no such file"}},
		"an id twice":     {[]string{"--grant", good, "--grant", grantFile(t, "buyer", "ws_b")}, 1, []string{good, `"buyer"`}},
		"a busy port":     {[]string{"--addr", strings.TrimPrefix(running.SpeakerURL, "http://")}, 1, []string{"--addr", "in use"}},
		"no port":         {[]string{"--owner-addr", "localhost"}, 1, []string{"--owner-addr", "missing port"}},
		"an unknown URL":  {[]string{"--db", "mysql://root:hunter2@localhost/shop"}, 1, []string{"postgres://"}},
		"a stray word":    {[]string{"grant.json"}, 2, []string{`"grant.json"`, "Usage"}},
		"an unknown flag": {[]string{"--port", "1"}, 2, []string{"-port", "Usage"}},
	} {
		t.Run(name, func(t *testing.T) {
			var stdout, stderr strings.Builder
			args := append([]string{"serve", "--db", db, "--addr", ":0", "--owner-addr", ":0"}, c.flags...)
			assert.Equal(t, c.status, run(t.Context(), args, &stdout, &stderr))
			assert.Empty(t, stdout.String())
			assert.NotContains(t, stderr.String(), "hunter2")
			for _, text := range c.says {
				assert.Contains(t, stderr.String(), text)
			}
		})
	}
	_, err := running.agent(t, running.Tokens["demo_agent"]).Catalog(t.Context())
	assert.NoError(t, err)
}
