package machine

import (
	"maps"
	"slices"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/dsl/run"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// enter begins a node.
func (m *Machine) enter(n *dsl.Node) {
	t := m.begin(run.Step{Node: n.ID, Type: n.Type, Loop: m.indexes(n)})
	switch n.Type {
	case dsl.Action:
		t.Step.Verb = n.Call.Verb.Value
		m.do(t, Propose, 0)
	case dsl.Query:
		t.Step.Verb = n.Call.Verb.Value
		m.do(t, Query, 0)
	case dsl.Notify:
		m.do(t, Notify, 0)
	case dsl.Wait:
		m.do(t, wake, n.Duration)
	case dsl.Condition:
		m.decide(t, n)
	case dsl.AwaitApproval:
		m.await(t, n)
	case dsl.Parallel:
		t.Flows, m.ready = len(n.Inner), append(m.ready, n.Inner...)
	case dsl.Foreach:
		m.loop(t, n)
	}
}

// indexes returns the index of each loop around a node, the outermost first.
func (m *Machine) indexes(n *dsl.Node) (indexes []int) {
	for within := n.Within; within != nil; within = within.Within {
		if within.Type == dsl.Foreach {
			indexes = append(indexes, m.taskOf(within).Index)
		}
	}
	slices.Reverse(indexes)
	return indexes
}

func (m *Machine) decide(t *task, n *dsl.Node) {
	outcome, err := n.Guard.EvalWith(func(path guard.Path) (any, bool) { return m.lookUp(n, path) })
	switch {
	case err != nil:
		m.fail(t, invalid("%v", err))
	case outcome:
		m.succeed(t, dsl.OnTrue, Entry{})
	default:
		m.succeed(t, dsl.OnFalse, Entry{})
	}
}

func (m *Machine) loop(t *task, n *dsl.Node) {
	items, fault := need[[]any](m, n, n.Items, guard.List)
	if fault != nil {
		m.fail(t, fault)
		return
	}
	t.Flows = min(len(items), n.MaxItems)
	t.Step.ItemsLeft = len(items) - t.Flows
	m.ItemsLeft += t.Step.ItemsLeft
	m.iterate(t, n)
}

// iterate runs the body for the item at hand, with nothing left from the one before.
func (m *Machine) iterate(t *task, n *dsl.Node) {
	maps.DeleteFunc(m.Outputs, func(id string, _ int) bool { return m.plan.Node(id).Inside(n) })
	maps.DeleteFunc(m.outputs, func(id string, _ any) bool { return m.Outputs[id] == 0 })
	if t.Index < t.Flows {
		m.ready = append(m.ready, n.Inner[0])
	} else {
		m.succeed(t, dsl.Next, Entry{})
	}
}

// succeed ends a task well, and takes its flow on.
func (m *Machine) succeed(t *task, way dsl.Way, e Entry) {
	if t.Step.Error = nil; way != dsl.Next {
		t.Step.Took = way
	}
	m.finish(t, run.StepDone, e)
	if !t.Aside && !t.Step.Undo {
		m.leave(m.nodeOf(t), way)
	}
}

func (m *Machine) leave(n *dsl.Node, way dsl.Way) {
	if to, _ := n.Exit(way); to != nil {
		m.ready = append(m.ready, to)
	} else {
		m.endFlow(n, nil)
	}
}

// fail ends a task that has changed nothing, and does as its policy says.
func (m *Machine) fail(t *task, cause *nilwire.Refusal) {
	t.Step.Error = cause
	m.finish(t, run.StepFailed, Entry{})
	switch n := m.nodeOf(t); {
	case t.Step.Undo:
		m.Stuck = true
	case t.Aside && !t.Heeded:
		m.Skipped++
	case t.Aside:
	case n.OnError == dsl.Continue:
		m.Skipped++
		m.leave(n, dsl.OnError)
	case n.OnError == dsl.Route:
		m.leave(n, dsl.OnError)
	default:
		m.stop(n, cause)
	}
}

// stop ends a node's flow badly.
func (m *Machine) stop(n *dsl.Node, cause *nilwire.Refusal) {
	m.endFlow(n, &failure{run.Failure{Node: n.ID, Refusal: *cause}, n.OnError == dsl.Compensate})
}

// endFlow tells whatever holds a flow that it has ended at a node, badly unless f is nil.
func (m *Machine) endFlow(last *dsl.Node, f *failure) {
	n := last.Within
	if n == nil {
		m.Closing, m.Failure = true, f
		return
	}
	t := m.taskOf(n)
	switch {
	case n.Type == dsl.Foreach && f == nil:
		t.Index++
		m.iterate(t, n)
	case n.Type == dsl.Foreach:
		m.passUp(t, n, f)
	case n.JoinAny && f == nil:
		m.drop(func(other *dsl.Node) bool { return other.Inside(n) })
		m.succeed(t, dsl.Next, Entry{})
	default:
		m.join(t, n, f)
	}
}

// join counts a branch in. A failed one lets its siblings finish.
func (m *Machine) join(t *task, n *dsl.Node, f *failure) {
	if first := t.Failure; first == nil {
		t.Failure = f
	} else if f != nil {
		// The earlier in the text is reported, whichever was quicker.
		if m.plan.Node(f.Node).Index < m.plan.Node(first.Node).Index {
			first.Failure = f.Failure
		}
		first.Unwind = first.Unwind || f.Unwind
	}
	switch t.Flows--; {
	case t.Flows > 0:
	case t.Failure != nil:
		m.passUp(t, n, t.Failure)
	default:
		m.succeed(t, dsl.Next, Entry{})
	}
}

// passUp fails a parallel or a foreach. The step that failed inside has chosen
// to halt or to compensate, and no policy further out overrules it.
func (m *Machine) passUp(t *task, n *dsl.Node, f *failure) {
	m.finish(t, run.StepFailed, Entry{})
	m.endFlow(n, f)
}

// drop stops some nodes' flows. An action that may have been committed is set
// aside instead, so that its outcome is still learnt and reported.
func (m *Machine) drop(chosen func(*dsl.Node) bool) {
	m.ready = slices.DeleteFunc(m.ready, chosen)
	m.Tasks = slices.DeleteFunc(m.Tasks, func(t *task) bool {
		if !chosen(m.nodeOf(t)) {
			return false
		}
		committed := t.Aside || t.Op == Status || t.Op == Commit && (t.Sent || t.Doubt)
		if t.Step.Type != dsl.Action || !committed {
			return true
		}
		if t.Aside, t.Dropped, t.Heeded = true, true, true; !t.Sent && !t.Last {
			t.Op = ""
		}
		return false
	})
}
