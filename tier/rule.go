package tier

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/nilscript-go/nilscript/internal/condition"
	"github.com/nilscript-go/nilscript/internal/pattern"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Rule denies some actions, or raises their tier. It applies to an action
// that meets all of its conditions; an empty condition is met by any.
type Rule struct {
	// Name tells the owner which rule decided.
	Name string `json:"name"`

	// Verbs are names or profile.* patterns. Unlike a grant's, these patterns
	// match destructive verbs too.
	Verbs []string `json:"verbs,omitempty"`

	// Origins are origins of grants.
	Origins []string `json:"origins,omitempty"`

	// When is a guard, in which $ is the action's facts. If it cannot be
	// evaluated, the action is denied.
	When string `json:"when,omitempty"`

	// Above, with one amount for each currency, is met by an action that moves
	// more than that, or that moves money in a currency which is not listed.
	Above []nilwire.Money `json:"above,omitempty"`

	// Sum makes Above apply to a running total, and not to the one action.
	Sum Sum `json:"sum,omitzero"`

	// Either Deny the action, or raise it to at least Tier.
	Deny bool `json:"deny,omitzero"`
	Tier Tier `json:"tier,omitzero"`

	// Quorum goes with a Tier that needs approval.
	Quorum Quorum `json:"quorum,omitzero"`
}

// Names reports whether the rule's Verbs take in a verb.
func (r *Rule) Names(verb string) bool {
	return len(r.Verbs) == 0 || slices.ContainsFunc(r.Verbs, func(p string) bool { return pattern.Match(p, verb) })
}

// selects reports whether an action meets every condition but Above.
func (r *Rule) selects(a *Action) (bool, error) {
	switch {
	case !r.Names(a.Verb) || len(r.Origins) > 0 && !slices.Contains(r.Origins, a.Origin):
		return false, nil
	case r.When == "" || a.Bare:
		return r.When == "", nil
	default:
		return condition.Holds(r.When, a.Facts)
	}
}

// exceeded reports whether an action meets Above.
func (r *Rule) exceeded(a *Action) bool {
	amount := a.Exposure.Abs().Minor()
	if r.Sum != (Sum{}) {
		amount = max(amount, a.Sums[r.sumID()])
	}
	allows := func(limit nilwire.Money) bool {
		return limit.Currency() == a.Exposure.Currency() && amount <= limit.Minor()
	}
	return len(r.Above) == 0 || a.Exposure.Currency() != "" && !slices.ContainsFunc(r.Above, allows)
}

func (r *Rule) validate() error {
	switch {
	case r.Name == "":
		return errors.New("it has no name; give it one, to be shown with its verdicts")
	case r.Deny == (r.Tier != 0) || r.Tier > Critical:
		return errors.New("it must either deny or give a tier")
	}
	for _, verb := range r.Verbs {
		if err := pattern.Check(verb); err != nil {
			return err
		}
	}
	return cmp.Or(r.validateAbove(), r.validateOptions())
}

func (r *Rule) validateOptions() (err error) {
	switch {
	case r.When != "" && len(r.Verbs) == 0:
		return errors.New("it has a condition on facts, so it must name its verbs")
	case r.Sum != (Sum{}) && len(r.Above) == 0:
		return errors.New("it has a sum, but no amount that the sum is above")
	case r.When != "":
		err = condition.Check(r.When, nil)
	}
	if r.Sum != (Sum{}) {
		err = cmp.Or(err, r.Sum.validate())
	}
	if r.Quorum != (Quorum{}) {
		err = cmp.Or(err, r.Quorum.validate(r.Tier))
	}
	return err
}

func (r *Rule) validateAbove() error {
	for i, limit := range r.Above {
		if limit.Currency() == "" || limit.Minor() < 0 {
			return fmt.Errorf("above is %v; give an amount of zero or more", limit)
		}
		if slices.ContainsFunc(r.Above[:i], func(m nilwire.Money) bool { return m.Currency() == limit.Currency() }) {
			return fmt.Errorf("above has two amounts in %s; keep one", limit.Currency())
		}
	}
	return nil
}
