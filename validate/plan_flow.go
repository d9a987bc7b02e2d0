package validate

import (
	"slices"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/guard"
)

// A nodeSet has one bit for each node of a plan.
type nodeSet [dsl.MaxNodes / 64]uint64

func (s *nodeSet) add(n *dsl.Node)      { s[n.Index/64] |= 1 << (n.Index % 64) }
func (s *nodeSet) has(n *dsl.Node) bool { return s[n.Index/64]&(1<<(n.Index%64)) != 0 }

func (s nodeSet) or(other nodeSet) nodeSet {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

func (s nodeSet) and(other nodeSet) nodeSet {
	for i := range s {
		s[i] &= other[i]
	}
	return s
}

// A reach says which outputs can be read at one point of a plan.
type reach struct {
	maybe nodeSet // has an output on some path to here
	begun nodeSet // has one on every path, though its proposal may still be parked
	done  nodeSet // has all of it on every path
}

// merge is the reach where either of two paths may have been taken.
func (r reach) merge(other reach) reach {
	return reach{r.maybe.or(other.maybe), r.begun.and(other.begun), r.done.and(other.done)}
}

// plus is the reach where both of two paths have been taken.
func (r reach) plus(other reach) reach {
	return reach{r.maybe.or(other.maybe), r.begun.or(other.begun), r.done.or(other.done)}
}

// with adds a step that has an output, and maybe all of it.
func (r reach) with(n *dsl.Node, done bool) reach {
	r.maybe.add(n)
	if r.begun.add(n); done || !n.Awaited {
		r.done.add(n)
	}
	return r
}

// trace follows the flow that order starts with, and notes the reach before each
// of its nodes. It returns the reach at the flow's end, and the rest of order.
func (c *checker) trace(order []*dsl.Node, start reach) (end reach, rest []*dsl.Node) {
	first, ending := order[0], step{}
	c.steps[first.Index].arrive(start)
	for len(order) > 0 && order[0].Flow == first {
		n := order[0]
		before := c.steps[n.Index].before
		after := before
		order = order[1:]
		for range n.Inner {
			var inner reach
			switch inner, order = c.trace(order, before); {
			case n.JoinAny:
				after.maybe = after.maybe.or(inner.maybe)
			case n.Type == dsl.Parallel:
				after = after.plus(inner)
			}
		}
		for _, exit := range n.Exits {
			to := &ending
			if exit.To != nil {
				to = &c.steps[exit.To.Index]
			}
			to.arrive(c.leaving(n, exit.Way, after))
		}
	}
	return ending.before, order
}

func (s *step) arrive(r reach) {
	if s.reached {
		r = r.merge(s.before)
	}
	s.reached, s.before = true, r
}

// leaving adds what is known from a node having come out that way.
func (c *checker) leaving(n *dsl.Node, way dsl.Way, r reach) reach {
	switch {
	case way == dsl.Next:
		return r.with(n, false)
	case way == dsl.OnApproved && n.Awaits != nil:
		return r.with(n.Awaits, true)
	case n.Guard != nil && way != dsl.OnError:
		return c.proving(n.Guard.Proves(way == dsl.OnTrue), r)
	}
	return r
}

// proving adds the steps in whose outputs has found something.
func (c *checker) proving(paths []guard.Path, r reach) reach {
	for _, path := range paths {
		if n := c.plan.Node(path[0].Name); n != nil {
			r = r.with(n, len(path) > 2 && !readableWhileParked(path))
		}
	}
	return r
}

func readableWhileParked(path guard.Path) bool {
	return len(path) > 2 && (path[2].Name == "proposal_id" || path[2].Name == "state")
}

// unreadable says why a use of a step's output could find nothing there, if it could.
func (c *checker) unreadable(in *dsl.Node, r reach, use guard.Use, source *dsl.Node) string {
	if !r.done.has(source) {
		r = c.proving(use.Proven, r)
	}
	switch {
	case r.done.has(source), use.Tested && r.maybe.has(source), r.begun.has(source) && readableWhileParked(use.Path):
		return ""
	case r.begun.has(source):
		return "may still be waiting for approval here, so only its proposal_id and state can be read; read the rest under the on_approved that awaits it"
	case r.maybe.has(source):
		return "may have been skipped or have failed before " + in.ID + "; read it only where a condition has found has(" + use.Path.String() + ")"
	}
	for within := source.Within; within != nil; within = within.Within {
		switch {
		case within.Type == dsl.Foreach && !in.Inside(within):
			return "is in the body of " + within.ID + ", and can be read only from there"
		case within.Type == dsl.Parallel && in.Inside(within) && branchOf(in, within) != branchOf(source, within):
			return "runs beside " + in.ID + " in another branch of " + within.ID + "; read it after the branches have joined"
		}
	}
	return "has not succeeded on any path to " + in.ID + "; a step reads only the steps before it"
}

func branchOf(n, parallel *dsl.Node) int {
	for n.Within != parallel {
		n = n.Within
	}
	return slices.Index(parallel.Inner, n.Flow)
}
