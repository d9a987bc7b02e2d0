package validate

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// planFrame is the part of a plan's schema that does not depend on the verbs.
//
//go:embed plan_schema.json
var planFrame []byte

// A keywords value is a JSON Schema as open JSON.
type keywords = map[string]any

// PlanSchema returns the JSON Schema of the plans that a grant can run, for a
// model's structured output or a tool's input. It names only the granted verbs,
// each with its args, any of which may be a reference instead.
//
// No schema can see a cycle or a bad reference: [Plans.Check] still decides.
func PlanSchema(catalog nilwire.Catalog) (json.RawMessage, error) {
	tree, _ := jsonx.Tree(planFrame) // tested
	root := tree.(keywords)
	root["properties"].(keywords)["workspace"] = keywords{"const": catalog.Workspace}
	defs := root["$defs"].(keywords)

	var steps, writes []any
	for i := range catalog.Verbs {
		info := &catalog.Verbs[i]
		if !info.Granted {
			continue
		}
		args, err := argsOrReferences(info)
		if err != nil {
			return nil, fmt.Errorf("the args of %s: %w", info.Name, err)
		}
		defs[info.Name] = args
		if steps = append(steps, stepSchema(info, catalog)); !info.Read {
			writes = append(writes, closedSchema(keywords{"verb": keywords{"const": info.Name}, "args": defined(info.Name)}, "verb"))
		}
	}
	for _, t := range []dsl.Type{dsl.Condition, dsl.Parallel, dsl.Foreach, dsl.AwaitApproval, dsl.Wait, dsl.Notify} {
		steps = append(steps, defined(string(t)))
	}
	defs["step"] = keywords{"anyOf": steps}
	if len(writes) > 0 && slices.ContainsFunc(catalog.Verbs, func(v nilwire.VerbInfo) bool { return offsetAllowed(&v, catalog) }) {
		defs["compensate_with"] = keywords{"anyOf": writes}
	}
	return jsonx.Marshal(root)
}

// offsetAllowed reports whether a compensate_with on the verb would ever run.
func offsetAllowed(info *nilwire.VerbInfo, catalog nilwire.Catalog) bool {
	return info.Granted && !info.Read && !undoesItself(info) && slices.Contains(catalog.AutoCompensate, info.Name)
}

func stepSchema(info *nilwire.VerbInfo, catalog nilwire.Catalog) keywords {
	members := keywords{
		"id": defined("id"), "type": keywords{"const": dsl.Query}, "verb": keywords{"const": info.Name}, "args": defined(info.Name),
		"next": defined("next"), "retry_policy": defined("retry_policy"), "on_error": defined("on_error"),
	}
	required := []string{"id", "type", "verb"}
	if !info.Read {
		members["type"], members["skill"] = keywords{"const": dsl.Action}, keywords{"const": skillOf(info)}
		required = append(required, "skill", "args")
	}
	if offsetAllowed(info, catalog) {
		members["compensate_with"] = defined("compensate_with")
	}
	s := closedSchema(members, required...)
	if info.Description != "" {
		s["description"] = info.Description
	}
	return s
}

func defined(name string) keywords { return keywords{"$ref": "#/$defs/" + name} }

func closedSchema(members keywords, required ...string) keywords {
	return keywords{"type": "object", "additionalProperties": false, "required": required, "properties": members}
}

func argsOrReferences(info *nilwire.VerbInfo) (keywords, error) {
	if len(info.Args) == 0 {
		return keywords{"type": "object"}, nil
	}
	if _, err := compile(info.Args); err != nil {
		return nil, err
	}
	tree, _ := jsonx.Tree(info.Args) // it compiled
	s, ok := tree.(keywords)
	if !ok {
		return keywords{"type": "object"}, nil
	}
	if s["$schema"] != nil || bytes.Contains(info.Args, []byte(`"$ref"`)) {
		s["$id"] = "nil:///verbs/" + info.Name // so that its own references stay its own
	}
	admitReferences(s)
	return s, nil
}

// admitReferences lets a reference stand for each member and item under a schema.
func admitReferences(schema any) {
	orReference := func(s any) keywords {
		admitReferences(s)
		return keywords{"anyOf": []any{s, keywords{"type": "string", "pattern": `^\$\.`}}}
	}
	s, _ := schema.(keywords)
	members, _ := s["properties"].(keywords)
	for name, member := range members {
		members[name] = orReference(member)
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		if each, ok := s[keyword].(keywords); ok && each["not"] == nil {
			s[keyword] = orReference(each)
		}
	}
	for _, keyword := range []string{"$defs", "definitions"} {
		named, _ := s[keyword].(keywords)
		for _, definition := range named {
			admitReferences(definition)
		}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		alternatives, _ := s[keyword].([]any)
		for _, alternative := range alternatives {
			admitReferences(alternative)
		}
	}
}
