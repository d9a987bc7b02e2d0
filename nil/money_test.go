package nilwire_test

import (
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

func TestMoneyHasExactlyItsCurrencysDigits(t *testing.T) {
	for given, want := range map[string]string{
		"700 JPY": "700 JPY", "700.00 JPY": "700 JPY", "4.125 KWD": "4.125 KWD", "19.9 USD": "19.90 USD",
		"1e3 SAR": "1000.00 SAR", "125e-2 SAR": "1.25 SAR", "-0 SAR": "0.00 SAR", "-1250.5 SAR": "-1250.50 SAR",
		"90071992547409.93 USD": "90071992547409.93 USD", "1 VES": "1.00 VES", "1 XCG": "1.00 XCG", "0e64 SLE": "0.00 SLE",
	} {
		amount, code, _ := strings.Cut(given, " ")
		m, err := nilwire.ParseMoney(amount, code)
		require.NoError(t, err, given)
		assert.Equal(t, want, m.String())
	}
}

func TestAnAmountThatCannotBeExactIsRefusedWithItsCause(t *testing.T) {
	for given, cause := range map[[2]string]string{
		{"700.5", "JPY"}:                 "too many decimals: JPY has 0",
		{"0.001", "SAR"}:                 "never rounded",
		{"10,000.00", "SAR"}:             `has a thousands separator; write "10000.00"`,
		{"12,50", "EUR"}:                 "is not a number",
		{"NaN", "SAR"}:                   "is not a number",
		{"", "SAR"}:                      "is not a number",
		{"1e65", "SAR"}:                  "exponent past the limit",
		{strings.Repeat("1", 65), "SAR"}: "limit of 64 characters",
		{"92233720368547758.08", "SAR"}:  "too large",
		{"-92233720368547758.08", "SAR"}: "too large",
		{"1", "sar"}:                     "not an ISO 4217",
		{"1", ""}:                        "not an ISO 4217",
		{"1", `X"},"amount":"9","x":"y`}: "not an ISO 4217",
	} {
		_, err := nilwire.ParseMoney(given[0], given[1])
		assert.ErrorContains(t, err, cause, given)
	}
	assert.Panics(t, func() { nilwire.MustMoney("1", "?") })
}

func TestMoneyAddsWithinOneCurrencyAndNeverWraps(t *testing.T) {
	sum, err := nilwire.Money{}.Add(nilwire.MustMoney("0.1", "SAR"))
	require.NoError(t, err)
	sum, err = sum.Sub(nilwire.MustMoney("0.3", "SAR"))
	require.NoError(t, err)
	assert.Equal(t, nilwire.MustMoney("0.20", "SAR"), sum.Abs())

	_, err = sum.Add(nilwire.MustMoney("1", "USD"))
	require.ErrorContains(t, err, "different currencies")
	most, err := nilwire.MinorUnits(math.MaxInt64, "SAR")
	require.NoError(t, err)
	_, err = most.Add(sum.Neg())
	assert.ErrorContains(t, err, "too large")
}

func TestAComputedAmountRoundsHalvesAwayFromZero(t *testing.T) {
	for amount, want := range map[string]string{"0.03": "0.00", "0.10": "0.02", "-0.10": "-0.02", "-0.01": "0.00", "33.30": "5.00", "100": "15.00"} {
		vat, err := nilwire.MustMoney(amount, "SAR").Times(nilwire.MustDecimal("0.15"))
		require.NoError(t, err)
		assert.Equal(t, nilwire.MustMoney(want, "SAR"), vat, amount)
	}
}

func TestDecimalArithmeticAgreesWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (nilwire.Decimal, *big.Rat) {
		text := big.NewRat(random.Int64()-random.Int64(), int64(math.Pow10(random.IntN(12)))).FloatString(12)
		exact, _ := new(big.Rat).SetString(text)
		return nilwire.MustDecimal(text), exact
	}
	for range 500 {
		a, x := draw()
		b, y := draw()
		assert.Equal(t, new(big.Rat).Add(x, y).FloatString(12), a.Add(b).String())
		assert.Equal(t, new(big.Rat).Sub(x, y).FloatString(12), a.Sub(b).String())
		assert.Equal(t, new(big.Rat).Mul(x, y).FloatString(24), a.Mul(b).String())
		assert.Equal(t, []int{x.Cmp(y), x.Sign()}, []int{a.Cmp(b), a.Sign()})
	}
	n, whole := nilwire.MustDecimal("9007199254740995.0").Int64()
	assert.Equal(t, []any{int64(9007199254740995), true}, []any{n, whole})
	_, whole = nilwire.MustDecimal("1.5").Int64()
	assert.False(t, whole)
}

func TestNumbersKeepTheirDigitsThroughJSON(t *testing.T) {
	type line struct {
		Rate  nilwire.Decimal
		Price nilwire.Money
		None  nilwire.Money
	}
	var l line
	require.NoError(t, json.Unmarshal([]byte(`{"Rate": "3.750000", "Price": {"amount": 90071992547409.93, "currency": "USD"}, "None": null}`), &l))
	text, err := json.Marshal(l)
	require.NoError(t, err)
	assert.Equal(t, `{"Rate":3.750000,"Price":{"amount":"90071992547409.93","currency":"USD"},"None":null}`, string(text)) //nolint:testifylint // JSONEq compares through floats

	for _, bad := range []string{`{"currency": "USD"}`, `{"amount": 1}`, `{"amount": 1, "currency": "USD", "rate": 2}`, `12`} {
		assert.Error(t, json.Unmarshal([]byte(bad), new(nilwire.Money)), bad)
	}
	assert.Equal(t, `{"id":9007199254740995}`, string(nilwire.Args(map[string]any{"id": json.Number("9007199254740995")})))
}

func TestADecimalIsSpeltOneWay(t *testing.T) {
	for text, want := range map[string]string{"0": "0", "0.00": "0.00", "-0.0": "0.0", "007": "7", "00.50": "0.50", "10.10": "10.10", "1e2": "100"} {
		assert.Equal(t, want, nilwire.MustDecimal(text).String(), text)
	}
	for _, text := range []string{"", ".", "1.", ".5", "1.2.3", "1a2", "1 2", "+1"} {
		_, err := nilwire.ParseDecimal(text)
		assert.Error(t, err, text)
	}
}

func TestMoneyIsReadAlikeHoweverItIsSpaced(t *testing.T) {
	for _, members := range []string{
		`"amount":"-12.50","currency":"SAR"`, `"amount":"1e3","currency":"JPY"`, `"amount":"1.005","currency":"SAR"`, `"amount":"5"`,
		`"amount":"","currency":"SAR"`, `"amount":"5","currency":"\u0053AR"`, `"amount":"5","currency":"SAR","currency":"USD"`,
		`"amount":"5","amount":"6","currency":"SAR"`, `"amount":"5","currency":"SAR","rate":"1"`,
	} {
		var tight, spaced nilwire.Money
		failed := spaced.UnmarshalJSON([]byte("{ "+members+" }")) != nil
		assert.Equal(t, failed, tight.UnmarshalJSON([]byte("{"+members+"}")) != nil, members)
		assert.Equal(t, spaced, tight, members)
	}
}
