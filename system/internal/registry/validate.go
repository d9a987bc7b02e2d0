package registry

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/text/language"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/condition"
	"github.com/nilscript-go/nilscript/internal/pattern"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// ValidateLocales returns an error unless every action has a preview in locales[0].
func (r *Registry) ValidateLocales(locales []string) error {
	for _, locale := range locales {
		if _, err := language.Parse(locale); err != nil {
			return fmt.Errorf("locale %q is not a BCP 47 tag, such as en or ar-SA", locale)
		}
	}
	var errs []error
	for _, a := range r.actions {
		if !a.Renderer.Covers(locales[0]) {
			errs = append(errs, fmt.Errorf("verb %q has no preview in the primary locale %q; add a template", a.Name, locales[0]))
		}
	}
	return errors.Join(errs...)
}

// ValidatePolicy returns a deep copy of p, if it is valid for these verbs.
// A misspelt verb would otherwise leave a rule that matches nothing.
func (r *Registry) ValidatePolicy(p tier.Policy) (tier.Policy, error) {
	if err := p.Validate(); err != nil {
		return p, err
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tiers)) {
		switch v := r.byName[name]; {
		case v == nil || v.Action == nil:
			return p, fmt.Errorf("policy: it sets the tier of %s, but there is no such write verb", name)
		case p.Tiers[name] < v.Action.Floor:
			return p, fmt.Errorf("policy: it sets %s to %v, below its floor of %v", name, p.Tiers[name], v.Action.Floor)
		}
	}
	for _, rule := range p.Rules {
		if err := r.validateRule(&rule); err != nil {
			return p, fmt.Errorf("policy: rule %q %w", rule.Name, err)
		}
	}
	encoded, err := p.MarshalJSON()
	if err != nil {
		return p, err
	}
	return tier.ParsePolicy(encoded)
}

func (r *Registry) validateRule(rule *tier.Rule) error {
	appliesToReads := rule.Deny && rule.When == "" && len(rule.Above) == 0
	for _, name := range rule.Verbs {
		if !r.matchesAction(name) && (!appliesToReads || !r.matchesVerb(name)) {
			return fmt.Errorf("names %s, but there is no such verb, or it only reads and has no tier, amount or facts", name)
		}
	}
	for _, a := range r.actions {
		if rule.When == "" || !rule.Names(a.Name) {
			continue
		}
		if err := condition.Check(rule.When, a.Facts.Type()); err != nil {
			return fmt.Errorf("does not fit the facts of %s: %w", a.Name, err)
		}
	}
	return nil
}

// ValidateGrant returns an error unless g's bounds and confirmations are valid for these verbs.
func (r *Registry) ValidateGrant(g *grant.Grant) error {
	for _, b := range g.Bounds {
		v := r.byName[b.Verb]
		if v == nil || v.Action == nil {
			return fmt.Errorf("grant %q has a bound on %s, but there is no such write verb", g.ID, b.Verb)
		}
		if err := condition.Check(b.Require, v.Action.Facts.Type()); err != nil {
			return fmt.Errorf("grant %q: the bound on %s: %w", g.ID, b.Verb, err)
		}
	}
	for _, name := range g.Confirm {
		if !r.matchesAction(name) {
			return fmt.Errorf("grant %q has %s under confirm, but there is no such write verb", g.ID, name)
		}
	}
	return nil
}

// ListUnmatchedScopes returns g's scopes that match no verb. They allow nothing,
// and may be meant for a later deployment.
func (r *Registry) ListUnmatchedScopes(g *grant.Grant) []string {
	return slices.DeleteFunc(slices.Clone(g.Scopes), r.matchesVerb)
}

func (r *Registry) matchesVerb(namePattern string) bool {
	return r.byName[namePattern] != nil ||
		slices.ContainsFunc(r.sorted, func(v *verb.Compiled) bool { return pattern.Match(namePattern, v.Info.Name) })
}

func (r *Registry) matchesAction(namePattern string) bool {
	return slices.ContainsFunc(r.actions, func(a *verb.Action) bool { return pattern.Match(namePattern, a.Name) })
}
