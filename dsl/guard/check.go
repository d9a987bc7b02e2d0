package guard

import "github.com/nilscript-go/nilscript/internal/jsonx"

// A Use is one reference in a guard.
type Use struct {
	Path Path

	// Offset is where it stands in the guard's text, in bytes.
	Offset int

	// Tested is true inside has, where the value need not exist.
	Tested bool

	// Proven are the paths that has will have found whenever this one is read.
	// The slice is valid only during the call that it is passed to.
	Proven []Path
}

// Check returns every fault that the guard has for values of the type root.
func (g *Guard) Check(root *Type) []*Fault {
	var faults []*Fault
	found := g.CheckWith(func(use Use) *Type {
		t, fault := root.Select(use.Path, 0)
		if fault != nil {
			fault.Offset = use.Offset
			faults = append(faults, fault)
		}
		return t
	})
	return append(faults, found...)
}

// CheckWith is [Guard.Check] for a caller that types each reference itself.
// It calls typeOf once for each, in the order of the text.
func (g *Guard) CheckWith(typeOf func(Use) *Type) []*Fault {
	c := checker{typeOf: typeOf}
	c.want(g.root, Bool, "a guard")
	return c.faults
}

// Proves returns the paths that has must have found if the guard came out so.
func (g *Guard) Proves(outcome bool) []Path { return g.root.proves(outcome, nil) }

func (e *expr) proves(outcome bool, paths []Path) []Path {
	switch {
	case e.op == "has" && outcome:
		return append(paths, e.operands[0].path)
	case e.op == "!":
		return e.operands[0].proves(!outcome, paths)
	case e.op == "&&" && outcome, e.op == "||" && !outcome:
		for _, operand := range e.operands {
			paths = operand.proves(outcome, paths)
		}
	}
	return paths
}

type checker struct {
	typeOf func(Use) *Type
	proven []Path
	faults []*Fault
}

var (
	boolType   = &Type{Kind: Bool}
	numberType = &Type{Kind: Number}
	listType   = &Type{Kind: List}
)

func (c *checker) check(e *expr) *Type {
	switch e.op {
	case opLiteral:
		return TypeOf(e.value)
	case opReference:
		return c.typeOf(Use{Path: e.path, Offset: e.offset, Proven: c.proven})
	case opList:
		for _, item := range e.operands {
			c.check(item)
		}
		return listType
	case "size":
		c.want(e.operands[0], String|List|Object, "size")
		return numberType
	case "has":
		c.typeOf(Use{Path: e.operands[0].path, Offset: e.operands[0].offset, Tested: true, Proven: c.proven})
	case "!":
		c.want(e.operands[0], Bool, "!")
	case "&&", "||":
		before := len(c.proven)
		for _, operand := range e.operands {
			c.want(operand, Bool, e.op)
			c.proven = operand.proves(e.op == "&&", c.proven)
		}
		c.proven = c.proven[:before]
	case "in":
		c.membership(e)
	default:
		c.comparison(e, e.operands[1], c.check(e.operands[0]), c.check(e.operands[1]))
	}
	return boolType
}

func (c *checker) want(e *expr, kind Kind, by string) *Type {
	t := c.check(e)
	if !t.Kinds().Has(kind) {
		c.faults = append(c.faults, notOfKind(e, t.Kind, kind, by))
		return nil
	}
	return t
}

func (c *checker) membership(e *expr) {
	left, list := c.check(e.operands[0]), e.operands[1]
	if list.op != opList {
		if t := c.want(list, List, "in"); t != nil {
			c.comparison(e, list, left, t.Item)
		}
		return
	}
	for _, item := range list.operands {
		c.comparison(e, item, left, c.check(item))
	}
}

// comparison faults e unless some values of the two types can be compared.
func (c *checker) comparison(e, right *expr, a, b *Type) {
	left := e.operands[0]
	alike := a.Kinds() & b.Kinds() & (Null | Bool | Number | String)
	switch {
	case e.orders() && alike.Has(Number|String), !e.orders() && alike != 0:
	case a.Kinds().Has(Number) && b.MayBeNumeric(), b.Kinds().Has(Number) && a.MayBeNumeric():
	case !e.orders() && testsNull(left, right):
	default:
		c.faults = append(c.faults, unlike(e, a.Kinds(), b.Kinds()))
	}
}

func (e *expr) orders() bool { return e.op[0] == '<' || e.op[0] == '>' }

// testsNull reports whether a reference is set against the literal null, which
// asks a fair question of any type.
func testsNull(a, b *expr) bool {
	isNull := func(e *expr) bool { return e.op == opLiteral && e.value == nil }
	return isNull(a) && b.op == opReference || isNull(b) && a.op == opReference
}

func notOfKind(e *expr, is, want Kind, by string) *Fault {
	return faultf(WrongType, e.offset, "%s is %v, but %s needs %v", jsonx.Quote(e.text), is, by, want)
}

func unlike(e *expr, a, b Kind) *Fault {
	return faultf(WrongType, e.offset, "%s compares %v with %v, which %s cannot do", jsonx.Quote(e.text), a, b, e.op)
}
