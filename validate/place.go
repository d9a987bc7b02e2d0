package validate

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A place is every schema that may describe one position in the args, through
// references and whichever alternative is taken.
type place []*jsonschema.Schema

func (p place) with(s *jsonschema.Schema) place {
	if s == nil || slices.Contains(p, s) {
		return p
	}
	p = append(p, s)
	for _, other := range inPlace(s) {
		p = p.with(other)
	}
	return p
}

func (p place) member(name string) (below place) {
	for _, s := range p {
		described := s.Properties[name] != nil
		below = below.with(s.Properties[name])
		for pattern, member := range s.PatternProperties {
			if pattern.MatchString(name) {
				below, described = below.with(member), true
			}
		}
		if !described {
			below = below.with(asSchema(s.AdditionalProperties))
		}
	}
	return below
}

func (p place) item(index int) (below place) {
	for _, s := range p {
		if prefix, rest := itemSchemas(s); index < len(prefix) {
			below = below.with(prefix[index])
		} else {
			below = below.with(rest)
		}
	}
	return below
}

// names lists, sorted, the members that are declared here.
func (p place) names() (names []string) {
	for _, s := range p {
		names = append(slices.AppendSeq(names, maps.Keys(s.Properties)), s.Required...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// admits reports whether a member is declared here, or others are invited.
func (p place) admits(name string) bool {
	return p.requires(name) || slices.ContainsFunc(p, func(s *jsonschema.Schema) bool {
		rest := s.UnevaluatedProperties
		return s.Properties[name] != nil || s.AdditionalProperties == true || rest != nil && (rest.Bool == nil || *rest.Bool)
	}) || len(p.member(name)) > 0
}

func (p place) requires(name string) bool {
	return slices.ContainsFunc(p, func(s *jsonschema.Schema) bool { return slices.Contains(s.Required, name) })
}

// types lists, sorted, the JSON types that are named here.
func (p place) types() (types []string) {
	for _, s := range p {
		if s.Types != nil {
			types = append(types, s.Types.ToStrings()...)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}
