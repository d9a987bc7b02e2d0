package machine

import (
	"cmp"
	"time"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/dsl/run"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Every STATUS is audited, so a proposal is asked about ever more seldom: after
// an eighth of the time that it has waited so far, within these bounds.
const (
	minPoll = time.Second
	maxPoll = 10 * time.Minute
)

func (m *Machine) poll(t *task) {
	if t.Since.IsZero() {
		t.Since = m.now
	}
	m.do(t, Status, min(max(m.now.Sub(t.Since)/8, minPoll), maxPoll))
}

// learn takes a task on from the state of its proposal.
func (m *Machine) learn(t *task, r Reply) {
	if t.Step.Type == dsl.AwaitApproval {
		m.watch(t, r)
		return
	}
	refused, doubted := t.Refused, t.Doubt
	t.Step.State, t.Refused, t.Doubt = r.State, nil, false
	switch {
	case r.State == nilwire.StateExecuted:
		m.executed(t, r)
	case r.State.Final():
		m.fail(t, causeOf(r))
	case r.State == nilwire.StateFailedRetryable && (refused != nil || !doubted || t.Op == Commit):
		t.Op = Commit
		m.setback(t, cmp.Or(refused, causeOf(r)), refused == nil || refused.Code.Retriable())
	case r.State == nilwire.StateProposed && refused != nil:
		t.Op = Commit
		m.setback(t, refused, refused.Code.Retriable())
	default:
		t.Doubt = doubted && t.Op == Status && (r.State == nilwire.StateProposed || r.State == nilwire.StateFailedRetryable)
		m.pending(t, r)
	}
}

func causeOf(r Reply) *nilwire.Refusal {
	switch r.State {
	case nilwire.StateRejected:
		return nilwire.Refuse(run.CodeRejected, "the owner rejected the proposal")
	case nilwire.StateExpired:
		return nilwire.Refuse(nilwire.CodeExpired, "the proposal expired before it was approved")
	default:
		return cmp.Or(r.Cause, nilwire.Status{State: r.State}.Failure())
	}
}

// pending holds a flow at a proposal that may yet execute, unless a gate further on will wait for it.
func (m *Machine) pending(t *task, r Reply) {
	switch n := m.nodeOf(t); {
	case t.Last:
		m.unsettle(t, nil)
	case t.Aside:
		t.Op = ""
	case n.Awaited && !t.Step.Undo && r.State != nilwire.StateExecuting:
		t.Op, t.Aside = "", true
		m.write(Entry{Output: m.output(n, outputOf(t.Step.Proposal, r))})
		m.leave(n, dsl.Next)
	default:
		m.poll(t)
	}
}

func (m *Machine) executed(t *task, r Reply) {
	t.Step.Claim, t.Step.Entity, t.Step.Gaps = r.Result.Claim, r.Result.Entity, r.Result.Gaps
	if t.Step.Undo {
		m.undone(t)
		return
	}
	var e Entry
	n, output := m.nodeOf(t), outputOf(t.Step.Proposal, r)
	if !t.Aside {
		e.Output = m.output(n, output)
	}
	if r.Result.Changed || r.Result.Claim == "" { // with no result, it may have changed anything
		e.Effect = m.effectOf(t, r.Token, output)
		m.Top = m.Entries + 1
	}
	for _, gate := range m.Tasks {
		if gate.Step.Type == dsl.AwaitApproval && gate.Step.Proposal == t.Step.Proposal {
			gate.Doubt = gate.Sent
		}
	}
	m.succeed(t, dsl.Next, e)
}

// unsettle gives up on learning a proposal's outcome. The flow cannot go on as
// if it had failed, whatever its policy: a fallback might do the same thing twice.
func (m *Machine) unsettle(t *task, cause *nilwire.Refusal) {
	t.Step.Error = cause
	if t.Step.Type == dsl.AwaitApproval { // the action, if it is ours, is still aside
		m.finish(t, run.StepFailed, Entry{})
	} else {
		m.Unsettled++
		m.finish(t, run.StepUnsettled, Entry{})
	}
	if t.Step.Undo {
		m.Stuck = true
	} else if !t.Aside {
		m.stop(m.nodeOf(t), cause)
	}
}

// await begins an await_approval.
func (m *Machine) await(t *task, n *dsl.Node) {
	proposal, fault := need[string](m, n, n.Proposal, guard.String)
	if fault != nil {
		m.fail(t, fault)
		return
	}
	t.Step.Proposal, t.Since = proposal, m.now
	if action := m.behind(t); action != nil {
		action.Heeded = true
		t.Step.Verb, t.Step.Tier, t.Step.Text = action.Step.Verb, action.Step.Tier, action.Step.Text
	}
	m.do(t, Status, 0)
}

// behind returns the action that a gate is waiting for, if that is aside.
func (m *Machine) behind(gate *task) *task {
	return m.find(func(t *task) bool { return t.Aside && t.Step.Proposal == gate.Step.Proposal })
}

// watch takes a gate on from the state of its proposal.
func (m *Machine) watch(t *task, r Reply) {
	if t.Doubt {
		t.Doubt = false
		m.do(t, Status, 0)
		return
	}
	if action := m.behind(t); action != nil && (action.Op == "" || r.State.Final()) {
		m.learn(action, r)
	}
	n := m.nodeOf(t)
	deadline := t.Since.Add(n.Duration)
	undecided := r.State == nilwire.StateProposed || r.State == nilwire.StatePendingApproval || r.State == nilwire.StateModified
	switch t.Step.State = r.State; {
	case r.State == nilwire.StateExecuted:
		m.pass(t, dsl.OnApproved, r, nil)
	case r.State == nilwire.StateRejected:
		m.pass(t, dsl.OnRejected, r, causeOf(r))
	case r.State == nilwire.StateExpired:
		m.pass(t, dsl.OnTimeout, r, causeOf(r))
	case r.State.Final(), r.State == nilwire.StateFailedRetryable && m.behind(t) == nil:
		m.pass(t, "", r, causeOf(r))
	case undecided && !m.now.Before(deadline):
		m.pass(t, dsl.OnTimeout, r, nilwire.Refuse(run.CodeTimeout, "the owner did not decide within %v", n.Duration))
	default:
		if m.poll(t); undecided && deadline.Before(t.At) {
			t.At = deadline
		}
	}
}

// pass ends a gate one way or, if the plan has no such way, with the cause.
func (m *Machine) pass(t *task, way dsl.Way, r Reply, cause *nilwire.Refusal) {
	n := m.nodeOf(t)
	if n.Awaits != nil {
		m.write(Entry{Output: m.output(n.Awaits, outputOf(t.Step.Proposal, r))})
	}
	if _, routed := n.Exit(way); routed {
		m.succeed(t, way, Entry{})
	} else {
		m.fail(t, cause)
	}
}
