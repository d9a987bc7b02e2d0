package machine_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/validate"
)

var catalog = nilwire.Catalog{Workspace: "w", Verbs: []nilwire.VerbInfo{
	{Name: "a.denied"},
	{Name: "a.read", Read: true, Granted: true, Args: []byte(`{}`), Answer: []byte(`{"type":"object","properties":{
		"count":{"type":"integer"},"open":{"type":"boolean"},"day":{"type":"string","format":"date"},
		"rows":{"type":"array","items":{"type":"object","properties":{"count":{"type":"integer"},"day":{"type":"string","format":"date"}}}}}}`)},
	{Name: "a.write", Granted: true, Args: []byte(`{"type":"object","required":["text"],
		"properties":{"text":{"type":"string"},"count":{"type":"integer"}}}`)},
}}

// The answer has all that its schema has, so nothing is missing but by the plan's own fault.
const answer = `{"count":2,"open":true,"day":"2027-01-31","rows":[{"count":1,"day":"2027-02-01"},{"count":3,"day":"2027-02-02"}]}`

// A world answers a machine at random, within what a conformant system may do.
type world struct {
	*rand.Rand
	t         *testing.T
	plans     *validate.Plans
	args      *validate.Args
	journal   []machine.Entry
	states    map[string]nilwire.State // by proposal
	committed map[string]string        // the proposal of each key
	reverses  map[string]string        // the effect of each reversal
}

func (w *world) answer(c machine.Command) machine.Reply {
	r := w.carryOut(c)
	if w.IntN(25) == 0 {
		r = machine.Reply{Lost: "at random"}
	}
	r.Task = c.Task
	return r
}

func (w *world) carryOut(c machine.Command) machine.Reply {
	switch c.Op {
	case machine.Recall:
		return machine.Reply{Entry: &w.journal[c.Entry-1]}
	case machine.Notify:
		return machine.Reply{}
	case machine.Commit, machine.Status:
		return w.status(c)
	case machine.Propose, machine.Query:
		verb, _ := catalog.Verb(c.Verb)
		require.True(w.t, verb.Granted, "%s is out of scope", c.Verb)
		if hints, _ := jsonx.Tree(c.Args); !verb.Read {
			_, refusal := w.args.Check(nilwire.Args(w.plans.Coerce(verb, hints)))
			require.Nil(w.t, refusal)
		}
	}
	if w.IntN(8) == 0 {
		return machine.Reply{Refusal: &nilwire.Refusal{Code: pick(w.Rand, nilwire.CodeUnresolved, nilwire.CodeRateLimited)}}
	}
	if c.Op == machine.Query {
		return machine.Reply{Data: []byte(answer)}
	}
	id := fmt.Sprint("p", len(w.states), "x")
	w.states[id], w.reverses[id] = nilwire.StateProposed, c.Proposal
	return machine.Reply{Proposal: id}
}

func (w *world) status(c machine.Command) machine.Reply {
	state := w.states[c.Proposal]
	require.NotEmpty(w.t, state, "%q is no proposal", c.Proposal)
	if c.Op == machine.Commit {
		require.Contains(w.t, []string{"", c.Proposal}, w.committed[c.Key], "the key %s is for two proposals", c.Key)
		if w.committed[c.Key] = c.Proposal; w.IntN(15) == 0 {
			return machine.Reply{Refusal: &nilwire.Refusal{Code: pick(w.Rand, nilwire.CodeSuspended, nilwire.CodeRateLimited)}}
		}
	}
	const executed = nilwire.StateExecuted
	switch state {
	case nilwire.StateProposed, nilwire.StateFailedRetryable:
		if c.Op == machine.Commit {
			state = pick(w.Rand, executed, executed, executed, nilwire.StatePendingApproval, nilwire.StatePendingApproval,
				nilwire.StateExecuting, nilwire.StateFailedRetryable)
		}
	case nilwire.StatePendingApproval:
		state = pick(w.Rand, state, state, executed, nilwire.StateApproved, nilwire.StateRejected, nilwire.StateExpired)
	case nilwire.StateApproved, nilwire.StateExecuting:
		state = pick(w.Rand, state, executed, executed, nilwire.StateFailedTerminal, nilwire.StateFailedRetryable)
	}
	w.states[c.Proposal] = state
	r := machine.Reply{State: state}
	if state == executed {
		r.Result = nilwire.Result{Changed: true, Entity: &nilwire.Entity{ID: "7"}}
		r.Token = map[bool]string{true: c.Proposal}[len(w.states)%5 > 0]
	}
	return r
}

// finish runs a plan to its end. Replies come in any order, and now and then the
// run is cancelled, or the runner restarts and the replies on their way are lost.
func (w *world) finish(program machine.Program) run.Report {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	m, err := machine.Load(program, now)
	require.NoError(w.t, err)
	var replies []machine.Reply
	for event, steps := machine.Event(machine.Tick), 0; ; steps++ {
		require.Less(w.t, steps, 10_000, "the run does not end")
		commands, entries := m.Step(now, event)
		w.journal = append(w.journal, entries...)
		for _, c := range commands {
			replies = append(replies, w.answer(c))
		}
		switch event = machine.Tick; {
		case m.Ended():
			var reporter machine.Reporter
			reporter.Add(w.journal...)
			return reporter.Report(m.Summary("w", "g", "r"))
		case w.IntN(200) == 0:
			event = machine.Cancel
		case w.IntN(20) == 0:
			m, replies = w.restart(program, m), nil
		case len(replies) > 0:
			i := w.IntN(len(replies))
			event = replies[i]
			replies = slices.Delete(replies, i, i+1)
		default:
			require.False(w.t, m.WakeAt().IsZero(), "the run waits for nothing")
			now = m.WakeAt()
		}
	}
}

func (w *world) restart(program machine.Program, old *machine.Machine) *machine.Machine {
	stored, err := json.Marshal(old.State)
	require.NoError(w.t, err)
	var state machine.State
	require.NoError(w.t, json.Unmarshal(stored, &state))
	m, err := machine.Load(program, state.StartedAt)
	require.NoError(w.t, err)
	require.NoError(w.t, m.Restore(state, func(entry int) json.RawMessage { return w.journal[entry-1].Output }))
	return m
}

// check holds a report to what the world knows.
func (w *world) check(report run.Report) {
	proposals := func(steps []run.Step) (ids []string) {
		for _, step := range steps {
			ids = append(ids, step.Proposal)
		}
		return ids
	}
	effects, unsettled := proposals(report.Effects), proposals(report.Unsettled)
	reversed := map[string]bool{}
	for id, state := range w.states {
		if w.reverses[id] != "" && state == nilwire.StateExecuted && !slices.Contains(unsettled, id) {
			reversed[w.reverses[id]] = true
		}
	}
	for id, state := range w.states {
		stands := state == nilwire.StateExecuted && w.reverses[id] == "" && !reversed[id]
		open := !state.Final() && state != nilwire.StateProposed && state != nilwire.StateFailedRetryable
		if !slices.Contains(unsettled, id) {
			require.Equal(w.t, stands, slices.Contains(effects, id), "the effect of %s", id)
			require.False(w.t, open, "%s is %s, and is not reported", id, state)
		}
	}
	require.True(w.t, len(unsettled) == 0 || report.Status == run.Partial)
	require.True(w.t, len(effects) == 0 || report.Status != run.Compensated)
	for _, step := range report.Steps {
		require.True(w.t, step.Error == nil || step.Error.Code != nilwire.CodeInvalidArgs, "%s: %v", step.Node, step.Error)
	}
}

func TestAnAdmittedPlanNeverFailsForAReasonInItsTextAndItsReportIsTrue(t *testing.T) {
	var plans validate.Plans
	args, err := validate.NewArgs(catalog.Verbs[2].Args, nil)
	require.NoError(t, err)
	seen := map[string]int{}
	for seed := range uint64(12_000) {
		rng := rand.New(rand.NewPCG(seed, 1))
		plan := generate(rng)
		verdict := plans.Check(plan, nil, catalog)
		for _, d := range verdict.Diagnostics {
			seen[string(d.Code)]++
		}
		if verdict.Plan == nil {
			continue
		}
		for _, n := range verdict.Plan.Nodes {
			seen[string(n.Type)]++
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Log(string(plan))
			for range 4 {
				w := world{rng, t, &plans, args, nil, map[string]nilwire.State{}, map[string]string{}, map[string]string{}}
				report := w.finish(machine.Program{ID: "r", Plan: string(plan), Input: []byte(`{}`)})
				w.check(report)
				seen[string(report.Status)]++
			}
		})
	}
	t.Log(seen)
	for _, each := range []string{
		"action", "query", "condition", "parallel", "foreach", "await_approval", "wait", "notify", "completed", "failed", "compensated", "partial",
		"V4_SCOPE_DENIED", "V5_ARG_TYPE", "V5_OUTPUT_FIELD_UNKNOWN", "V6_FORWARD_REF",
	} {
		require.Greater(t, seen[each], 100, "the generator seldom reaches %s", each)
	}
}
