package local

import (
	"cmp"
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

const fileTimeout = 10 * time.Minute

// fileEffects is the table of the verbs that change files.
func (h *Host) fileEffects() (effects []ilang.Effect) {
	for _, v := range []struct {
		verb      string
		takes     ilang.Input
		modifiers []string
		path      string // if the step names none
		plan      func(*planner, ilang.Request) error
	}{
		{"WRIT", ilang.Content, nil, "", (*planner).write},
		{"SAVE", ilang.Content, nil, ".ilang/checkpoint", (*planner).write},
		{"CACH", ilang.Content, nil, ".ilang/cache", (*planner).write},
		{"COPY", ilang.Paths, patternModifiers, "", func(p *planner, r ilang.Request) error { return p.transfer(r, false) }},
		{"MOVE", ilang.Paths, patternModifiers, "", func(p *planner, r ilang.Request) error { return p.transfer(r, true) }},
		{"SYNC", ilang.Paths, nil, "", (*planner).sync},
		{"DEL", ilang.Paths, patternModifiers, "", (*planner).delete},
	} {
		effects = append(effects, ilang.Effect{
			Verb: v.verb, Entity: entity, Takes: v.takes, Modifiers: v.modifiers, Timeout: fileTimeout,
			Targets: func(r ilang.Request) ([]string, error) {
				r.Path = cmp.Or(r.Path, v.path)
				targets, err := named(r)
				return targets, cmp.Or(err, complete(v.verb, r))
			},
			Plan: func(ctx context.Context, r ilang.Request) (ilang.Plan, error) {
				r.Path = cmp.Or(r.Path, v.path)
				p := h.planner(ctx)
				err := v.plan(p, r)
				return p.plan, err
			},
			Apply: h.apply, Verify: h.verify, Undo: h.undo,
		})
	}
	return effects
}

// complete refuses a step that leaves out a place, or has a modifier that would do nothing.
func complete(verb string, r ilang.Request) error {
	_, matches := r.Modifiers["mch"]
	switch {
	case r.Path == "" && verb != "DEL":
		return ilang.Errorf(ilang.EntityNotFound, "%s has no destination; name one with path= or dst=", verb)
	case verb == "SYNC" && r.From == "":
		return ilang.Errorf(ilang.EntityNotFound, "SYNC has no source; name a folder with src=")
	case r.Paths != nil && (len(r.Modifiers) > 0 || r.From != "" || verb == "DEL" && r.Path != ""):
		return ilang.Errorf(ilang.Ambiguous, "%s takes its files from the step before, and names some too; do one or the other", verb)
	case len(r.Modifiers) > 0 && !matches:
		return ilang.Errorf(ilang.InvalidModifier, "on %s, exc, typ and dep go with mch; add mch=*", verb)
	}
	return nil
}

func (p *planner) write(r ilang.Request) error {
	name, err := clean(r.Path)
	if err != nil {
		return err
	}
	if strings.HasSuffix(r.Path, "/") {
		return ilang.Errorf(ilang.InvalidValue, "%q is a folder's name; name the file to write", r.Path)
	}
	content, err := r.Content.Reader()
	if err != nil {
		return err
	}
	defer content.Close()
	var after ilang.Version
	if after.Bytes, after.SHA256, err = pour(p.ctx, io.Discard, content); err != nil {
		return err
	}
	return p.put(name, "", after)
}

// chosen returns what a step acts on: the names from the step before, the files
// in a folder that match, or the one name.
func (p *planner) chosen(r ilang.Request, name string) (names []string, several bool, err error) {
	pattern, matches := r.Modifiers["mch"]
	switch {
	case r.Paths != nil:
		return r.Paths, true, nil
	case !matches:
		return []string{name}, false, nil
	}
	names, err = p.matching(p.ctx, r, name)
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "/") })
	if err == nil && len(names) == 0 {
		err = ilang.Errorf(ilang.EntityNotFound, "no file in %q matches %q", cmp.Or(name, "."), pattern)
	}
	return names, true, err
}

func (p *planner) delete(r ilang.Request) error {
	names, _, err := p.chosen(r, r.Path)
	for i := 0; err == nil && i < len(names); i++ {
		err = p.remove(names[i])
	}
	return err
}

// transfer plans COPY and MOVE. As with cp, things go into the destination if it
// is a folder, ends in a slash, or is for several.
func (p *planner) transfer(r ilang.Request, move bool) error {
	names, into, err := p.chosen(r, r.From)
	if err != nil {
		return err
	}
	destination, _ := clean(r.Path) // Targets has checked it
	existing, err := p.stat(destination)
	if err != nil {
		return err
	}
	into = into || strings.HasSuffix(r.Path, "/") || existing != nil && existing.IsDir()
	for _, given := range names {
		from, info, err := p.find(given)
		if err != nil {
			return err
		}
		to := destination
		if into {
			to = path.Join(to, path.Base(from))
		}
		if err := p.copy(from, info, to, false); err != nil {
			return err
		}
	}
	for i := 0; move && err == nil && i < len(names); i++ {
		err = p.remove(names[i])
	}
	return err
}

// sync copies what is new or different, one way, and deletes nothing.
func (p *planner) sync(r ilang.Request) error {
	from, info, err := p.find(r.From)
	if err != nil {
		return err
	}
	to, _ := clean(r.Path) // Targets has checked it
	p.plan.Origin, p.plan.Destination = from, to
	return p.copy(from, info, to, true)
}
