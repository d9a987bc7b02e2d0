package transform

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

type keyed struct {
	item   any
	text   string
	number *apd.Decimal // nil for a word
	place  int
}

// sorted is SORT, and with a direction of -1, RANK. A - before the field reverses
// either. Items that tie keep their order, and empty ones come last.
func sorted(direction int) func(ilang.Modifiers) (work, error) {
	return func(m ilang.Modifiers) (work, error) {
		field, reversed := strings.CutPrefix(m["srt"], "-")
		sign := direction
		if reversed {
			sign = -sign
		}
		if typ := m["typ"]; typ != "" && typ != "str" {
			return nil, ilang.Errorf(ilang.InvalidValue, "typ=%q is not an order; leave it out, or write typ=str to order numbers as text", typ)
		}
		return func(v ilang.Value) (ilang.Value, error) {
			if direction < 0 { // a total would always rank first
				v = data(v)
			}
			keys, numeric, err := keysOf(v, field, m["typ"] == "str")
			if err != nil {
				return v, err
			}
			slices.SortFunc(keys, func(a, b *keyed) (order int) {
				switch {
				case a.text == "" || b.text == "":
					order = cmp.Compare(len(b.text), len(a.text))
				case numeric:
					order = sign * a.number.Cmp(b.number)
				default:
					order = sign * strings.Compare(a.text, b.text)
				}
				return cmp.Or(order, a.place-b.place)
			})
			all := make([]any, len(keys))
			for i, k := range keys {
				all[i] = k.item
			}
			return window(v.With(ilang.Each(all)), m), nil
		}, nil
	}
}

// keysOf reports whether the keys are all numbers. A field in which only some are is ambiguous.
func keysOf(v ilang.Value, field string, asText bool) (keys []*keyed, numeric bool, err error) {
	all, err := v.All()
	if err != nil {
		return nil, false, err
	}
	var word *keyed
	for _, item := range all {
		key, err := fieldOf(item, field)
		if _, isRecord := key.(ilang.Record); isRecord {
			err = ilang.Errorf(ilang.Ambiguous, "the items are records; say which field to order by, as in srt=name")
		}
		if err != nil {
			return nil, false, v.Blame(len(keys)+1, item, err)
		}
		k := &keyed{item: item, text: ilang.TextOf(key), place: len(keys)}
		if field != "" {
			k.text = strings.TrimSpace(k.text)
		}
		if n, ok := decimalOf(key); ok {
			k.number = unpacked(n)
		} else if k.text != "" {
			word = k
		}
		keys, numeric = append(keys, k), numeric || k.number != nil
	}
	if numeric && word != nil && field != "" && !asText {
		return nil, false, v.Blame(word.place+1, word.item, ilang.Errorf(ilang.Ambiguous, "%s holds both numbers and %s; write plain numbers, or add typ=str", field, quote(word.text)))
	}
	return keys, numeric && word == nil && !asText, nil
}

// canonical orders a record's fields, so that equal records have equal text.
func canonical(item any) any {
	switch item := item.(type) {
	case []any:
		list := slices.Clone(item)
		for i := range list {
			list[i] = canonical(list[i])
		}
		return list
	case ilang.Record:
		record := slices.SortedFunc(slices.Values(item), func(a, b ilang.Field) int { return strings.Compare(a.Name, b.Name) })
		for i := range record {
			record[i].Item = canonical(record[i].Item)
		}
		return ilang.Record(record)
	}
	return item
}
