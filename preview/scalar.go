package preview

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// readScalar returns the canonical text of a fact that has no parts.
func readScalar(raw jsontext.Value, f *Fact) (string, *jsonx.Fault) {
	switch f.Kind {
	case KindText, KindID, KindEnum, KindDate, KindTime:
		if raw.Kind() != jsontext.KindString {
			return "", faultf("must be a string")
		}
		return readString(unquote(raw), f)
	case KindBool:
		if raw.Kind() != jsontext.KindTrue && raw.Kind() != jsontext.KindFalse {
			return "", faultf("must be true or false")
		}
		return string(raw), nil
	case KindInteger, KindNumericID:
		return readInteger(raw)
	case KindDecimal:
		return readDecimal(raw)
	case KindOpaque:
		tree, _ := jsonx.Tree(raw) // the decoder has accepted it
		sorted, _ := jsonx.Marshal(tree)
		return string(sorted), nil
	default:
		return "", faultf("has a mistake in its shape; see Shape.Validate")
	}
}

func unquote(raw jsontext.Value) string {
	var scratch [128]byte
	text, _ := jsontext.AppendUnquote(scratch[:0], raw) // the decoder has accepted it
	return string(text)
}

func readString(text string, f *Fact) (string, *jsonx.Fault) {
	switch f.Kind {
	case KindEnum:
		if !slices.Contains(f.Values, text) {
			return "", faultf("%s", jsonx.NotOneOf(text, f.Values))
		}
	case KindDate:
		if _, err := ParseDate(text); err != nil {
			return "", faultf("%v", err)
		}
	case KindTime:
		t, err := time.Parse(time.RFC3339, text)
		canonical, unwritable := t.MarshalText()
		if err != nil || unwritable != nil {
			return "", faultf("%s is not an RFC 3339 time with a zone, such as 2027-01-31T09:00:00Z", jsonx.Quote(text))
		}
		return string(canonical), nil
	}
	return text, nil
}

func readInteger(raw jsontext.Value) (string, *jsonx.Fault) {
	if digits := string(raw); is64Bits(digits) && digits != "-0" {
		return digits, nil
	}
	if digits, fault := readDecimal(raw); fault == nil && raw.Kind() == jsontext.KindNumber && is64Bits(shortest(digits)) {
		return shortest(digits), nil
	}
	return "", faultf("must be a whole number that fits in 64 bits, without quotes")
}

func is64Bits(digits string) bool {
	_, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		_, err = strconv.ParseUint(digits, 10, 64)
	}
	return err == nil
}

func readDecimal(raw jsontext.Value) (string, *jsonx.Fault) {
	if raw.Kind() != jsontext.KindNumber && raw.Kind() != jsontext.KindString {
		return "", faultf("must be a number")
	}
	var number nilwire.Decimal
	if err := number.UnmarshalJSON(raw); err != nil {
		return "", faultf("%v", err)
	}
	if problem := jsonx.NumberProblem(number.String()); problem != "" {
		return "", faultf("%s when written out", problem)
	}
	return number.String(), nil
}

// shortest drops the zeros that end a fraction, so that equal numbers have equal digits.
func shortest(digits string) string {
	if !strings.Contains(digits, ".") {
		return digits
	}
	return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
}

// moneyParts is the shape of an amount in JSON.
var moneyParts = Shape{{Name: "amount", Kind: KindDecimal}, {Name: "currency", Kind: KindText}}.root()

func readMoney(dec *jsontext.Decoder) (value, *jsonx.Fault) {
	v, fault := readMembers(dec, moneyParts)
	if fault != nil {
		return value{}, fault
	}
	return moneyValue(v.parts[0].text, v.parts[1].text)
}

func moneyValue(amount, currency string) (value, *jsonx.Fault) {
	money, err := nilwire.ParseMoney(amount, currency)
	if err != nil {
		return value{}, faultf("is not valid: %v", err)
	}
	return value{set: true, text: money.Amount().String(), money: money}, nil
}
