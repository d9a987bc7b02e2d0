package transform

import "github.com/nilscript-go/nilscript/dsl/ilang"

func transpose(v ilang.Value) (ilang.Value, error) {
	rows, err := gridOf(v)
	if err != nil || len(rows) == 0 {
		return ilang.List(v.Format(), ilang.Each(rows)), err
	}
	columns := make([][]any, len(rows[0]))
	for _, row := range rows {
		if len(row) != len(columns) {
			return v, ilang.Errorf(ilang.TypeMismatch, "the rows differ in length: %d and %d", len(columns), len(row))
		}
		for i, cell := range row {
			columns[i] = append(columns[i], cell)
		}
	}
	return ilang.List(v.Format(), ilang.Each(columns)), nil
}

// gridOf returns rows of cells. Records have a first row that names every field of any of them.
func gridOf(v ilang.Value) (rows [][]any, err error) {
	all, err := v.All()
	header := fieldsIn[int](all)
	for i, name := range header.names {
		*header.at(name) = i
	}
	if err := fits(len(all), len(header.names)); err != nil {
		return nil, err
	}
	if header.names != nil {
		rows = append(rows, asItems(header.names))
	}
	for _, item := range all {
		row, isRow := item.([]any)
		if record, isRecord := item.(ilang.Record); isRecord {
			row = make([]any, len(header.names))
			for _, f := range record {
				row[*header.at(f.Name)] = f.Item
			}
		} else if !isRow {
			row = []any{item}
		}
		rows = append(rows, row)
	}
	return rows, err
}

// fieldsIn returns the names of the fields that any of the items has.
func fieldsIn[T any](all []any) (fields ordered[T]) {
	for _, item := range all {
		record, _ := item.(ilang.Record)
		for _, f := range record {
			fields.at(f.Name)
		}
	}
	return fields
}

// fits refuses a table that a few sparse records would make huge.
func fits(rows, columns int) error {
	if rows*columns > ilang.MaxHeld/16 {
		return ilang.Errorf(ilang.CapacityExceeded, "the table would have %d rows of %d columns, which is too many to hold", rows, columns)
	}
	return nil
}
