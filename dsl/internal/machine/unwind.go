package machine

import (
	"encoding/json"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// close takes a run whose flow has ended to its own end. First it asks once more
// about each proposal that was left aside, and then it unwinds, if it is to.
func (m *Machine) close() {
	for _, t := range m.Tasks {
		if t.Aside && !t.Sent && !t.Last {
			t.Last = true
			m.do(t, Status, 0)
		}
	}
	switch {
	case len(m.Tasks) > 0:
	case m.Failure != nil && m.Failure.Unwind && m.Top != 0 && !m.Stuck:
		m.do(m.begin(run.Step{Node: m.Failure.Node, Undo: true}), Recall, 0)
	default:
		m.EndedAt, m.Outputs = m.now, nil
	}
}

// cancel undoes nothing, and stops an unwinding that has begun.
func (m *Machine) cancel() {
	if !m.Closing {
		m.Failure = &failure{Failure: run.Failure{Refusal: *nilwire.Refuse(run.CodeCancelled, "the run was cancelled")}}
	}
	m.Closing, m.Stuck = true, true
	m.drop(func(*dsl.Node) bool { return true })
}

// bind keeps what an action's compensate_with reads, but for the action's own output.
func (m *Machine) bind(t *task) {
	n := m.nodeOf(t)
	if n.Compensate == nil {
		return
	}
	f := m.filler(n)
	t.Bound = map[string]json.RawMessage{}
	for ref := range n.Compensate.Args.Refs() {
		if ref.Ref[0].Name == n.ID {
			continue
		}
		if value := f.value(ref); f.fault == nil {
			t.Bound[ref.Ref.String()] = encode(value)
		}
	}
}

func (m *Machine) effectOf(t *task, token string, output any) *Effect {
	n, e := m.nodeOf(t), &Effect{Below: m.Top, Token: token}
	switch {
	case token != "":
	case n.Compensate == nil:
		e.Fault = nilwire.Refuse(nilwire.CodeIrreversible, "%s cannot be undone, and %s has no compensate_with", t.Step.Verb, n.ID)
	default:
		f := filler{find: func(path guard.Path) (any, bool) {
			if path[0].Name == n.ID {
				return path[2:].Find(output)
			}
			value, err := jsonx.Tree(t.Bound[path.String()])
			return value, err == nil
		}}
		e.Args, e.Fault = f.args(n.Compensate)
	}
	return e
}

// undo begins to undo the effect of an entry.
func (m *Machine) undo(t *task, e *Entry) {
	t.Step, t.Undoing = run.Step{Node: e.Step.Node, Type: dsl.Action, Loop: e.Step.Loop, Undo: true}, e.Effect
	switch {
	case e.Effect.Fault != nil:
		m.fail(t, e.Effect.Fault)
	case e.Effect.Token != "":
		m.do(t, Rollback, 0)
	default:
		m.do(t, Propose, 0)
	}
}

// undone records a reversal, or else a compensate_with. The system does not
// vouch for that as an undo, so it is one more effect, and the first still stands.
func (m *Machine) undone(t *task) {
	var e Entry
	if t.Undoing.Token != "" {
		e.Reverses = m.Top
		m.Reversed++
	} else {
		e.Effect = &Effect{}
		m.Offset++
	}
	m.Top = t.Undoing.Below
	m.succeed(t, dsl.Next, e)
}
