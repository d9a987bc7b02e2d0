package validate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A schema is a compiled JSON Schema whose every keyword takes linear time.
type schema struct {
	root  *jsonschema.Schema
	parts map[string]*jsonschema.Schema // by location, as errors name them
}

const schemaURL = "nil:///args.json"

func newSchema(text json.RawMessage) (*schema, error) {
	text, err := jsonx.FileText(text)
	if err != nil {
		return nil, err
	}
	if fault := jsonx.Check(text, 0); fault != nil {
		return nil, fault
	}
	document, _ := jsonx.Tree(text) // checked above

	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.UseRegexpEngine(compilePattern)
	compiler.UseLoader(noLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	root, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil, err
	}
	s := &schema{root: root, parts: map[string]*jsonschema.Schema{}}
	return s, s.adopt(root, nil)
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("files and URLs are never read; copy the definition into $defs")
}

// adopt indexes a part and those below it. It refuses recursion, with which a
// small input can take exponential time.
func (s *schema) adopt(part *jsonschema.Schema, above []*jsonschema.Schema) error {
	if part == nil {
		return nil
	}
	if slices.Contains(above, part) || part.DynamicRef != nil || part.RecursiveRef != nil {
		return fmt.Errorf("%s is recursive; write out as many levels as the verb accepts", strings.TrimPrefix(part.Location, schemaURL))
	}
	if s.parts[part.Location] != nil {
		return nil
	}
	s.parts[part.Location] = part
	for _, below := range subschemas(part) {
		if err := s.adopt(below, append(above, part)); err != nil {
			return err
		}
	}
	replaceKeywords(part)
	return nil
}

// subschemas lists every schema directly inside s. Some are nil.
func subschemas(s *jsonschema.Schema) []*jsonschema.Schema {
	all := append(inPlace(s), s.Not, s.If, s.PropertyNames, s.Contains, s.UnevaluatedProperties, s.UnevaluatedItems,
		asSchema(s.AdditionalProperties))
	all = slices.AppendSeq(all, maps.Values(s.Properties))
	all = slices.AppendSeq(all, maps.Values(s.PatternProperties))
	prefix, rest := itemSchemas(s)
	return append(append(all, prefix...), rest)
}

// inPlace lists the schemas that may describe the same value as s. Some are nil.
func inPlace(s *jsonschema.Schema) []*jsonschema.Schema {
	all := slices.Concat([]*jsonschema.Schema{s.Ref, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf)
	for _, dependency := range s.Dependencies {
		all = append(all, asSchema(dependency))
	}
	return slices.AppendSeq(all, maps.Values(s.DependentSchemas))
}

// itemSchemas returns the schemas of an array's first items and of the rest, in any draft's spelling.
func itemSchemas(s *jsonschema.Schema) (prefix []*jsonschema.Schema, rest *jsonschema.Schema) {
	switch items := s.Items.(type) {
	case *jsonschema.Schema:
		return nil, items
	case []*jsonschema.Schema:
		return items, asSchema(s.AdditionalItems)
	}
	return s.PrefixItems, s.Items2020
}

func asSchema(keyword any) *jsonschema.Schema {
	s, _ := keyword.(*jsonschema.Schema)
	return s
}
