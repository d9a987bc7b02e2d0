package validate

import (
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/nilscript-go/nilscript/dsl/guard"
)

// A valueType is what is known of a value before the run. Nil is nothing.
type valueType = guard.Type

var kindsByName = map[string]guard.Kind{
	"null": guard.Null, "boolean": guard.Bool, "integer": guard.Number, "number": guard.Number,
	"string": guard.String, "array": guard.List, "object": guard.Object,
}

// actionOutput is open, since it also holds the result's data, which has no schema.
var actionOutput = &valueType{Kind: guard.Object, Open: true, Members: map[string]*valueType{
	"proposal_id": {Kind: guard.String, Words: true},
	"state":       {Kind: guard.String, Words: true},
	"id":          {Kind: guard.String},
}}

// types holds the type of each place met so far, so that a definition which is
// used many times is read once.
type types map[string]*valueType

// of returns the type of the values that a place describes. An object that
// lists its members has no others, unless its schema invites them.
func (known types) of(p place) *valueType {
	if len(p) == 0 {
		return nil
	}
	var key strings.Builder
	for _, s := range p {
		key.WriteString(s.Location + "\n")
	}
	if t := known[key.String()]; t != nil {
		return t
	}
	t := &valueType{Kind: kindsOf(p), Words: onlyWords(p), Item: known.of(itemsOf(p)), Members: map[string]*valueType{}}
	for _, name := range p.names() {
		t.Members[name] = known.of(p.member(name))
	}
	closed := slices.ContainsFunc(p, func(s *jsonschema.Schema) bool { return s.AdditionalProperties == false })
	patterned := slices.ContainsFunc(p, func(s *jsonschema.Schema) bool { return len(s.PatternProperties) > 0 })
	if t.Open = patterned || p.admits("") || len(t.Members) == 0 && !closed; !patterned {
		t.Rest = known.of(p.member(""))
	}
	known[key.String()] = t
	return t
}

func kindsOf(p place) (kind guard.Kind) {
	for _, name := range p.types() {
		kind |= kindsByName[name]
	}
	for _, s := range p {
		for _, value := range listed(s) {
			kind |= guard.KindOf(value)
		}
		if s.Types == nil && slices.ContainsFunc(slices.Concat(s.AnyOf, s.OneOf), isUntyped) {
			return guard.Any
		}
	}
	if kind == 0 {
		return guard.Any
	}
	return kind
}

func isUntyped(s *jsonschema.Schema) bool {
	return !slices.ContainsFunc(place{}.with(s), func(s *jsonschema.Schema) bool { return s.Types != nil || listed(s) != nil })
}

func listed(s *jsonschema.Schema) []any {
	switch {
	case s.Const != nil:
		return []any{*s.Const}
	case s.Enum != nil:
		return s.Enum.Values
	}
	return nil
}

// onlyWords reports whether a place's strings certainly hold no number.
func onlyWords(p place) bool {
	if len(p) != 1 {
		return false
	}
	if values := listed(p[0]); values != nil {
		return !slices.ContainsFunc(values, func(value any) bool { return guard.TypeOf(value).MayBeNumeric() })
	}
	return p[0].Format != nil && formatWords[p[0].Format.Name] != ""
}

// itemsOf returns the place of every item of a list, or none if they differ by position.
func itemsOf(p place) place {
	if slices.ContainsFunc(p, func(s *jsonschema.Schema) bool { prefix, _ := itemSchemas(s); return len(prefix) > 0 }) {
		return nil
	}
	return p.item(0)
}

// argsType gives each alias the type of its arg.
func argsType(a *Args) *valueType {
	t := types{}.of(a.top)
	for _, alias := range a.aliases {
		t.Members[alias.name] = t.Members[alias.canonical]
	}
	return t
}

func memberType(t *valueType, name string) *valueType {
	if t == nil {
		return nil
	}
	if member, declared := t.Members[name]; declared {
		return member
	}
	return t.Rest
}

func itemType(t *valueType) *valueType {
	if t == nil {
		return nil
	}
	return t.Item
}

// fits reports whether some value of one type could be coerced into another.
func fits(have, want *valueType) bool {
	if have == nil || want == nil {
		return true
	}
	switch both := have.Kind & want.Kind; both {
	case guard.List:
		return fits(have.Item, want.Item)
	case guard.Object:
		for name, member := range have.Members {
			if !fits(member, memberType(want, name)) {
				return false
			}
		}
		return true
	case 0:
		return want.Kind.Has(guard.Number) && have.MayBeNumeric() ||
			want.Kind.Has(guard.Bool) && have.Kind.Has(guard.String) ||
			have.Kind.Has(guard.Number) && want.MayBeNumeric()
	}
	return true
}
