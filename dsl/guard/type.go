package guard

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// A Kind is a set of JSON types.
type Kind uint8

// The kinds.
const (
	Null Kind = 1 << iota
	Bool
	Number
	String
	List
	Object

	Any = Null | Bool | Number | String | List | Object
)

var kindWords = []string{"null", "true or false", "a number", "a string", "a list", "an object"}

// Has reports whether the two sets share a type.
func (k Kind) Has(other Kind) bool { return k&other != 0 }

// String names the kind as a message would, such as "a number or a string".
func (k Kind) String() string {
	var words []string
	for i, word := range kindWords {
		if k.Has(1 << i) {
			words = append(words, word)
		}
	}
	return strings.Join(words, " or ")
}

// KindOf returns the kind of a value, or 0 if it is not open JSON.
func KindOf(value any) Kind {
	switch value.(type) {
	case nil:
		return Null
	case bool:
		return Bool
	case json.Number:
		return Number
	case string:
		return String
	case []any:
		return List
	case map[string]any:
		return Object
	}
	return 0
}

// A Type is what is known of a value before it exists.
// A nil *Type is a value of which nothing is known.
type Type struct {
	Kind Kind

	// Words is true of a string that never holds a number, such as a date.
	Words bool

	// Members are those of an object. If it is Open it may have others too, each
	// of the type Rest.
	Members map[string]*Type
	Open    bool
	Rest    *Type

	// Item is the type of a list's items.
	Item *Type
}

// TypeOf returns the type of a value that is at hand.
// Of the items in a list, it keeps nothing.
func TypeOf(value any) *Type {
	t := &Type{Kind: KindOf(value)}
	switch value := value.(type) {
	case string:
		_, numeric := numberOf(value)
		t.Words = !numeric
	case map[string]any:
		t.Members = make(map[string]*Type, len(value))
		for name, member := range value {
			t.Members[name] = TypeOf(member)
		}
	}
	return t
}

// Kinds returns the kinds that the value may have.
func (t *Type) Kinds() Kind {
	if t == nil {
		return Any
	}
	return t.Kind
}

// MayBeNumeric reports whether the value may be a number, or a string that holds one.
func (t *Type) MayBeNumeric() bool {
	return t.Kinds().Has(Number) || t.Kind.Has(String) && !t.Words
}

// Select follows path[from:] into the type, which is that of path[:from].
// The fault is an [UnknownMember] or a [WrongShape].
func (t *Type) Select(path Path, from int) (*Type, *Fault) {
	for i := from; i < len(path) && t != nil; i++ {
		above, name := path[:i], path[i].Name
		member, known := t.Members[name]
		switch {
		case name == "" && t.Kind.Has(List):
			t = t.Item
		case name == "":
			return nil, faultf(WrongShape, 0, "%v is %v, which has no items", above, t.Kind)
		case t.Kind.Has(Object) && known:
			t = member
		case t.Kind.Has(Object) && t.Open:
			t = t.Rest
		case t.Kind.Has(Object):
			fault := faultf(UnknownMember, 0, "%v has no member %q", above, name)
			fault.Written, fault.Known = name, slices.Sorted(maps.Keys(t.Members))
			return nil, fault
		case t.Kind.Has(List):
			return nil, faultf(WrongShape, 0, "%v is a list; pick an item first, as in %v[0].%s", above, above, name)
		default:
			return nil, faultf(WrongShape, 0, "%v is %v, which has no member %q", above, t.Kind, name)
		}
	}
	return t, nil
}
