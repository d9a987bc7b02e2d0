package ilang

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// The limits of [Parse]. Text past one is refused with E401.
const (
	MaxBytes         = 1 << 20  // in a file
	MaxSteps         = 10_000   // in a file
	MaxModifiers     = 64       // in a step
	MaxModifierBytes = 16 << 10 // bytes in a modifier's value
)

// Parse reads the chains in a file, in time proportional to its size.
// Declarations are checked for their shape and dropped: they change nothing.
// The text may start with a byte-order mark, and may be in a Markdown fence.
// The error is an [*Error].
func Parse(data []byte) ([]Chain, error) {
	if len(data) > MaxBytes {
		return nil, &Error{CapacityExceeded, "the text is longer than 1 MiB; split it into several files", 1, 1}
	}
	text, err := jsonx.FileText(data)
	if err != nil {
		return nil, &Error{Syntax, err.Error(), 1, 1}
	}
	p := parser{text: lineEnds.Replace(string(text)), line: 1, column: 1}
	chains, fault := p.file()
	if fault != nil {
		return nil, fault
	}
	return chains, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// A parser is a place in the text. Copy it to come back there.
type parser struct {
	text         string // what is left
	line, column int
	steps        int
}

func (p *parser) advance(n int) (passed string) {
	passed, p.text = p.text[:n], p.text[n:]
	if lines := strings.Count(passed, "\n"); lines > 0 {
		p.line, p.column = p.line+lines, 1
	}
	p.column += utf8.RuneCountInString(passed[strings.LastIndexByte(passed, '\n')+1:])
	return passed
}

func (p *parser) sees(prefix string) bool { return strings.HasPrefix(p.text, prefix) }

func (p *parser) take(prefix string) bool {
	found := p.sees(prefix)
	if found {
		p.advance(len(prefix))
	}
	return found
}

func (p *parser) while(accept func(rune) bool) string {
	return p.advance(len(p.text) - len(strings.TrimLeftFunc(p.text, accept)))
}

func (p *parser) blanks()            { p.while(func(r rune) bool { return r != '\n' && unicode.IsSpace(r) }) }
func (p *parser) space()             { p.while(unicode.IsSpace) }
func (p *parser) restOfLine() string { return p.while(func(r rune) bool { return r != '\n' }) }
func (p *parser) atLineEnd() bool    { return p.text == "" || p.sees("\n") }

func (p *parser) fail(code Code, format string, args ...any) *Error {
	e := Errorf(code, format, args...)
	e.Line, e.Column = p.line, p.column
	return e
}

func (p *parser) expected(what string) *Error {
	if p.atLineEnd() {
		return p.fail(Syntax, "expected %s before the end of the line", what)
	}
	r, _ := utf8.DecodeRuneInString(p.text)
	return p.fail(Syntax, "expected %s, and found %q", what, r)
}

func (p *parser) file() (chains []Chain, err *Error) {
	if err := p.checkEncoding(); err != nil {
		return nil, err
	}
	for p.space(); p.text != "" && err == nil; p.space() {
		switch {
		case p.sees("::"):
			err = p.declaration()
		case p.sees("["):
			var chain Chain
			chain, err = p.chain()
			chains = append(chains, chain)
		case fence.MatchString(p.text):
			p.restOfLine()
		default:
			err = p.expected("a step such as [READ:@SRC] or a declaration such as ::META{a comment}")
		}
	}
	return chains, err
}

var fence = regexp.MustCompile("^```[\\w-]*[ \t]*(\n|$)")

func (p *parser) checkEncoding() *Error {
	for i, r := range p.text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(p.text[i:], "\uFFFD") {
			p.advance(i)
			return p.fail(Syntax, "this is not UTF-8 text; save the file as UTF-8")
		}
	}
	return nil
}

// chain reads steps joined by arrows. A line may break on either side of one.
func (p *parser) chain() (chain Chain, err *Error) {
	for {
		step, err := p.step()
		if err != nil {
			return nil, err
		}
		chain = append(chain, step)
		p.space()
		arrow := *p
		if !p.take("=>") {
			if p.text != "" && p.line == step.Line {
				return nil, p.expected("=> or the end of the line")
			}
			return chain, nil
		}
		if p.space(); !p.sees("[") {
			return nil, arrow.fail(Syntax, "no step follows this =>")
		}
	}
}
