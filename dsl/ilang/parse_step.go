package ilang

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

var (
	entityName   = regexp.MustCompile(`^@[A-Z][A-Z0-9_]*$`)
	modifierName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	nextModifier = regexp.MustCompile(`^,[ \t]*\w+[ \t]*=`)
	counts       = []string{"lim", "off", "top", "bot", "dep", "cap"}
)

// word reads a name, with the blanks around it, and returns where it began.
func (p *parser) word() (word string, at parser) {
	p.blanks()
	at = *p
	word = p.while(func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(`[]:|,="`, r) })
	p.blanks()
	return word, at
}

func (p *parser) step() (s Step, err *Error) {
	if p.steps++; p.steps > MaxSteps {
		return s, p.fail(CapacityExceeded, "the text has more than %d steps; split it into several files", MaxSteps)
	}
	open := *p
	s = Step{Line: p.line, Column: p.column, Modifiers: Modifiers{}}
	p.take("[")
	word, at := p.word()
	if s.Verb, err = at.verb(word); err != nil {
		return s, err
	}
	if p.take(":") {
		if err := p.target(&s); err != nil {
			return s, err
		}
	}
	for more := p.take("|"); more; more = p.take(",") || p.take("|") {
		if err := p.modifier(&s); err != nil {
			return s, err
		}
	}
	switch {
	case !p.take("]"):
		return s, p.expected("] to close the step")
	case s.Verb == "BATC" && s.Applies == "":
		return s, open.fail(InvalidModifier, "BATC names no verb to apply; write [BATC:READ] or [BATC|op=READ]")
	}
	return s, nil
}

// verb returns the full name of the verb or alias that is written here.
func (p *parser) verb(word string) (string, *Error) {
	// Keyboards give the micro and ohm signs for μ and Ω.
	if verb, ok := aliases[norm.NFKC.String(word)]; ok {
		return verb, nil
	}
	switch {
	case roles[word] != 0:
		return word, nil
	case word == "" || word[0] == '@':
		return "", p.expected("a verb")
	case word[0] > unicode.MaxASCII:
		return "", p.fail(UnknownAlias, "%s (%U) is not an alias; write the verb's name", jsonx.Quote(word), []rune(word)[0])
	case roles[strings.ToUpper(word)] != 0:
		return "", p.fail(UnknownVerb, "%s is not a verb; write %s", jsonx.Quote(word), strings.ToUpper(word))
	}
	return "", p.fail(UnknownVerb, "%s is not an I-Lang verb", jsonx.Quote(word))
}

func (p *parser) target(s *Step) *Error {
	word, at := p.word()
	switch {
	case entityName.MatchString(word):
		s.Entity = word
		return nil
	case s.Verb == "BATC" && !strings.HasPrefix(word, "@"):
		return at.applies(s, word)
	}
	return at.fail(Syntax, "%s is not an entity; write @ and capitals, as in [%s:@LOCAL|path=notes.txt]", jsonx.Quote(word), s.Verb)
}

func (p *parser) applies(s *Step, word string) *Error {
	verb, err := p.verb(word)
	switch {
	case err != nil:
		return err
	case s.Applies != "":
		return p.fail(InvalidModifier, "%s is given two verbs to apply; keep one", s.Verb)
	case verb == "BATC" || verb == "LOOP":
		return p.fail(InvalidValue, "%s cannot apply %s; name the verb that does the work", s.Verb, verb)
	}
	s.Applies = verb
	return nil
}

func (p *parser) modifier(s *Step) *Error {
	name, at := p.word()
	_, repeated := s.Modifiers[name]
	switch {
	case name == "":
		return p.expected("a modifier such as fmt=json")
	case !p.take("="):
		return p.expected("= after " + jsonx.Quote(name))
	case !modifierName.MatchString(name):
		return at.fail(InvalidModifier, "%s is not a modifier's name; write it in small letters", jsonx.Quote(name))
	case repeated:
		return at.fail(InvalidModifier, "%s is given twice; keep one", name)
	case len(s.Modifiers) == MaxModifiers:
		return at.fail(CapacityExceeded, "the step has more than %d modifiers", MaxModifiers)
	}
	p.blanks()
	at = *p
	value, err := p.value()
	switch {
	case err != nil:
		return err
	case len(value) > MaxModifierBytes:
		return at.fail(CapacityExceeded, "the value of %s is longer than %d bytes; put it in a file", name, MaxModifierBytes)
	case name == "op" && repeats(s.Verb):
		return at.applies(s, value)
	}
	s.Modifiers[name] = value
	return at.checkValue(name, value)
}

func (p *parser) checkValue(name, value string) *Error {
	place := name == "src" || name == "dst"
	switch n, err := strconv.Atoi(value); {
	case slices.Contains(counts, name) && (err != nil || n < 0):
		return p.fail(InvalidValue, "%s=%s is not a whole number; write one such as %[1]s=10", name, jsonx.Quote(value))
	case value == "" && (place || name == "path"):
		return p.fail(InvalidValue, "%s is empty; name a place or leave it out", name)
	case place && value[0] == '@' && !entityName.MatchString(value):
		return p.fail(InvalidValue, "%s=%s is not an entity; write @ and capitals, or ./ before a file's name", name, jsonx.Quote(value))
	}
	return nil
}

func (p *parser) value() (string, *Error) {
	switch {
	case p.sees(`"`):
		return p.quotedValue()
	case p.sees("“"), p.sees("”"), p.sees("„"), p.sees("‘"), p.sees("'"):
		return "", p.fail(Syntax, `a value is quoted with plain double quotes; write "…"`)
	}
	value := strings.TrimSpace(p.advance(bareLength(p.text)))
	if value == "" {
		return "", p.expected("a value")
	}
	return value, nil
}

// bareLength measures a value that has no quotes. It may hold paired brackets, as
// in mch=[a-c]*, and a comma that no modifier follows, as in col=name,age.
func bareLength(text string) int {
	depth := 0
	for i, r := range text {
		switch {
		case r == '\n', depth == 0 && (r == ']' || r == '|' || r == ',' && nextModifier.MatchString(text[i:])):
			return i
		case r == '[':
			depth++
		case r == ']':
			depth--
		}
	}
	return len(text)
}

var (
	quotation = regexp.MustCompile(`^"(?:[^"\\\n]|\\.)*"`)

	// Any other backslash stands for itself, as in "\d+".
	unescapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n")
)

func (p *parser) quotedValue() (string, *Error) {
	value := quotation.FindString(p.text)
	if value == "" {
		return "", p.fail(Syntax, `this quote is not closed on its line; write \n for a line break`)
	}
	p.advance(len(value))
	p.blanks()
	return unescapes.Replace(value[1 : len(value)-1]), nil
}
