package validate

import (
	"maps"
	"slices"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/guard"
)

// A reading is a place in a plan from which references are read.
type reading struct {
	*checker
	node  *dsl.Node
	reach reach
}

// checkValues is the pass of types and data flow, for one node.
func (c *checker) checkValues(n *dsl.Node) {
	s := &c.steps[n.Index]
	r := reading{c, n, s.before}
	switch {
	case n.Call != nil:
		r.checkArgs(n.Call, s.verb)
		if n.Compensate != nil {
			reading{c, n, s.before.with(n, true)}.checkArgs(n.Compensate, s.undo)
		}
	case n.Guard != nil:
		for _, fault := range n.Guard.CheckWith(func(use guard.Use) *valueType { return r.typeOf(use, n.GuardAt) }) {
			c.fail(dsl.CodeArgType, n.GuardAt, "%v", fault).Into = fault.Offset
		}
	case n.Items != nil:
		s.item = itemType(r.need(n.Items, guard.List))
	case n.Proposal != nil && n.Proposal.Ref != nil:
		r.checkProposal()
	}
	for _, message := range n.Messages {
		for _, part := range message.Parts {
			if part.Ref != nil {
				r.typeOf(guard.Use{Path: part.Ref, Offset: part.Into}, message.At)
			}
		}
	}
}

func (r reading) need(ref *dsl.Value, kind guard.Kind) *valueType {
	t := r.typeOf(guard.Use{Path: ref.Ref}, ref.At)
	if !t.Kinds().Has(kind) {
		r.fail(dsl.CodePathShapeMismatch, ref.At, "%s needs %v, but %s is %v", ref.Name, kind, ref.Text, t.Kind)
		return nil
	}
	return t
}

func (r reading) checkProposal() {
	ref := r.node.Proposal
	if t := r.need(ref, guard.String); t != nil && (t == actionOutput.Members["id"] || t == actionOutput.Members["state"]) {
		r.fail(dsl.CodeArgType, ref.At, "%s is not a proposal; write %v.proposal_id", ref.Text, ref.Ref[:2])
	}
}

// typeOf checks a reference that stands in the string at an offset, and returns
// its type. After a fault that is unknown, so that one mistake is reported once.
func (r reading) typeOf(use guard.Use, at int) *valueType {
	if len(r.faults) > MaxDiagnostics && slices.ContainsFunc(r.faults, isError) {
		return nil // the plan is rejected, and no more would be listed
	}
	t, fault := r.follow(use)
	if fault != nil {
		fault.At, fault.Into = at, use.Offset
		r.faults = append(r.faults, fault)
	}
	return t
}

func (r reading) follow(use guard.Use) (*valueType, *dsl.Fault) {
	reached := r.steps[r.node.Index].reached
	source, fault := r.plan.Source(r.node, use.Path)
	switch {
	case fault != nil && fault.Code == dsl.CodeForwardRef && !reached:
		return nil, nil // it may be the body of a loop that has lost its way to it
	case fault != nil:
		return nil, fault
	case indexesIn(use.Path) > dsl.MaxNesting:
		return nil, dsl.Faultf(dsl.CodeNestDepth, 0, "%v goes past the limit of %d indexes", use.Path, dsl.MaxNesting)
	case source.Loop != nil:
		return r.followItem(use.Path, source)
	case source.Step == nil:
		return r.followInput(use)
	}
	from := source.Step
	if from.Type != "" && from.Call == nil {
		return nil, dsl.Faultf(dsl.CodeOutputFieldUnknown, 0, "%s is of the type %q, and only an action or a query has an output", from.ID, from.Type)
	}
	if reached {
		if why := r.unreadable(r.node, r.reach, use, from); why != "" {
			return nil, dsl.Faultf(dsl.CodeForwardRef, 0, "%s %s", from.ID, why)
		}
	}
	if from.Type == dsl.Action {
		return selectIn(actionOutput, use.Path, source.From)
	}
	if verb := r.steps[from.Index].verb; verb != nil {
		return selectIn(verb.answer, use.Path, source.From)
	}
	return nil, nil
}

func indexesIn(path guard.Path) (count int) {
	for _, step := range path {
		if step.Name == "" {
			count++
		}
	}
	return count
}

func selectIn(t *valueType, path guard.Path, from int) (*valueType, *dsl.Fault) {
	t, fault := t.Select(path, from)
	switch {
	case fault == nil:
		return t, nil
	case fault.Cause == guard.UnknownMember:
		return nil, dsl.Faultf(dsl.CodeOutputFieldUnknown, 0, "%v", fault).Among(fault.Written, fault.Known)
	}
	return nil, dsl.Faultf(dsl.CodePathShapeMismatch, 0, "%v", fault)
}

func (r reading) followItem(path guard.Path, source dsl.Source) (*valueType, *dsl.Fault) {
	item, as := r.steps[source.Loop.Index].item, source.Loop.As
	if item != nil && source.From == 2 {
		if _, ambiguous := item.Members[as]; ambiguous && len(path) == 2 {
			return nil, dsl.Faultf(dsl.CodePathShapeMismatch, 0,
				`%v could be the whole item or its member %q; give the "as" of %s another name`, path, as, source.Loop.ID)
		}
	}
	return selectIn(item, path, source.From)
}

func (r reading) followInput(use guard.Use) (*valueType, *dsl.Fault) {
	if r.input == nil {
		return nil, nil
	}
	switch value, found := use.Path[1:].Find(r.input); {
	case value == nil && (use.Tested || r.optionalInput(use.Path)):
		return nil, nil
	case found:
		return guard.TypeOf(value), nil
	}
	fault := dsl.Faultf(dsl.CodeArgMissing, 0, "the input has nothing at %v", use.Path)
	if _, found := r.input[use.Path[1].Name]; !found {
		fault.Among(use.Path[1].Name, slices.Sorted(maps.Keys(r.input)))
	}
	return nil, fault
}

// optionalInput reports whether the plan allows for that member of the input being incomplete.
func (c *checker) optionalInput(path guard.Path) bool {
	if c.optional == nil {
		c.optional = map[guard.Step]bool{}
		for _, n := range c.plan.Nodes {
			if n.Guard == nil {
				continue
			}
			n.Guard.CheckWith(func(use guard.Use) *valueType {
				if value, _ := use.Path[1:].Find(c.input); use.Tested && use.Path[0].Name == "input" && value == nil {
					c.optional[use.Path[1]] = true
				}
				return nil
			})
		}
	}
	return c.optional[path[1]]
}

// given returns the value of a reference to the input, if that is known.
func (c *checker) given(ref *dsl.Value) (value any, known bool) {
	if c.input == nil || ref.Ref[0].Name != "input" {
		return nil, false
	}
	value, known = ref.Ref[1:].Find(c.input)
	return value, known && (value != nil || !c.optionalInput(ref.Ref))
}
