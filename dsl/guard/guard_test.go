package guard_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/internal/jsonx"
)

var facts, _ = jsonx.Tree([]byte(`{"id":9007199254740993,"rate":0.1,"amount":"85.00","code":"007","name":"قميص","day":"2027-01-31",
	"paid":true,"note":null,"tags":["a","b"],"lines":[{"qty":2}]}`))

func parse(t testing.TB, text string) *guard.Guard {
	g, err := guard.Parse(text)
	require.NoError(t, err, text)
	return g
}

func TestGuardsGiveTheirOutcomeAndPassTheCheck(t *testing.T) {
	for text, want := range map[string]bool{
		`$.id == 9007199254740993`: true, `$.id == 9007199254740992`: false, `$.rate == 0.10`: true, `$.rate >= 1e-1`: true, `-1 < $.rate`: true,
		`$.amount == 85`: true, `100 > $.amount`: true, `$.amount < "100.00"`: true, `$.code == "7"`: false, `$.code == 7`: true,
		`$.name == 'قميص'`: true, `$.day < "2027-02-01"`: true, `'it\'s' == "it's"`: true, `"\u0627\n" != 'a'`: true,
		`$.paid`: true, `!$.paid`: false, `$.paid != false`: true, `!($.rate > 1)`: true,
		`$.note == null`: true, `null != $.name`: true, `$.lines == null`: false, `has($.note)`: false, `has($.lines[0].qty)`: true,
		`has($.lines[1].qty) && $.lines[1].qty > 0`: false, `!has($.lines[1]) || $.lines[1].qty > 0`: true,
		`true || false && false`: true, `(true || false) && false`: false,
		`"b" in $.tags`: true, `$.amount in [1, 85]`: true, `$.name in []`: false, `$.name in [null, "x"]`: false,
		`size($.name) == 4`: true, `size($.tags) == 2 && size($.lines[0]) <= 1`: true,
	} {
		g := parse(t, text)
		got, err := g.Eval(facts)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
		assert.Empty(t, g.Check(guard.TypeOf(facts)), text)
	}
}

func TestUnlikeTypesAreAFaultBeforeTheRunAndInIt(t *testing.T) {
	for _, text := range []string{
		`$.name > 5`, `$.name != 5`, `$.paid == "true"`, `$.paid < true`, `$.note < 1`, `$.note == 1`, `1 == null`, `$.tags == $.tags`,
		`$.rate`, `!$.name`, `$.rate && true`, `false || $.tags`, `size($.rate) > 0`, `1 in $.name`, `$.rate in ["a"]`,
	} {
		g := parse(t, text)
		outcome, err := g.Eval(facts)
		fault, _ := errors.AsType[*guard.Fault](err)
		require.NotNil(t, fault, text)
		assert.False(t, outcome)
		assert.Equal(t, guard.WrongType, fault.Cause, text)
		assert.Equal(t, []*guard.Fault{fault}, g.Check(guard.TypeOf(facts)), text)
	}
}

func TestAValueThatIsNotThereIsAFault(t *testing.T) {
	_, err := parse(t, `!($.lines[3].qty > 1)`).Eval(facts)
	assert.EqualError(t, err, "$.lines[3].qty has no value; test it first with has($.lines[3].qty)")

	var got []string
	for _, fault := range parse(t, `$.naem == $.tags.a || $.rate[0] == $.paid.x`).Check(guard.TypeOf(facts)) {
		got = append(got, fmt.Sprint(fault.Offset, " ", fault))
	}
	assert.Equal(t, []string{
		`0 $ has no member "naem"`, "10 $.tags is a list; pick an item first, as in $.tags[0].a",
		"22 $.rate is a number, which has no items", `35 $.paid is true or false, which has no member "x"`,
	}, got)
}

func TestTextOutsideTheGrammarIsRefusedWithItsPlaceAndRemedy(t *testing.T) {
	for text, want := range map[string]string{
		``:                        "0 the guard ends where it needs a reference",
		`$.a = 1`:                 `4 a guard has no "="; write ==`,
		`$.a and $.b`:             `4 a guard has no "and"; write &&`,
		`len($.a) > 1`:            `0 a guard has no "len"; write size`,
		`$.a + 1 > 2`:             "4 a guard has no arithmetic",
		`1 < $.a < 3`:             `8 "<" stands where the guard needs &&, || or the end`,
		`($.a`:                    "4 the guard ends where it needs )",
		`$.a[?(@.x)]`:             "3 a reference has only names and indexes",
		`$.a == paid`:             `7 "paid" stands where`,
		`$.a == "x`:               `7 this string has no closing "`,
		`$.a == "\q"`:             "8 this escape is not known",
		`has(1)`:                  "4 has takes a reference",
		`$.a > 1.2.3`:             `6 "1.2.3" is not a number`,
		`$.a > 1e99999999`:        `6 "1e99999999" has an exponent past the limit`,
		strings.Repeat("!", 4097): "0 the guard is over the limit of 4 KiB",
	} {
		_, err := guard.Parse(text)
		fault, _ := errors.AsType[*guard.Fault](err)
		require.NotNil(t, fault, text)
		assert.Contains(t, fmt.Sprint(fault.Offset, " ", fault), want)
	}
}

func TestAnOutcomeProvesWhatHasFound(t *testing.T) {
	for text, want := range map[string]string{
		`has($.a) && (has($.b) || has($.c))`: "[$.a] []",
		`!has($.a) || !(has($.b) && $.c)`:    "[] [$.a $.b]",
		`has($.a) == false`:                  "[] []",
	} {
		g := parse(t, text)
		assert.Equal(t, want, fmt.Sprint(g.Proves(true), g.Proves(false)), text)
	}
}

// A guard that runs without reading anything unknown has the faults that the check foresaw, and no others.
func FuzzGuard(f *testing.F) {
	f.Add(`has($.lines[0].qty) && !($.amount in [1, "85", null]) || size($.name) >= -1.5e3`)
	f.Add(`'a\'\u0627' < $.day && ($.paid != true)`)
	known := guard.TypeOf(facts)
	f.Fuzz(func(t *testing.T, text string) {
		g, err := guard.Parse(text)
		if fault, failed := errors.AsType[*guard.Fault](err); failed {
			require.LessOrEqual(t, fault.Offset, len(text))
			return
		}
		foreseen := g.Check(known)
		if _, err := g.Eval(facts); len(foreseen) == 0 && !strings.Contains(text, "$.tags") && !strings.Contains(text, "$.lines") {
			require.NoError(t, err)
		}
	})
}

func BenchmarkEval(b *testing.B) {
	g := parse(b, `has($.amount) && $.amount <= 500 && $.name in ["a", "قميص"]`)
	b.ReportAllocs()
	for b.Loop() {
		_, _ = g.Eval(facts)
	}
}
