package checklist

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilmcp"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// overMCP runs a step in a session on the agent's credential.
func (a *agent) overMCP(step func(*mcp.ClientSession)) {
	if a.mcpURL == "" {
		a.lacks("It needs the path of the server's MCP binding.")
	}
	transport := &mcp.StreamableClientTransport{Endpoint: a.mcpURL, HTTPClient: a.client(a.secret), DisableStandaloneSSE: true}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "nilscript-conformance"}, nil).Connect(a.ctx, transport, nil)
	a.must(err)
	defer session.Close()
	step(session)
}

// callTool returns a tool's result as JSON, or nothing if the call failed.
func (a *agent) callTool(session *mcp.ClientSession, name string, with any) string {
	result, err := session.CallTool(a.ctx, &mcp.CallToolParams{Name: name, Arguments: encode(with)})
	if err != nil || result.IsError {
		return ""
	}
	return string(encode(result))
}

func mcpIsBounded(t *trial) {
	t.each("whose schema the catalog gives", own, func(a *agent, s sample) {
		a.overMCP(func(session *mcp.ClientSession) {
			tools := a.tools(session)
			sound := args{"verb": encode(s.Verb), "args": encode(s.args())}
			a.proposal(s.Verb, s.args())
			a.expect(holds("expires_at", a.callTool(session, "nil_propose", sound)), "nil_propose did not answer with a proposal")
			a.expect(!holds("expires_at", a.callTool(session, "nil_propose", sound.with("workspace", "ws_"+unique()))), "nil_propose took a workspace")

			tool := tools[nilmcp.ToolName(s.info)]
			if s.info.Args == nil || tool == nil {
				return
			}
			offered := jsonx.Parse(encode(tool.InputSchema)).Object().Get("properties").Object()
			for name := range jsonx.Parse(s.info.Args).Object().Get("properties").Object().All() {
				a.expect(offered.Get(name).Present(), "the tool %s lacks the arg %s", tool.Name, name)
			}
			a.saw("No tool decides, nil_propose took no workspace, and each verb's tool had the args of its schema.")
		})
	})
}

func (a *agent) tools(session *mcp.ClientSession) map[string]*mcp.Tool {
	tools := map[string]*mcp.Tool{}
	for tool, err := range session.Tools(a.ctx, nil) {
		a.must(err)
		decides := strings.HasPrefix(tool.Name, "nil_") && holds("decide", tool.Name) || tool.Name == "decide"
		a.expect(!decides, "MCP offers the tool %s", tool.Name)
		tools[tool.Name] = tool
	}
	for _, name := range []string{"nil_propose", "nil_commit", "nil_status", "nil_query"} {
		a.expect(tools[name] != nil, "MCP lacks the tool %s", name)
	}
	return tools
}

func secretsStayInside(t *trial) {
	a := t.probing("an upstream credential to look for")
	sound := nilwire.Propose{Verb: probePay, Args: encode(anAccount)}
	p := a.park(probePay, anAccount)
	said := []string{string(encode(p)), a.page(p), string(encode(a.stored(p))), string(a.send("propose", a.envelope(nilwire.PROPOSE, sound)).body)}
	done := a.finish(p) // which the verb refuses unless it has the key
	said = append(said, string(encode(done)), string(encode(a.events())), string(encode(a.tenant.notices.all())), string(a.export()))
	a.overMCP(func(session *mcp.ClientSession) { said = append(said, a.callTool(session, "nil_propose", sound)) })
	a.expect(!holds(upstreamKey, slices.Concat(said, a.rig.logged.all())...), "a secret fact left the system")

	own := args{"account": encode(accountID), "key": encode("the agent's own")}
	a.refused(a.propose(probePay, own).Refusal, "an upstream key from the agent", nilwire.CodeInvalidArgs)
	a.saw("A key held as a secret fact reached its verb, and no answer, event, notice, page, export or log. An agent could not supply one.")
}

func credentialsRotate(t *trial) {
	a := t.probing(anOwner)
	a.expect(strings.HasPrefix(string(a.secret), "nil_sk_"), "a credential lacks the prefix nil_sk_")
	extra, extraSecret, _ := a.enrol()
	a.must(a.owner.RevokeCredential(a.ctx, agentID, extra.ID))
	a.expect(!a.admits(extraSecret) && a.admits(a.secret), "revoking one credential did not end that one alone")

	_, next, err := a.owner.RotateCredentials(a.ctx, agentID, time.Hour)
	a.must(err)
	a.expect(a.admits(a.secret) && a.admits(next), "during a rotation, not both credentials work")
	a.advance(time.Hour + time.Second)
	a.expect(!a.admits(a.secret) && a.admits(next), "after a rotation, the new credential is not the only one that works")
	a.saw("Credentials start with nil_sk_. One was revoked alone, and in a rotation both worked until the overlap ended.")
}

func (a *agent) admits(credential system.Secret) bool {
	return a.fetch(a.url+nilhttp.Prefix+"describe", credential, nil).status == http.StatusOK
}

func revocationSpreads(t *trial) {
	a := t.probing("a second node")
	node, err := system.New(a.rig.secondNode())
	a.must(err)
	defer func() { a.must(node.Close(a.ctx)) }()

	credential, secret, _ := a.enrol()
	speaker, err := node.Authenticate(a.ctx, string(secret))
	a.must(err)
	there := *a
	there.speaker = speaker
	there.proposal(probeNote, aNote)
	a.must(a.owner.RevokeCredential(a.ctx, agentID, credential.ID))
	p, err := speaker.Propose(a.ctx, nilwire.Propose{Verb: probeNote, Args: encode(aNote)})
	a.expect(err != nil || p.Refusal != nil, "another node still takes a revoked credential")

	there.speaker = node.Speaker(a.who.Workspace, agentID)
	there.proposal(probeNote, aNote)
	a.must(a.owner.Revoke(a.ctx, agentID))
	a.refused(there.propose(probeNote, aNote).Refusal, "a revoked grant on another node", nilwire.CodeSuspended)
	a.saw("A second engine on the same store refused the next sentence of a revoked credential, and of a revoked grant.")
}

func credentialsAreHidden(t *trial) {
	a := t.probing("the system's store and logs")
	a.finish(a.proposal(probePay, anAccount))
	a.propose(probeNote, note{mishapDown})
	a.expect(a.admits(a.secret) && !a.admits(a.secret+"x"), "the server cannot tell a credential from a wrong one")

	// The end of a credential is its random part, whatever comes before.
	const random = 20
	kept := slices.Concat(a.tenant.written.all(), a.rig.logged.all(), []string{string(encode(a.events()))})
	a.expect(holds(agentID, kept...), "the kit saw nothing stored")
	a.expect(!holds(string(a.secret[len(a.secret)-random:]), kept...), "a credential is stored or logged in the clear")
	a.saw("A credential was in nothing that the engine stored, logged or emitted.")
	t.result.Operator = "How upstream tokens are encrypted at rest. A secret fact is stored with its proposal as the verb gave it."
}
