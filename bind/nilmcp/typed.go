package nilmcp

import (
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nilscript-go/nilscript/bind/internal/gate"
	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

const (
	proposePrefix = "propose_"
	queryPrefix   = "query_"

	maxNameChars = 64 // what the strictest clients take
	hashChars    = 16
)

// ToolName returns the name of a verb's typed tool: propose_commerce_create_product
// for a write, and query_commerce_get_product for a read. A name that would pass
// 64 characters is cut, and ends with a hyphen and a hash of the verb's.
//
// No two verbs share a name, since a profile has no underscore and no verb a hyphen.
func ToolName(v nilwire.VerbInfo) string {
	prefix := proposePrefix
	if v.Read {
		prefix = queryPrefix
	}
	name := prefix + strings.Replace(v.Name, ".", "_", 1)
	if len(name) <= maxNameChars {
		return name
	}
	return name[:maxNameChars-1-hashChars] + "-" + digest.Of([]byte(v.Name))[:hashChars]
}

// typedStep works from the name alone, so a call costs no catalog unless its name
// was cut. Whether the verb exists and is granted is for the system to say.
func typedStep(name string) gate.Step {
	rest, read := strings.CutPrefix(name, queryPrefix)
	if !read {
		rest = strings.TrimPrefix(name, proposePrefix)
	}
	verb := nilwire.VerbInfo{Name: strings.Replace(rest, "_", ".", 1), Read: read}
	switch {
	case rest == name:
		return nil
	case nilwire.IsVerbName(verb.Name):
		return say(verb)
	case len(name) == maxNameChars && name[maxNameChars-1-hashChars] == '-':
		return lookUp(name)
	default:
		return nil
	}
}

func say(v nilwire.VerbInfo) gate.Step {
	return func(ctx context.Context, sp nilwire.Speaker, args []byte) (gate.Reply, error) {
		if v.Read {
			return gate.OfAnswer(sp.Query(ctx, nilwire.Query{Verb: v.Name, Args: args}))
		}
		return gate.OfProposal(sp.Propose(ctx, nilwire.Propose{Verb: v.Name, Args: args}))
	}
}

func lookUp(name string) gate.Step {
	return func(ctx context.Context, sp nilwire.Speaker, args []byte) (gate.Reply, error) {
		catalog, err := sp.Catalog(ctx)
		if err != nil || catalog.Refusal != nil {
			return gate.OfRefusal(catalog.Refusal), err
		}
		for _, v := range catalog.Verbs {
			if ToolName(v) == name {
				return say(v)(ctx, sp, args)
			}
		}
		return gate.Decline(ctx, sp, "", nilwire.Refuse(nilwire.CodeUnknownVerb, "no verb has the tool %s", jsonx.Quote(name)))
	}
}

func typedTool(v nilwire.VerbInfo, schemas *plainSchemas) *mcp.Tool {
	schema, rules := schemas.of(v)
	var lines []string
	add := func(when bool, format string, args ...any) {
		if when {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	add(v.Description != "", "%s", v.Description)
	add(v.Read, "Reads %s, and changes nothing.", v.Name)
	add(!v.Read, "Previews %s, and changes nothing: carry the proposal out with nil_commit. It is %s, and its tier is at least %s.", v.Name, v.Reversibility, v.Tier)
	add(v.Tier.NeedsApproval(), "It waits for the owner's approval.")
	add(v.ExplicitRequest, "Use it only when a person has asked for it.")
	add(v.Deprecated != "", "Deprecated: %s", v.Deprecated)
	add(rules != nil, "The arguments must also fit this JSON Schema: %s", rules)
	return &mcp.Tool{Name: ToolName(v), Title: v.Name, Description: strings.Join(lines, "\n"), InputSchema: schema, Annotations: hints(false)}
}
