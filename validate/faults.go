package validate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// The bounds on one refusal's message.
const (
	maxFaults       = 5
	maxMessageBytes = 2000
)

// A fault is one thing to repair.
type fault struct {
	at      []string // member names and item indexes, from the top
	kind    any      // a jsonschema.ErrorKind, or one of the kinds below
	keyword string   // tells apart faults at one position
	source  *jsonschema.ValidationError
}

type (
	unknownMember struct{}
	missingMember struct{ because string } // the member that calls for it, if any
)

// faults keeps the first few of any number of faults, in an order that does not
// depend on how they were met. Only those are put into words.
type faults struct {
	schema *schema
	args   map[string]any
	limit  int
	first  []fault
	more   bool
}

func (f *faults) add(next fault) {
	i, repeated := slices.BinarySearchFunc(f.first, next, compareFaults)
	if repeated {
		return
	}
	if f.first = slices.Insert(f.first, i, next); len(f.first) > f.limit {
		f.first, f.more = f.first[:f.limit], true
	}
}

// gather adds the leaves of the validator's tree of errors.
func (f *faults) gather(err *jsonschema.ValidationError) {
	members := func(names []string, kind any, keyword string) {
		for _, name := range names {
			f.add(fault{at: slices.Concat(err.InstanceLocation, []string{name}), kind: kind, keyword: keyword})
		}
	}
	switch k := err.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range err.Causes {
			f.gather(cause)
		}
	case *kind.AdditionalProperties:
		members(k.Properties, unknownMember{}, "")
	case *kind.PropertyNames:
		members([]string{k.Property}, k, "propertyNames")
	case *kind.Required:
		members(k.Missing, missingMember{}, "required")
	case *kind.DependentRequired:
		members(k.Missing, missingMember{k.Prop}, "required by "+k.Prop)
	case *kind.Dependency:
		members(k.Missing, missingMember{k.Prop}, "required by "+k.Prop)
	default:
		if meant := meantAlternative(err); meant != nil {
			f.gather(meant)
			return
		}
		f.add(fault{at: err.InstanceLocation, kind: k, keyword: strings.Join(k.KeywordPath(), "/") + err.SchemaURL, source: err})
	}
}

// meantAlternative returns the one alternative of a failed anyOf or oneOf that
// is of the value's own type, if there is just one.
func meantAlternative(err *jsonschema.ValidationError) (meant *jsonschema.ValidationError) {
	switch err.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		for _, cause := range err.Causes {
			if _, otherType := cause.ErrorKind.(*kind.Type); otherType && len(cause.InstanceLocation) == len(err.InstanceLocation) {
				continue
			}
			if meant != nil {
				return nil
			}
			meant = cause
		}
	}
	return meant
}

// compareFaults puts unknown members first, since a misspelt name explains a missing one.
func compareFaults(a, b fault) int {
	rank := func(f fault) int {
		if _, unknown := f.kind.(unknownMember); unknown {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), slices.CompareFunc(a.at, b.at, compareSteps), cmp.Compare(a.keyword, b.keyword))
}

// compareSteps orders indexes by number and names by the alphabet.
func compareSteps(a, b string) int {
	width := func(step string) int {
		if strings.ContainsFunc(step, func(r rune) bool { return r < '0' || r > '9' }) {
			return 0
		}
		return len(step)
	}
	return cmp.Or(cmp.Compare(width(a), width(b)), cmp.Compare(a, b))
}

func (f *faults) refusal() *nilwire.Refusal {
	message := f.sentences(". ")
	if f.more {
		message += ". There are more faults after these"
	}
	if len(message) > maxMessageBytes {
		message = strings.ToValidUTF8(message[:maxMessageBytes], "") + "…"
	}
	return &nilwire.Refusal{Code: nilwire.CodeInvalidArgs, Field: f.locate(f.first[0].at).path, Message: message}
}

func (f *faults) sentences(separator string) string {
	sentences := make([]string, len(f.first))
	for i, fault := range f.first {
		site := f.locate(fault.at)
		sentences[i] = sentence(site.path, f.problem(fault, site))
	}
	return strings.Join(slices.Compact(sentences), separator)
}

// A site is the position of a fault, in the args and in the schema.
type site struct {
	path          string
	value         any
	place, parent place
	optional      bool // a member that may be left out
}

func (f *faults) locate(at []string) site {
	s := site{value: f.args, place: place{}.with(f.schema.root)}
	for _, step := range at {
		if items, ok := s.value.([]any); ok {
			i, _ := strconv.Atoi(step)
			s = site{jsonx.Item(s.path, i), items[i], s.place.item(i), s.place, false}
		} else {
			members, _ := s.value.(map[string]any)
			s = site{jsonx.Member(s.path, step), members[step], s.place.member(step), s.place, !s.place.requires(step)}
		}
	}
	return s
}
