package grant

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// MaxDepth is the most ancestors that a grant can have.
const MaxDepth = 8

// Derive returns child as a grant under g, with what it leaves empty of g's
// workspace, audience, subject, principal, origin and expiry filled in.
func (g *Grant) Derive(child Grant) Grant {
	child.Parent = g.ID
	child.Workspace, child.Audience = cmp.Or(child.Workspace, g.Workspace), cmp.Or(child.Audience, g.Audience)
	child.Subject, child.Principal = cmp.Or(child.Subject, g.Subject), cmp.Or(child.Principal, g.Principal)
	child.Origin, child.ExpiresAt = cmp.Or(child.Origin, g.Origin), cmp.Or(child.ExpiresAt, g.ExpiresAt)
	return child
}

// Contains returns an error that names something which child may do and g may
// not. It leaves out what is checked against every ancestor at each action:
// bounds, confirmations and, as [Grant.Affords] says, budgets and expiry.
func (g *Grant) Contains(child *Grant, destructive func(verb string) bool) error {
	switch {
	case child.Audience != g.Audience:
		return errors.New("its audience is not its parent's")
	case child.Origin != g.Origin:
		return errors.New("its origin is not its parent's")
	case g.Subject != "" && child.Subject != g.Subject:
		return errors.New("its subject is not its parent's")
	case g.Subject == "" && child.Subject != "" && g.Audience == Customer:
		return errors.New("it has a subject, and its parent reaches no customer")
	case g.Principal != "" && child.Principal != g.Principal:
		return errors.New("its principal is not its parent's")
	case child.Attended && !g.Attended:
		return errors.New("it is attended, and its parent is not")
	}
	return cmp.Or(
		within("scope", child.Scopes, func(scope string) bool { return g.Covers(Verb{Name: scope, Destructive: destructive(scope)}) }),
		within("resource", child.Resources, g.containsResource),
		within("auto_compensate verb", child.AutoCompensate, func(verb string) bool { return slices.Contains(g.AutoCompensate, verb) }),
	)
}

func within(what string, items []string, has func(string) bool) error {
	for _, item := range items {
		if !has(item) {
			return fmt.Errorf("it has the %s %s, which its parent lacks", what, jsonx.Quote(item))
		}
	}
	return nil
}

// containsResource says yes only where that is certain from the text alone.
func (g *Grant) containsResource(inner string) bool {
	plain := func(pattern string) bool { return !strings.ContainsAny(pattern, `*?[\`) }
	return slices.ContainsFunc(g.Resources, func(outer string) bool {
		folder, deep := strings.CutSuffix(outer, anyDepth)
		return outer == inner || (plain(inner) || deep && plain(folder)) && matchResource(outer, inner)
	})
}

// Affords returns an error if child promises more money, uses or time than g has.
// Whatever it promises, its spending counts against g, and it ends with g.
func (g *Grant) Affords(child *Grant) error {
	if !g.ExpiresAt.IsZero() && (child.ExpiresAt.IsZero() || child.ExpiresAt.After(g.ExpiresAt)) {
		return errors.New("it expires after its parent")
	}
	for _, b := range child.Budgets {
		switch own := g.budget(b.meter); {
		case own == nil && b.meter.Class != actions:
			return fmt.Errorf("it has a %v, which its parent lacks", b.meter)
		case own != nil && b.limit > own.limit && b.window <= own.window:
			return fmt.Errorf("its %v is larger than its parent's", b.meter)
		}
	}
	return nil
}
