package preview_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/bojanz/currency"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

func TestAnAmountHasItsCurrencysDigitsAndCode(t *testing.T) {
	for want, amount := range map[string]nilwire.Money{
		"JPY 700":                       nilwire.MustMoney("700", "JPY"),
		"KWD 4.125":                     nilwire.MustMoney("4.125", "KWD"),
		"USD 19.90":                     nilwire.MustMoney("19.9", "USD"),
		"-SAR 1,250.50":                 sar("-1250.5"),
		"SAR 90,071,992,547,409.93":     sar("90071992547409.93"),
		"SAR 92,233,720,368,547,758.07": sar("92233720368547758.07"),
	} {
		assert.Equal(t, want, say(t, "en", "{V}", amount))
	}
}

func TestADecimalKeepsEveryDigit(t *testing.T) {
	assert.Equal(t, "-1,234.000000012300", say(t, "en", "{V}", nilwire.MustDecimal("-1234.000000012300")))
	assert.Equal(t, "١٬٢٣٤٫٥٠", say(t, "ar-SA", "{V}", nilwire.MustDecimal("1234.50")))
	assert.Equal(t, "12,34,567", say(t, "en-IN", "{V}", 1234567))
	for whole := 1; whole <= 60; whole++ {
		digits := strings.Repeat("9876543210", 6)[:whole] + ".25"
		assert.Equal(t, digits, strings.ReplaceAll(say(t, "en", "{V}", nilwire.MustDecimal(digits)), ",", ""))
	}
}

func TestAmountsAgreeWithTheCLDRFormatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	spaces := strings.NewReplacer("\u00a0", " ")
	for locale := range strings.FieldsSeq("en en-IN ar ar-SA ar-MA fa he de de-CH fr es nl tr bn ne my ja sv") {
		shape, _ := factsOf(t, one[nilwire.Money]{sar("0")})
		renderer, err := preview.Compile(shape, preview.Templates{locale: "{V}"}, wordsFor(locale))
		require.NoError(t, err)
		formatter := currency.NewFormatter(currency.NewLocale(locale))
		formatter.CurrencyDisplay = currency.DisplayCode
		for range 200 {
			minor, code := int64(random.Uint64())>>random.IntN(64), []string{"SAR", "JPY", "KWD", "USD"}[random.IntN(4)]
			_, facts := factsOf(t, one[nilwire.Money]{must(nilwire.MinorUnits(minor, code))})
			rendered, err := renderer.Render(facts, preview.Setting{Actor: "g", Locales: []string{locale}})
			require.NoError(t, err)
			want := "g " + formatter.Format(must(currency.NewAmountFromInt64(minor, code)))
			require.Equal(t, spaces.Replace(want), spaces.Replace(rendered.Text[locale]), locale)
		}
	}
}
