package machine

import (
	"cmp"
	"time"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

// A lost reply is asked for again, ever more slowly. A command that can have
// changed nothing is given up after maxLosses, which take about five minutes.
const (
	maxLosses    = 10
	maxLossPause = time.Minute
)

// undoRetry is for undoing, on which a plan's retry_policy has no say.
var undoRetry = dsl.Retry{Attempts: 5, First: 2 * time.Second}

// command returns what a task is to send, or why it cannot be made.
func (m *Machine) command(t *task) (c Command, fault *nilwire.Refusal) {
	c = Command{Task: t.ID, Op: t.Op}
	switch n := m.nodeOf(t); {
	case t.Op == Recall:
		c.Entry = m.Top
	case t.Op == Rollback:
		c.Proposal, c.Key = t.Undoing.Token, m.key(t)
	case t.Op == Propose && t.Step.Undo:
		c.Verb, c.Args, c.Offsets = n.Compensate.Verb.Value, t.Undoing.Args, n.Call.Verb.Value
	case t.Op == Propose, t.Op == Query:
		c.Verb = n.Call.Verb.Value
		c.Args, fault = m.filler(n).args(n.Call)
	case t.Op == Commit:
		c.Proposal, c.Key = t.Step.Proposal, m.key(t)
	case t.Op == Status:
		c.Proposal = t.Step.Proposal
	case t.Op == Notify:
		if c.Notice, fault = m.notice(t, n); fault == nil {
			t.Step.Text = c.Notice.Text
		}
	}
	return c, fault
}

func (r Reply) apply(m *Machine) {
	t := m.task(r.Task)
	if t == nil || !t.Sent {
		return // its flow was dropped meanwhile
	}
	if t.Sent = false; r.Lost != "" {
		m.lost(t, nilwire.Refuse(nilwire.CodeUpstreamUnavailable, "no answer to the %s: %s", t.Op, r.Lost))
		return
	}
	t.Losses, t.Step.Error = 0, nil
	switch {
	case r.Refusal != nil:
		m.refused(t, r.Refusal)
	case t.Op == Propose, t.Op == Rollback:
		m.proposed(t, r)
	case t.Op == Commit, t.Op == Status:
		m.learn(t, r)
	case t.Op == Query:
		data, _ := jsonx.Tree(r.Data) // with none, whatever reads it fails
		t.Step.Claim, t.Step.Gaps = r.Result.Claim, r.Result.Gaps
		m.succeed(t, dsl.Next, Entry{Output: m.output(m.nodeOf(t), data)})
	case t.Op == Notify:
		m.succeed(t, dsl.Next, Entry{})
	case t.Op == Recall:
		m.undo(t, r.Entry)
	}
}

func (m *Machine) proposed(t *task, r Reply) {
	t.Step.Proposal, t.Step.Verb, t.Step.Tier = r.Proposal, cmp.Or(r.Verb, t.Step.Verb), r.Tier
	t.Step.Text, _ = preview.In(r.Preview, m.plan.Locale)
	if !t.Step.Undo {
		m.bind(t)
	}
	m.do(t, Commit, 0)
}

// lost never counts against the retry policy: the system has not said no.
func (m *Machine) lost(t *task, cause *nilwire.Refusal) {
	t.Losses++
	t.Doubt, t.Step.Error = t.Doubt || t.Op == Commit, cause
	harmless := t.Op == Propose || t.Op == Query || t.Op == Rollback
	switch {
	case t.Last:
		m.unsettle(t, cause)
	case t.Dropped:
		t.Op = ""
	case harmless && t.Losses >= maxLosses:
		m.fail(t, cause)
	default:
		m.do(t, t.Op, min(time.Second<<min(t.Losses-1, maxLosses), maxLossPause))
	}
}

// withheld is the event that a task's command was never sent, because of a [Cancel].
type withheld int

func (id withheld) apply(m *Machine) {
	switch t := m.task(int(id)); {
	case t == nil:
	case t.Op == Commit && !t.Doubt && t.Step.State == "":
		m.remove(t)
	default:
		t.Op, t.Sent, t.Last = "", false, false
	}
}

func (m *Machine) refused(t *task, refusal *nilwire.Refusal) {
	switch {
	case t.Op == Commit && t.Doubt:
		// This says nothing of the commit before it.
		t.Refused = refusal
		m.do(t, Status, 0)
	case t.Op != Status:
		m.setback(t, refusal, refusal.Code.Retriable())
	case refusal.Code.Retriable() && !t.Last:
		t.Step.Error = refusal
		m.poll(t)
	default:
		m.unsettle(t, refusal)
	}
}

// setback tries a task's op again if its policy allows, and else fails it.
func (m *Machine) setback(t *task, cause *nilwire.Refusal, mayPass bool) {
	retry := m.nodeOf(t).Retry
	if t.Step.Undo {
		retry = undoRetry
	}
	if t.Failures++; !mayPass || t.Failures >= retry.Attempts || t.Dropped || t.Last {
		m.fail(t, cause)
		return
	}
	t.Step.Error = cause
	m.do(t, t.Op, retry.Pause(t.Failures))
}
