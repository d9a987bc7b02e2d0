package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// PlanBrief returns a short text for the prompt of a model that writes plans:
// the verbs that the grant can use, each with its args and its answer or its tier.
func PlanBrief(catalog nilwire.Catalog) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Plans for the workspace %s may use only these verbs. "+
		`A member marked ? may be absent, and money is {"amount": "12.50", "currency": "SAR"}.`+"\n", jsonx.Quote(catalog.Workspace))
	for _, section := range []struct {
		read    bool
		heading string
	}{
		{true, "Queries, each with what $.step_N.output holds:"},
		{false, "Actions. The output has proposal_id, state, id and the result's data. HIGH and CRITICAL wait for the owner, and a large amount may raise a tier:"},
	} {
		heading := "\n" + section.heading + "\n"
		for i := range catalog.Verbs {
			if info := &catalog.Verbs[i]; info.Granted && info.Read == section.read {
				b.WriteString(heading + "- " + signature(info) + "\n")
				heading = ""
			}
		}
	}
	return b.String()
}

func signature(info *nilwire.VerbInfo) string {
	line := info.Name + " " + sketchOf(info.Args)
	if info.Read {
		line += " → " + sketchOf(info.Answer)
	} else {
		line += fmt.Sprintf(", skill %q", skillOf(info))
	}
	if info.Tier != 0 {
		line += ", " + info.Tier.String()
	}
	if info.Reversibility != "" {
		line += ", " + string(info.Reversibility)
	}
	if info.Description != "" {
		line += ". " + info.Description
	}
	if info.Deprecated != "" {
		line += " (deprecated: " + info.Deprecated + ")"
	}
	return strings.Join(strings.Fields(line), " ") // a description stays on its verb's line
}

// sketchDepth shows lists of objects as deep as a reference can go, and no deeper.
const sketchDepth = 6

func sketchOf(schema []byte) string {
	compiled, err := compile(schema)
	if err != nil {
		return "{…}"
	}
	return sketch(place{}.with(compiled.root), sketchDepth)
}

// sketch writes a type much as TypeScript would.
func sketch(p place, depth int) string {
	var values []string
	for _, s := range p {
		for _, value := range listed(s) {
			values = append(values, choices([]any{value}))
		}
	}
	types := p.types()
	switch {
	case len(values) > 0:
		return some(values, "|")
	case slices.Equal(p.names(), []string{"amount", "currency"}):
		return "money"
	case depth == 0:
		return "…"
	case len(p.names()) > 0 || slices.Equal(types, []string{"object"}):
		return sketchMembers(p, depth)
	case slices.Contains(types, "array"):
		return "[" + sketch(p.item(0), depth-1) + "]"
	case len(types) == 0:
		return "any"
	}
	if i := slices.IndexFunc(p, func(s *jsonschema.Schema) bool { return s.Format != nil }); i >= 0 {
		return p[i].Format.Name
	}
	return strings.Join(types, "|")
}

func sketchMembers(p place, depth int) string {
	var required, optional []string
	for _, name := range p.names() {
		member := p.member(name)
		text := ": " + sketch(member, depth-1)
		if len(member) > 0 && member[0].Description != "" {
			text += " (" + strings.TrimSuffix(member[0].Description, ".") + ")"
		}
		if slices.Contains(p[0].Required, name) || p[0].Ref != nil && p.requires(name) {
			required = append(required, name+text)
		} else {
			optional = append(optional, name+"?"+text)
		}
	}
	return "{" + strings.Join(append(required, optional...), ", ") + "}"
}
