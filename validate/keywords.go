package validate

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// replaceKeywords swaps two of the validator's keywords for ours.
func replaceKeywords(s *jsonschema.Schema) {
	if s.UniqueItems {
		s.UniqueItems, s.Extensions = false, append(s.Extensions, uniqueItems{})
	}
	if names := s.PropertyNames; names != nil {
		s.PropertyNames, s.Extensions = nil, append(s.Extensions, propertyNames{names})
	}
}

// uniqueItems takes linear time. The validator's own hashes nested arrays
// without their ends, so distinct items can be made to collide.
type uniqueItems struct{}

func (uniqueItems) Validate(ctx *jsonschema.ValidatorContext, value any) {
	items, _ := value.([]any)
	seen := make(map[string]int, len(items))
	for i, item := range items {
		key := string(appendIdentity(nil, item))
		if first, repeated := seen[key]; repeated {
			ctx.AddError(&kind.UniqueItems{Duplicates: [2]int{first, i}})
			return
		}
		seen[key] = i
	}
}

// appendIdentity appends bytes that two values share only if JSON Schema counts them equal.
func appendIdentity(b []byte, value any) []byte {
	switch value := value.(type) {
	case map[string]any:
		b = append(b, '{')
		for _, name := range slices.Sorted(maps.Keys(value)) {
			b = appendIdentity(appendIdentity(b, name), value[name])
		}
	case []any:
		b = append(b, '[')
		for _, item := range value {
			b = appendIdentity(b, item)
		}
	case string:
		b = strconv.AppendQuote(b, value)
	case json.Number:
		b = append(b, exact(value).RatString()...)
	case bool:
		b = strconv.AppendBool(b, value)
	}
	return append(b, ';')
}

func exact(number json.Number) *big.Rat {
	value, _ := new(big.Rat).SetString(string(number)) // JSON numbers are a subset of what it reads
	return value
}

// propertyNames reports where the fault is. The validator's own keeps a path
// that it goes on to overwrite.
type propertyNames struct{ schema *jsonschema.Schema }

func (p propertyNames) Validate(ctx *jsonschema.ValidatorContext, value any) {
	members, _ := value.(map[string]any)
	for name := range members {
		if p.schema.Validate(name) != nil {
			ctx.AddError(&kind.PropertyNames{Property: name})
		}
	}
}
