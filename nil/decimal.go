package nilwire

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A Decimal is an exact number, such as a rate, a quantity or a unit price.
// It keeps the decimal places that it was given. The zero value is 0.
//
// In JSON it is a number; a string of digits is read too.
type Decimal struct {
	digits string // in plain notation, or empty for 0
}

var (
	decimalSyntax = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][+-]?\d+)?$`)
	groupedDigits = regexp.MustCompile(`^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
)

// ParseDecimal reads a number written as in JSON, such as "-12.50" or "1e3".
func ParseDecimal(text string) (Decimal, error) {
	switch {
	case isPlain(text):
		return Decimal{text}, nil
	case decimalSyntax.MatchString(text):
	case groupedDigits.MatchString(text):
		return Decimal{}, fmt.Errorf("%s has a thousands separator; write %s", jsonx.Quote(text), jsonx.Quote(strings.ReplaceAll(text, ",", "")))
	default:
		return Decimal{}, fmt.Errorf("%s is not a number; write digits with a point for decimals, such as 1250.50", jsonx.Quote(text))
	}
	if problem := jsonx.NumberProblem(text); problem != "" {
		return Decimal{}, fmt.Errorf("%s %s", jsonx.Quote(text), problem)
	}
	number, _, err := apd.NewFromString(text)
	if err != nil {
		return Decimal{}, err
	}
	return decimalOf(number), nil
}

// isPlain reports whether text is a short, unsigned number that is already as
// String would write it, as most are.
func isPlain(text string) bool {
	whole, fraction, point := strings.Cut(text, ".")
	return len(text) <= 32 && allDigits(whole) && (whole[0] != '0' || whole == "0") && (!point || allDigits(fraction))
}

func allDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// MustDecimal is [ParseDecimal] for constants. It panics on a mistake.
func MustDecimal(text string) Decimal { return must(ParseDecimal(text)) }

// NewDecimal returns a whole number as a Decimal.
func NewDecimal(n int64) Decimal { return Decimal{strconv.FormatInt(n, 10)} }

func decimalOf(number *apd.Decimal) Decimal {
	if number.IsZero() {
		number.Negative, number.Exponent = false, min(number.Exponent, 0)
	}
	return Decimal{number.Text('f')}
}

func (d Decimal) number() *apd.Decimal {
	number, _, _ := apd.NewFromString(d.String()) // digits is always a number
	return number
}

// String returns the number in plain notation.
func (d Decimal) String() string { return cmp.Or(d.digits, "0") }

// Sign returns -1, 0 or +1.
func (d Decimal) Sign() int { return d.number().Sign() }

// Cmp compares by value, so 1.50 equals 1.5. It returns -1, 0 or +1.
func (d Decimal) Cmp(other Decimal) int { return d.number().Cmp(other.number()) }

// Add returns the exact sum.
func (d Decimal) Add(other Decimal) Decimal { return d.combine(apd.BaseContext.Add, other) }

// Sub returns the exact difference.
func (d Decimal) Sub(other Decimal) Decimal { return d.combine(apd.BaseContext.Sub, other) }

// Mul returns the exact product.
func (d Decimal) Mul(other Decimal) Decimal { return d.combine(apd.BaseContext.Mul, other) }

// combine panics only on a result of more than 100,000 digits, where apd stops.
func (d Decimal) combine(op func(result, x, y *apd.Decimal) (apd.Condition, error), other Decimal) Decimal {
	var result apd.Decimal
	must(op(&result, d.number(), other.number()))
	return decimalOf(&result)
}

// Int64 returns the number, if it is whole and fits.
func (d Decimal) Int64() (n int64, ok bool) {
	n, err := d.number().Int64()
	return n, err == nil
}

// MarshalJSON writes the number with all its digits.
func (d Decimal) MarshalJSON() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalJSON reads a number, or a string that holds one.
func (d *Decimal) UnmarshalJSON(data []byte) (err error) {
	if len(data) >= 2 && data[0] == '"' {
		data = data[1 : len(data)-1]
	}
	*d, err = ParseDecimal(string(data))
	return err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic("nilwire: " + err.Error())
	}
	return value
}
