// Package condition is how grants and rules use guards: on an action's facts.
package condition

import (
	"fmt"

	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// Check returns the first fault that a guard has for facts of a type. If that
// is nil, it finds only those that it would have for any facts.
func Check(text string, facts *guard.Type) error {
	g, err := guard.Parse(text)
	if err == nil {
		if faults := g.Check(facts); len(faults) > 0 {
			err = faults[0]
		}
	}
	if err != nil {
		return fmt.Errorf("in %s: %w", jsonx.Quote(text), err)
	}
	return nil
}

// Holds runs a guard on facts, which are a JSON object.
func Holds(text string, facts []byte) (bool, error) {
	g, err := guard.Parse(text)
	if err != nil {
		return false, err
	}
	tree, err := jsonx.Tree(facts)
	if err != nil {
		return false, err
	}
	return g.Eval(tree)
}
