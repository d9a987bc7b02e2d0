package preview_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

type node struct{ Next *node }

type stamp struct{ At time.Time }

type everything struct {
	stamp
	Invoice invoice
	Rate    nilwire.Decimal `json:"rate"`
	Count   uint64
	Host    netip.Addr
	Due     preview.Date  `json:",omitzero"`
	Fee     nilwire.Money `json:",omitzero"`
	Title   preview.Change[*string]
	Prices  map[string]nilwire.Decimal `nil:"secret"`
	Key     []byte                     `nil:"secret"`
	Raw     json.RawMessage            `nil:"secret"`
	Gaps    []*int                     `nil:"secret"`
	Chain   node                       `nil:"secret"`
}

func aBitOfEverything() everything {
	return everything{
		stamp: stamp{time.Date(2027, 1, 31, 9, 0, 0, 5, time.UTC)}, Invoice: anInvoice(2), Rate: nilwire.MustDecimal("1.50"),
		Count: 1<<64 - 1, Host: netip.MustParseAddr("127.0.0.1"), Title: preview.Change[*string]{After: new("")},
		Prices: map[string]nilwire.Decimal{"a": nilwire.MustDecimal("2.50")}, Key: []byte{0, 255}, Raw: []byte(`[1.10,9007199254740995]`),
		Gaps: []*int{nil, new(1)}, Chain: node{&node{}},
	}
}

func TestFactsComeBackFromJSONAsTheyWentIn(t *testing.T) {
	shape, facts := factsOf(t, aBitOfEverything())
	var back everything
	require.NoError(t, jsonx.Unmarshal(facts.JSON(), &back))
	assert.Equal(t, aBitOfEverything(), back)

	again, err := shape.Read(facts.JSON())
	require.NoError(t, err)
	assert.Equal(t, facts, again)
}

func TestEqualFactsGiveEqualBytes(t *testing.T) {
	shape := preview.Shape{
		{Name: "a", Kind: preview.KindMoney},
		{Name: "b", Kind: preview.KindInteger},
		{Name: "c", Kind: preview.KindText, Optional: true},
		{Name: "d", Kind: preview.KindOpaque, Secret: true},
	}
	first := must(shape.Read([]byte(`{"a":{"amount":"5.00","currency":"SAR"},"b":100,"d":{"x":"é","y":2}}`)))
	second := must(shape.Read([]byte(` {"d":{"y":2, "x":"\u00e9"}, "c":null, "b":1e2, "a":{"currency":"SAR","amount":5}} `)))
	assert.Equal(t, string(first.JSON()), string(second.JSON()))
}

func TestSecretsStayOutOfAllButTheStoredFacts(t *testing.T) {
	_, facts := factsOf(t, aBitOfEverything())
	for _, secret := range []string{"tok", "9.00", "2.50", "Chain"} {
		assert.Contains(t, string(facts.JSON()), secret)
		assert.NotContains(t, string(facts.Public()), secret)
		assert.NotContains(t, fmt.Sprintf("%v %+v", facts, facts), secret)
	}
	assert.Contains(t, string(facts.Public()), `"Bin":"B4"`)
	assert.Equal(t, []string{"9007199254740995", "S0", "S1"}, facts.IDs())

	_, err := preview.Shape{{Name: "pin", Kind: preview.KindDate, Secret: true}}.Read([]byte(`{"pin":"4711"}`))
	assert.EqualError(t, err, "facts: pin is a secret fact that is missing or does not fit its shape")
}

func TestChangedNamesWhatDiffersInValue(t *testing.T) {
	_, before := factsOf(t, aBitOfEverything())
	changed := func(edit func(*everything)) []string {
		v := aBitOfEverything()
		edit(&v)
		_, after := factsOf(t, v)
		return before.Changed(after)
	}
	assert.Empty(t, changed(func(v *everything) {
		v.Rate, v.Prices["a"], v.At = nilwire.MustDecimal("1.5"), nilwire.MustDecimal("2.5"), v.At.In(time.FixedZone("", 3600))
	}))
	assert.Equal(t, []string{"At", "Invoice.Note", "Invoice.Lines[1].Price", "rate", "Title.after"}, changed(func(v *everything) {
		v.At, v.Invoice.Note, v.Rate, v.Title.After = v.At.Add(1), nil, nilwire.MustDecimal("15"), nil
		v.Invoice.Lines[1].Price = nilwire.MustMoney("15", "USD")
	}))
	assert.Equal(t, []string{"Invoice.Lines"}, changed(func(v *everything) { v.Invoice.Lines = v.Invoice.Lines[:1] }))
	assert.Equal(t, []string{"a secret fact"}, changed(func(v *everything) { v.Invoice.Lines[0].Cost, v.Key = sar("1"), nil }))
	assert.Equal(t, []string{"a secret fact"}, changed(func(v *everything) { v.Raw = []byte(`[1.10,9007199254740996]`) }))
	assert.NotEmpty(t, before.Changed(preview.Facts{}))
}

func TestFactsThatDoNotFitAreAnErrorWithTheirPath(t *testing.T) {
	shape := preview.Shape{{Name: "v", Kind: preview.KindList, Of: &preview.Fact{Kind: preview.KindObject, Facts: preview.Shape{
		{Name: "m", Kind: preview.KindMoney, Optional: true},
		{Name: "n", Kind: preview.KindInteger, Optional: true},
		{Name: "e", Kind: preview.KindEnum, Values: []string{"a"}, Optional: true},
		{Name: "d", Kind: preview.KindDate, Optional: true},
		{Name: "t", Kind: preview.KindTime, Optional: true},
		{Name: "r", Kind: preview.KindDecimal, Optional: true},
	}}}}
	for facts, want := range map[string]string{
		`{}`:                                  "v is missing",
		`{"v":[{},null]}`:                     "v[1] is missing",
		`{"v":{}}`:                            "v must be an array",
		`{"v":[{"x":1}]}`:                     "v[0].x is not in the shape",
		`{"v":[],"v":[]}`:                     "duplicate",
		`{"v":[]} 1`:                          "goes on after the end",
		`{"v":[`:                              "not valid JSON",
		`[]`:                                  "must be an object",
		`{"v":[{"n":"1"}]}`:                   "v[0].n must be a whole number",
		`{"v":[{"n":1.5}]}`:                   "v[0].n must be a whole number",
		`{"v":[{"e":"b"}]}`:                   `v[0].e "b" is not one of a`,
		`{"v":[{"r":1e99999}]}`:               "exponent",
		`{"v":[{"d":"2027-02-30"}]}`:          "is not a date",
		`{"v":[{"t":"2027-01-31T09:00:00"}]}`: "with a zone",
		`{"v":[{"m":{"amount":700.5,"currency":"JPY"}}]}`: "never rounded",
	} {
		_, err := shape.Read([]byte(facts))
		assert.ErrorContains(t, err, want, facts)
	}
}

func TestTheZeroMoneyIsAbsent(t *testing.T) {
	shape, _ := factsOf(t, one[nilwire.Money]{sar("0")})
	_, err := shape.Read(must(jsonx.Marshal(one[nilwire.Money]{})))
	assert.ErrorContains(t, err, "V is missing")
	assert.Equal(t, "no fee", say(t, "en", "{V, optional, present {{V}} absent {no fee}}", &nilwire.Money{}))
}

func FuzzWhatIsReadReadsBackTheSame(f *testing.F) {
	shape, facts := factsOf(f, aBitOfEverything())
	f.Add([]byte(facts.JSON()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if facts, err := shape.Read(data); err == nil {
			again, err := shape.Read(facts.JSON())
			require.NoError(t, err)
			assert.Equal(t, facts.JSON(), again.JSON())
			assert.Empty(t, facts.Changed(again))
		}
	})
}
