package wiretest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilmcp"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// MCP is [HTTP] by way of the MCP handler and the official SDK's client.
//
// What MCP has no way to say goes to the speaker in-process: DryRun, Watch and
// Catalog; a header that names another grant or workspace; and a malformed body
// that the SDK cannot send.
func MCP(t testing.TB, sys *system.System, workspace, grantID string) nilwire.Speaker {
	t.Helper()
	url := serve(t, nilmcp.NewHandler(sys, nilmcp.Config{Logger: logger(t)}))
	return mcpSpeaker{sys.Speaker(workspace, grantID), Connect(t, url, issue(t, sys, workspace, grantID))}
}

// Stdio is [MCP] by way of a command, built at a path, that speaks to a loopback server.
func Stdio(t testing.TB, command string, sys *system.System, workspace, grantID string) nilwire.Speaker {
	t.Helper()
	url := serve(t, nilhttp.NewHandler(sys, nilhttp.Config{Logger: logger(t)}))
	return mcpSpeaker{sys.Speaker(workspace, grantID), Launch(t, command, url, grantID, issue(t, sys, workspace, grantID))}
}

// Launch is [Connect] to "nilscript mcp", which it starts.
func Launch(t testing.TB, command, url, grantID string, credential system.Secret) *mcp.ClientSession {
	t.Helper()
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), command, "mcp", "--url", url, "--grant", grantID)
	cmd.Env = append(os.Environ(), "NIL_TOKEN="+string(credential))
	return connect(t, &mcp.CommandTransport{Command: cmd})
}

// Connect returns a session of the official SDK's client, until the test ends.
func Connect(t testing.TB, url string, credential system.Secret) *mcp.ClientSession {
	t.Helper()
	transport := bearer{credential, &http.Transport{MaxIdleConnsPerHost: 256}}
	t.Cleanup(transport.next.CloseIdleConnections)
	return connect(t, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: transport}})
}

func connect(t testing.TB, transport mcp.Transport) *mcp.ClientSession {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "wiretest"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() }) // the test may have closed the system under it
	return session
}

type bearer struct {
	credential system.Secret
	next       *http.Transport
}

// RoundTrip turns a problem into an error, which the SDK passes on without
// ending its session.
func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b.credential))
	resp, err := b.next.RoundTrip(r)
	if err != nil || resp.Header.Get("Content-Type") != "application/problem+json" {
		return resp, err
	}
	defer resp.Body.Close()
	problem := new(nilhttp.Problem)
	return nil, errors.Join(problem, json.NewDecoder(resp.Body).Decode(problem))
}

type mcpSpeaker struct {
	local   *system.Speaker
	session *mcp.ClientSession
}

func (s mcpSpeaker) Propose(ctx context.Context, p nilwire.Propose) (nilwire.Proposal, error) {
	if !s.carries(ctx, p.Args, p.Verb) {
		return s.local.Propose(ctx, p)
	}
	return call(ctx, s, "nil_propose", sentence(p.Verb, p.Args), nilwire.DecodeReply[nilwire.Proposal])
}

func (s mcpSpeaker) Commit(ctx context.Context, c nilwire.Commit) (nilwire.Status, error) {
	if !s.carries(ctx, nil, c.Proposal, c.Key) {
		return s.local.Commit(ctx, c)
	}
	return call(ctx, s, "nil_commit", c, nilwire.DecodeReply[nilwire.Status])
}

func (s mcpSpeaker) Status(ctx context.Context, proposal string) (nilwire.Status, error) {
	if !s.carries(ctx, nil, proposal) {
		return s.local.Status(ctx, proposal)
	}
	return call(ctx, s, "nil_status", nilwire.Status{Proposal: proposal}, nilwire.DecodeReply[nilwire.Status])
}

func (s mcpSpeaker) Query(ctx context.Context, q nilwire.Query) (nilwire.Answer, error) {
	if !s.carries(ctx, q.Args, q.Verb) {
		return s.local.Query(ctx, q)
	}
	return call(ctx, s, "nil_query", sentence(q.Verb, q.Args), nilwire.DecodeReply[nilwire.Answer])
}

func (s mcpSpeaker) Rollback(ctx context.Context, r nilwire.Rollback) (nilwire.Proposal, error) {
	if !s.carries(ctx, nil, r.Token, r.Key, string(r.Reason)) {
		return s.local.Rollback(ctx, r)
	}
	return call(ctx, s, "nil_rollback", r, nilwire.DecodeReply[nilwire.Proposal])
}

func (s mcpSpeaker) DryRun(ctx context.Context, p nilwire.Propose) (nilwire.Proposal, error) {
	return s.local.DryRun(ctx, p)
}

func (s mcpSpeaker) Watch(ctx context.Context, proposal string, from nilwire.State) (nilwire.Status, error) {
	return s.local.Watch(ctx, proposal, from)
}

func (s mcpSpeaker) Catalog(ctx context.Context) (nilwire.Catalog, error) {
	return s.local.Catalog(ctx)
}

// carries reports whether MCP can say a sentence with this header, args and text.
func (s mcpSpeaker) carries(ctx context.Context, args json.RawMessage, texts ...string) bool {
	h, own := nilwire.HeaderFrom(ctx), s.local.Header()
	for _, text := range append(texts, h.ID, h.Trace) {
		if !utf8.ValidString(text) {
			return false
		}
	}
	if len(args) > 0 && json.Unmarshal(args, new(any)) != nil { // the SDK's client reads them so, floats and all
		return false
	}
	return (h.Grant == "" || h.Grant == own.Grant) && (h.Workspace == "" || h.Workspace == own.Workspace)
}

// sentence is a body whose args go out as they are, with any duplicate key.
func sentence(verb string, args json.RawMessage) map[string]any {
	if len(args) == 0 {
		args = json.RawMessage("{}")
	}
	return map[string]any{"verb": verb, "args": args}
}

// call reads a result's text, since the SDK's client rounds the numbers in its structured content.
func call[T any](ctx context.Context, s mcpSpeaker, tool string, body any, decode func([]byte) (T, *nilwire.Refusal)) (none T, err error) {
	h := nilwire.HeaderFrom(ctx)
	result, err := s.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: body, Meta: mcp.Meta{nilmcp.MetaID: h.ID, nilmcp.MetaTrace: h.Trace}})
	var text []byte
	switch problem, _ := errors.AsType[*nilhttp.Problem](err); {
	case problem != nil && problem.Refusal() != nil:
		text = nilwire.Args(nilwire.Proposal{Refusal: problem.Refusal()})
	case err != nil:
		return none, err
	case result.IsError:
		problem = new(nilhttp.Problem)
		return none, errors.Join(problem, json.Unmarshal([]byte(Text(result)), problem))
	default:
		text = []byte(Text(result))
	}
	answer, fault := decode(text)
	if fault != nil {
		return none, fmt.Errorf("wiretest: the result of %s is not NIL: %s", tool, fault.Message)
	}
	return answer, nil
}

// Text returns the text of one of our tools' results.
func Text(result *mcp.CallToolResult) string { return result.Content[0].(*mcp.TextContent).Text }
