package ilang

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/verb"
)

// stepArgs are the args of every I-Lang verb in the engine.
type stepArgs struct {
	// Step is the whole step, and Op the place of this verb among its ops.
	Step string `json:"step"`
	Op   int    `json:"op"`

	Paths []string `json:"paths,omitempty"`

	// Content names a file in the spool.
	Content string `json:"content,omitempty"`

	// Check asks only whether the step is allowed, since what it needs may not exist yet.
	Check bool `json:"check,omitzero"`
}

// consent is the answer of a safe verb.
type consent struct {
	Found []string `json:"found"`
}

// Verbs declares all of I-Lang to an engine, under the names that [Scope] gives.
// Safe verbs are reads. Guarded ones are writes with a floor of HIGH, and
// dangerous ones are destructive too, so that "ilang.*" does not grant them.
func (h *Host) Verbs() ([]verb.Verb, error) {
	if err := h.validate(); err != nil {
		return nil, fmt.Errorf("ilang: %w", err)
	}
	var declared []verb.Verb
	for _, name := range VerbNames() {
		if roles[name] <= repairs {
			declared = append(declared, h.declareRead(name))
		}
		if roles[name] >= repairs {
			declared = append(declared, h.declareWrite(name))
		}
	}
	return declared, nil
}

// validate keeps a binding from giving a verb less than its risk.
func (h *Host) validate() error {
	var faults []error
	require := func(ok bool, verb, remedy string) {
		if !ok {
			faults = append(faults, fmt.Errorf("the host's %q: %s", verb, remedy))
		}
	}
	for _, s := range h.Sources {
		require(roles[s.Verb] == reads && s.Open != nil, s.Verb, "a Source is READ, GET, LIST or STRM, and needs Open")
	}
	for _, f := range h.Funcs {
		require((roles[f.Verb] == computes || roles[f.Verb] == repairs) && f.Prepare != nil, f.Verb, "a Func is a safe verb that works on its input, and needs Prepare")
	}
	for _, e := range h.Effects {
		require(roles[e.Verb] >= repairs && e.Plan != nil && e.Apply != nil, e.Verb, "an Effect is a guarded or dangerous verb, and needs Plan and Apply")
		require(h.Spool != "", e.Verb, "an Effect needs Host.Spool")
	}
	return errors.Join(faults...)
}

func (h *Host) declareRead(name string) verb.Verb {
	return verb.Read[stepArgs, consent]{
		Name:        Scope(name),
		Description: "Allows and records an I-Lang " + name + " step.",
		RecordArgs:  true,
		Run: func(ctx context.Context, call verb.Call, a stepArgs) (answer consent, err error) {
			o, _, err := h.admit(call, Scope(name), a)
			if err == nil && !a.Check && o.source != nil && o.source.Find != nil {
				answer.Found, err = o.source.Find(ctx, o.request)
			}
			return answer, toRefusal(err)
		},
	}
}

// admit returns the op that args stand for, if the grant covers what it names.
func (h *Host) admit(call verb.Call, scope string, a stepArgs) (o op, targets []string, err error) {
	if o, err = h.opOf(scope, a); err != nil {
		return o, nil, err
	}
	o.request.Call = call
	if targets, err = o.targets(); err != nil {
		return o, nil, err
	}
	return o, targets, call.Touches(targets...)
}

func (h *Host) opOf(scope string, a stepArgs) (op, error) {
	chains, err := Parse([]byte(a.Step))
	if err != nil || len(chains) != 1 || len(chains[0]) != 1 {
		return op{}, verb.Invalid("step", "give exactly one I-Lang step")
	}
	ops, err := h.lower(chains[0][0])
	if err != nil {
		return op{}, err
	}
	if a.Op < 0 || a.Op >= len(ops) || ops[a.Op].scope() != scope {
		return op{}, verb.Invalid("op", "that part of the step is not %s", scope)
	}
	o := ops[a.Op]
	o.request.Paths = a.Paths
	if o.takesPaths() && o.request.Paths == nil {
		o.request.Paths = []string{}
	}
	return o, nil
}

// takesPaths reports whether the step before says what the op is for.
func (o op) takesPaths() bool {
	if o.effect == nil {
		return o.source != nil && o.each
	}
	r := o.request
	named := r.From != "" || r.Modifiers["mch"] != "" || o.verb == "DEL" && r.Path != ""
	return o.effect.Takes == Paths && (o.each || !named)
}

// targets returns the resources that the op names, without looking at any.
func (o op) targets() (targets []string, err error) {
	switch {
	case o.source != nil && o.source.Targets != nil:
		return o.source.Targets(o.request)
	case o.effect != nil && o.effect.Targets != nil:
		return o.effect.Targets(o.request)
	case o.source == nil && o.effect == nil:
		return nil, nil
	}
	places := slices.Clone(o.request.Paths)
	if o.request.Path != "" || o.request.Paths == nil {
		places = append(places, o.request.Path)
	}
	if o.request.From != "" {
		places = append(places, o.request.From)
	}
	for _, place := range places {
		if !fs.ValidPath(cmp.Or(place, ".")) {
			return nil, Errorf(InvalidValue, "%s is not a plain path within %s", quoted(place), cmp.Or(o.entity, o.verb))
		}
		targets = append(targets, path.Join(strings.ToLower(cmp.Or(strings.TrimPrefix(o.entity, "@"), o.verb)), place))
	}
	return targets, nil
}
