package dsl

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A reader takes what it expects from each value, and notes every fault on the way.
// Given nil, which is a member that is absent, each method returns a zero value.
type reader struct {
	plan    *Plan
	faults  []*Fault
	entry   Text
	onError Policy

	inner     map[*Node][]Text // the ids that Node.Inner will be made from
	mentioned []Text
	dangling  map[int]bool // the offsets of the ids that were not found
}

func (r *reader) add(f *Fault) *Fault {
	r.faults = append(r.faults, f)
	return f
}

func (r *reader) fail(at int, format string, args ...any) *Fault {
	return r.add(Faultf(CodeSchema, at, format, args...))
}

func (r *reader) is(v *Value, kind guard.Kind) bool {
	if v != nil && v.Kind != kind {
		r.fail(v.At, "%s must be %v, not %v", nameOf(v), kind, v.Kind)
	}
	return v != nil && v.Kind == kind
}

func nameOf(v *Value) string { return cmp.Or(v.Name, "this") }

// An object is a JSON object that is being read as some thing, such as "a plan".
type object struct {
	*reader
	value *Value // nil if absent
	thing string
}

// object reads an object that has no other members than those named.
func (r *reader) object(v *Value, thing string, members []string) object {
	if v == nil || v.Kind != guard.Object {
		if v != nil {
			r.fail(v.At, "%s must be an object with the members %s, not %v", thing, strings.Join(members, ", "), v.Kind)
		}
		return object{reader: r}
	}
	for i := range v.Inside {
		if member := &v.Inside[i]; !slices.Contains(members, member.Name) {
			r.fail(member.NameAt, "%s has no member %s", thing, jsonx.Quote(member.Name)).Among(member.Name, members)
		}
	}
	return object{r, v, thing}
}

func (o object) get(name string) *Value {
	if o.value == nil {
		return nil
	}
	return o.value.Member(name)
}

func (o object) need(name string) *Value {
	v := o.get(name)
	if v == nil && o.value != nil {
		o.fail(o.value.At, "%s needs the member %q", o.thing, name)
	}
	return v
}

func (r *reader) text(v *Value) Text {
	if !r.is(v, guard.String) {
		return Text{}
	}
	if v.Text == "" {
		r.fail(v.At, "%s must not be empty", nameOf(v))
	}
	return Text{v.Text, v.At}
}

// oneOf reads a string that is one of the choices. The first is the default.
func oneOf[T ~string](r *reader, v *Value, choices ...T) T {
	if !r.is(v, guard.String) {
		return choices[0]
	}
	if slices.Contains(choices, T(v.Text)) {
		return T(v.Text)
	}
	known := make([]string, len(choices))
	for i, choice := range choices {
		known[i] = string(choice)
	}
	r.fail(v.At, "%s cannot be %s", v.Name, jsonx.Quote(v.Text)).Among(v.Text, known)
	return choices[0]
}

func (r *reader) list(v *Value, least int, of string) []Value {
	if !r.is(v, guard.List) {
		return nil
	}
	if len(v.Inside) < least {
		r.fail(v.At, "%s has too few items: it needs at least %d, each a %s", v.Name, least, of)
	}
	return v.Inside
}

// count reads a whole number from 1 to limit.
func (r *reader) count(v *Value, limit int) int {
	if !r.is(v, guard.Number) {
		return 0
	}
	n, whole := nilwire.MustDecimal(v.Text).Int64()
	if !whole || n < 1 || n > int64(limit) {
		r.fail(v.At, "%s must be a whole number from 1 to the limit of %d, not %s", v.Name, limit, v.Text)
		return 0
	}
	return int(n)
}

func (r *reader) seconds(v *Value) time.Duration {
	return time.Duration(r.count(v, MaxSeconds)) * time.Second
}

// pause reads a number of seconds that may have a fraction, or be none.
func (r *reader) pause(v *Value) time.Duration {
	if !r.is(v, guard.Number) {
		return 0
	}
	pause, err := time.ParseDuration(nilwire.MustDecimal(v.Text).String() + "s")
	if err != nil || pause < 0 || pause > MaxSeconds*time.Second {
		r.fail(v.At, "%s must be from 0 to the limit of %d, not %s", v.Name, MaxSeconds, v.Text)
	}
	return pause
}

// id reads the id of a step. One of the wrong form is kept, so that it is not
// also reported as missing.
func (r *reader) id(v *Value) Text {
	id := r.text(v)
	if id.Value != "" && !isStepID(id.Value) {
		r.fail(v.At, "%s is not a step's id, which is step_ and a number, such as step_1", jsonx.Quote(id.Value))
	}
	return id
}

func isStepID(text string) bool {
	number, ok := strings.CutPrefix(text, "step_")
	return ok && number != "" && len(text) <= nilwire.MaxIDBytes && !strings.ContainsFunc(number, func(r rune) bool { return r < '0' || r > '9' })
}
