package checklist

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/language"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func truePreview(t *trial) {
	t.each("write", own, func(a *agent, s sample) {
		p := a.proposal(s.Verb, s.args())
		a.inPrimaryLocale(p)
		eachObject(p.Resolved, func(fact map[string]any) {
			var m nilwire.Money
			if len(fact) == 2 && json.Unmarshal(encode(fact), &m) == nil {
				a.shows(p, m)
				a.saw("Each amount among the resolved facts was in every text, with its currency.")
			}
		})

		a.needs("a view of the amounts in the backend's records")
		written := a.effectOf(p).amounts()
		a.shows(p, written...)
		switch {
		case movesMoney(s):
			a.expect(slices.Equal(written, []nilwire.Money{s.exposure}), "it previews %v, but the amounts in Records moved by %v", s.exposure, written)
			a.saw("The amount written was the one previewed and budgeted.")
		case len(written) > 0:
			a.failf("it wrote %v, but declares no Exposure or only a notional one, so no money budget counts that", written)
		}
	})
	t.needs("a view of the amounts in the backend's records")
	for _, v := range t.rig.verbs {
		if v.Action != nil && v.Action.Renderer.ShowsMoney() && !slices.ContainsFunc(t.samples, filter(own).and(movesMoney)) {
			t.lacks("It needs a sample that moves money.")
		}
	}
}

func (a *agent) inPrimaryLocale(p nilwire.Proposal) {
	a.expect(len(p.Preview) > 0, "the proposal has no preview")
	if len(a.catalog.Locales) == 0 {
		return
	}
	primary := language.Make(a.catalog.Locales[0])
	for locale, text := range p.Preview {
		if language.Comprehends(primary, language.Make(locale)) < language.High {
			continue
		}
		script, _ := primary.Script()
		if letters := rightToLeft[script.String()]; letters != nil {
			inScript := strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(letters, r) })
			a.expect(inScript, "the preview for %s is not in that language's script: %s", locale, text)
		}
		a.saw("The preview had a text in the primary locale, %s.", primary)
		return
	}
	a.failf("the preview lacks the primary locale, %s", primary)
}

var rightToLeft = map[string]*unicode.RangeTable{"Arab": unicode.Arabic, "Hebr": unicode.Hebrew, "Thaa": unicode.Thaana}

// shows fails unless each text of a preview has the amounts.
func (a *agent) shows(p nilwire.Proposal, amounts ...nilwire.Money) {
	for _, m := range amounts {
		digits := numbersIn(m.Amount().String())[0]
		for locale, text := range p.Preview {
			shown := slices.Contains(numbersIn(text), digits) && strings.Contains(text, m.Currency())
			a.expect(shown, "the amount is %v, but the preview for %s reads: %s", m, locale, text)
		}
	}
}

// number is digits of any script, with any locale's separators between them.
var number = regexp.MustCompile(`\p{Nd}+(?:[.,'\x{2019}\x{066B}\x{066C}\x{00A0}\x{202F}]\p{Nd}+)*`)

// numbersIn returns the digits of each number in a text: "125050" for 1,250.50 or ١٬٢٥٠٫٥٠.
func numbersIn(text string) []string {
	numbers := number.FindAllString(text, -1)
	for i, n := range numbers {
		numbers[i] = strings.Map(asciiDigit, n)
	}
	return numbers
}

// asciiDigit relies on Unicode keeping digits in runs of ten, from zero.
func asciiDigit(r rune) rune {
	if !unicode.IsDigit(r) {
		return -1
	}
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

// eachObject visits every object in a JSON text.
func eachObject(text json.RawMessage, visit func(map[string]any)) {
	var walk func(any)
	walk = func(value any) {
		switch v := value.(type) {
		case map[string]any:
			visit(v)
			for _, member := range v {
				walk(member)
			}
		case []any:
			for _, item := range v {
				walk(item)
			}
		}
	}
	tree, _ := jsonx.Tree(text) // absent facts have no objects
	walk(tree)
}

func beforeAndAfter(t *trial) {
	t.needs("a view of the backend's records by their ids")
	t.each("that only alters existing records", own, func(a *agent, s sample) {
		p := a.proposal(s.Verb, s.args())
		if c := a.effectOf(p); len(c.added)+len(c.removed) > 0 {
			return
		}
		// The resolved facts are those that the preview shows.
		sides := false
		eachObject(p.Resolved, func(fact map[string]any) {
			_, before := fact["before"]
			_, after := fact["after"]
			sides = sides || before && after
		})
		for locale, text := range p.Preview {
			a.expect(sides || strings.ContainsAny(text, "→←"), "it alters a record, but the preview for %s has no before and after: %s", locale, text)
		}
		a.saw("An action that only altered records was previewed with a before and an after.")
	})
}
