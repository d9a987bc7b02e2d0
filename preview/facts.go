package preview

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Facts are values that fit a [Shape]. They never change, so they can be shared.
type Facts struct {
	shape Shape
	root  value
}

// A value is one fact's content.
type value struct {
	text  string // of a fact without parts, in canonical form; of money, the amount
	money nilwire.Money
	parts []value // a list's items, or the members in the order of the shape
	set   bool    // false if absent

	// These are kept only on the copy that one rendering works on.
	used    bool  // the text showed it or chose by it
	shownIn int32 // how many of the locales so far have all shown this amount
}

// JSON returns every fact, secrets included, in canonical form: members in the
// order of the shape, and absent ones left out. A decimal keeps its places and
// a time its offset, so compare with [Facts.Changed].
func (f Facts) JSON() json.RawMessage {
	return f.encode(func(*Fact, *value) bool { return true })
}

// Public is [Facts.JSON] without the secrets, at any depth.
func (f Facts) Public() json.RawMessage {
	return f.encode(func(fact *Fact, _ *value) bool { return !fact.Secret })
}

// String returns the public facts, so that printing facts reveals no secret.
func (f Facts) String() string { return string(f.Public()) }

func (f Facts) encode(keep func(*Fact, *value) bool) json.RawMessage {
	return appendMembers(make([]byte, 0, 128), f.shape.root(), &f.root, keep)
}

func appendMembers(b []byte, f *Fact, v *value, keep func(*Fact, *value) bool) []byte {
	b = append(b, '{')
	start := len(b)
	for i := range v.parts {
		if part := &v.parts[i]; part.set && keep(f.part(i), part) {
			if len(b) > start {
				b = append(b, ',')
			}
			b = appendValue(append(appendString(b, f.name(i)), ':'), f.part(i), part, keep)
		}
	}
	return append(b, '}')
}

func appendValue(b []byte, f *Fact, v *value, keep func(*Fact, *value) bool) []byte {
	switch f.Kind {
	case KindObject, KindChange:
		return appendMembers(b, f, v, keep)
	case KindList:
		b = append(b, '[')
		for i := range v.parts {
			if i > 0 {
				b = append(b, ',')
			}
			if item := &v.parts[i]; keep(f.Of, item) {
				b = appendValue(b, f.Of, item, keep)
			} else {
				b = append(b, "null"...) // the others keep their places
			}
		}
		return append(b, ']')
	case KindMoney:
		b = appendString(append(b, `{"amount":`...), v.text)
		return append(appendString(append(b, `,"currency":`...), v.money.Currency()), '}')
	case KindText, KindID, KindEnum, KindDate, KindTime:
		return appendString(b, v.text)
	default:
		return append(b, v.text...)
	}
}

func appendString(b []byte, text string) []byte {
	b, _ = jsontext.AppendQuote(b, text) // it was read from JSON, so it is UTF-8
	return b
}

// IDs returns the values of the id facts in the order of the shape, leaving out
// those that are secret or empty.
func (f Facts) IDs() []string { return appendIDs(nil, f.shape.root(), &f.root) }

func appendIDs(ids []string, f *Fact, v *value) []string {
	if f.Secret {
		return ids
	}
	if f.isID() && v.text != "" {
		return append(ids, v.text)
	}
	for i := range v.parts {
		ids = appendIDs(ids, f.part(i), &v.parts[i])
	}
	return ids
}

// aSecretFact stands for the path of any secret.
const aSecretFact = "a secret fact"

// Changed returns the paths of the facts that differ, such as Lines[2].Price.
// Numbers and instants compare by value. However many secrets differ, they
// appear once, as "a secret fact".
func (f Facts) Changed(other Facts) []string {
	if !sameShape(f.shape, other.shape) {
		return []string{"the shape of the facts"}
	}
	return appendChanged(nil, f.shape.root(), &f.root, &other.root, "")
}

func appendChanged(paths []string, f *Fact, a, b *value, path string) []string {
	switch {
	case equal(f, a, b):
		return paths
	case f.Secret && slices.Contains(paths, aSecretFact):
		return paths
	case f.Secret:
		return append(paths, aSecretFact)
	case len(a.parts) == 0 || len(a.parts) != len(b.parts):
		return append(paths, path)
	}
	for i := range a.parts {
		paths = appendChanged(paths, f.part(i), &a.parts[i], &b.parts[i], f.pathTo(path, i))
	}
	return paths
}

func sameShape(a, b Shape) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || reflect.DeepEqual(a, b))
}

func equal(f *Fact, a, b *value) bool {
	if a.set != b.set || a.money != b.money || len(a.parts) != len(b.parts) {
		return false
	}
	for i := range a.parts {
		if !equal(f.part(i), &a.parts[i], &b.parts[i]) {
			return false
		}
	}
	switch {
	case a.text == b.text:
		return true
	case f.Kind == KindDecimal:
		return shortest(a.text) == shortest(b.text)
	case f.Kind == KindTime:
		return a.instant().Equal(b.instant())
	case f.Kind == KindOpaque:
		x, _ := jsonx.Tree([]byte(a.text)) // both were read from JSON
		y, _ := jsonx.Tree([]byte(b.text))
		return equalJSON(x, y)
	}
	return false
}

func equalJSON(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, equalJSON)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equalJSON)
	case json.Number:
		b, _ := b.(json.Number)
		x, xErr := nilwire.ParseDecimal(string(a))
		y, yErr := nilwire.ParseDecimal(string(b))
		return a == b || xErr == nil && yErr == nil && x.Cmp(y) == 0
	}
	return a == b
}

func (v *value) instant() time.Time {
	t, _ := time.Parse(time.RFC3339, v.text) // checked when it was read
	return t
}
