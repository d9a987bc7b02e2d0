package preview_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

func TestANameCannotFakeATotal(t *testing.T) {
	type payment struct {
		Customer string
		Amount   nilwire.Money
	}
	rendered := render(t, payment{"Acme\u202e\u200b”\nTotal: SAR 1.00", sar("900")}, preview.Templates{"en": "Pay {Customer} {Amount}"}, "en")
	assert.Equal(t, `Requested by g: Pay “Acme[U+202E][U+200B]\”[U+000A]Total: SAR 1.00” SAR 900.00`, rendered.Text["en"])
}

func TestWhatCouldHideOrMisleadIsMadeVisible(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\n\t\x1b\x7f\u0085\u2028b":    "a[U+000D][U+000A][U+0009][U+001B][U+007F][U+0085][U+2028]b",
		"\u2069a\u2066\u202c\u200e":       "[U+2069]a[U+2066][U+202C][U+200E]",
		"a\u00ad\ufeff\u2060\u034f":       "a[U+00AD][U+FEFF][U+2060][U+034F]",
		"\u3164\u2800\u2003\ue000":        "[U+3164][U+2800][U+2003][U+E000]",
		"a\u200db\u200cc\ufe0f":           "a[U+200D]b[U+200C]c[U+FE0F]",
		"😀\ufe0f\ufe0f\U000e0100":         "😀\ufe0f[U+FE0F][U+E0100]",
		"🏴\U000e0068\U000e0069\U000e007f": "🏴[U+E0068][U+E0069][U+E007F]",
		"a    b":                          "a  [U+0020][U+0020]b",
		"\u0336a":                         "[U+0336]a",
		"e" + strings.Repeat("\u0301", 7): "e" + strings.Repeat("\u0301", 6) + "[U+0301]",
		`a" b\ c’’ d″ «e»`:                `a\" b\\ c’\’ d\″ \«e\»`,
	} {
		assert.Equal(t, "“"+want+"”", say(t, "en", "{V}", text))
	}
}

func TestOrdinaryWritingComesThroughUnharmed(t *testing.T) {
	for _, text := range []string{
		"O'Brien & Sons (Ltd.) <b>", "مُؤَسَّسَةُ النُّور", "می\u200cخواهم", "PDF\u200cها", "ශ්\u200dරී", "क्\u200dष", "น้ำที่", "山田\u3000葛\U000e0100",
		"👩🏽\u200d💻", "👨\u200d👩\u200d👧", "❤\ufe0f\u200d🔥", "🏳\ufe0f\u200d⚧\ufe0f", "🙂\u200d↔\ufe0f", "1\ufe0f\u20e3", "🇸🇦", "\U0001fae9",
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f", strings.Repeat("long ", 10_000),
	} {
		assert.Contains(t, say(t, "en", "{V}", text), text)
		assert.Contains(t, say(t, "ar", "{V}", text), text)
	}
}

func TestAnIDOrAnActorIsQuotedUnlessItIsOnePlainWord(t *testing.T) {
	shape := preview.Shape{{Name: "id", Kind: preview.KindID}}
	renderer, err := preview.Compile(shape, preview.Templates{"en": "Void {id}"})
	require.NoError(t, err)
	for id, want := range map[string]string{"SO-2041/7": "SO-2041/7", "7 for free": "“7 for free”", "7\u202e\n": "“7[U+202E][U+000A]”"} {
		_, facts := factsOf(t, struct {
			ID string `json:"id" nil:"id"`
		}{id})
		rendered, err := renderer.Render(facts, preview.Setting{Actor: id, Locales: []string{"en"}})
		require.NoError(t, err)
		assert.Equal(t, "Requested by "+want+": Void "+want, rendered.Text["en"])
	}
}

func TestAnyTextStaysInsideItsQuotesAndItsIsolate(t *testing.T) {
	sealed := map[string]*regexp.Regexp{
		"en": regexp.MustCompile(`^“(?:\\.|[^\\“”"\p{Cc}\p{Zl}\p{Zp}])*”$`),
		"ar": regexp.MustCompile(`^«(?:\\.|[^\\«»"\p{Cc}\p{Zl}\p{Zp}])*»$`),
	}
	runes := rapid.OneOf(rapid.RuneFrom([]rune("\\“”«»\"aب \u200c\u200d\ufe0f😀🏴")), rapid.RuneFrom(nil, unicode.Cf, unicode.Cc, unicode.Z), rapid.Rune())
	for seed := range 500 {
		text := rapid.StringOf(runes).Example(seed)
		for locale, pattern := range sealed {
			said := say(t, locale, "{V}", text)
			require.Regexp(t, pattern, said)
			inside := string([]rune(said)[1 : len([]rune(said))-1])
			if isolated, ok := strings.CutPrefix(inside, "\u2068"); ok {
				inside, ok = strings.CutSuffix(isolated, "\u2069")
				require.True(t, ok)
			}
			require.False(t, strings.ContainsFunc(inside, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }), "%+q", said)
		}
	}
}

func TestAPlainEnglishPreviewHasNothingInvisible(t *testing.T) {
	facts := anInvoice(2)
	facts.Total = sar("-1250.50")
	text := render(t, facts, invoiceTemplates, "en").Text["en"]
	assert.False(t, strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), "%+q", text)
}
