package local

import (
	"context"
	"slices"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

func (h *Host) introspection() ilang.Func {
	return ilang.Func{Verb: "INTR", NoInput: true, Prepare: func(ilang.Modifiers) (ilang.Transform, error) { return h.bindings, nil }}
}

// bindings tells what the host binds, with all that was appended to it. That
// says nothing of what a grant allows.
func (h *Host) bindings(context.Context, ilang.Value) (ilang.Value, error) {
	verbs, entities := []string{"OUT", "DISP", "PRNT", "LOG", "BATC", "LOOP"}, []string{"@PREV", "@SCREEN", "@LOG"} // the runner's own
	for _, s := range h.Sources {
		verbs, entities = append(verbs, s.Verb), append(entities, s.Entity)
	}
	for _, f := range h.Funcs {
		verbs = append(verbs, f.Verb)
	}
	for _, e := range h.Effects {
		verbs, entities = append(verbs, e.Verb), append(entities, e.Entity)
	}
	return ilang.Of(ilang.Record{{Name: "verbs", Item: distinct(verbs)}, {Name: "entities", Item: distinct(entities)}}), nil
}

func distinct(names []string) (items []any) {
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name != "" {
			items = append(items, name)
		}
	}
	return items
}
