package ilang

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// tableNotes are what the last reading of a CSV found. Without them, each step
// that needs a second look would double the readings of all those before it.
type tableNotes struct {
	header atomic.Pointer[[]string]
	ending atomic.Pointer[ending]
}

// eachRow reads CSV, or with no yield, only its header. Empty rows, and empty
// columns with no name, are passed over.
func (v Value) eachRow(yield func(Record) bool) error {
	r, err := v.Decoded().Reader()
	if err != nil {
		return err
	}
	defer r.Close()
	bounded := &io.LimitedReader{R: r}
	rows := csv.NewReader(bounded)
	rows.Comma, rows.FieldsPerRecord = cmp.Or(v.separator, ','), -1
	var names []string
	for more := true; more; {
		cells, line, err := nextRow(rows, bounded)
		if cells == nil {
			return err
		}
		if names == nil {
			rows.TrimLeadingSpace = rows.Comma != '\t' && len(cells) > 1 && strings.HasPrefix(cells[1], " ") // typed as "a, b"
			if names, err = v.columnNames(cells, line); err != nil {
				return err
			}
			v.notes.header.Store(new(slices.DeleteFunc(slices.Clone(names), isBlank)))
			more = yield != nil
			continue
		}
		record, err := recordOf(names, cells, &origin{file: v.name, line: line})
		if err != nil {
			return err
		}
		more = yield(record)
	}
	return nil
}

func isBlank(cell string) bool { return strings.TrimSpace(cell) == "" }

// nextRow returns no cells at the end, or with an error.
func nextRow(rows *csv.Reader, bounded *io.LimitedReader) (cells []string, line int, err error) {
	for !slices.ContainsFunc(cells, func(cell string) bool { return !isBlank(cell) }) {
		bounded.N = MaxHeld
		cells, err = rows.Read()
		switch syntax, isSyntax := errors.AsType[*csv.ParseError](err); {
		case bounded.N == 0:
			return nil, 0, Errorf(CapacityExceeded, "a row of the input is longer than 64 MiB")
		case isSyntax:
			return nil, 0, Errorf(UnsupportedFormat, "line %d of the input is not CSV: %v", syntax.Line, syntax.Err)
		case errors.Is(err, io.EOF):
			return nil, 0, nil
		case err != nil:
			return nil, 0, err
		}
	}
	line, _ = rows.FieldPos(0)
	for i, cell := range cells {
		if err := checkText(cell, line); err != nil {
			return nil, 0, err
		}
		cells[i] = restored(cell)
	}
	return cells, line, nil
}

func (v Value) columnNames(cells []string, line int) ([]string, error) {
	if i := strings.IndexAny(cells[0], ";\t|"); i >= 0 && len(cells) == 1 && v.separator == 0 {
		return nil, Errorf(Ambiguous, "the header on line %d has no comma but has %q; if that parts its columns, put [PARS|fmt=csv,mch=%[2]q] first", line, cells[0][i:i+1])
	}
	seen := map[string]bool{}
	for i := range cells {
		name := strings.TrimSpace(cells[i])
		switch {
		case strings.Contains(name, "\r"):
			return nil, Errorf(UnsupportedFormat, "the input's lines end in a carriage return alone; save it with LF or CRLF")
		case name != "" && seen[name]:
			return nil, Errorf(Ambiguous, "the header on line %d has two columns named %s; rename one", line, jsonx.Quote(name))
		}
		cells[i], seen[name] = name, true
	}
	return cells, nil
}

func recordOf(names, cells []string, from *origin) (Record, error) {
	record, line := make(Record, 0, len(names)), from.line
	for i := range max(len(names), len(cells)) {
		switch named := i < len(names) && names[i] != ""; {
		case named && i >= len(cells):
			return nil, Errorf(UnsupportedFormat, "line %d of the input has no cell for %s; give every row all of the header's columns", line, jsonx.Quote(names[i]))
		case named:
			record = append(record, Field{Name: names[i], Item: cells[i], from: from})
		case i < len(cells) && !isBlank(cells[i]):
			return nil, Errorf(UnsupportedFormat, "line %d of the input has a cell in column %d, which the header does not name; the first row must be the header, and a cell with a comma needs quotes", line, i+1)
		}
	}
	return record, nil
}

func (v Value) header() (names []string, err error) {
	if v.notes.header.Load() == nil {
		err = v.eachRow(nil)
	}
	return *cmp.Or(v.notes.header.Load(), &names), err
}
