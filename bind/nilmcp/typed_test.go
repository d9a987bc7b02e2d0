package nilmcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilmcp"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

// named is a read that answers with its own name.
func named(name, schema string) verb.Verb {
	return verb.DynamicRead{
		Name: name, Args: json.RawMessage(schema), Answer: json.RawMessage(`{"type": "object"}`),
		Run: func(context.Context, verb.Call, json.RawMessage) (json.RawMessage, error) {
			return nilwire.Args(map[string]string{"verb": name}), nil
		},
	}
}

func TestEachVerbHasAToolOfItsOwnHoweverAlikeOrLongTheirNames(t *testing.T) {
	long := "till." + strings.Repeat("very_", 30)
	names := []string{"till.a_b", "till.a__b", "till._a_b", "tilla.b", "query.till_a_b", long + "a", long + "b", long[:58], long[:59]}
	var verbs []verb.Verb
	for _, name := range names {
		verbs = append(verbs, named(name, `{"type": "object"}`))
	}
	till := wiretest.NewTill(t, system.Config{Verbs: verbs})
	m := overStream(t, till.Grant(grant.Grant{Scopes: names}))
	tools := m.tools()
	assert.Len(t, tools, len(five)+len(names))
	for _, name := range names {
		tool := nilmcp.ToolName(nilwire.VerbInfo{Name: name, Read: true})
		assert.Equal(t, name, tools[tool].Title)
		assert.Equal(t, map[string]any{"verb": name}, m.call(tool, `{}`)["data"])
	}
}

func TestAToolsSchemaIsAPlainObjectWhileTheWholeIsEnforced(t *testing.T) {
	for name, c := range map[string]struct{ full, plain, good, bad string }{
		"a plain one is as declared": {
			full:  `{"type": "object", "properties": {"id": {"type": "integer", "maximum": 99}}, "required": ["id"], "additionalProperties": false}`,
			plain: `{"type": "object", "properties": {"id": {"type": "integer", "maximum": 99}}, "required": ["id"], "additionalProperties": false}`,
			good:  `{"id": 1}`, bad: `{"id": 100}`,
		},
		"one of two members": {
			full:  `{"type": "object", "properties": {"id": {"type": "string"}, "sku": {"type": "string"}}, "oneOf": [{"required": ["id"]}, {"required": ["sku"]}]}`,
			plain: `{"type": "object", "properties": {"id": {"type": "string"}, "sku": {"type": "string"}}}`,
			good:  `{"sku": "A-1"}`, bad: `{"id": "1", "sku": "A-1"}`,
		},
		"branches with members of their own": {
			full: `{"type": "object", "oneOf": [
				{"properties": {"by": {"const": "id"}, "id": {"type": "integer"}}, "required": ["by", "id"]},
				{"properties": {"by": {"const": "sku"}, "sku": {"type": "string"}, "id": false}, "required": ["by", "sku"]}]}`,
			plain: `{"type": "object", "properties": {"by": {"anyOf": [{"const": "id"}, {"const": "sku"}]}, "id": {"type": "integer"}, "sku": {"type": "string"}}}`,
			good:  `{"by": "id", "id": 7}`, bad: `{"by": "id", "sku": "A-1"}`,
		},
		"a reference, and a member that may be anything": {
			full: `{"type": "object", "allOf": [{"$ref": "#/$defs/base"}], "properties": {"extra": true},
				"$defs": {"base": {"properties": {"id": {"type": "integer"}}, "required": ["id"]}}}`,
			plain: `{"type": "object", "properties": {"id": {"type": "integer"}, "extra": {}}, "required": ["id"],
				"$defs": {"base": {"properties": {"id": {"type": "integer"}}, "required": ["id"]}}}`,
			good: `{"id": 7, "extra": [1]}`, bad: `{}`,
		},
		"a reference into a branch": {
			full: `{"type": "object", "properties": {"to": {"$ref": "#/anyOf/0/properties/from"}}, "anyOf": [{"properties": {"from": {"type": "integer"}}}]}`,
			plain: `{"type": "object", "properties": {"from": {"type": "integer"}, "to": {"$ref": "#/$defs/nil_rules/anyOf/0/properties/from"}},
				"$defs": {"nil_rules": {"anyOf": [{"properties": {"from": {"type": "integer"}}}]}}}`,
			good: `{"to": 7}`, bad: `{"to": "7"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := overStream(t, wiretest.NewTill(t, system.Config{Verbs: []verb.Verb{named("till.find", c.full)}}).Local)
			tool := m.tools()["query_till_find"]
			plain := must(json.Marshal(tool.InputSchema))
			assert.JSONEq(t, c.plain, string(plain))
			assert.Equal(t, strings.Contains(c.full, "Of"), strings.Contains(tool.Description, "must also fit"))

			compiler := jsonschema.NewCompiler()
			require.NoError(t, compiler.AddResource("urn:tool", must(jsonschema.UnmarshalJSON(bytes.NewReader(plain)))))
			assert.NoError(t, must(compiler.Compile("urn:tool")).Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(c.good)))))
			assert.Contains(t, m.call(tool.Name, "%s", c.good), "data")
			assert.Equal(t, "INVALID_ARGS", m.call(tool.Name, "%s", c.bad)["code"])
		})
	}
}

// A changing speaker has one verb, whose schema is what it is set to.
type changing struct {
	nilwire.Speaker
	schema atomic.Value
}

func (c *changing) Catalog(context.Context) (nilwire.Catalog, error) {
	return nilwire.Catalog{Verbs: []nilwire.VerbInfo{{Name: "till.find", Read: true, Granted: true, Args: []byte(c.schema.Load().(string))}}}, nil
}

func TestAToolFollowsItsVerbsSchema(t *testing.T) {
	sp := new(changing)
	m := overStream(t, sp)
	for _, member := range []string{"sku", "sku", "barcode"} {
		schema := `{"type": "object", "properties": {"` + member + `": {"type": "string"}}}`
		sp.schema.Store(schema)
		assert.JSONEq(t, schema, string(nilwire.Args(m.tools()["query_till_find"].InputSchema)))
	}
}
