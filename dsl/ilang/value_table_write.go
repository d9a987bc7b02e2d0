package ilang

import (
	"cmp"
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// writeTable takes its columns from the first record, and refuses a later one
// that has another, rather than drop it.
func (v Value) writeTable(w io.Writer) (err error) {
	rows := csv.NewWriter(w)
	rows.Comma = cmp.Or(v.separator, ',')
	var columns map[string]int
	for item, err := range v.Items() {
		if err != nil {
			return err
		}
		if record, ok := item.(Record); ok && columns == nil {
			columns = map[string]int{}
			var names []string
			for i, f := range record {
				names, columns[f.Name] = append(names, f.Name), i
			}
			_ = rows.Write(defused(names)) // rows.Error reports it
		}
		cells, err := cellsOf(item, columns)
		if err := cmp.Or(err, rows.Write(defused(cells))); err != nil {
			return err
		}
	}
	if columns == nil && v.columns != nil {
		var names []string
		if names, err = v.columns(); names != nil {
			_ = rows.Write(defused(names)) // rows.Error reports it
		}
	}
	rows.Flush()
	return cmp.Or(err, rows.Error())
}

func cellsOf(item any, columns map[string]int) (cells []string, err error) {
	switch item := item.(type) {
	case Record:
		cells = make([]string, len(columns))
		for _, f := range item {
			i, ok := columns[f.Name]
			if !ok {
				return nil, Errorf(TypeMismatch, "a row has the column %s, which the first lacks; put [FMT|fmt=csv] first", jsonx.Quote(f.Name))
			}
			cells[i] = TextOf(f.Item)
		}
	case []any:
		for _, element := range item {
			cells = append(cells, TextOf(element))
		}
	default:
		cells = []string{TextOf(item)}
	}
	return cells, nil
}

// signedNumber is what a spreadsheet reads as a number, or a dash that stands for none.
var signedNumber = regexp.MustCompile(`^[-+]([\d.,]*\d([eE][-+]?\d+)?%?)?\s*$`)

// isFormula reports whether a spreadsheet would compute a cell, but for any apostrophes at its start.
func isFormula(cell string) bool {
	cell = strings.TrimLeftFunc(strings.TrimLeft(cell, "'"), unicode.IsSpace)
	first, _ := utf8.DecodeRuneInString(cell)
	return strings.ContainsRune("=+-@＝＋－＠", first) && !signedNumber.MatchString(cell)
}

// defused puts an apostrophe before each cell that a spreadsheet would compute.
// One that has some already gets another, so that [restored] loses nothing.
func defused(cells []string) []string {
	for i, cell := range cells {
		if isFormula(cell) {
			cells[i] = "'" + cell
		}
	}
	return cells
}

// restored returns the text that a defused cell stands for.
func restored(cell string) string {
	if text, marked := strings.CutPrefix(cell, "'"); marked && isFormula(text) {
		return text
	}
	return cell
}
