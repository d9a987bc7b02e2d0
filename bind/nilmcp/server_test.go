package nilmcp_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilmcp"
	"github.com/nilscript-go/nilscript/internal/standard"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

var five = []string{"nil_propose", "nil_commit", "nil_status", "nil_query", "nil_rollback"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A model is an MCP client.
type model struct {
	*mcp.ClientSession
	t *testing.T
}

// overStream connects as over stdio: by lines of JSON on a stream of bytes.
func overStream(t *testing.T, sp nilwire.Speaker) model {
	log := slog.New(slog.DiscardHandler)
	near, far := net.Pipe()
	go func() { _ = nilmcp.NewServer(sp, log).Run(t.Context(), &mcp.IOTransport{Reader: far, Writer: far}) }()
	session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: near, Writer: near}, nil))
	t.Cleanup(func() { _ = session.Close() })
	return model{session, t}
}

// call returns the body in a tool's result, which must be no error.
func (m model) call(tool, arguments string, args ...any) map[string]any {
	m.t.Helper()
	result := must(m.CallTool(m.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(arguments, args...))}))
	require.False(m.t, result.IsError, wiretest.Text(result))
	assert.JSONEq(m.t, wiretest.Text(result), string(must(json.Marshal(result.StructuredContent))))
	return result.StructuredContent.(map[string]any)
}

func (m model) commit(proposal map[string]any) map[string]any {
	return m.call("nil_commit", `{"proposal": %q, "idempotency_key": %[1]q}`, proposal["id"])
}

func (m model) tools() map[string]*mcp.Tool {
	tools := map[string]*mcp.Tool{}
	for _, tool := range must(m.ListTools(m.t.Context(), nil)).Tools {
		require.NotContains(m.t, tools, tool.Name)
		require.Regexp(m.t, `^[a-zA-Z0-9_-]{1,64}$`, tool.Name)
		tools[tool.Name] = tool
	}
	return tools
}

func TestAModelTakesAnActionThroughAgainstALocalOrARemoteSystem(t *testing.T) {
	till := wiretest.NewTill(t, system.Config{})
	server := httptest.NewServer(nilhttp.NewHandler(till.System, nilhttp.Config{}))
	defer server.Close()
	for _, sp := range []nilwire.Speaker{till.Local, must(nilhttp.NewClient(nilhttp.ClientConfig{URL: server.URL, Credential: till.Secret}))} {
		till.Writes.Store(0)
		m := overStream(t, sp)
		require.Contains(t, m.tools(), "propose_till_pay")
		p := m.call("propose_till_pay", `{"amount": 200}`)
		assert.Equal(t, "HIGH", p["tier"])
		assert.Equal(t, "pending_approval", m.commit(p)["state"])
		assert.Zero(t, till.Writes.Load())

		till.Approve(p["id"].(string))
		assert.Equal(t, "executed", m.call("nil_status", `{"proposal": %q}`, p["id"])["state"])
		assert.Equal(t, "IRREVERSIBLE", m.call("nil_rollback", `{"compensation_token": %q, "reason": "agent_repair"}`, p["id"])["code"])
		assert.Equal(t, map[string]any{"a": "b"}, m.call("query_till_echo", `{"a": "b"}`)["data"])
	}
}

func TestTheToolsAreTheFiveAndTheGrantedVerbsAndOnlyCommitWrites(t *testing.T) {
	till := wiretest.NewTill(t, system.Config{})
	m := overStream(t, till.Local)
	tools := m.tools()
	assert.ElementsMatch(t, append(five, "propose_till_note", "propose_till_pay", "propose_till_wipe", "propose_till_wire", "query_till_dump", "query_till_echo"),
		slices.Collect(maps.Keys(tools)))
	for name, tool := range tools {
		assert.Equal(t, name != "nil_commit", tool.Annotations.ReadOnlyHint, name)
	}
	assert.Contains(t, tools["propose_till_note"].Description, "Writes a note.")
	assert.Contains(t, tools["propose_till_pay"].Description, "waits for the owner")
	assert.Equal(t, "private", must(m.ListTools(t.Context(), nil)).CacheScope)

	assert.Equal(t, "proposal", m.call("propose_till_note", `{"text": "a"}`)["outcome"])
	assert.Zero(t, till.Writes.Load(), "a typed tool only proposes, whatever the tier")

	require.NoError(t, till.Owner.Revoke(t.Context(), wiretest.Agent))
	assert.ElementsMatch(t, five, slices.Collect(maps.Keys(m.tools())))
	assert.Equal(t, "SUSPENDED", m.call("propose_till_note", `{"text": "a"}`)["code"])
}

func TestNoToolDecides(t *testing.T) {
	till := wiretest.NewTill(t, system.Config{})
	m := overStream(t, till.Local)
	p := m.call("propose_till_pay", `{"amount": 200}`)
	m.commit(p)
	for _, name := range []string{"nil_decide", "decide", "any", "till_pay", "propose_", "query_till", ""} {
		_, err := m.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: map[string]any{"proposal": p["id"], "approved": true}})
		assert.ErrorContains(t, err, "there is no tool", name)
	}
	assert.Equal(t, "MALFORMED", m.call("nil_commit", `{"proposal": %q, "idempotency_key": "another-key", "approved": true}`, p["id"])["code"])
	assert.Equal(t, "pending_approval", m.call("nil_status", `{"proposal": %q, "state": "approved"}`, p["id"])["state"])
	assert.Zero(t, till.Writes.Load())
}

func TestARefusalIsAResultThatSaysWhatToRepairAndGoesOnRecord(t *testing.T) {
	till := wiretest.NewTill(t, system.Config{})
	m := overStream(t, till.Local)
	for _, c := range []struct{ tool, arguments, code, field string }{
		{"nil_propose", `{"verb": "till.note", "verb": "till.pay", "args": {}}`, "MALFORMED", "verb"},
		{"nil_propose", `{"verb": "till.note", "Verb": "till.pay", "args": {}}`, "MALFORMED", "Verb"},
		{"nil_propose", `{"verb": "till.note", "args": {}, "workspace": "ws_other"}`, "MALFORMED", "workspace"},
		{"nil_commit", `{"proposal_id": "p_12345678", "idempotency_key": "12345678"}`, "MALFORMED", "proposal_id"},
		{"nil_status", `null`, "MALFORMED", "proposal"},
		{"propose_till_note", `{"text": "a", "text": "b"}`, "MALFORMED", "args.text"},
		{"propose_till_note", `["a"]`, "MALFORMED", "args"},
		{"propose_till_note", `{"text": "a", "pin": null}`, "INVALID_ARGS", "pin"},
		{"propose_till_pay", `{"amount": "12"}`, "INVALID_ARGS", "amount"},
		{"propose_vault_open", `{"text": "a"}`, "POLICY_DENIED", ""},
		{"query_till_note", `{"text": "a"}`, "UNKNOWN_VERB", ""},
		{"propose_" + strings.Repeat("x", 39) + "-0123456789abcdef", `{}`, "UNKNOWN_VERB", ""},
	} {
		refusal := m.call(c.tool, "%s", c.arguments)
		assert.Equal(t, c.code, refusal["code"], c.arguments)
		assert.NotEmpty(t, refusal["message"])
		if c.field != "" {
			assert.Equal(t, c.field, refusal["field"])
		}
		assert.EqualValues(t, c.code, till.Last().Code)
	}
}

func TestTheFiveToolsTakeAndReturnTheStandardsBodies(t *testing.T) {
	m := overStream(t, wiretest.NewTill(t, system.Config{}).Local)
	tools := m.tools()
	type outline struct {
		Required   []string
		Properties map[string]struct {
			Type      string
			MinLength int
			Enum      []string
		}
	}
	for _, name := range five {
		var ours, theirs outline
		require.NoError(t, json.Unmarshal(must(json.Marshal(tools[name].InputSchema)), &ours))
		require.NoError(t, json.Unmarshal(standard.Read(t, "standard/nil/"+strings.TrimPrefix(name, "nil_")+".schema.json"), &theirs))
		assert.ElementsMatch(t, theirs.Required, ours.Required, name)
		for member, schema := range ours.Properties {
			require.Contains(t, theirs.Properties, member)
			assert.Equal(t, theirs.Properties[member].Enum, schema.Enum, member)
			assert.Equal(t, theirs.Properties[member].MinLength, schema.MinLength, member)
		}
	}

	p := m.call("nil_propose", `{"verb": "till.pay", "args": {"amount": 200}}`)
	for _, c := range []struct {
		schema string
		body   map[string]any
	}{
		{"proposal", p},
		{"proposal", m.call("nil_query", `{}`)},
		{"status", m.commit(p)},
		{"query-answer", m.call("nil_query", `{"verb": "till.echo"}`)},
	} {
		assert.NoError(t, standard.Schema(t, c.schema+".schema.json")(must(json.Marshal(c.body))))
	}
}

func TestAPanicFailsOneCallAndNotTheProcess(t *testing.T) {
	m := overStream(t, struct{ nilwire.Speaker }{})
	_, err := m.CallTool(t.Context(), &mcp.CallToolParams{Name: "query_till_echo"})
	assert.ErrorContains(t, err, "the system failed")
	_, err = m.ListTools(t.Context(), nil)
	assert.ErrorContains(t, err, "the system failed")
	assert.NotContains(t, err.Error(), "nil pointer")
}
