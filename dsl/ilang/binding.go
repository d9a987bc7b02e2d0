package ilang

import (
	"cmp"
	"slices"
	"strings"
)

func (h *Host) source(verb, entity string, r Request) (op, error) {
	if entity == previous && r.Path == "" && verb != "LIST" {
		return op{verb: verb, needsInput: true}, honoured(verb, r.Modifiers, nil)
	}
	b, err := binding(h.Sources, verb, entity, func(s Source) (string, string) { return s.Verb, s.Entity })
	if err != nil {
		return op{}, err
	}
	return op{verb: verb, entity: b.Entity, request: r, source: b}, honoured(verb, r.Modifiers, b.Modifiers)
}

func (h *Host) effect(verb, entity string, r Request) (op, error) {
	b, err := binding(h.Effects, verb, entity, func(e Effect) (string, string) { return e.Verb, e.Entity })
	if err != nil {
		return op{}, err
	}
	return op{verb: verb, entity: b.Entity, request: r, effect: b, needsInput: b.Takes == Content}, honoured(verb, r.Modifiers, b.Modifiers)
}

// binding finds a verb's binding on an entity. A step that names none gets the
// binding that names none, or else the one on local files.
func binding[B any](all []B, verb, entity string, key func(B) (verb, entity string)) (*B, error) {
	for _, wanted := range []string{entity, cmp.Or(entity, files)} {
		if b := last(all, func(b B) bool { v, e := key(b); return v == verb && e == wanted }); b != nil {
			return b, nil
		}
	}
	switch {
	case last(all, func(b B) bool { v, _ := key(b); return v == verb }) == nil:
		return nil, unbound(verb)
	case entity == "":
		return nil, Errorf(EntityNotFound, "%s needs an entity on this host", verb)
	}
	return nil, Errorf(UnsupportedEntity, "this host does not bind %s on %s", verb, entity)
}

func last[T any](all []T, match func(T) bool) *T {
	for i := range slices.Backward(all) {
		if match(all[i]) {
			return &all[i]
		}
	}
	return nil
}

func unbound(verb string) error {
	return Errorf(Unavailable, "%s needs a model or a service, and this host binds none for it", verb)
}

func honoured(verb string, given Modifiers, known []string) error {
	for _, name := range given.names() {
		if !slices.Contains(known, name) {
			return Errorf(InvalidModifier, "this host cannot honour %s on %s, which takes %s", name, verb, strings.Join(slices.Concat(known, []string{"src, dst and path"}), ", "))
		}
	}
	return nil
}
