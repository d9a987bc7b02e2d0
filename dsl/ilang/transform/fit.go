package transform

import (
	"cmp"
	"math/big"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// moments are the exact sums from which a line or a correlation follows.
type moments struct {
	count            int
	x, y, xx, xy, yy apd.Decimal
}

func (m *moments) add(x, y *apd.Decimal) error {
	var product apd.Decimal
	exact := apd.MakeErrDecimal(&apd.BaseContext)
	exact.Add(&m.x, &m.x, x)
	exact.Add(&m.y, &m.y, y)
	exact.Add(&m.xx, &m.xx, exact.Mul(&product, x, x))
	exact.Add(&m.xy, &m.xy, exact.Mul(&product, x, y))
	exact.Add(&m.yy, &m.yy, exact.Mul(&product, y, y))
	m.count++
	return exact.Err()
}

// A reading turns one cell into a number.
type reading func(cell any) (nilwire.Decimal, error)

func plainNumber(cell any) (nilwire.Decimal, error) {
	n, ok := decimalOf(cell)
	if !ok {
		return n, notNumber(cell)
	}
	return n, nil
}

// gather streams the pair of cells in each item. A pair with an empty cell is not counted.
func gather(v ilang.Value, pair func(place int, item any) (x, y any, err error), readX reading) (m moments, err error) {
	place := 0
	err = each(data(v), func(item any) error {
		place++
		first, second, err := pair(place, item)
		if err != nil || isEmpty(first) || isEmpty(second) {
			return err
		}
		x, badX := readX(first)
		y, badY := plainNumber(second)
		return cmp.Or(badX, badY, m.add(unpacked(x), unpacked(y)))
	})
	return m, err
}

// spreads returns the variance of x, the covariance, and the variance of y, each times the count squared.
func (m *moments) spreads() (xx, xy, yy *big.Rat) {
	spread := func(products, a, b *apd.Decimal) *big.Rat {
		whole := new(big.Rat).Mul(ratio(products), big.NewRat(int64(m.count), 1))
		return whole.Sub(whole, new(big.Rat).Mul(ratio(a), ratio(b)))
	}
	return spread(&m.xx, &m.x, &m.x), spread(&m.xy, &m.x, &m.y), spread(&m.yy, &m.y, &m.y)
}

// coefficient is Pearson's r, or nil if either side never varies.
func (m *moments) coefficient() any {
	xx, xy, yy := m.spreads()
	if xx.Sign() == 0 || yy.Sign() == 0 {
		return nil
	}
	const bits = 256 // far more than twelve places need
	root := new(big.Float).SetPrec(bits).SetRat(xx.Mul(xx, yy))
	divisor, _ := root.Sqrt(root).Rat(nil)
	return rounded(xy.Quo(xy, divisor))
}

func correlate(m ilang.Modifiers) (work, error) {
	names := columnsIn(m)
	if len(names) != 0 && len(names) != 2 {
		return nil, errPairs
	}
	pair := func(_ int, item any) (x, y any, err error) {
		if len(names) == 2 {
			x, noX := fieldOf(item, names[0])
			y, noY := fieldOf(item, names[1])
			return x, y, cmp.Or(noX, noY)
		}
		if list, _ := item.([]any); len(list) == 2 {
			return list[0], list[1], nil
		}
		if record, _ := item.(ilang.Record); len(record) == 2 {
			return record[0].Item, record[1].Item, nil
		}
		return nil, nil, errPairs
	}
	return func(v ilang.Value) (ilang.Value, error) {
		sums, err := gather(v, pair, plainNumber)
		return ilang.Of(ilang.Record{{Name: "count", Item: number(sums.count)}, {Name: "r", Item: sums.coefficient()}}), err
	}, nil
}

var errPairs = ilang.Errorf(ilang.Ambiguous, "CORR needs pairs of numbers; name two fields, as in col=price,sold")

// trend fits a line by least squares, against srt or else the items' places.
func trend(m ilang.Modifiers) (work, error) {
	pair := func(place int, item any) (x, y any, err error) {
		if y, err = numberField(item, m["col"]); err != nil || m["srt"] == "" {
			return number(place), y, err
		}
		x, err = fieldOf(item, m["srt"])
		return x, y, err
	}
	return func(v ilang.Value) (ilang.Value, error) {
		var along axis
		sums, err := gather(v, pair, along.read)
		var direction, slope any
		if xx, xy, _ := sums.spreads(); xx.Sign() != 0 {
			direction = []string{"falling", "flat", "rising"}[xy.Sign()+1]
			slope = rounded(xy.Mul(xy.Quo(xy, xx), big.NewRat(along.unit.steps, 1)))
		}
		per := "item"
		if m["srt"] != "" {
			per = cmp.Or(along.unit.name, m["srt"])
		}
		return ilang.Of(ilang.Record{
			{Name: "count", Item: number(sums.count)},
			{Name: "direction", Item: direction},
			{Name: "slope", Item: slope},
			{Name: "per", Item: per},
			{Name: "r", Item: sums.coefficient()},
		}), err
	}, nil
}

// A unit is what a slope is for each of. It is so many of the steps that are counted along the axis.
type unit struct {
	name  string
	steps int64
}

// An axis holds numbers, months, or dates and times, but only one of those.
type axis struct{ unit unit }

func (a *axis) read(cell any) (nilwire.Decimal, error) {
	n, u, ok := positionOf(cell)
	if a.unit = cmp.Or(a.unit, u); !ok || u != a.unit {
		return n, ilang.Errorf(ilang.TypeMismatch, "%s does not fit srt, which needs all plain numbers, all months such as 2027-01, or all dates such as 2027-01-31", quote(cell))
	}
	return n, nil
}

func positionOf(cell any) (nilwire.Decimal, unit, bool) {
	if n, ok := decimalOf(cell); ok {
		return n, unit{steps: 1}, true
	}
	text := strings.TrimSpace(ilang.TextOf(cell))
	for _, layout := range []string{time.DateOnly, time.RFC3339, time.DateTime, "2006-01-02T15:04:05"} {
		if t, err := time.Parse(layout, text); err == nil {
			return nilwire.NewDecimal(t.UnixMicro()), unit{"day", (24 * time.Hour).Microseconds()}, true
		}
	}
	t, err := time.Parse("2006-01", text)
	return nilwire.NewDecimal(int64(12*t.Year() + int(t.Month()))), unit{"month", 1}, err == nil
}
