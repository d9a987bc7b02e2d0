package preview

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// CheckModifiable reports, at start-up, a name that [Facts.With] would always refuse.
func (s Shape) CheckModifiable(names []string) error {
	for _, name := range names {
		if _, fault := s.modifiable(name); fault != nil {
			return fmt.Errorf("modifiable %q %s", name, fault.Problem)
		}
	}
	return nil
}

func (s Shape) modifiable(name string) (int, *jsonx.Fault) {
	i := s.root().index(name)
	if i < 0 {
		return 0, faultf("is not a top-level fact")
	}
	target := &s[i]
	if target.Kind == KindChange {
		target = target.Of
	}
	switch {
	case s[i].holds(func(f *Fact) bool { return f.Secret }):
		return 0, faultf("is or holds a secret, which an owner cannot see")
	case target.hasParts() && target.holds(func(f *Fact) bool { return f.Kind == KindMoney }):
		return 0, faultf("has amounts inside it; only a top-level amount can be modified")
	}
	return i, nil
}

// With returns the facts with an owner's modification applied: a JSON object of
// new values for top-level facts, each of which must be named in modifiable.
//
// For a change, the value is its new After. An amount keeps its currency, is
// never rounded, and may be given as a bare number or string. Null erases nothing.
// Any fault is an INVALID_ARGS refusal that names the field.
func (f Facts) With(modification json.RawMessage, modifiable []string) (Facts, *nilwire.Refusal) {
	if len(modification) == 0 {
		return f, nil
	}
	if fault := jsonx.Check(modification, 0); fault != nil {
		return Facts{}, refuse(fault)
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(modification))
	if fault := enter(dec, jsontext.KindBeginObject, "an object"); fault != nil {
		return Facts{}, refuse(fault)
	}
	f.root.parts = slices.Clone(f.root.parts)
	for dec.PeekKind() != jsontext.KindEndObject {
		token, _ := dec.ReadToken() // checked above
		name := token.String()
		i, fault := f.shape.modifiable(name)
		if !slices.Contains(modifiable, name) {
			fault = faultf("cannot be modified; the facts that can are: %s", cmp.Or(strings.Join(modifiable, ", "), "none"))
		}
		if fault != nil {
			return Facts{}, refuse(&jsonx.Fault{Path: jsonx.Member("", name), Problem: fault.Problem})
		}
		if f.root.parts[i], fault = modify(dec, &f.shape[i], f.root.parts[i]); fault != nil {
			return Facts{}, refuse(under(f.shape.root(), i, fault))
		}
	}
	return f, nil
}

func modify(dec *jsontext.Decoder, f *Fact, old value) (value, *jsonx.Fault) {
	switch {
	case dec.PeekKind() == jsontext.KindNull:
		return value{}, faultf("cannot be null; leave it out to keep it as it is")
	case f.Kind == KindMoney:
		return modifyMoney(dec, old.money.Currency())
	case f.Kind != KindChange:
		return read(dec, f)
	case !old.set:
		return value{}, faultf("is not changed by this proposal, so it has no new value to modify")
	}
	before, after := old.parts[0], old.parts[1]
	if !after.set {
		after = before // for its currency
	}
	after, fault := modify(dec, f.Of, after)
	return value{set: true, parts: []value{before, after}}, fault
}

func modifyMoney(dec *jsontext.Decoder, currency string) (value, *jsonx.Fault) {
	if currency == "" {
		return value{}, faultf("has no amount in this proposal, so there is none to modify")
	}
	if dec.PeekKind() != jsontext.KindBeginObject {
		amount, fault := read(dec, moneyParts.part(0))
		if fault != nil {
			return value{}, fault
		}
		return moneyValue(amount.text, currency)
	}
	v, fault := readMoney(dec)
	if fault == nil && v.money.Currency() != currency {
		fault = faultf("must stay in %s, not %s: currencies are never converted", currency, v.money.Currency())
	}
	return v, fault
}

func refuse(fault *jsonx.Fault) *nilwire.Refusal {
	field := cmp.Or(fault.Path, "modification")
	return &nilwire.Refusal{Code: nilwire.CodeInvalidArgs, Field: field, Message: field + " " + fault.Problem}
}
