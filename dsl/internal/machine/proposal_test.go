package machine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/dsl/run"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func TestAGateDoesNotGoByAStatusThatARetryHasOvertaken(t *testing.T) {
	const plan = `{"wosool": "0.1", "workspace": "w", "entry": "step_1", "pipeline": [
		{"id": "step_1", "type": "action", "skill": "a", "verb": "a.write", "args": {"text": "x"}, "retry_policy": {"max_attempts": 3}, "next": "step_2"},
		{"id": "step_2", "type": "await_approval", "proposal": "$.step_1.output.proposal_id", "on_approved": "step_3"},
		{"id": "step_3", "type": "condition", "expression": "true", "on_true": "step_4"},
		{"id": "step_4", "type": "wait", "seconds": 1}]}`
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	m, err := machine.Load(machine.Program{ID: "r", Plan: plan, Input: []byte(`{}`)}, now)
	require.NoError(t, err)
	out := map[machine.Op]int{} // the task of each command that awaits its reply
	step := func(e machine.Event) {
		commands, _ := m.Step(now, e)
		for _, c := range commands {
			out[c.Op] = c.Task
		}
	}
	reply := func(op machine.Op, state nilwire.State) {
		require.Contains(t, out, op)
		task := out[op]
		delete(out, op)
		step(machine.Reply{Task: task, Proposal: "p", State: state})
	}
	later := func() {
		now = now.Add(time.Minute)
		step(machine.Tick)
	}

	step(machine.Tick)
	reply(machine.Propose, "")
	reply(machine.Commit, nilwire.StatePendingApproval)
	reply(machine.Status, nilwire.StateFailedRetryable)
	later()
	reply(machine.Commit, nilwire.StateExecuted)
	reply(machine.Status, nilwire.StateFailedRetryable) // as it was before that commit
	reply(machine.Status, nilwire.StateExecuted)
	later()
	assert.Equal(t, run.Completed, m.Summary("w", "g", "r").Status)
}
