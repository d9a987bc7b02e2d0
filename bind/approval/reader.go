package approval

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"time"

	"golang.org/x/text/language"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

// A reader words things for the person who looks at the page.
// Its exported methods are for the templates.
type reader struct {
	// locale is the one of the workspace's that suits them best, and primary its first.
	locale, primary string

	// chosen says that they picked the locale on the page, so links must keep it.
	chosen bool

	// Lang is the language of the page's own words: locale, or else English.
	Lang   string
	arabic bool

	// Zero is the digit that their numbers count from.
	Zero rune

	now time.Time // in the workspace's zone
}

func newReader(locales []string, choice, accepted string, now time.Time) *reader {
	offered := nilwire.Preview{}
	for _, locale := range locales {
		offered[locale] = locale
	}
	r := &reader{primary: locales[0], chosen: choice != "", Lang: "en", now: now}
	r.locale, _ = preview.In(offered, choice, accepted, r.primary)
	if base := baseOf(r.locale); base == "en" || base == "ar" {
		r.Lang, r.arabic = r.locale, base == "ar"
	}
	r.Zero = zeroOf(r.Lang)
	return r
}

func baseOf(locale string) string {
	base, _ := language.Make(locale).Base()
	return base.String()
}

// nameOf is what a locale is called in a link to it, among the others offered.
func nameOf(locale string, offered []string) string {
	twin := func(other string) bool { return other != locale && baseOf(other) == baseOf(locale) }
	name, known := map[string]string{"en": "English", "ar": "العربية"}[baseOf(locale)]
	if !known || slices.ContainsFunc(offered, twin) {
		return locale
	}
	return name
}

func directionOf(locale string) string {
	switch script, _ := language.Make(locale).Script(); script.String() {
	case "Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg":
		return "rtl"
	default:
		return "ltr"
	}
}

// Dir is the direction of the page.
func (r *reader) Dir() string { return directionOf(r.Lang) }

// Say returns a phrase with its values in their places. A string stays text.
func (r *reader) Say(key string, values ...any) (template.HTML, error) {
	p, ok := phrases[key]
	if !ok {
		return "", fmt.Errorf("there are no words for %q", key)
	}
	words := p.english
	if r.arabic {
		words = p.arabic
	}
	for i, value := range values {
		if _, safe := value.(template.HTML); !safe {
			values[i] = isolate(fmt.Sprint(value))
		}
	}
	return template.HTML(fmt.Sprintf(template.HTMLEscapeString(words), values...)), nil
}

// Link addresses a view, with parameters as names and values in turn.
func (r *reader) Link(view string, parameters ...string) string {
	query := url.Values{"view": {view}}
	for pair := range slices.Chunk(parameters, 2) {
		query.Set(pair[0], pair[1])
	}
	if r.chosen {
		query.Set("lang", r.locale)
	}
	return "?" + query.Encode()
}

// A passage is text in a language that may not be the page's.
type passage struct{ Text, Lang, Dir string }

// Read picks the stored text of a preview that suits the reader.
func (r *reader) Read(p nilwire.Preview) passage {
	text, locale := preview.In(p, r.locale, r.primary)
	return passage{text, locale, directionOf(locale)}
}
