package transform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"strings"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A summary is of the numbers in a column. Empty cells are not counted.
type summary struct {
	count         int
	sum, min, max nilwire.Decimal
}

func (s *summary) add(item any) error {
	n, ok := decimalOf(item)
	switch {
	case !ok && isEmpty(item):
		return nil
	case !ok:
		return notNumber(item)
	}
	if s.count == 0 || n.Cmp(s.min) < 0 {
		s.min = n
	}
	if s.count == 0 || n.Cmp(s.max) > 0 {
		s.max = n
	}
	s.count, s.sum = s.count+1, s.sum.Add(n)
	return nil
}

// record is exact but for the mean, which has at most twelve places.
func (s summary) record() ilang.Record {
	var least, most, mean any
	if sum := ratio(s.sum); s.count > 0 {
		mean = rounded(sum.Quo(sum, big.NewRat(int64(s.count), 1)))
		least, most = json.Number(s.min.String()), json.Number(s.max.String())
	}
	return ilang.Record{
		{Name: "count", Item: number(s.count)},
		{Name: "sum", Item: json.Number(s.sum.String())},
		{Name: "min", Item: least},
		{Name: "max", Item: most},
		{Name: "mean", Item: mean},
	}
}

func ratio(decimal fmt.Stringer) *big.Rat {
	r, _ := new(big.Rat).SetString(decimal.String()) // it is always a number
	return r
}

// rounded gives at most twelve places, with a half going away from zero.
func rounded(r *big.Rat) json.Number {
	const places = 12
	digits := strings.TrimSuffix(strings.TrimRight(r.FloatString(places), "0"), ".")
	if digits == "-0" {
		return "0"
	}
	return json.Number(digits)
}

// data returns a value without its row of totals, which no figure may count.
func data(v ilang.Value) ilang.Value {
	if !v.IsList() && v.Format() != ilang.CSV {
		return v
	}
	return v.With(through(v, func() func(any, func(any)) error {
		return func(item any, emit func(any)) error {
			record, _ := item.(ilang.Record)
			total, err := record.IsTotal()
			if err == nil && !total {
				emit(item)
			}
			return err
		}
	}))
}

func numberField(item any, column string) (any, error) {
	field, err := fieldOf(item, column)
	if _, isRecord := field.(ilang.Record); isRecord {
		return nil, ilang.Errorf(ilang.Ambiguous, "the items are records; say which field has the numbers, as in col=total")
	}
	return field, err
}

func summarize(v ilang.Value, column string) (ilang.Record, error) {
	var s summary
	err := each(data(v), func(item any) error {
		cell, err := numberField(item, column)
		return cmp.Or(err, s.add(cell))
	})
	return s.record(), err
}

func statistics(m ilang.Modifiers) (work, error) {
	return func(v ilang.Value) (ilang.Value, error) {
		record, err := summarize(v, m["col"])
		return ilang.Of(record), err
	}, nil
}

func reduce(m ilang.Modifiers) (work, error) {
	if _, ok := (summary{}).record().Get(m["typ"]); !ok {
		return nil, ilang.Errorf(ilang.Ambiguous, "REDU needs typ= one of count, sum, min, max and mean")
	}
	return func(v ilang.Value) (ilang.Value, error) {
		record, err := summarize(v, m["col"])
		item, _ := record.Get(m["typ"])
		return ilang.Of(item), err
	}, nil
}

// pivot makes a row for each value of row and a column for each value of col.
// A cell is the sum of val, or with no val, a count.
func pivot(m ilang.Modifiers) (work, error) {
	return func(v ilang.Value) (ilang.Value, error) {
		all, err := data(v).All()
		if err != nil {
			return v, err
		}
		rows, columns := ordered[ordered[summary]]{}, ordered[bool]{}
		for i, item := range all {
			row, column, value, err := pivotCell(item, m)
			columns.at(column)
			if err := cmp.Or(err, rows.at(row).at(column).add(value)); err != nil {
				return v, v.Blame(i+1, item, err)
			}
		}
		if err := fits(len(rows.names), len(columns.names)); err != nil {
			return v, err
		}
		return ilang.List(v.Format(), mapped(ilang.Of(asItems(rows.names)), func(name any) (any, error) {
			cells := rows.values[ilang.TextOf(name)].values
			record := ilang.Record{{Name: m["row"], Item: name}}
			for _, column := range columns.names {
				f := ilang.Field{Name: column}
				if cell := cells[column]; cell != nil {
					f.Item = json.Number(cell.sum.String())
				}
				record = append(record, f)
			}
			return record, nil
		})), nil
	}, need(m, "row", "col")
}

func pivotCell(item any, m ilang.Modifiers) (row, column string, value any, err error) {
	cell := []any{nil, nil, number(1)}
	for i, name := range []string{m["row"], m["col"], m["val"]} {
		if name != "" && err == nil {
			cell[i], err = fieldOf(item, name)
		}
	}
	if row, column = ilang.TextOf(cell[0]), ilang.TextOf(cell[1]); err == nil && column == m["row"] {
		err = ilang.Errorf(ilang.Ambiguous, "the pivot would have two columns named %q", column)
	}
	return strings.TrimSpace(row), strings.TrimSpace(column), cell[2], err
}
