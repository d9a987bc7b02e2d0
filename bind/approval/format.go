package approval

import (
	"html/template"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/bojanz/currency"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

// When writes a time in the workspace's zone.
func (r *reader) When(t time.Time) string {
	t, l, comma := t.In(r.now.Location()), preview.English(), ", "
	if r.arabic {
		l, comma = preview.Arabic(), "، "
	}
	date := strings.NewReplacer("{day}", r.Count(t.Day()), "{month}", l.Months[t.Month()-1], "{year}", r.Count(t.Year())).Replace(l.Date)
	return date + comma + r.digits(t.Format("15:04"))
}

// Zone names the zone of every time on the page.
func (r *reader) Zone() string { return r.now.Location().String() }

// Count writes a small whole number.
func (r *reader) Count(n int) string { return r.digits(strconv.Itoa(n)) }

func (r *reader) digits(text string) string {
	return strings.Map(func(c rune) rune {
		if '0' <= c && c <= '9' {
			return c - '0' + r.Zero
		}
		return c
	}, text)
}

// figure writes an exact amount with its ISO 4217 code, or with no code a whole
// number. Its direction marks are the locale's own, so they are not spelt out.
func (r *reader) figure(n nilwire.Decimal, code string) template.HTML {
	return template.HTML("<bdi>" + template.HTMLEscapeString(formatNumber(r.Lang, n, code)) + "</bdi>")
}

func formatNumber(locale string, n nilwire.Decimal, code string) string {
	formatter := currency.NewFormatter(currency.NewLocale(locale))
	formatter.CurrencyDisplay = currency.DisplayCode
	if code == "" {
		code, formatter.CurrencyDisplay = "JPY", currency.DisplayNone // any currency without decimals
	}
	amount, _ := currency.NewAmount(n.String(), code) // the engine has checked both
	return strings.TrimSpace(formatter.Format(amount))
}

func zeroOf(locale string) rune {
	zero, _ := utf8.DecodeRuneInString(strings.TrimFunc(formatNumber(locale, nilwire.Decimal{}, ""), isNoDigit))
	return zero
}

func isNoDigit(r rune) bool { return !unicode.IsDigit(r) }
