package ilang

import (
	"regexp"
	"strings"
)

var (
	declarationName = regexp.MustCompile(`^(::[A-Z][A-Z0-9_]*)+`)
	bodyLabel       = regexp.MustCompile(`^[A-Z][A-Z_]*:`)
	delimiterField  = regexp.MustCompile(`[{|,]\s*delimiter:\s*([^\s|,}]+)`)
)

// declaration passes over ::NAME{…}{…} and the lines that belong to it. Nothing
// inside one is ever a step.
func (p *parser) declaration() *Error {
	start := *p
	name := p.advance(len(declarationName.FindString(p.text)))
	if p.blanks(); name == "" || !p.sees("{") {
		return start.fail(Syntax, "a declaration is a name in capitals and braces, as in ::RULE{condition⇒action}")
	}
	for ; p.sees("{"); p.blanks() {
		length := bracedLength(p.text)
		if length == 0 {
			return p.fail(Syntax, "this { of %s is never closed", name)
		}
		fields := p.advance(length)
		if name != "::UNTRUSTED" {
			continue
		}
		if found := delimiterField.FindStringSubmatch(fields); found != nil {
			return p.untrusted(start, strings.Trim(found[1], `"`))
		}
	}
	if !p.atLineEnd() && !p.sees("::") {
		return p.expected("the end of the line after " + name)
	}
	return p.body(start.column)
}

// bracedLength measures a group up to its matching brace, or returns 0.
func bracedLength(text string) int {
	depth := 0
	for i, r := range text {
		switch r {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// body passes over the lines that are indented under a declaration, or that have
// a label such as T: or ON:. A blank line ends it.
func (p *parser) body(indent int) *Error {
	for p.take("\n") {
		p.blanks()
		switch {
		case p.atLineEnd(), p.sees("::"), p.column <= indent && !bodyLabel.MatchString(p.text):
			return nil
		case p.sees("["):
			return p.fail(Ambiguous, "this line could be a chain, or text of the declaration above; to run it, put a blank line before it")
		}
		p.restOfLine()
	}
	return nil
}

// untrusted passes over the data of an ::UNTRUSTED block, to the line that is its
// delimiter. The delimiter may open the block too.
func (p *parser) untrusted(start parser, delimiter string) *Error {
	p.space()
	p.restOfLine()
	for p.take("\n") {
		if strings.TrimSpace(p.restOfLine()) == delimiter {
			return nil
		}
	}
	return start.fail(Syntax, "no line that is only %s ends this block's data", quoted(delimiter))
}
