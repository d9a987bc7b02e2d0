package nilmcp

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

type object = map[string]any

// compound are the keywords that models' APIs refuse at the top of a tool's schema.
var compound = []string{"$ref", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "enum", "const", "dependentSchemas", "dependencies"}

// rulesDef is the definition that keeps them, for references that point inside one.
const rulesDef = "nil_rules"

// plainSchemas remembers the latest of each verb.
type plainSchemas struct{ byVerb sync.Map }

func (s *plainSchemas) of(v nilwire.VerbInfo) (plain, rules json.RawMessage) {
	type forms struct{ full, plain, rules json.RawMessage }
	found, _ := s.byVerb.Load(v.Name)
	f, _ := found.(forms)
	if found == nil || !bytes.Equal(f.full, v.Args) {
		f.full = v.Args
		f.plain, f.rules = plainSchema(v.Args)
		s.byVerb.Store(v.Name, f)
	}
	return f.plain, f.rules
}

// plainSchema turns a verb's schema into a plain object schema, with the
// properties of all its branches, and the rules that this leaves out, if any.
// The plain one is only a guide: the system enforces the whole.
func plainSchema(full json.RawMessage) (plain, rules json.RawMessage) {
	tree, _ := jsonx.Tree(full)
	root, _ := tree.(object)
	f := flattener{root: root, variants: map[string][]any{}, followed: map[string]bool{}}
	f.collect(root, true)

	schema, left := object{}, object{}
	for keyword, value := range root {
		if slices.Contains(compound, keyword) {
			left[keyword] = value
		} else {
			schema[keyword] = value
		}
	}
	schema["type"], schema["properties"] = "object", f.properties()
	if f.required != nil {
		schema["required"] = f.required
	}
	if len(left) == 0 {
		return nilwire.Args(schema), nil
	}
	return repoint(schema, left), nilwire.Args(left)
}

// repoint encodes a schema, with the rules kept as a definition if it refers to a part of them.
func repoint(schema, rules object) json.RawMessage {
	var moves []string
	plain := nilwire.Args(schema)
	referred := false
	for keyword := range rules {
		from := `"$ref":"#/` + keyword
		moves = append(moves, from, `"$ref":"#/$defs/`+rulesDef+"/"+keyword)
		referred = referred || bytes.Contains(plain, []byte(from))
	}
	if !referred {
		return plain
	}
	defs := object{rulesDef: rules}
	own, _ := schema["$defs"].(object)
	maps.Copy(defs, own)
	schema["$defs"] = defs
	return json.RawMessage(strings.NewReplacer(moves...).Replace(string(nilwire.Args(schema))))
}

// A flattener gathers what a schema and its branches say of the members of one object.
type flattener struct {
	root     object
	variants map[string][]any // the schemas that each property has in some branch
	required []any
	followed map[string]bool // references
}

// collect takes in one branch. If every valid object fits it, it is certain.
func (f *flattener) collect(branch any, certain bool) {
	schema, _ := branch.(object)
	properties, _ := schema["properties"].(object)
	for name, property := range properties {
		f.variants[name] = appendNew(f.variants[name], property)
	}
	if required, _ := schema["required"].([]any); certain {
		for _, name := range required {
			f.required = appendNew(f.required, name)
		}
	}
	if ref, ok := schema["$ref"].(string); ok && !f.followed[ref] {
		f.followed[ref] = true
		f.collect(f.resolve(ref), certain)
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := schema[keyword].([]any)
		for _, b := range branches {
			f.collect(b, certain && keyword == "allOf")
		}
	}
	for _, keyword := range []string{"then", "else"} {
		if b, ok := schema[keyword]; ok {
			f.collect(b, false)
		}
	}
}

func appendNew(list []any, v any) []any {
	if slices.ContainsFunc(list, func(other any) bool { return reflect.DeepEqual(other, v) }) {
		return list
	}
	return append(list, v)
}

// resolve follows a JSON Pointer within the schema, or returns nil.
func (f *flattener) resolve(ref string) (node any) {
	pointer, ok := strings.CutPrefix(ref, "#/")
	if pointer, _ = url.PathUnescape(pointer); !ok {
		return nil
	}
	node = f.root
	for token := range jsontext.Pointer("/" + pointer).Tokens() {
		members, _ := node.(object)
		items, _ := node.([]any)
		node = members[token]
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(items) {
			node = items[i]
		}
	}
	return node
}

// properties gives each one an object as its schema, since clients take no
// boolean there. What the top level says of one holds in every branch.
func (f *flattener) properties() object {
	own, _ := f.root["properties"].(object)
	properties := object{}
	for name, variants := range f.variants {
		variants = slices.DeleteFunc(variants, func(v any) bool { return v == false })
		switch top, declared := own[name].(object); {
		case declared && len(top) > 0:
			properties[name] = top
		case len(variants) == 0 || own[name] == false:
		case slices.Contains(variants, any(true)):
			properties[name] = object{}
		case len(variants) == 1:
			properties[name] = variants[0]
		default:
			properties[name] = object{"anyOf": variants}
		}
	}
	return properties
}
