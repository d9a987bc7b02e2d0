package transform

import (
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

type items = iter.Seq2[any, error]

// through streams a value's items through a step that emits any number for each.
// Start is called at each reading, so that the step may have state.
func through(v ilang.Value, start func() func(item any, emit func(any)) error) items {
	return func(yield func(any, error) bool) {
		step, more := start(), true
		emit := func(item any) { more = more && yield(item, nil) }
		place := 0
		for item, err := range v.Items() {
			if place++; err == nil {
				err = v.Blame(place, item, step(item, emit))
			}
			if err != nil && more {
				yield(nil, err)
			}
			if err != nil || !more {
				return
			}
		}
	}
}

// each passes a value's items to f, and says which one a fault is in.
func each(v ilang.Value, f func(item any) error) error {
	for _, err := range through(v, func() func(any, func(any)) error {
		return func(item any, _ func(any)) error { return f(item) }
	}) {
		return err
	}
	return nil
}

// mapped streams a value's items through a function.
func mapped(v ilang.Value, f func(any) (any, error)) items {
	return through(v, func() func(any, func(any)) error {
		return func(item any, emit func(any)) error {
			item, err := f(item)
			if err == nil {
				emit(item)
			}
			return err
		}
	})
}

// lookUp returns a record's field, which may be a path such as customer.name.
func lookUp(item any, name string) (field any, ok bool) {
	record, _ := item.(ilang.Record)
	if field, ok = record.Get(name); ok {
		return field, true
	}
	if outer, inner, nested := strings.Cut(name, "."); nested {
		field, _ = record.Get(outer)
		return lookUp(field, inner)
	}
	return nil, false
}

// fieldOf returns the field of that name, or with no name, the item itself.
func fieldOf(item any, name string) (any, error) {
	if name == "" {
		return item, nil
	}
	if field, ok := lookUp(item, name); ok {
		return field, nil
	}
	return nil, noField(item, name)
}

func noField(item any, name string) error {
	record, ok := item.(ilang.Record)
	if !ok {
		return ilang.Errorf(ilang.TypeMismatch, "%s is not a record, so it has no field %q; put [PARS|fmt=csv] or [PARS|fmt=json] first", quote(item), name)
	}
	var names []string
	for _, f := range record {
		names = append(names, f.Name)
	}
	return ilang.Errorf(ilang.InvalidValue, "a record has no field %q; it has %q", name, names)
}

func quote(item any) string { return jsonx.Quote(ilang.TextOf(item)) }

func columnsIn(m ilang.Modifiers) (names []string) {
	for name := range strings.SplitSeq(m["col"], ",") {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func number(n int) json.Number { return json.Number(strconv.Itoa(n)) }

func isEmpty(item any) bool { return strings.TrimSpace(ilang.TextOf(item)) == "" }

func decimalOf(item any) (nilwire.Decimal, bool) {
	text := strings.TrimSpace(ilang.TextOf(item))
	if text == "" || !strings.ContainsAny(text[:1], "-0123456789") {
		return nilwire.Decimal{}, false
	}
	d, err := nilwire.ParseDecimal(text)
	return d, err == nil
}

// unpacked returns a number in the form that is quick to compare or multiply many times.
func unpacked(n nilwire.Decimal) *apd.Decimal {
	d, _, _ := apd.NewFromString(n.String()) // a Decimal is always a number
	return d
}

func notNumber(item any) error {
	return ilang.Errorf(ilang.TypeMismatch, "%s is not a plain number; write numbers like -1200.50, with no separators or units", quote(item))
}

func asItems(texts []string) []any {
	all := make([]any, len(texts))
	for i, text := range texts {
		all[i] = text
	}
	return all
}

// ordered is a map that remembers the order of its names.
type ordered[T any] struct {
	names  []string
	values map[string]*T
}

func (o *ordered[T]) at(name string) *T {
	if o.values == nil {
		o.values = map[string]*T{}
	}
	if o.values[name] == nil {
		o.names, o.values[name] = append(o.names, name), new(T)
	}
	return o.values[name]
}

func (o *ordered[T]) record(item func(T) any) ilang.Record {
	record := make(ilang.Record, len(o.names))
	for i, name := range o.names {
		record[i] = ilang.Field{Name: name, Item: item(*o.values[name])}
	}
	return record
}
