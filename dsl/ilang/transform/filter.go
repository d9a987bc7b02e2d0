package transform

import (
	"cmp"
	"crypto/sha256"
	"math"
	"strings"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/internal/match"
)

// A selection is a step's whr, mch and exc.
type selection struct {
	patterns match.Filter
	where    *condition
}

func selectionOf(m ilang.Modifiers) (s selection, err error) {
	if s.patterns, err = match.Compile(m, false); err == nil && m["whr"] != "" {
		s.where, err = parseCondition(m["whr"])
	}
	return s, err
}

// visit tells f whether each item is selected, until f returns false. A field
// that no item has is a mistake in the chain, and not an empty result.
func (s selection) visit(v ilang.Value, f func(item any, selected bool) bool) error {
	var lacking any
	applied, place := s.where == nil, 0
	for item, err := range v.Items() {
		holds, applies := true, true
		if place++; err == nil && s.where != nil {
			holds, applies, err = s.where.holds(item)
			err = v.Blame(place, item, err)
		}
		if err != nil {
			return err
		}
		if applied = applied || applies; !applied {
			lacking = item
		}
		if !f(item, holds && s.matches(item)) {
			return nil
		}
	}
	if !applied && lacking != nil {
		return noField(lacking, s.where.field)
	}
	return nil
}

// matches tries a record field by field.
func (s selection) matches(item any) bool {
	record, ok := item.(ilang.Record)
	if !ok {
		return s.patterns.Keeps(spellings(make([]string, 0, 2), item)...)
	}
	texts := make([]string, 0, len(record))
	for _, f := range record {
		texts = spellings(texts, f.Item)
	}
	return s.patterns.Keeps(texts...)
}

// spellings appends an item's text, and again without the spaces at its end, which nobody sees.
func spellings(texts []string, item any) []string {
	text := ilang.TextOf(item)
	if trimmed := strings.TrimRight(text, " \t"); trimmed != text {
		texts = append(texts, trimmed)
	}
	return append(texts, text)
}

// found streams what shape makes of each selected item and its place, from 1.
func (s selection) found(v ilang.Value, shape func(place int, item any) any) items {
	return func(yield func(any, error) bool) {
		place := 0
		err := s.visit(v, func(item any, selected bool) bool {
			place++
			return !selected || yield(shape(place, item), nil)
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

func filter(m ilang.Modifiers) (work, error) {
	s, err := selectionOf(m)
	columns, _ := project(m)
	return func(v ilang.Value) (ilang.Value, error) {
		v = window(v.With(s.found(v, func(_ int, item any) any { return item })), m)
		if m["col"] == "" {
			return v, nil
		}
		return columns(v)
	}, err
}

func scan(m ilang.Modifiers) (work, error) {
	if m["whr"]+m["mch"]+m["exc"] == "" {
		return nil, ilang.Errorf(ilang.Unavailable, "SCAN with nothing to look for needs a model; add mch= or whr=")
	}
	s, err := selectionOf(m)
	return func(v ilang.Value) (ilang.Value, error) {
		return ilang.List(ilang.JSON, s.found(v, func(place int, item any) any {
			return ilang.Record{{Name: "at", Item: number(place)}, {Name: "item", Item: item}}
		})), nil
	}, err
}

func (s selection) tally(v ilang.Value) (selected, all int, err error) {
	err = s.visit(data(v), func(_ any, is bool) bool {
		if all++; is {
			selected++
		}
		return true
	})
	return selected, all, err
}

func count(m ilang.Modifiers) (work, error) {
	s, err := selectionOf(m)
	return func(v ilang.Value) (ilang.Value, error) {
		selected, _, err := s.tally(v)
		return ilang.Of(number(selected)), err
	}, err
}

// check is true if there are items, and every one is selected.
func check(m ilang.Modifiers) (work, error) {
	s, err := selectionOf(m)
	return func(v ilang.Value) (ilang.Value, error) {
		selected, all, err := s.tally(v)
		return ilang.Of(all > 0 && selected == all), err
	}, err
}

// window applies off, then lim or top, then bot.
func window(v ilang.Value, m ilang.Modifiers) ilang.Value {
	offset, limit, bottom := m.Int("off", 0), min(m.Int("lim", math.MaxInt), m.Int("top", math.MaxInt)), m.Int("bot", -1)
	if offset == 0 && limit == math.MaxInt && bottom < 0 {
		return v
	}
	return v.With(func(yield func(any, error) bool) {
		var tail []any
		place := -offset
		for item, err := range v.Items() {
			if place++; err != nil {
				yield(nil, err)
				return
			}
			switch {
			case place < 1 || place > limit:
			case bottom >= 0:
				tail = append(tail, item)
				tail = tail[max(len(tail)-bottom, 0):]
			case !yield(item, nil):
				return
			}
			if place >= limit {
				break
			}
		}
		ilang.Each(tail)(yield)
	})
}

func project(m ilang.Modifiers) (work, error) {
	names := columnsIn(m)
	return func(v ilang.Value) (ilang.Value, error) {
		return ilang.List(v.Format(), mapped(v, func(item any) (any, error) { return pick(item, names) })), nil
	}, need(m, "col")
}

func pick(item any, names []string) (any, error) {
	if len(names) == 0 {
		return item, nil
	}
	var first error
	record := make(ilang.Record, len(names))
	for i, name := range names {
		if whole, _ := item.(ilang.Record); len(whole) > 0 {
			record[i] = whole[0] // so that part of a row of totals is still one
		}
		field, err := fieldOf(item, name)
		record[i].Name, record[i].Item, first = name, field, cmp.Or(first, err)
	}
	return record, first
}

// deduplicate keeps the first of each item, or of each value of some columns.
func deduplicate(m ilang.Modifiers) (work, error) {
	names := columnsIn(m)
	return func(v ilang.Value) (ilang.Value, error) {
		return v.With(through(v, func() func(any, func(any)) error {
			seen := map[[sha256.Size]byte]struct{}{}
			return func(item any, emit func(any)) error {
				key, err := pick(item, names)
				sum := sha256.Sum256([]byte(ilang.TextOf([]any{canonical(key)})))
				switch _, again := seen[sum]; {
				case again || err != nil:
					return err
				case len(seen)*sha256.Size >= ilang.MaxHeld:
					return ilang.Errorf(ilang.CapacityExceeded, "the input has more than %d different items; filter it first", len(seen))
				}
				seen[sum] = struct{}{}
				emit(item)
				return nil
			}
		})), nil
	}, nil
}
