package validate

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// problem words a fault so that it reads on from its path: what is wanted, what
// was sent, and the repair where that is not plain.
func (f *faults) problem(fault fault, at site) string {
	switch k := fault.kind.(type) {
	case unknownMember:
		return unknown(fault.at[len(fault.at)-1], at.parent.names())
	case missingMember:
		return missing(k.because, at.place)
	}
	if at.value == nil && at.optional {
		return "cannot be null; leave it out instead"
	}
	switch k := fault.kind.(type) {
	case *kind.Type:
		return wrongType(at.value, k.Want)
	case *kind.Enum:
		return notListed(at.value, k.Want)
	case *kind.Const:
		return notListed(at.value, []any{k.Want})
	case *kind.Format:
		return fmt.Sprintf("must be %s, not %s", formatName(k.Want), show(at.value))
	case *kind.Pattern:
		return fmt.Sprintf("must match the pattern %s, which %s does not", k.Want, show(at.value))
	case *kind.UniqueItems:
		return fmt.Sprintf("must not repeat an item, but [%d] and [%d] are equal", k.Duplicates[0], k.Duplicates[1])
	case *kind.PropertyNames:
		return "has a name that is not allowed here"
	case *kind.FalseSchema:
		return "is not allowed here; leave it out"
	case *kind.Not:
		return forbidden(f.schema.parts[fault.source.SchemaURL].Not, at.value)
	case *kind.AnyOf:
		return f.noAlternative(f.schema.parts[fault.source.SchemaURL].AnyOf, fault.source, at)
	case *kind.OneOf:
		alternatives := f.schema.parts[fault.source.SchemaURL].OneOf
		if both := k.Subschemas; len(both) == 2 {
			return fmt.Sprintf("must fit exactly one alternative, but fits both %s and %s", label(alternatives, both[0]), label(alternatives, both[1]))
		}
		return f.noAlternative(alternatives, fault.source, at)
	}
	return outOfBounds(fault.kind, at.value)
}

func outOfBounds(bound, value any) string {
	switch k := bound.(type) {
	case *kind.Minimum:
		return fmt.Sprintf("must be at least %s, not %s", decimal(k.Want), show(value))
	case *kind.Maximum:
		return fmt.Sprintf("must be at most %s, not %s", decimal(k.Want), show(value))
	case *kind.ExclusiveMinimum:
		return fmt.Sprintf("must be more than %s, not %s", decimal(k.Want), show(value))
	case *kind.ExclusiveMaximum:
		return fmt.Sprintf("must be less than %s, not %s", decimal(k.Want), show(value))
	case *kind.MultipleOf:
		return fmt.Sprintf("must be a multiple of %s, not %s", decimal(k.Want), show(value))
	case *kind.MinLength:
		return wrongCount("at least", k.Want, "character", k.Got)
	case *kind.MaxLength:
		return wrongCount("at most", k.Want, "character", k.Got)
	case *kind.MinItems:
		return wrongCount("at least", k.Want, "item", k.Got)
	case *kind.MaxItems:
		return wrongCount("at most", k.Want, "item", k.Got)
	case *kind.MinProperties:
		return wrongCount("at least", k.Want, "member", k.Got)
	case *kind.MaxProperties:
		return wrongCount("at most", k.Want, "member", k.Got)
	case *kind.Contains:
		return wrongCount("at least", 1, `"contains" item`, 0)
	case *kind.MinContains:
		return wrongCount("at least", k.Want, `"contains" item`, len(k.Got))
	case *kind.MaxContains:
		return wrongCount("at most", k.Want, `"contains" item`, len(k.Got))
	case *kind.AdditionalItems:
		return fmt.Sprintf("has too many items; remove the last %d", k.Count)
	}
	return "does not fit the schema"
}

func wrongCount(bound string, want int, unit string, got int) string {
	if want != 1 {
		unit += "s"
	}
	return fmt.Sprintf("must have %s %d %s, not %d", bound, want, unit, got)
}

func unknown(name string, known []string) string {
	if len(known) == 0 {
		return "is not a known member; leave it out"
	}
	if meant, ok := nearest(name, known); ok {
		return fmt.Sprintf("is not a known member; did you mean %q", meant)
	}
	return "is not a known member; the members are " + some(known, ", ")
}

func missing(because string, p place) string {
	problem := "is missing"
	if because != "" {
		problem += fmt.Sprintf(", and must come with %q", because)
	}
	if i := slices.IndexFunc(p, func(s *jsonschema.Schema) bool { return s.Enum != nil }); i >= 0 && len(p) == 1 {
		return problem + "; send " + choices(p[i].Enum.Values)
	}
	if types := p.types(); len(types) > 0 {
		return problem + "; send " + typeNames(types)
	}
	return problem
}

func wrongType(value any, want []string) string {
	problem := fmt.Sprintf("must be %s, not %s", typeNames(want), describe(value))
	switch value := value.(type) {
	case string:
		if slices.Contains(want, typeInside(value)) || typeInside(value) == "integer" && slices.Contains(want, "number") {
			return problem + "; send it without the quotes"
		}
	case json.Number, bool:
		if slices.Contains(want, "string") {
			return problem + "; put it in quotes"
		}
	}
	if value != nil && slices.Contains(want, "array") {
		return problem + "; put even a single item in [ ]"
	}
	return problem
}

func notListed(value any, listed []any) string {
	problem := fmt.Sprintf("must be %s, not %s", choices(listed), describe(value))
	var words []string
	for _, choice := range listed {
		if word, ok := choice.(string); ok {
			words = append(words, word)
		}
	}
	if word, ok := value.(string); ok && len(listed) > 1 {
		if meant, ok := nearest(word, words); ok {
			return fmt.Sprintf("%s; did you mean %q", problem, meant)
		}
	}
	return problem
}

// forbidden words a failed "not", which schemas mostly use to keep members apart.
func forbidden(not *jsonschema.Schema, value any) string {
	members, _ := value.(map[string]any)
	absent := func(name string) bool { _, sent := members[name]; return !sent }
	var groups []string
	for _, s := range (place{}).with(not) {
		if len(s.Required) > 0 && !slices.ContainsFunc(s.Required, absent) {
			groups = append(groups, strings.Join(s.Required, " together with "))
		}
	}
	if len(groups) == 0 {
		return "must not be " + describe(value)
	}
	slices.Sort(groups)
	return "must not have " + some(groups, " or ")
}

// noAlternative says what each alternative would need.
func (f *faults) noAlternative(alternatives []*jsonschema.Schema, err *jsonschema.ValidationError, at site) string {
	var needs, types []string
	for i, cause := range err.Causes {
		if k, ok := cause.ErrorKind.(*kind.Type); ok && len(cause.InstanceLocation) == len(err.InstanceLocation) {
			types = append(types, k.Want...)
			continue
		}
		found := faults{schema: f.schema, args: f.args, limit: 2}
		found.gather(cause)
		needs = append(needs, fmt.Sprintf("for %s, %s", label(alternatives, i), found.sentences(", and ")))
	}
	if len(needs) == 0 {
		slices.Sort(types)
		return wrongType(at.value, slices.Compact(types))
	}
	return "must fit one of its alternatives: " + some(needs, "; or ")
}

func label(alternatives []*jsonschema.Schema, i int) string {
	if title := alternatives[i].Title; title != "" {
		return fmt.Sprintf("%q", title)
	}
	if required := alternatives[i].Required; len(required) > 0 {
		return fmt.Sprintf("#%d (with %s)", i+1, some(required, ", "))
	}
	return fmt.Sprintf("#%d", i+1)
}
