package preview

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A message is a template, or one case inside it.
type message []part

// A part is literal text, or a placeholder: {name}, {name, style} or {name, style, cases}.
type part struct {
	at      int // offset in the template, in bytes
	literal string
	name    string // empty for literal text
	style   style
	cases   map[string]message
	keys    []string // of cases, as they were written

	ref       ref  // set by bind
	magnitude bool // set by bind: the words around it have given the sign
}

type style string

const (
	stylePlain    style = ""
	styleNumber   style = "number"
	styleDate     style = "date"
	styleSelect   style = "select"
	stylePlural   style = "plural"
	styleOrdinal  style = "selectordinal"
	styleSign     style = "sign"
	styleOptional style = "optional"
	styleList     style = "list"
	styleHash     style = "#"
)

func (s style) hasCases() bool {
	return s.hasHash() || s == styleSelect || s == styleOptional || s == styleList
}

// hasHash reports whether # stands for the fact's number inside the cases.
func (s style) hasHash() bool { return s == stylePlural || s == styleOrdinal || s == styleSign }

// A mistake is something wrong at one offset of a template.
type mistake struct {
	at      int
	problem string
}

func mistakef(at int, format string, args ...any) *mistake {
	return &mistake{at, fmt.Sprintf(format, args...)}
}

func (m *mistake) in(locale, template string) error {
	return fmt.Errorf("template %q, character %d: %s", locale, 1+utf8.RuneCountInString(template[:m.at]), m.problem)
}

// A parser reads the syntax of ICU MessageFormat.
type parser struct {
	text string
	at   int
}

func parse(template string) (message, *mistake) {
	p := parser{text: template}
	m, err := p.message(false)
	if err == nil && p.at < len(p.text) {
		err = mistakef(p.at, "this } closes nothing; write '}' for a brace")
	}
	return m, err
}

// message reads up to a closing brace or the end.
func (p *parser) message(hash bool) (m message, err *mistake) {
	for err == nil && p.at < len(p.text) && p.text[p.at] != '}' {
		next := part{at: p.at}
		switch {
		case p.take('{'):
			err = p.placeholder(&next, hash)
		case hash && p.take('#'):
			next.name, next.style = "#", styleHash
		case p.take('\''):
			next.literal, err = p.quoted(hash)
		case p.take('#'):
			next.literal = "#"
		default:
			next.literal = p.until("{}#'")
		}
		m = append(m, next)
	}
	return m, err
}

// quoted reads what follows an apostrophe. As in ICU, two make one, and a single
// one starts quoted text only before a character that has a meaning.
func (p *parser) quoted(hash bool) (string, *mistake) {
	start, rest := p.at-1, p.text[p.at:]
	opens := strings.HasPrefix(rest, "{") || strings.HasPrefix(rest, "}") || hash && strings.HasPrefix(rest, "#")
	if !opens {
		p.take('\'')
		return "'", nil
	}
	var text strings.Builder
	for {
		text.WriteString(p.until("'"))
		if !p.take('\'') {
			return "", mistakef(start, "this ' starts quoted text that never ends; write '' for an apostrophe")
		}
		if !p.take('\'') {
			return text.String(), nil
		}
		text.WriteByte('\'')
	}
}

func (p *parser) placeholder(into *part, hash bool) *mistake {
	if into.name = p.word(); into.name == "" {
		return mistakef(into.at, "this placeholder names no fact; write '{' for a brace")
	}
	if p.take(',') {
		into.style = style(p.word())
		if !into.style.hasCases() && !slices.Contains([]style{styleNumber, styleDate}, into.style) {
			return mistakef(into.at, "%q is not one of number, date, select, plural, selectordinal, sign, optional, list", into.style)
		}
	}
	switch more := p.take(','); {
	case more && !into.style.hasCases():
		return mistakef(into.at, "%s takes nothing after it; the locale sets the format", into.style)
	case more:
		if err := p.cases(into, hash || into.style.hasHash()); err != nil {
			return err
		}
	}
	if !p.take('}') {
		return mistakef(into.at, "this { is not closed where it should be")
	}
	return nil
}

func (p *parser) cases(into *part, hash bool) *mistake {
	into.cases = map[string]message{}
	for {
		at, key := p.at, p.word()
		if key == "" && !strings.HasPrefix(p.text[p.at:], "{") {
			return nil
		}
		if _, repeated := into.cases[key]; repeated || key == "" || !p.take('{') {
			return mistakef(at, "each case needs a name of its own, and then its text in braces")
		}
		m, err := p.message(hash)
		if err != nil {
			return err
		}
		if !p.take('}') {
			return mistakef(at, "the text of case %q is not closed", key)
		}
		into.cases[key], into.keys = m, append(into.keys, key)
	}
}

func (p *parser) word() string { return strings.TrimSpace(p.until("{},")) }

func (p *parser) until(stops string) string {
	rest := p.text[p.at:]
	if end := strings.IndexAny(rest, stops); end >= 0 {
		rest = rest[:end]
	}
	p.at += len(rest)
	return rest
}

func (p *parser) take(c byte) bool {
	if p.at == len(p.text) || p.text[p.at] != c {
		return false
	}
	p.at++
	return true
}
