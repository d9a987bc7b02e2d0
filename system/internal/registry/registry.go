// Package registry holds a deployment's compiled verbs, and validates grants,
// policies and locales against them.
package registry

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/verb"
)

// A Registry is immutable.
type Registry struct {
	byName  map[string]*verb.Compiled
	sorted  []*verb.Compiled
	actions []*verb.Action // of the write verbs, and of their undos
}

// New compiles verbs, and reports the errors of all of them at once.
func New(verbs []verb.Verb, languages []preview.Language, locales []string) (*Registry, error) {
	r := &Registry{byName: map[string]*verb.Compiled{}}
	var errs []error
	for i, v := range verbs {
		if v == nil {
			return nil, fmt.Errorf("Config.Verbs[%d] is nil", i)
		}
		compiled, err := v.Compile(languages...)
		if err == nil {
			err = r.addVerb(compiled)
		}
		errs = append(errs, err)
	}
	slices.SortFunc(r.sorted, func(a, b *verb.Compiled) int { return strings.Compare(a.Info.Name, b.Info.Name) })
	return r, errors.Join(append(errs, r.ValidateLocales(locales))...)
}

func (r *Registry) addVerb(v *verb.Compiled) error {
	switch name := v.Info.Name; {
	case r.byName[name] != nil:
		return fmt.Errorf("verb %q is declared twice", name)
	case strings.HasPrefix(name, "nil."):
		return fmt.Errorf("verb %q: the profile nil is the protocol's own; choose another", name)
	}
	r.byName[v.Info.Name] = v
	r.sorted = append(r.sorted, v)
	for a := v.Action; a != nil; a = a.Undo {
		r.actions = append(r.actions, a)
	}
	return nil
}

// Verbs returns every verb, by name. Do not modify the slice.
func (r *Registry) Verbs() []*verb.Compiled { return r.sorted }

// FindVerb returns the verb that a sentence names, or a refusal if there is none or
// it is of the wrong kind.
func (r *Registry) FindVerb(name string, isRead bool) (*verb.Compiled, *nilwire.Refusal) {
	switch v := r.byName[name]; {
	case v == nil:
		return nil, nilwire.Refuse(nilwire.CodeUnknownVerb, "there is no verb %s", name).At("verb")
	case v.Info.Read && !isRead:
		return nil, nilwire.Refuse(nilwire.CodeUnknownVerb, "%s only reads; send it in a QUERY", name).At("verb")
	case !v.Info.Read && isRead:
		return nil, nilwire.Refuse(nilwire.CodeUnknownVerb, "%s writes; send it in a PROPOSE", name).At("verb")
	default:
		return v, nil
	}
}

// FindAction returns the verb that p belongs to, and the action that p runs.
// The action is nil if this deployment no longer has it.
func (r *Registry) FindAction(p *proposal.Proposal) (*verb.Compiled, *verb.Action) {
	name := p.Verb
	if p.Reversal != nil {
		name = p.Reversal.Verb
	}
	v := r.byName[name]
	if v == nil || v.Action == nil {
		return nil, nil
	}
	if p.Reversal == nil {
		return v, v.Action
	}
	if undo := v.Action.Undo; undo != nil && undo.Name == p.Verb {
		return v, undo
	}
	return v, nil
}

// IsDestructive is false for an unknown name.
func (r *Registry) IsDestructive(name string) bool {
	v := r.byName[name]
	return v != nil && v.Access.Destructive
}

// Deprecation returns the deprecation notice of a known verb, or "".
func (r *Registry) Deprecation(name string) string { return r.byName[name].Info.Deprecated }
