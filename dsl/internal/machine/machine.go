package machine

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A Program is what a run was started with. Its plan has been admitted.
type Program struct {
	Workspace string          `json:"workspace"`
	Grant     string          `json:"grant"`
	ID        string          `json:"id"`
	Plan      string          `json:"plan"`
	Input     json.RawMessage `json:"input"`
}

// A Machine interprets one run.
type Machine struct {
	State

	program Program
	plan    *dsl.Plan
	input   any
	outputs map[string]any // the values of State.Outputs

	// These last for one step.
	now     time.Time
	ready   []*dsl.Node
	entries []Entry
}

// New returns a machine at the start of a plan, which is that of the program.
func New(p Program, plan *dsl.Plan, now time.Time) *Machine {
	m := &Machine{program: p, plan: plan, outputs: map[string]any{}, ready: []*dsl.Node{plan.Entry}}
	m.StartedAt, m.Outputs = now.UTC(), map[string]int{}
	m.input, _ = jsonx.Tree(p.Input) // it was admitted with the plan
	return m
}

// Load returns the machine of a program that has been stored, at its start.
func Load(p Program, now time.Time) (*Machine, error) {
	plan, faults := dsl.Parse([]byte(p.Plan))
	if len(faults) > 0 {
		return nil, fmt.Errorf("the plan of run %q cannot be read: %v", p.ID, faults[0])
	}
	return New(p, plan, now), nil
}

// Restore moves the machine to a state that was kept. Output gives that of each
// entry in the state's Outputs. The commands that were out are given again.
func (m *Machine) Restore(s State, output func(entry int) json.RawMessage) (err error) {
	if s.Outputs == nil {
		s.Outputs = map[string]int{}
	}
	m.State, m.ready = s, nil
	for node, entry := range s.Outputs {
		if m.outputs[node], err = jsonx.Tree(output(entry)); err != nil {
			return fmt.Errorf("the output of %s in run %q cannot be read: %w", node, m.program.ID, err)
		}
	}
	for _, t := range m.Tasks {
		t.Doubt = t.Doubt || t.Sent && t.Op == Commit
		if t.Sent = false; t.Dropped && !t.Last {
			t.Op = ""
		}
	}
	return nil
}

// Step takes an event, and goes on until all that is left needs a reply or time.
func (m *Machine) Step(now time.Time, e Event) (commands []Command, entries []Entry) {
	m.now = now.UTC()
	if !m.Ended() {
		e.apply(m)
	}
	for moving := !m.Ended(); moving; {
		for len(m.ready) > 0 {
			n := m.ready[0]
			m.ready = m.ready[1:]
			m.enter(n)
		}
		if m.Closing {
			m.close()
		}
		commands, moving = m.issue(commands)
	}
	// A later turn of the loop may have dropped the task of an earlier command.
	commands = slices.DeleteFunc(commands, func(c Command) bool { return m.task(c.Task) == nil })
	entries, m.entries = m.entries, nil
	return commands, entries
}

// Advance is [Machine.Step] for a driver that has commands which it has not yet
// sent. It returns them with the new ones, unless the event is a [Cancel], which
// takes them back.
func (m *Machine) Advance(now time.Time, e Event, unsent []Command) (_ []Command, entries []Entry) {
	events := []Event{e}
	if e == Cancel {
		for _, c := range unsent {
			events = append(events, withheld(c.Task))
		}
		unsent = nil
	}
	for _, e := range events {
		commands, written := m.Step(now, e)
		unsent, entries = append(unsent, commands...), append(entries, written...)
	}
	return unsent, entries
}

// issue adds the commands that are due. It stops, and reports that it has, at a
// task that moves on without one.
func (m *Machine) issue(commands []Command) (_ []Command, moved bool) {
	for _, t := range m.Tasks {
		if t.Op == "" || t.Sent || t.At.After(m.now) {
			continue
		}
		if t.Op == wake {
			m.succeed(t, dsl.Next, Entry{})
			return commands, true
		}
		c, fault := m.command(t)
		if fault != nil {
			m.fail(t, fault)
			return commands, true
		}
		t.Sent, commands = true, append(commands, c)
	}
	return commands, false
}

func (s Signal) apply(m *Machine) {
	switch s {
	case Tick:
	case Hurry:
		for _, t := range m.Tasks {
			if t.Op == Status || t.Losses > 0 {
				t.At = m.now
			}
		}
	case Cancel:
		m.cancel()
	}
}

// Ended reports whether the run is over.
func (s *State) Ended() bool { return !s.EndedAt.IsZero() }

// WakeAt returns when the machine next needs a [Tick], or zero if it needs none.
func (s *State) WakeAt() (at time.Time) {
	for _, t := range s.Tasks {
		if t.Op != "" && !t.Sent && (at.IsZero() || t.At.Before(at)) {
			at = t.At
		}
	}
	return at
}

// Busy reports whether a command awaits its reply.
func (s *State) Busy() bool {
	return slices.ContainsFunc(s.Tasks, func(t *task) bool { return t.Sent })
}

// Alone reports whether a task is the only one with anything to do, now or later.
func (m *Machine) Alone(id int) bool {
	return m.task(id) != nil && m.find(func(t *task) bool { return t.ID != id && t.Op != "" }) == nil
}

// Mark returns the event that puts a task back as it now is. It takes back the reply
// to a Propose of a task that is [Machine.Alone], as long as the Commit has not been sent.
func (m *Machine) Mark(id int) Event { return mark(*m.task(id)) }

type mark task

func (was mark) apply(m *Machine) { *m.task(was.ID) = task(was) }

func (m *Machine) begin(step run.Step) *task {
	m.LastTask++
	t := &task{ID: m.LastTask, Step: step}
	m.Tasks = append(m.Tasks, t)
	return t
}

func (m *Machine) do(t *task, op Op, after time.Duration) { t.Op, t.At = op, m.now.Add(after) }

func (m *Machine) find(matches func(*task) bool) *task {
	if i := slices.IndexFunc(m.Tasks, matches); i >= 0 {
		return m.Tasks[i]
	}
	return nil
}

func (m *Machine) task(id int) *task { return m.find(func(t *task) bool { return t.ID == id }) }

// taskOf returns the task of a parallel or a foreach that is under way.
func (m *Machine) taskOf(container *dsl.Node) *task {
	return m.find(func(t *task) bool { return t.Step.Node == container.ID })
}

func (m *Machine) nodeOf(t *task) *dsl.Node { return m.plan.Node(t.Step.Node) }

func (m *Machine) remove(t *task) {
	m.Tasks = slices.DeleteFunc(m.Tasks, func(other *task) bool { return other == t })
}

// finish ends a task with an entry for its step.
func (m *Machine) finish(t *task, outcome run.Outcome, e Entry) {
	m.remove(t)
	e.Step = t.Step
	if e.Step.Outcome = outcome; outcome != run.StepUnsettled {
		e.Step.State = ""
	}
	m.write(e)
}

func (m *Machine) write(e Entry) {
	m.Entries++
	e.Number = m.Entries
	m.entries = append(m.entries, e)
}

// output makes a value the node's output, and returns it for the entry that is written next.
func (m *Machine) output(n *dsl.Node, value any) json.RawMessage {
	m.outputs[n.ID], m.Outputs[n.ID] = value, m.Entries+1
	return encode(value)
}
