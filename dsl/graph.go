package dsl

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// holds notes the first step of a flow inside n, which may be further down the text.
func (r *reader) holds(n *Node, first Text) {
	r.inner[n] = append(r.inner[n], first)
}

// mention notes an id that must exist even if nothing follows it.
func (r *reader) mention(id Text) { r.mentioned = append(r.mentioned, id) }

// link turns ids into nodes.
func (r *reader) link() {
	r.plan.Entry = r.find(r.entry)
	for _, id := range r.mentioned {
		r.find(id)
	}
	for _, n := range r.plan.Nodes {
		for i := range n.Exits {
			n.Exits[i].To = r.find(n.Exits[i].target)
		}
	}
	for _, n := range r.plan.Nodes {
		if n.Type == AwaitApproval {
			r.linkAwait(n)
		}
	}
}

func (r *reader) find(id Text) *Node {
	n := r.plan.byID[id.Value]
	if n == nil && isStepID(id.Value) && !r.dangling[id.At] {
		r.dangling[id.At] = true
		r.add(Faultf(CodeDanglingRef, id.At, "there is no step %s; add it, or name another", jsonx.Quote(id.Value)))
	}
	return n
}

// linkAwait ties a gate to its action. The action's failure may show only at
// the gate, which therefore handles it as the action would.
func (r *reader) linkAwait(n *Node) {
	if v := n.Proposal; v != nil && len(v.Ref) == 3 && strings.HasSuffix(v.Text, ".output.proposal_id") {
		if action := r.plan.byID[v.Ref[0].Name]; action != nil && action.Type == Action {
			n.Awaits, n.OnError, n.Retry, action.Awaited = action, action.OnError, action.Retry, true
		}
	}
	if n.OnError == Continue {
		n.route(OnError, Text{})
	}
}

// routeGates gives each gate its action's route, if that lies ahead in the gate's
// own flow. If not, the gate's failure ends the run.
func (r *reader) routeGates() {
	for i, n := range r.plan.Order {
		if n.Awaits == nil || n.OnError != Route {
			continue
		}
		if to, _ := n.Awaits.Exit(OnError); to != nil && to.Flow == n.Flow && slices.Contains(r.plan.Order[i+1:], to) {
			n.Exits = append(n.Exits, Exit{Way: OnError, To: to})
		} else if n.OnError = Halt; r.onError == Compensate {
			n.OnError = Compensate
		}
	}
}

// A walk visits each node once, depth first. It cuts every edge that it faults.
type walk struct {
	*reader
	trail    []*Node // from the first node to the one at hand
	onTrail  [MaxNodes]bool
	finished []*Node
	astray   bool // among the unreachable nodes, whose flows are only a guess
}

// order gives each node its flow and its place in [Plan.Order].
func (r *reader) order() {
	entry := r.plan.Entry
	if entry == nil {
		return
	}
	w := walk{reader: r, finished: make([]*Node, 0, len(r.plan.Nodes))}
	w.visit(entry, entry, nil)
	r.plan.Order = w.finished
	if slices.Reverse(r.plan.Order); len(r.plan.Order) < len(r.plan.Nodes) {
		w.strays()
	}
	r.routeGates()
	if r.plan.Most(func(*Node) int64 { return 1 }) > MaxSteps {
		r.fail(r.plan.root.Member("pipeline").At, "the plan could take more than the limit of %d steps; lower the max_items of its nested loops", MaxSteps)
	}
}

// visit goes backward through a node's inner flows and exits, since the order is reversed in the end.
func (w *walk) visit(n, flow, within *Node) {
	n.Flow, n.Within = flow, within
	w.trail, w.onTrail[n.Index] = append(w.trail, n), true
	for i := range slices.Backward(n.Exits) {
		if exit := &n.Exits[i]; exit.To != nil && !w.follow(exit.To, exit.target, flow, within) {
			exit.To = nil
		}
	}
	for _, id := range slices.Backward(w.inner[n]) {
		if first := w.find(id); first != nil && w.follow(first, id, nil, n) {
			n.Inner = append(n.Inner, first)
		}
	}
	slices.Reverse(n.Inner)
	w.trail, w.onTrail[n.Index] = w.trail[:len(w.trail)-1], false
	w.finished = append(w.finished, n)
}

// follow reports whether an edge is sound. With no flow, the edge starts one.
func (w *walk) follow(to *Node, id Text, flow, within *Node) bool {
	switch {
	case to.Flow == nil && flow == nil:
		w.visit(to, to, within)
	case to.Flow == nil:
		w.visit(to, flow, within)
	case w.onTrail[to.Index]:
		var cycle []string
		for _, n := range w.trail[slices.Index(w.trail, to):] {
			cycle = append(cycle, n.ID)
		}
		w.add(Faultf(CodeCycle, id.At, "the steps %s → %s make a cycle; a plan only goes forward, and a foreach repeats its body by itself",
			strings.Join(cycle, " → "), to.ID))
		return false
	case to.Flow != flow && !w.astray:
		w.add(Faultf(CodeDanglingRef, id.At, `%s is reached both from inside %s and from another flow, so it could run twice; `+
			`end each branch or body with "next": null, and give each its own steps`, to.ID, cmp.Or(within, to.Within).ID))
		return false
	}
	return true
}

// strays reports each group of unreachable nodes once, at its first.
func (w *walk) strays() {
	w.astray = true
	led := map[string]bool{}
	for _, n := range w.plan.Nodes {
		for _, exit := range n.Exits {
			led[exit.target.Value] = true
		}
		for _, id := range w.inner[n] {
			led[id.Value] = true
		}
	}
	for _, inCycle := range []bool{false, true} {
		for _, n := range w.plan.Nodes {
			if n.Flow == nil && led[n.ID] == inCycle && w.plan.byID[n.ID] == n {
				w.add(Faultf(CodeUnreachable, n.At, "%s cannot be reached from the entry; route to it, or remove it", n.ID))
				w.visit(n, n, nil)
			}
		}
	}
}

// Most returns the greatest sum of weights that one run can meet: on the
// heaviest path, with every branch of a parallel and every loop at its limit.
// Weights are not negative, and a sum that is too large is [math.MaxInt64].
func (p *Plan) Most(weight func(*Node) int64) int64 {
	var from [MaxNodes]int64
	for _, n := range slices.Backward(p.Order) {
		var inner, after int64
		for _, first := range n.Inner {
			inner = sum(inner, from[first.Index])
		}
		if times := int64(max(n.MaxItems, 1)); inner > math.MaxInt64/times {
			inner = math.MaxInt64
		} else {
			inner *= times
		}
		for _, exit := range n.Exits {
			if exit.To != nil {
				after = max(after, from[exit.To.Index])
			}
		}
		from[n.Index] = sum(weight(n), sum(inner, after))
	}
	if p.Entry == nil {
		return 0
	}
	return from[p.Entry.Index]
}

func sum(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }
