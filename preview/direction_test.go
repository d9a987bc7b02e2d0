package preview_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/bidi"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

// leftToRight returns the stretches of text that the Unicode bidirectional
// algorithm lays out from left to right, each in one piece.
func leftToRight(t *testing.T, text string) (stretches []string) {
	t.Helper()
	var paragraph bidi.Paragraph
	_, err := paragraph.SetString(text)
	require.NoError(t, err)
	order, err := paragraph.Order()
	require.NoError(t, err)
	for i := range order.NumRuns() {
		if run := order.Run(i); run.Direction() == bidi.LeftToRight {
			stretches = append(stretches, withoutControls(run.String()))
		}
	}
	return stretches
}

func withoutControls(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }), "")
}

func TestSignDigitsAndIDsReadCorrectlyInArabic(t *testing.T) {
	type refund struct {
		Amount  nilwire.Money
		Order   string `nil:"id"`
		Line    string `nil:"id"`
		Product string
	}
	text := render(t, refund{sar("-1250.50"), "SO-2041-7", "2041-7", "7 Up (C++)!"},
		preview.Templates{"ar": "تسوية {Amount} للطلب {Order} {Product} في السطر {Line}"}, "ar").Text["ar"]
	want := []string{"g", "-1,250.50 SAR", "SO-2041-7", "7 Up (C++)!", "2041-7"}

	assert.Equal(t, want, leftToRight(t, text))
	assert.NotEqual(t, want, leftToRight(t, withoutControls(text)), "the isolates are what holds the order")
}

func TestTheArrowOfAChangePointsLeftInArabicEvenBetweenLatinWords(t *testing.T) {
	text := "س " + say(t, "ar", "SKU {V}", preview.Change[int]{Before: 5, After: 7})
	assert.Contains(t, text, "5 ← 7")
	assert.Equal(t, []string{"SKU", "5", "7"}, leftToRight(t, text), "the arrow runs right to left, so 5 stands to the right of 7")
}

func TestAnArabicNameDoesNotCaptureTheNumberAfterItInEnglish(t *testing.T) {
	assert.Equal(t, "“\u2068أحمد\u2069” 12", say(t, "en", "{V} 12", "أحمد"))
	assert.Equal(t, "«أحمد»", say(t, "ar", "{V}", "أحمد"), "scripts do not mix here")
}
