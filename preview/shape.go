package preview

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A Kind says what a fact holds, and so how it is read and shown.
type Kind string

// The kinds of fact, with their JSON.
const (
	KindText      Kind = "text"       // a string that anyone may have written; always quoted
	KindID        Kind = "id"         // a string that names a record
	KindNumericID Kind = "numeric_id" // a whole number that names a record
	KindEnum      Kind = "enum"       // a string among Values
	KindBool      Kind = "bool"       // true or false
	KindInteger   Kind = "integer"    // a whole number of 64 bits
	KindDecimal   Kind = "decimal"    // an exact number
	KindMoney     Kind = "money"      // {"amount": "1250.50", "currency": "SAR"}
	KindDate      Kind = "date"       // "2027-01-31"
	KindTime      Kind = "time"       // an instant, in RFC 3339
	KindList      Kind = "list"       // an array of Of
	KindObject    Kind = "object"     // an object of Facts
	KindChange    Kind = "change"     // {"before": Of, "after": Of}
	KindOpaque    Kind = "opaque"     // any JSON; only for a secret
)

var kinds = []Kind{
	KindText, KindID, KindNumericID, KindEnum, KindBool, KindInteger, KindDecimal,
	KindMoney, KindDate, KindTime, KindList, KindObject, KindChange, KindOpaque,
}

// A Shape describes a JSON object of facts. It must not change once in use.
type Shape []Fact

// A Fact describes one member of a [Shape].
type Fact struct {
	// Name is the fact's JSON name, by which templates know it too.
	Name string
	Kind Kind

	// Optional lets the fact be absent or null.
	Optional bool

	// Secret keeps the fact, and all inside it, out of every preview and
	// message. Only [Facts.JSON] holds it.
	Secret bool

	Values []string // what an enum may be
	Of     *Fact    // a list's item, or each side of a change; it needs no Name
	Facts  Shape    // an object's members
}

// Validate reports the first mistake in a shape that was written by hand.
func (s Shape) Validate() error { return s.root().validate("", 0, false) }

func (s Shape) root() *Fact { return &Fact{Kind: KindObject, Facts: s} }

func (f *Fact) validate(path string, depth int, secret bool) error {
	secret = secret || f.Secret
	if err := f.validateOwn(depth, secret); err != nil {
		return fmt.Errorf("fact %s %w", path, err)
	}
	if f.Of != nil {
		return f.Of.validate(path, depth+1, secret)
	}
	for i := range f.Facts {
		member := &f.Facts[i]
		path := jsonx.Member(path, member.Name)
		if member.Name == "" || f.index(member.Name) != i {
			return fmt.Errorf("fact %s needs a name that no other fact beside it has", path)
		}
		if err := member.validate(path, depth+1, secret); err != nil {
			return err
		}
	}
	return nil
}

func (f *Fact) validateOwn(depth int, secret bool) error {
	switch {
	case depth >= jsonx.MaxDepth:
		return fmt.Errorf("is nested past the limit of %d levels", jsonx.MaxDepth)
	case !slices.Contains(kinds, f.Kind):
		return fmt.Errorf("has an unknown kind: %s", jsonx.NotOneOf(f.Kind, kinds))
	case f.Kind == KindOpaque && !secret:
		return errors.New("is opaque, so it cannot be previewed; give it a kind or mark it secret")
	case (f.Kind == KindEnum) != (len(f.Values) > 0):
		return errors.New("must have Values if it is an enum, and only then")
	case (f.Kind == KindList || f.Kind == KindChange) != (f.Of != nil):
		return errors.New("must have Of if it is a list or a change, and only then")
	case f.Kind != KindObject && len(f.Facts) > 0:
		return errors.New("has Facts, which only an object may")
	case f.Of != nil && f.Of.Secret:
		return errors.New("has a secret Of; mark the fact itself secret")
	case f.Kind == KindList && f.Of.Optional:
		return errors.New("has optional items; leave absent ones out of the list")
	}
	return nil
}

// sides names the members of a change.
var sides = [...]string{"before", "after"}

// size is how many members an object or a change has.
func (f *Fact) size() int {
	if f.Kind == KindChange {
		return len(sides)
	}
	return len(f.Facts)
}

// part describes the i-th item of a list, or member of an object or a change.
func (f *Fact) part(i int) *Fact {
	if f.Kind == KindObject {
		return &f.Facts[i]
	}
	return f.Of
}

// name is that of the i-th member of an object or a change.
func (f *Fact) name(i int) string {
	if f.Kind == KindChange {
		return sides[i]
	}
	return f.Facts[i].Name
}

// index finds a member of an object or a change. It is -1 if there is none.
func (f *Fact) index(name string) int {
	for i := range f.size() {
		if f.name(i) == name {
			return i
		}
	}
	return -1
}

// pathTo extends the fact's own path to its i-th part.
func (f *Fact) pathTo(path string, i int) string {
	if f.Kind == KindList {
		return jsonx.Item(path, i)
	}
	return jsonx.Member(path, f.name(i))
}

func (f *Fact) isID() bool { return f.Kind == KindID || f.Kind == KindNumericID }

func (f *Fact) hasParts() bool {
	return f.Kind == KindList || f.Kind == KindObject || f.Kind == KindChange
}

// holds reports whether the fact, or any inside it, passes the test.
func (f *Fact) holds(test func(*Fact) bool) bool {
	return test(f) || f.Of != nil && f.Of.holds(test) ||
		slices.ContainsFunc(f.Facts, func(member Fact) bool { return member.holds(test) })
}
