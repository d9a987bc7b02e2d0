package ilang

import (
	"cmp"
	"slices"
	"strings"
)

// An op is one thing that a step does, under one of the engine's verbs. A step
// with a src and a dst is three: READ, its own verb, and WRIT. The runner and the
// engine's verbs each lower the step for themselves, so neither takes the other's word.
type op struct {
	step    Step
	verb    string
	entity  string
	request Request

	each  bool // is applied to each item of the input
	joins bool // is read to stand beside the input, as for DIFF

	// At most one is set. With none, the op only needs the engine's consent.
	source    *Source
	transform Transform
	effect    *Effect
	sink      string

	needsInput bool
}

func (o op) scope() string {
	if o.effect != nil {
		return writeScope(o.verb)
	}
	return Scope(o.verb)
}

func isEntity(place string) bool { return strings.HasPrefix(place, "@") }

// lower returns a step's ops, or the reason why this host cannot honour it.
func (h *Host) lower(s Step) (ops []op, err error) {
	if s.isEffect() {
		ops, err = h.lowerEffect(s)
	} else {
		ops, err = h.lowerSafe(s)
	}
	if err != nil {
		return nil, err
	}
	if s.Applies != "" {
		ops = slices.Insert(ops, 0, op{verb: s.Verb})
	}
	for i := range ops {
		ops[i].step = s
	}
	return ops, nil
}

// locate joins an entity, a src or dst, and a path into one place.
func locate(entity, place, path string) (string, string, error) {
	switch {
	case place == "":
		return entity, path, nil
	case isEntity(place) && cmp.Or(entity, place) == place:
		return place, path, nil
	case !isEntity(place) && path == "":
		return entity, place, nil
	}
	return "", "", Errorf(Ambiguous, "the step names both %s and %s as one place; keep one", quoted(cmp.Or(path, entity)), quoted(place))
}

func (h *Host) lowerSafe(s Step) ([]op, error) {
	verb, entity, dst, path := s.applied(), s.Entity, s.Modifiers["dst"], s.Modifiers["path"]
	if roles[verb] == shows && dst == "" && entity != previous && isSink(entity) {
		entity, dst = "", entity
	}
	dstPath := ""
	if isEntity(dst) && !isSink(dst) && roles[verb] != reads && cmp.Or(entity, previous) == previous && s.Modifiers["src"] == "" {
		path, dstPath = "", path
	}
	entity, path, err := locate(entity, s.Modifiers["src"], path)
	if err != nil {
		return nil, err
	}
	ops, err := h.lowerWork(s, entity, path)
	switch {
	case err != nil:
		return nil, err
	case dst == "" && roles[verb] != shows:
		return ops, nil
	case dst == "" && verb == "LOG":
		return append(ops, op{verb: verb, sink: logbook}), nil
	case dst == "" || isSink(dst):
		return append(ops, op{verb: verb, sink: cmp.Or(dst, screen)}), nil
	}
	entity, path, _ = locate("", dst, dstPath)
	write, err := h.effect("WRIT", cmp.Or(entity, files), Request{Path: path})
	return append(ops, write), err
}

// lowerWork is a safe step up to its dst.
func (h *Host) lowerWork(s Step, entity, path string) (ops []op, err error) {
	verb, rest := s.applied(), s.Modifiers.without("src", "dst", "path")
	if roles[verb] == reads {
		read, err := h.source(verb, entity, Request{Path: path, Modifiers: rest})
		if read.each = s.Applies != ""; read.each && path != "" {
			return nil, Errorf(Ambiguous, "a batch of %s takes its paths from the step before; leave out %s", verb, quoted(path))
		}
		read.needsInput = read.needsInput || read.each
		return []op{read}, err
	}
	if path != "" || cmp.Or(entity, previous) != previous {
		read, err := h.source("READ", entity, Request{Path: path})
		if err != nil {
			return nil, err
		}
		read.joins = verb == "DIFF" || verb == "MERGE"
		ops = append(ops, read)
	}
	work := op{verb: verb, each: s.Applies != "", needsInput: true}
	if roles[verb] == shows {
		return append(ops, work), honoured(verb, rest, nil)
	}
	f := last(h.Funcs, func(f Func) bool { return f.Verb == verb })
	if f == nil {
		return nil, unbound(verb)
	}
	if err := honoured(verb, rest, f.Modifiers); err != nil {
		return nil, err
	}
	work.needsInput = work.each || !f.NoInput
	work.transform, err = f.Prepare(rest)
	return append(ops, work), err
}

func (h *Host) lowerEffect(s Step) ([]op, error) {
	verb, src, dst, path := s.applied(), s.Modifiers["src"], s.Modifiers["dst"], s.Modifiers["path"]
	if copies := verb == "COPY" || verb == "MOVE" || verb == "SYNC"; copies && src == "" && dst != "" && !isEntity(dst) {
		src, path = path, ""
	}
	entity, path, err := locate(s.Entity, dst, path)
	if err != nil {
		return nil, err
	}
	o, err := h.effect(verb, entity, Request{Path: path, Modifiers: s.Modifiers.without("src", "dst", "path")})
	if err != nil {
		return nil, err
	}
	o.each = s.Applies != ""
	o.needsInput = o.needsInput || o.each
	switch takes := o.effect.Takes; {
	case src == "" || src == previous || takes == Paths && src == o.entity:
		return []op{o}, nil
	case takes == Nothing:
		return nil, Errorf(InvalidModifier, "%s takes no src on this host", verb)
	case takes == Paths && isEntity(src):
		return nil, Errorf(UnsupportedEntity, "%s cannot go from %s to %s; READ the one and WRIT the other", verb, src, o.entity)
	case takes == Paths:
		o.request.From = src
		return []op{o}, nil
	}
	entity, path, _ = locate("", src, "")
	read, err := h.source("READ", entity, Request{Path: path})
	return []op{read, o}, err
}
