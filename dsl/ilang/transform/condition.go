package transform

import (
	"regexp"
	"strings"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A condition is a whr: one comparison of a field, or text that a line contains.
type condition struct {
	text            string
	field, operator string
	value           string
	number          nilwire.Decimal
	numeric         bool
}

var (
	comparison = regexp.MustCompile(`^\s*([^:=!<>~]*?)\s*(!=|>=|<=|==|[:=<>~])\s*(.*?)\s*$`)
	compound   = regexp.MustCompile(`(?i)(&&|\|\||\s(and|or)\s).*[:=<>~]`)
	isoDate    = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)
)

func parseCondition(text string) (*condition, error) {
	c := &condition{text: text}
	if compound.MatchString(text) {
		return nil, ilang.Errorf(ilang.Ambiguous, "whr=%q joins conditions; give each a FILT of its own", text)
	}
	if parts := comparison.FindStringSubmatch(text); parts != nil {
		c.field, c.operator, c.value = parts[1], parts[2], parts[3]
		if len(c.value) > 1 && strings.ContainsAny(c.value[:1], `'"`) && c.value[0] == c.value[len(c.value)-1] {
			c.value = c.value[1 : len(c.value)-1]
		} else {
			c.number, c.numeric = decimalOf(c.value)
		}
	}
	if c.orders() && !c.numeric && !isoDate.MatchString(c.value) {
		return nil, ilang.Errorf(ilang.InvalidValue, "whr=%q can only order by a plain number or a date such as 2027-01-31", text)
	}
	return c, nil
}

func (c *condition) orders() bool { return strings.ContainsAny(c.operator, "<>") }

// holds also reports whether the item has what the condition asks about.
func (c *condition) holds(item any) (holds, applies bool, err error) {
	line, isLine := item.(string)
	if isLine && c.field != "" && strings.HasPrefix(line, "{") { // a log in JSON
		if record, err := ilang.Of(line).As(ilang.JSON, 0).Item(); err == nil {
			item, isLine = record, false
		}
	}
	switch {
	case isLine && (c.operator == "" || c.field != "" && (c.operator == ":" || c.operator == "=")):
		return strings.Contains(line, c.text), true, nil
	case c.operator == "":
		return false, false, ilang.Errorf(ilang.Ambiguous, "whr=%q is not a comparison; write one such as status=paid or total>100", c.text)
	case c.field != "":
		if item, applies = lookUp(item, c.field); !applies {
			return c.operator == "!=", false, nil
		}
	}
	holds, err = c.compare(item)
	return holds, true, err
}

func (c *condition) compare(field any) (bool, error) {
	text := strings.TrimSpace(ilang.TextOf(field))
	order := strings.Compare(text, c.value)
	n, isNumber := decimalOf(field)
	switch {
	case c.operator == "~":
		return strings.Contains(text, c.value), nil
	case c.numeric && isNumber:
		order = n.Cmp(c.number)
	case !c.orders():
	case text == "":
		return false, nil
	case c.numeric:
		return false, notNumber(field)
	case !isoDate.MatchString(text):
		return false, ilang.Errorf(ilang.TypeMismatch, "%s is not a date such as 2027-01-31", quote(field))
	default: // a time is within its day
		order = strings.Compare(text[:min(len(text), len(c.value))], c.value)
	}
	switch {
	case c.operator == "!=":
		return order != 0, nil
	case order == 0:
		return c.operator != "<" && c.operator != ">", nil
	}
	return order < 0 && c.operator[0] == '<' || order > 0 && c.operator[0] == '>', nil
}
