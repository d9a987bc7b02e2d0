package grant

import (
	"fmt"
	"slices"

	"github.com/nilscript-go/nilscript/internal/condition"
	"github.com/nilscript-go/nilscript/internal/pattern"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Bound limits one verb by its resolved facts.
type Bound struct {
	Verb string `json:"verb"`

	// Require is a guard, in which $ is the facts: `$.warehouse in ["north", "south"]`.
	Require string `json:"require"`
}

func (b Bound) validate() error {
	if err := checkVerb(b.Verb); err != nil {
		return fmt.Errorf("the bound on %w", err)
	}
	if err := condition.Check(b.Require, nil); err != nil {
		return fmt.Errorf("the bound on %s: %w", b.Verb, err)
	}
	return nil
}

// Permits returns a refusal unless an action's facts, a JSON object, meet every
// bound on its verb. A bound that cannot be evaluated is not met.
func (g *Grant) Permits(verb string, facts []byte) *nilwire.Refusal {
	for _, b := range g.Bounds {
		if b.Verb != verb {
			continue
		}
		if met, err := condition.Holds(b.Require, facts); err != nil || !met {
			return nilwire.Refuse(nilwire.CodePolicyDenied, "grant %q allows %s only where %s", g.ID, verb, b.Require)
		}
	}
	return nil
}

// NeedsConfirmation reports whether the customer must accept the verb's preview.
func (g *Grant) NeedsConfirmation(verb string) bool {
	return slices.ContainsFunc(g.Confirm, func(p string) bool { return pattern.Match(p, verb) })
}
