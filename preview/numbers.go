package preview

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/bojanz/currency"
	"golang.org/x/text/language"
)

// numbers writes exact numbers as one locale does.
//
// The CLDR formatter is slow, and rounds what is long. So it is asked once for
// each layout, to format a number made of ones; real digits then take their places.
type numbers struct {
	locale currency.Locale
	zero   rune // the locale's digit zero

	mu    sync.RWMutex
	masks map[layout]string
}

// A layout is all that decides where a number's digits go.
type layout struct {
	whole                     int // digits before the point
	negative, fraction, money bool
}

const (
	sampleCurrency = "USD"
	maxGrouped     = 38 // the formatter's precision, less a decimal place
	currencySign   = '¤'
)

func newNumbers(tag language.Tag) *numbers {
	base, script, region := tag.Raw()
	bare, _ := language.Compose(base, script, region)
	n := &numbers{locale: currency.NewLocale(bare.String()), masks: map[layout]string{}}
	one, _ := utf8.DecodeRuneInString(n.mask(layout{whole: 1}))
	n.zero = one - 1
	return n
}

// appendNumber writes digits in plain notation, with a currency code if there is one.
func (n *numbers) appendNumber(b []byte, digits, code string) []byte {
	digits, negative := strings.CutPrefix(digits, "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	grouped := min(len(whole), maxGrouped)
	next := len(whole) - grouped + 1 // the first place takes any digits beyond the mask
	for _, r := range n.mask(layout{grouped, negative, fraction != "", code != ""}) {
		switch {
		case r == currencySign:
			b = append(b, code...)
		case r != n.zero+1:
			b = utf8.AppendRune(b, r)
		case whole == "":
			b = n.appendDigits(b, fraction)
		default:
			b = n.appendDigits(b, whole[:next])
			whole, next = whole[next:], 1
		}
	}
	return b
}

// appendDigits writes text with the locale's digits in place of ASCII ones.
func (n *numbers) appendDigits(b []byte, text string) []byte {
	for _, r := range text {
		if '0' <= r && r <= '9' {
			r += n.zero - '0'
		}
		b = utf8.AppendRune(b, r)
	}
	return b
}

func (n *numbers) mask(l layout) string {
	n.mu.RLock()
	mask, known := n.masks[l]
	n.mu.RUnlock()
	if !known {
		mask = n.format(l)
		n.mu.Lock()
		n.masks[l] = mask
		n.mu.Unlock()
	}
	return mask
}

// plainSpace parts a code from its number by a space that a reader can type.
var plainSpace = strings.NewReplacer(
	"\u00a0"+sampleCurrency, " ¤", sampleCurrency+"\u00a0", "¤ ", sampleCurrency, "¤")

func (n *numbers) format(l layout) string {
	ones := strings.Repeat("1", l.whole)
	if l.negative {
		ones = "-" + ones
	}
	if l.fraction {
		ones += ".1"
	}
	sample, _ := currency.NewAmount(ones, sampleCurrency) // a number and a known code
	formatter := currency.NewFormatter(n.locale)
	formatter.MinDigits, formatter.MaxDigits = 0, 1
	if l.money {
		formatter.CurrencyDisplay = currency.DisplayCode
		return plainSpace.Replace(formatter.Format(sample))
	}
	formatter.CurrencyDisplay = currency.DisplayNone
	return strings.TrimFunc(formatter.Format(sample), func(r rune) bool {
		return unicode.IsSpace(r) || !l.negative && unicode.Is(unicode.Bidi_Control, r) // the marks place a sign or a code
	})
}
