package guard

import (
	"slices"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// MaxBytes is the longest that a guard may be.
const MaxBytes = 4 << 10

// A Guard is an expression that is true or false. It is safe for concurrent use.
type Guard struct {
	text string
	root *expr
}

// An expr is an operator with its operands, a reference or a literal.
type expr struct {
	op       string
	operands []*expr
	text     string
	offset   int
	path     Path // of a reference
	value    any  // of a literal
}

// The ops that are not written as a symbol or a word.
const (
	opLiteral   = "literal"
	opReference = "reference"
	opList      = "list"
)

var comparisons = []string{"==", "!=", "<", "<=", ">", ">=", "in"}

// Parse reads a guard. Its error is a [*Fault].
func Parse(text string) (*Guard, error) {
	if len(text) > MaxBytes {
		return nil, faultf(Syntax, 0, "the guard is over the limit of 4 KiB; split it over several conditions")
	}
	p := parser{text: text}
	p.advance()
	root := p.or()
	if p.next.text != "" {
		p.unexpected("&&, || or the end of the guard")
	}
	if p.fault != nil {
		return nil, p.fault
	}
	return &Guard{text, root}, nil
}

// String returns the guard as it was written.
func (g *Guard) String() string { return g.text }

// A parser keeps its first fault, and from then on sees the end of the text.
type parser struct {
	text  string
	next  token
	end   int // of the last token taken
	fault *Fault
}

func (p *parser) or() *expr  { return p.chain("||", p.and) }
func (p *parser) and() *expr { return p.chain("&&", p.comparison) }

func (p *parser) chain(op string, operand func() *expr) *expr {
	start := p.next.offset
	first := operand()
	if p.next.text != op {
		return first
	}
	operands := []*expr{first}
	for p.take(op) {
		operands = append(operands, operand())
	}
	return p.since(start, op, operands...)
}

func (p *parser) comparison() *expr {
	start := p.next.offset
	left := p.operand()
	op := p.next.text
	if !slices.Contains(comparisons, op) {
		return left
	}
	p.advance()
	return p.since(start, op, left, p.operand())
}

func (p *parser) operand() *expr {
	first := p.next
	switch {
	case first.operand != nil:
		p.advance()
		return first.operand
	case p.take("!"):
		return p.since(first.offset, "!", p.operand())
	case p.take("("):
		inner := p.or()
		p.need(")")
		return inner
	case p.take("["):
		return p.since(first.offset, opList, p.items()...)
	case p.take("has"), p.take("size"):
		p.need("(")
		argument := p.or()
		p.need(")")
		if p.fault == nil && first.text == "has" && argument.op != opReference {
			p.fail(faultf(Syntax, argument.offset, "has takes a reference, as in has($.order.note)"))
		}
		return p.since(first.offset, first.text, argument)
	}
	p.unexpected("a reference, a literal, has or size")
	return nil
}

func (p *parser) items() (items []*expr) {
	if p.take("]") {
		return nil
	}
	for more := true; more; more = p.take(",") {
		items = append(items, p.operand())
	}
	p.need("]")
	return items
}

// since returns the expression that runs from start to the last token taken.
func (p *parser) since(start int, op string, operands ...*expr) *expr {
	if p.fault != nil {
		return nil
	}
	return &expr{op: op, operands: operands, text: p.text[start:p.end], offset: start}
}

func (p *parser) take(text string) bool {
	if p.next.text != text {
		return false
	}
	p.advance()
	return true
}

func (p *parser) need(text string) {
	if !p.take(text) {
		p.unexpected(text)
	}
}

func (p *parser) advance() {
	p.end = p.next.offset + len(p.next.text)
	var fault *Fault
	if p.next, fault = scan(p.text, p.end); fault != nil {
		p.fail(fault)
	}
}

func (p *parser) unexpected(want string) {
	switch found, at := p.next.text, p.next.offset; {
	case found == "":
		p.fail(faultf(Syntax, at, "the guard ends where it needs %s", want))
	case habits[found] != "":
		p.fail(faultf(Syntax, at, "a guard has no %q; write %s", found, habits[found]))
	case slices.Contains([]string{"+", "-", "*", "/", "%"}, found):
		p.fail(faultf(Syntax, at, "a guard has no arithmetic; compare the values as they are"))
	default:
		p.fail(faultf(Syntax, at, "%s stands where the guard needs %s", jsonx.Quote(found), want))
	}
}

func (p *parser) fail(fault *Fault) {
	if p.fault == nil {
		p.fault = fault
	}
	p.next = token{offset: len(p.text)}
}
