package approval

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/system"
)

// A field is a fact that the owner may change.
type field struct {
	Name, Label string
	Kind        preview.Kind
	Currency    string   // of an amount
	Choices     []string // of an enum or a bool

	// Shown is the fact's value as the form first has it, and Typed as it is now.
	Shown, Typed string

	// original is the text that Shown spells out.
	original string

	Objection *objection
}

// fieldsOf leaves out what fits in no input: lists, objects and absent amounts.
func fieldsOf(p system.Proposal) (fields []*field) {
	if len(p.Fields) == 0 {
		return nil
	}
	var resolved map[string]json.RawMessage    // so that only the modifiable facts are parsed
	_ = jsonx.Unmarshal(p.Resolved, &resolved) // the engine wrote it
	for _, fact := range p.Fields {
		value, _ := jsonx.Tree(resolved[fact.Name]) // nil if it is absent
		if f := (&field{Name: fact.Name}); f.fill(fact, value) {
			f.Typed = f.Shown
			fields = append(fields, f)
		}
	}
	return fields
}

// fill takes the field's kind and value from a fact, and reports whether it could.
func (f *field) fill(fact preview.Fact, value any) bool {
	f.Kind, f.Choices = fact.Kind, fact.Values
	switch fact.Kind {
	case preview.KindList, preview.KindObject:
		return false
	case preview.KindChange:
		return value != nil && f.fill(*fact.Of, member(value, "after"))
	case preview.KindMoney:
		f.Shown, f.Currency = scalar(member(value, "amount")), scalar(member(value, "currency"))
		return value != nil
	case preview.KindBool:
		f.Choices = []string{"true", "false"}
	case preview.KindText, preview.KindID:
		f.original, f.Shown = scalar(value), visible(scalar(value))
		return true
	}
	f.Shown = scalar(value)
	return true
}

func member(object any, name string) any {
	members, _ := object.(map[string]any)
	return members[name]
}

func scalar(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// Input is the field's name in the form, apart from the form's own.
func (f *field) Input() string { return "fact." + f.Name }

// Multiline reports whether the value has line breaks, which an input would drop.
func (f *field) Multiline() bool { return strings.Contains(f.Shown, "\n") }

// Numeric reports whether the field takes a number.
func (f *field) Numeric() bool {
	return f.Kind == preview.KindMoney || f.Kind == preview.KindDecimal || f.Kind == preview.KindInteger || f.Kind == preview.KindNumericID
}

// isNamedBy allows for a verb that names the arg, in lower case, and not the fact.
func (f *field) isNamedBy(path string) bool {
	name, _, _ := strings.Cut(path, ".")
	return strings.EqualFold(name, f.Name)
}

// change returns the typed value as JSON, or nil if it is the one that was shown.
// A mistake is the phrase that says why it cannot be read.
func (f *field) change() (value json.RawMessage, mistake string) {
	switch {
	case f.Typed == f.Shown:
		return nil, ""
	case f.Numeric():
		return f.changeNumber()
	case f.Kind == preview.KindBool && (f.Typed == "true" || f.Typed == "false"):
		return json.RawMessage(f.Typed), ""
	case f.Kind == preview.KindDate || f.Kind == preview.KindTime:
		return nilwire.Args(strings.TrimSpace(strings.Map(toASCII, f.Typed))), ""
	default:
		return nilwire.Args(restore(f.Typed, f.original)), ""
	}
}

func (f *field) changeNumber() (value json.RawMessage, mistake string) {
	typed, mistake := readNumber(f.Typed)
	shown, _ := readNumber(f.Shown)
	switch {
	case mistake != "":
		return nil, mistake

	// Even zeros count as too many decimals, since 1.250 may mean over a thousand.
	case f.Kind == preview.KindMoney && places(typed) > places(shown):
		return nil, "mistake.decimals"
	case f.Kind != preview.KindMoney && f.Kind != preview.KindDecimal && places(typed) > 0:
		return nil, "mistake.whole"

	case f.Shown != "" && typed.Cmp(shown) == 0:
		return nil, ""
	default:
		return json.RawMessage(typed.String()), ""
	}
}
