package ilang

import (
	"regexp"
	"slices"
	"strings"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A rowKind says whether a row of CSV is data.
type rowKind uint8

const (
	dataRow rowKind = iota
	totalRow
	doubtfulRow
)

// IsTotal reports whether the record is the last row of a CSV, opens with a word
// such as Total, and holds the sums of the rows above. A verb that computes a
// figure should leave it out. The error is for a row that may or may not be that.
func (r Record) IsTotal() (bool, error) {
	if kind := r.origin().kind; kind != doubtfulRow {
		return kind == totalRow, nil
	}
	return false, Errorf(Ambiguous, "the last row looks like a row of totals, which would be counted as data; if it is one, leave it out, as with [FILT|exc=Total], and if not, move it up")
}

// eachRecord reads CSV one row ahead, to know the last row when it comes.
func (v Value) eachRecord(yield func(any) bool) error {
	var last Record
	rows, more := 0, true
	err := v.eachRow(func(next Record) bool {
		if rows++; last != nil {
			more = yield(last)
		}
		last = next
		return more
	})
	if !more || last == nil {
		return err
	}
	if err == nil {
		err = v.judge(last, rows-1)
	}
	if !yield(last) {
		return nil
	}
	return err
}

var totalLabel = regexp.MustCompile(`(?i)^\s*((grand |sub[- ]?)?totals?\b|sum\b|(ال)?(مجموع|[إا]جمالي))`)

// figure is lenient about separators: it only weighs evidence, and gives no result.
func figure(f Field) (nilwire.Decimal, bool) {
	n, err := nilwire.ParseDecimal(strings.ReplaceAll(strings.TrimSpace(TextOf(f.Item)), ",", ""))
	return n, err == nil
}

func isFilled(f Field) bool { return !isBlank(TextOf(f.Item)) }

func isWord(f Field) bool {
	_, isNumber := figure(f)
	return !isNumber && isFilled(f)
}

// A column is what stands above one cell of the last row.
type column struct {
	sum                     nilwire.Decimal
	numbers, filled, echoes int // an echo is the last row's own text
	labels                  int
}

func (c *column) add(f, last Field) {
	text := TextOf(f.Item)
	if n, ok := figure(f); ok {
		c.sum, c.numbers = c.sum.Add(n), c.numbers+1
	} else if totalLabel.MatchString(text) {
		c.labels++
	}
	if isFilled(f) {
		c.filled++
	}
	if text == TextOf(last.Item) {
		c.echoes++
	}
}

// judge marks a last row that is, or may be, one of totals. Only a row that has
// the look of one costs a second reading of those above it.
func (v Value) judge(last Record, above int) error {
	first := slices.IndexFunc(last, isFilled)
	labelled := totalLabel.MatchString(TextOf(last[first].Item))
	sparse := slices.ContainsFunc(last, func(f Field) bool { return !isFilled(f) }) && !slices.ContainsFunc(last[first+1:], isWord)
	if above == 0 || !labelled && !sparse {
		return nil
	}
	if known := v.notes.ending.Load(); known != nil && known.above == above && slices.EqualFunc(known.row, last, sameCell) {
		last[0].from.kind = known.row.origin().kind
		return nil
	}
	columns, left := make([]column, len(last)), above
	err := v.eachRow(func(row Record) bool {
		for i := range min(len(row), len(last)) {
			columns[i].add(row[i], last[i])
		}
		left--
		return left > 0
	})
	if err != nil {
		return err
	}
	last[0].from.kind = weigh(last, first, columns, above).kind(labelled, above)
	v.notes.ending.Store(&ending{slices.Clone(last), above})
	return nil
}

// An ending is a last row that has been judged, and how many were above it.
type ending struct {
	row   Record
	above int
}

func sameCell(a, b Field) bool { return a.Name == b.Name && a.Item == b.Item }

// evidence is how a last row compares with the rows above it.
type evidence struct {
	sums, near, others int // its numbers that are their columns' sums, within 1% of them, and neither

	unlike  bool // it lacks what every other row has, or follows subtotals
	ownText bool // it has text, such as a date, that no total would
}

func weigh(last Record, first int, columns []column, above int) (e evidence) {
	for i, c := range columns {
		n, isNumber := figure(last[i])
		off := n.Sub(c.sum).Mul(nilwire.NewDecimal(100))
		switch {
		case !isFilled(last[i]):
			e.unlike = e.unlike || c.filled == above
		case !isNumber && i == first:
			e.unlike = e.unlike || c.numbers == above || c.labels > c.echoes
		case !isNumber:
			e.ownText = e.ownText || c.echoes < above
		case n.Sign() == 0 && c.sum.Sign() == 0: // tells nothing
		case off.Sign() == 0:
			e.sums++
		case off.Mul(off).Cmp(c.sum.Mul(c.sum)) <= 0:
			e.near++
		default:
			e.others++
		}
	}
	return e
}

func (e evidence) kind(labelled bool, above int) rowKind {
	addsUp := e.sums > 0 && e.near+e.others == 0 && above > 1
	switch {
	case e.ownText:
		return dataRow
	case labelled && addsUp:
		return totalRow
	case labelled && (e.unlike || e.sums+e.near > 0), addsUp && e.unlike:
		return doubtfulRow
	}
	return dataRow
}
