package validate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Args checks the args of one verb. It is safe for concurrent use.
type Args struct {
	schema  *schema
	top     place
	aliases []alias // sorted, so that messages do not vary
}

type alias struct{ name, canonical string }

// NewArgs compiles a JSON Schema, of draft 2020-12 unless it names another.
// Aliases maps other names that are accepted for a top-level member to its own.
//
// Formats are asserted. The top level is closed unless the schema opens it with
// additionalProperties. A schema that refers to a file, a URL or itself is an error.
func NewArgs(schema json.RawMessage, aliases map[string]string) (*Args, error) {
	compiled, err := compile(schema)
	if err != nil {
		return nil, fmt.Errorf("args schema: %w", err)
	}
	if types := compiled.root.Types; types != nil && !slices.Contains(types.ToStrings(), "object") {
		return nil, errors.New(`args schema: args are a JSON object, so its type must be "object"`)
	}
	a := &Args{schema: compiled, top: place{}.with(compiled.root)}
	for _, name := range slices.Sorted(maps.Keys(aliases)) {
		switch canonical := aliases[name]; {
		case slices.Contains(a.top.names(), name):
			return nil, fmt.Errorf("alias %q is an arg in its own right; remove one of the two", name)
		case !slices.Contains(a.top.names(), canonical):
			return nil, fmt.Errorf("alias %q stands for %q, which is not in the schema; map each alias to an arg", name, canonical)
		default:
			a.aliases = append(a.aliases, alias{name, canonical})
		}
	}
	return a, nil
}

// Check returns a private copy of args that the schema accepts, or an
// INVALID_ARGS refusal. Empty args mean {}.
//
// In the copy, aliases have their canonical names, and an integer sent as 12.0
// or 1e2 is in plain digits. An integer must fit in an int64 unless the schema
// sets a bound of its own. Every other number keeps its digits.
func (a *Args) Check(args json.RawMessage) (json.RawMessage, *nilwire.Refusal) {
	if len(args) == 0 {
		args = json.RawMessage("{}")
	}
	if fault := jsonx.Check(args, 0); fault != nil {
		return nil, refuse(fault.Path, fault.Problem)
	}
	tree, _ := jsonx.Tree(args) // checked above
	members, ok := tree.(map[string]any)
	if !ok {
		return nil, refuse("", wrongType(tree, []string{"object"}))
	}
	renamed, refusal := a.rename(members)
	if refusal != nil {
		return nil, refusal
	}

	found := faults{schema: a.schema, args: members, limit: maxFaults}
	for name := range members {
		if !a.top.admits(name) {
			found.add(fault{at: []string{name}, kind: unknownMember{}})
		}
	}
	if err, failed := errors.AsType[*jsonschema.ValidationError](a.schema.root.Validate(members)); failed {
		found.gather(err)
	}
	respelt := hasOddNumber(members) && respellIntegers(members, a.top, nil, &found)
	switch {
	case len(found.first) > 0:
		return nil, found.refusal()
	case renamed || respelt:
		checked, _ := jsonx.Marshal(members) // it came from JSON
		return checked, nil
	}
	return bytes.Clone(bytes.TrimSpace(args)), nil
}

// rename gives each alias its canonical name. The canonical key wins; between
// two aliases that disagree, nothing says which was meant.
func (a *Args) rename(members map[string]any) (renamed bool, _ *nilwire.Refusal) {
	var filledBy map[string]string
	for _, alias := range a.aliases {
		value, sent := members[alias.name]
		if !sent {
			continue
		}
		if !renamed {
			renamed, filledBy = true, map[string]string{}
		}
		delete(members, alias.name)
		held, filled := members[alias.canonical]
		if !filled {
			members[alias.canonical], filledBy[alias.canonical] = value, alias.name
		} else if other, byAlias := filledBy[alias.canonical]; byAlias && !reflect.DeepEqual(held, value) {
			return false, refuse(jsonx.Member("", alias.canonical), fmt.Sprintf(
				"is given as both %q and %q, with different values; send it once, as %q", other, alias.name, alias.canonical))
		}
	}
	return renamed, nil
}

func refuse(field, problem string) *nilwire.Refusal {
	return &nilwire.Refusal{Code: nilwire.CodeInvalidArgs, Field: field, Message: sentence(field, problem)}
}

func sentence(field, problem string) string {
	if field == "" {
		return "args " + problem
	}
	return field + " " + problem
}
