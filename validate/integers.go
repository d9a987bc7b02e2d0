package validate

import (
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// isOdd reports whether a number, as it is spelt, might not decode into an int64.
func isOdd(number json.Number) bool {
	return len(number) > 18 || number == "-0" || strings.ContainsAny(string(number), ".eE")
}

func hasOddNumber(value any) bool {
	switch value := value.(type) {
	case json.Number:
		return isOdd(value)
	case []any:
		return slices.ContainsFunc(value, hasOddNumber)
	case map[string]any:
		for _, member := range value {
			if hasOddNumber(member) {
				return true
			}
		}
	}
	return false
}

// respellIntegers writes in plain digits each whole number inside container
// that stands where the schema wants an integer. JSON Schema counts 12.0 and
// 1e2 as integers; Go's decoders do not.
func respellIntegers(container any, p place, at []string, found *faults) (respelt bool) {
	visit := func(value any, p place, step string) any {
		number, ok := value.(json.Number)
		if !ok {
			respelt = respellIntegers(value, p, append(at, step), found) || respelt
			return value
		}
		plain, beyond := plainInteger(number, p)
		if beyond != nil {
			found.add(fault{at: slices.Concat(at, []string{step}), kind: beyond})
		}
		respelt = respelt || plain != number
		return plain
	}
	switch container := container.(type) {
	case map[string]any:
		for name, member := range container {
			container[name] = visit(member, p.member(name), name)
		}
	case []any:
		for i, item := range container {
			container[i] = visit(item, p.item(i), strconv.Itoa(i))
		}
	}
	return respelt
}

// plainInteger returns the number as an integer is spelt, if it is one and the
// place wants one, and the bound of an int64 if it breaks that.
func plainInteger(number json.Number, p place) (_ json.Number, beyond jsonschema.ErrorKind) {
	if !isOdd(number) {
		return number, nil
	}
	types := p.types()
	listed := slices.ContainsFunc(p, func(s *jsonschema.Schema) bool { return s.Enum != nil || s.Const != nil })
	if slices.Contains(types, "number") || !slices.Contains(types, "integer") && !listed {
		return number, nil
	}
	value := exact(number)
	switch {
	case !value.IsInt():
		return number, nil
	case value.Num().IsInt64() || listed:
	case value.Sign() > 0 && !slices.ContainsFunc(p, func(s *jsonschema.Schema) bool { return s.Maximum != nil || s.ExclusiveMaximum != nil }):
		return number, &kind.Maximum{Want: big.NewRat(math.MaxInt64, 1)}
	case value.Sign() < 0 && !slices.ContainsFunc(p, func(s *jsonschema.Schema) bool { return s.Minimum != nil || s.ExclusiveMinimum != nil }):
		return number, &kind.Minimum{Want: big.NewRat(math.MinInt64, 1)}
	}
	return json.Number(value.RatString()), nil
}
