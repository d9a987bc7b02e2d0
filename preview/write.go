package preview

import (
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/feature/plural"
)

// A writer renders one template in one locale.
type writer struct {
	*voice
	text   []byte
	frames []*value // the facts, then the current item of each list being written
	zone   *time.Location
	turn   int32 // how many locales were written before this one
}

func (w *writer) put(text string) { w.text = append(w.text, text...) }

// fill writes one of the language's patterns, calling slot for each name in braces.
func (w *writer) fill(pattern string, slot func(name string)) {
	for {
		literal, rest, more := strings.Cut(pattern, "{")
		if w.put(literal); !more {
			return
		}
		var name string
		name, pattern, _ = strings.Cut(rest, "}")
		slot(name)
	}
}

func (w *writer) sentence(actor string) {
	w.fill(w.words.Frame, func(name string) {
		if name == "actor" {
			w.id(actor)
		} else {
			w.message(w.template)
		}
	})
}

func (w *writer) message(m message) {
	for i := range m {
		p := &m[i]
		if p.name == "" {
			w.put(p.literal)
			continue
		}
		v := w.frames[p.ref.depth]
		for _, step := range p.ref.steps {
			v = &v.parts[step]
		}
		w.placeholder(p, v)
	}
}

func (w *writer) placeholder(p *part, v *value) {
	switch {
	case p.style == styleList:
		w.list(p, v)
	case p.style.hasCases():
		chosen, ok := p.cases[w.choose(p, v)]
		if !ok {
			chosen = p.cases["other"]
		}
		w.message(chosen)
	case p.style == styleHash:
		w.number(p.digits(v), v)
	case p.style == styleDate && p.ref.fact.Kind == KindTime:
		v.used = true
		w.date(DateOf(v.instant().In(w.zone)))
	default:
		w.value(p.ref.fact, v)
	}
}

// digits returns the number that a placeholder counts by.
func (p *part) digits(v *value) string {
	switch {
	case p.ref.fact.Kind == KindList:
		return strconv.Itoa(len(v.parts))
	case p.magnitude:
		return strings.TrimPrefix(v.text, "-")
	}
	return v.text
}

// choose returns the key of the case that fits a value. To say that a fact is
// there, or how long a list is, does not use what it holds.
func (w *writer) choose(p *part, v *value) string {
	if p.style == styleOptional {
		if v.set {
			return "present"
		}
		return "absent"
	}
	v.used = v.used || len(v.parts) == 0
	switch {
	case p.style == styleSelect:
		return v.text
	case p.style != styleSign:
		return w.pluralCase(p, p.digits(v))
	case v.text[0] == '-':
		return "negative"
	case shortest(v.text) != "0":
		return "positive"
	}
	w.shown(v) // the words for zero give the amount
	return "zero"
}

var pluralForms = [...]string{
	plural.Other: "other", plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many",
}

func (w *writer) pluralCase(p *part, digits string) string {
	if exact := "=" + shortest(digits); p.has(exact) {
		return exact
	}
	if digits[0] == '-' {
		return "other" // words such as "a pair" would drop the sign
	}
	rules := plural.Cardinal
	if p.style == styleOrdinal {
		rules = plural.Ordinal
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	return pluralForms[rules.MatchPlural(w.tag, operand(whole), len(fraction), 0, operand(fraction), 0)]
}

// operand keeps what plural rules look at: the last digits, and that there are more.
func operand(digits string) int {
	const kept = 7
	if digits = strings.TrimLeft(digits, "0"); len(digits) > kept {
		digits = "1" + digits[len(digits)-kept:]
	}
	n, _ := strconv.Atoi("0" + digits)
	return n
}

func (w *writer) list(p *part, v *value) {
	if empty, ok := p.cases["empty"]; ok && len(v.parts) == 0 {
		v.used = true
		w.message(empty)
		return
	}
	each := p.cases["each"]
	w.items(v, func(item *value) {
		w.frames = append(w.frames, item)
		w.message(each)
		w.frames = w.frames[:len(w.frames)-1]
	})
}

func (w *writer) items(list *value, write func(item *value)) {
	if len(list.parts) == 0 {
		list.used = true
		w.put(w.words.None)
	}
	for i := range list.parts {
		if i > 0 {
			w.put(w.words.Separator)
		}
		write(&list.parts[i])
	}
}
