package ilang

import "slices"

// A Record is a row or a JSON object, with its fields in order.
type Record []Field

// A Field is one named item of a [Record].
type Field struct {
	Name string
	Item any

	from *origin // if it is a cell of a CSV
}

// An origin is the row of CSV that a record was read from.
type origin struct {
	file string
	line int
	kind rowKind
}

func (r Record) origin() origin {
	if len(r) == 0 || r[0].from == nil {
		return origin{}
	}
	return *r[0].from
}

// Get returns the item of that name.
func (r Record) Get(name string) (item any, ok bool) {
	if i := slices.IndexFunc(r, func(f Field) bool { return f.Name == name }); i >= 0 {
		return r[i].Item, true
	}
	return nil, false
}
