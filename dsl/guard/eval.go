package guard

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Eval runs the guard on a value, which $ stands for. Its error is a [*Fault],
// and the guard is then neither true nor false.
func (g *Guard) Eval(root any) (bool, error) {
	return g.EvalWith(func(path Path) (any, bool) { return path.Find(root) })
}

// EvalWith is [Guard.Eval] for a caller that finds each reference itself.
func (g *Guard) EvalWith(find func(Path) (value any, found bool)) (bool, error) {
	outcome, fault := finder(find).truth(g.root, "a guard")
	if fault != nil {
		return false, fault
	}
	return outcome, nil
}

type finder func(Path) (any, bool)

func (find finder) eval(e *expr) (any, *Fault) {
	switch e.op {
	case opLiteral:
		return e.value, nil
	case opReference:
		if value, found := find(e.path); found {
			return value, nil
		}
		return nil, faultf(Missing, e.offset, "%s has no value; test it first with has(%s)", e.text, e.text)
	case opList:
		return find.all(e.operands)
	case "has":
		value, found := find(e.operands[0].path)
		return found && value != nil, nil
	case "size":
		return find.size(e.operands[0])
	case "!":
		outcome, fault := find.truth(e.operands[0], "!")
		return !outcome, fault
	case "&&", "||":
		decisive := e.op == "||"
		for _, operand := range e.operands {
			if outcome, fault := find.truth(operand, e.op); fault != nil || outcome == decisive {
				return outcome, fault
			}
		}
		return !decisive, nil
	}
	sides, fault := find.all(e.operands)
	switch {
	case fault != nil:
		return nil, fault
	case e.op == "in":
		return contains(e, sides[0], sides[1])
	}
	return compare(e, e.operands[1], sides[0], sides[1])
}

func (find finder) all(operands []*expr) (values []any, fault *Fault) {
	values = make([]any, len(operands))
	for i, operand := range operands {
		if values[i], fault = find.eval(operand); fault != nil {
			return nil, fault
		}
	}
	return values, nil
}

func (find finder) truth(e *expr, by string) (bool, *Fault) {
	value, fault := find.eval(e)
	outcome, ok := value.(bool)
	if fault == nil && !ok {
		fault = notOfKind(e, KindOf(value), Bool, by)
	}
	return outcome, fault
}

func (find finder) size(e *expr) (any, *Fault) {
	value, fault := find.eval(e)
	if fault != nil {
		return nil, fault
	}
	var size int
	switch value := value.(type) {
	case string:
		size = utf8.RuneCountInString(value)
	case []any:
		size = len(value)
	case map[string]any:
		size = len(value)
	default:
		return nil, notOfKind(e, KindOf(value), String|List|Object, "size")
	}
	return json.Number(strconv.Itoa(size)), nil
}

// contains is a run of == joined by ||.
func contains(e *expr, value, list any) (bool, *Fault) {
	right := e.operands[1]
	items, ok := list.([]any)
	if !ok {
		return false, notOfKind(right, KindOf(list), List, "in")
	}
	for i, item := range items {
		written := right
		if right.op == opList {
			written = right.operands[i]
		}
		if equal, fault := compare(e, written, value, item); equal || fault != nil {
			return equal, fault
		}
	}
	return false, nil
}

func compare(e, right *expr, a, b any) (bool, *Fault) {
	order, ok := orderOf(a, b, e.orders())
	if !ok && !e.orders() && testsNull(e.operands[0], right) {
		order, ok = 1, true
	}
	switch {
	case !ok:
		return false, unlike(e, KindOf(a), KindOf(b))
	case order < 0:
		return e.op == "!=" || e.op == "<" || e.op == "<=", nil
	case order > 0:
		return e.op == "!=" || e.op == ">" || e.op == ">=", nil
	}
	return e.op == "==" || e.op == "in" || e.op == "<=" || e.op == ">=", nil
}

// orderOf compares two values, if they can be.
//
// Two strings that hold numbers are ordered as numbers, since amounts travel as
// strings. They are equal only as text, since "007" and "7" are different ids.
func orderOf(a, b any, ordering bool) (order int, ok bool) {
	kindA, kindB := KindOf(a), KindOf(b)
	if ordering || kindA == Number || kindB == Number {
		x, numericA := numberOf(a)
		if y, numericB := numberOf(b); numericA && numericB {
			return x.Cmp(y), true
		}
	}
	switch {
	case kindA != kindB:
		return 0, false
	case kindA == String:
		return strings.Compare(a.(string), b.(string)), true
	case ordering || !kindA.Has(Null|Bool):
		return 0, false
	case a == b:
		return 0, true
	}
	return 1, true
}

func numberOf(value any) (nilwire.Decimal, bool) {
	var digits string
	switch value := value.(type) {
	case json.Number:
		digits = string(value)
	case string:
		digits = value
	}
	if digits == "" || !isDigit(digits[len(digits)-1]) {
		return nilwire.Decimal{}, false
	}
	number, err := nilwire.ParseDecimal(digits)
	return number, err == nil
}
