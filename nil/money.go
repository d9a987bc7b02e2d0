package nilwire

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/bojanz/currency"
	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// Money is an exact amount of one ISO 4217 currency: a whole number of its
// minor unit, so never a fraction of a cent. Equal amounts are ==.
// The zero value is no amount in no currency.
//
// In JSON it is {"amount": "1250.50", "currency": "SAR"}.
type Money struct {
	minor    int64 // never math.MinInt64, so that it always has a magnitude
	currency string
}

// NewMoney returns an amount of a currency. An amount with more decimals than
// the currency has is an error, and is never rounded.
func NewMoney(amount Decimal, code string) (Money, error) {
	digits, err := digitsOf(code)
	if err != nil {
		return Money{}, err
	}
	var whole, fraction apd.Decimal
	scaled := amount.number()
	scaled.Exponent += digits
	if scaled.Modf(&whole, &fraction); !fraction.IsZero() {
		return Money{}, fmt.Errorf("%s has too many decimals: %s has %d, and amounts are never rounded", amount, code, digits)
	}
	return moneyOf(&whole, code)
}

// ParseMoney is [NewMoney] for an amount written as text, such as "1250.50".
func ParseMoney(amount, code string) (Money, error) {
	number, err := ParseDecimal(amount)
	if err != nil {
		return Money{}, err
	}
	return NewMoney(number, code)
}

// MustMoney is [ParseMoney] for constants. It panics on a mistake.
func MustMoney(amount, code string) Money { return must(ParseMoney(amount, code)) }

// MinorUnits returns an amount given in a currency's smallest unit, as
// databases often keep it: MinorUnits(1999, "USD") is 19.99 USD.
func MinorUnits(minor int64, code string) (Money, error) {
	if _, err := digitsOf(code); err != nil {
		return Money{}, err
	}
	return moneyOf(apd.New(minor, 0), code)
}

func digitsOf(code string) (int32, error) {
	digits, ok := currency.GetDigits(code)
	if !ok {
		return 0, fmt.Errorf("%s is not an ISO 4217 currency code, such as SAR or USD", jsonx.Quote(code))
	}
	return int32(digits), nil
}

func moneyOf(minor *apd.Decimal, code string) (Money, error) {
	n, err := minor.Int64()
	if err != nil || n == math.MinInt64 {
		return Money{}, fmt.Errorf("the amount is too large: the limit is 18 digits of %s, with its decimals", code)
	}
	return Money{n, code}, nil
}

// Currency returns the ISO 4217 code.
func (m Money) Currency() string { return m.currency }

// Minor returns the amount in the currency's smallest unit.
func (m Money) Minor() int64 { return m.minor }

// Amount returns the amount with exactly the currency's decimals.
func (m Money) Amount() Decimal {
	digits, _ := currency.GetDigits(m.currency)
	return decimalOf(apd.New(m.minor, -int32(digits)))
}

// Neg returns the amount with the opposite sign.
func (m Money) Neg() Money { return Money{-m.minor, m.currency} }

// Abs returns the amount's magnitude.
func (m Money) Abs() Money { return Money{max(m.minor, -m.minor), m.currency} }

// Add returns the sum. Currencies are never converted, so two different ones
// are an error. The zero Money adds to any.
func (m Money) Add(other Money) (Money, error) {
	switch {
	case m == Money{}:
		return other, nil
	case other == Money{}:
		return m, nil
	case m.currency != other.currency:
		return Money{}, fmt.Errorf("%v and %v are in different currencies", m, other)
	}
	return NewMoney(m.Amount().Add(other.Amount()), m.currency)
}

// Sub returns the difference, on the terms of [Money.Add].
func (m Money) Sub(other Money) (Money, error) { return m.Add(other.Neg()) }

// Times multiplies by a quantity or a rate, and rounds to the currency's
// decimals, halves away from zero.
func (m Money) Times(factor Decimal) (Money, error) {
	return RoundMoney(m.Amount().Mul(factor), m.currency)
}

// RoundMoney is for an amount that the backend computes, such as a quantity
// times a unit price. It rounds to the currency's decimals, halves away from zero.
func RoundMoney(amount Decimal, code string) (Money, error) {
	digits, err := digitsOf(code)
	if err != nil {
		return Money{}, err
	}
	scaled := amount.number()
	scaled.Exponent += digits
	if _, err := apd.BaseContext.RoundToIntegralValue(scaled, scaled); err != nil {
		return Money{}, err
	}
	return moneyOf(scaled, code)
}

// String returns the amount and its code, such as "1250.50 SAR".
func (m Money) String() string {
	if m == (Money{}) {
		return "no amount"
	}
	return m.Amount().String() + " " + m.currency
}

// MarshalJSON writes the amount as a string, which no reader turns into a
// float. The zero Money is null.
func (m Money) MarshalJSON() ([]byte, error) {
	if m == (Money{}) {
		return []byte("null"), nil
	}
	digits, _ := currency.GetDigits(m.currency)
	text := apd.New(m.minor, -int32(digits)).Append(append(make([]byte, 0, 48), beforeAmount...), 'f')
	return append(append(append(text, beforeCurrency...), m.currency...), afterCurrency...), nil
}

const beforeAmount, beforeCurrency, afterCurrency = `{"amount":"`, `","currency":"`, `"}`

// asWritten reads just what MarshalJSON writes, which is most money, with no decoder.
func asWritten(text string) (Money, bool) {
	text, opens := strings.CutPrefix(text, beforeAmount)
	text, closes := strings.CutSuffix(text, afterCurrency)
	if !opens || !closes {
		return Money{}, false
	}
	amount, code, _ := strings.Cut(text, beforeCurrency)
	m, err := ParseMoney(amount, code)
	return m, err == nil
}

// UnmarshalJSON reads the amount from a string or a number.
func (m *Money) UnmarshalJSON(data []byte) (err error) {
	if written, ok := asWritten(string(data)); ok {
		*m = written
		return nil
	}
	var parts *struct {
		Amount   *Decimal `json:"amount"`
		Currency string   `json:"currency"`
	}
	switch err := json.Unmarshal(data, &parts, json.RejectUnknownMembers(true)); {
	case err != nil:
		return err
	case parts == nil:
		*m = Money{}
		return nil
	case parts.Amount == nil:
		return errors.New("amount is missing")
	}
	*m, err = NewMoney(*parts.Amount, parts.Currency)
	return err
}
