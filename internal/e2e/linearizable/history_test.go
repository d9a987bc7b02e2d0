package linearizable

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

var rounds = flag.Int("rounds", 60, "how many histories to check")

const clients, operationsEach = 9, 8

func randomInput(random *rand.Rand) input {
	p := random.IntN(proposals)
	switch n := random.IntN(20); {
	case n < 3:
		return input{Kind: []kind{look, balance, paid}[n], Proposal: p}
	case n < 5:
		return input{Kind: commit, Proposal: p, Key: random.IntN(keys)}
	case n < 11 || !isHigh(p):
		return input{Kind: commit, Proposal: p, Key: p}
	case n < 15:
		return input{Kind: approve, Proposal: p, Revision: 1 + random.IntN(4)/3}
	case n < 18:
		return input{Kind: approve, Proposal: p, Revision: 1 + random.IntN(4)/3, Amount: 1 + random.Int64N(500)}
	default:
		return input{Kind: reject, Proposal: p}
	}
}

// ownerClient suspends and resumes. No other client does, so the two never overlap.
const ownerClient = clients

// runSuspension suspends when a verb starts, and resumes after a few more operations.
// If blocksVerb is set, that verb continues only when the suspension has returned.
func (r *round) runSuspension(random *rand.Rand, clientsDone <-chan struct{}, blocksVerb bool) {
	release := make(chan struct{})
	releaseVerb := sync.OnceFunc(func() { close(release) })
	select {
	case r.verbGate <- release:
	case <-clientsDone:
	}
	if !blocksVerb {
		releaseVerb()
	}
	r.do(ownerClient, input{Kind: suspend})
	releaseVerb()
	r.do(ownerClient, input{Kind: paid})
	for range 3 {
		r.do(ownerClient, randomInput(random))
	}
	r.do(ownerClient, input{Kind: paid})
	r.do(ownerClient, input{Kind: resume})
}

// runClients runs the concurrent operations of the round of that index, and then reads the final state.
func (r *round) runClients(index int) {
	newRandom := func(client int) *rand.Rand { return rand.New(rand.NewPCG(uint64(index), uint64(client))) }
	var owner, running sync.WaitGroup
	clientsDone := make(chan struct{})
	if index%3 != 0 {
		// An inline verb holds the store, so Suspend would wait a second to cancel a blocked one.
		// Few rounds block: a replay that waits for the verb sees another engine's fence only at its next poll.
		owner.Go(func() { r.runSuspension(newRandom(ownerClient), clientsDone, r.isThreeStep && index%9 == 1) })
	}
	for client := range clients {
		random := newRandom(client)
		running.Go(func() {
			for range operationsEach {
				r.do(client, randomInput(random))
			}
		})
	}
	running.Wait()
	close(clientsDone)
	owner.Wait()

	for _, e := range slices.Concat(r.engines[:], r.engines[:]) { // one engine's sweep may make work due for another
		require.NoError(r.t, e.RunDue(r.t.Context()))
	}
	for i := range proposals {
		r.do(i, input{Kind: look, Proposal: i})
		state := r.history[len(r.history)-1].Output.(output).State
		assert.NotContains(r.t, []nilwire.State{nilwire.StateSuspended, nilwire.StateExecuting}, state, "round %d, proposal %d", index, i)
	}
	r.do(0, input{Kind: balance})
	r.do(1, input{Kind: paid})
}

func TestThreeEnginesActAsOne(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		t.Parallel()
		c, caseCounts := newCluster(t, db), map[string]int{}
		for n := range *rounds {
			r := c.newRound(n)
			r.runClients(n)
			require.True(t, checkHistory(newModel(c.isThreeStep), r.history), "round %d is not linearizable: %+v", n, r.history)

			for _, op := range r.history {
				caseCounts[fmt.Sprint(op.Input.(input).Kind, " ", gist(op.Output.(output)))]++
				if op.Return > op.Call+1 {
					caseCounts["overlapping"]++
				}
			}
		}

		t.Log(caseCounts)
		expectedCases := []string{
			"overlapping", "commit executed", "commit pending_approval", "commit replayed", "commit BUDGET_EXHAUSTED", "commit INVALID_ARGS",
			"approve executed", "approve approved", "approve replayed", "approve BUDGET_EXHAUSTED", "approve PRECONDITION_FAILED",
			"reject rejected", "reject replayed", "reject PRECONDITION_FAILED", "commit SUSPENDED", "approve suspended",
		}
		if c.isThreeStep {
			expectedCases = append(expectedCases, "commit suspended") // its attempt was fenced
		}
		for _, name := range expectedCases {
			assert.Positive(t, caseCounts[name], "no history has a case of %s", name)
		}
	})
}

func gist(out output) string {
	if out.Replayed {
		return "replayed"
	}
	return string(out.Code) + string(out.State)
}

func TestTheModelRejectsADoctoredHistory(t *testing.T) {
	executed, parked := output{State: nilwire.StateExecuted}, output{State: nilwire.StatePendingApproval}
	script := []struct {
		in    input
		fault string
		lie   output
	}{
		{in: input{Kind: commit, Proposal: 6, Key: 0}},
		{input{Kind: commit, Proposal: 6, Key: 1}, "a proposal runs twice", executed},
		{input{Kind: commit, Proposal: 3, Key: 0}, "a key serves two proposals", executed},
		{input{Kind: commit, Proposal: 7, Key: 2}, "HIGH runs unapproved", executed},
		{in: input{Kind: commit, Proposal: 5, Key: 3}},
		{input{Kind: commit, Proposal: 4, Key: 4}, "the budget is overspent", parked},
		{input{Kind: approve, Proposal: 7, Revision: 2}, "another revision's approval counts", executed},
		{in: input{Kind: reject, Proposal: 7}},
		{input{Kind: approve, Proposal: 7, Revision: 1}, "a rejected action runs", executed},
		{input{Kind: look, Proposal: 7}, "an engine reads the past", output{State: parked.State, Amount: amountOf(7)}},
		{input{Kind: balance}, "a hold is not released", output{Amount: amountOf(5) + amountOf(6) + amountOf(7)}},
		{input{Kind: paid}, "the backend pays twice", output{Amount: 2 * amountOf(6)}},
	}
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newCluster(t, db).newRound(0)
		for i, step := range script {
			r.do(i%clients, step.in)
		}
		model := newModel(r.isThreeStep)
		require.True(t, checkHistory(model, r.history))

		for i, step := range script {
			if step.fault != "" {
				doctored := slices.Clone(r.history[:i+1]) // so that only the lie itself can be at fault
				doctored[i].Output = step.lie
				assert.False(t, checkHistory(model, doctored), step.fault)
			}
		}
	})
}

// newOperation returns an operation of client on proposal 0 and key 0.
func newOperation(client int, k kind, callTime, returnTime int64, out output) porcupine.Operation {
	return porcupine.Operation{ClientId: client, Input: input{Kind: k}, Call: callTime, Return: returnTime, Output: out}
}

func TestModel_ConcurrentHistories(t *testing.T) {
	type history = []porcupine.Operation
	newCommit := func(state nilwire.State) porcupine.Operation {
		return newOperation(0, commit, 1, 10, output{State: state})
	}
	newLook := func(at int64, state nilwire.State) porcupine.Operation {
		return newOperation(1, look, at, at+1, output{State: state, Amount: amountOf(0)})
	}
	newPaid := func(at, count int64) porcupine.Operation {
		return newOperation(1, paid, at, at+1, output{Amount: count * amountOf(0)})
	}
	executed, fenced := newCommit(nilwire.StateExecuted), newCommit(nilwire.StateSuspended)
	suspension, resumption := newOperation(2, suspend, 2, 3, output{}), newOperation(2, resume, 11, 12, output{})
	rejection := newOperation(2, reject, 2, 3, output{State: nilwire.StateRejected})

	for name, c := range map[string]struct {
		history                         history
		isLegalThreeStep, isLegalInline bool
	}{
		"effect precedes Suspend's return": {history{executed, suspension, newPaid(4, 1)}, true, true},
		"executing is visible":             {history{executed, newLook(2, nilwire.StateExecuting)}, true, false},
		"row precedes the recorded state":  {history{executed, newPaid(2, 1), newLook(4, nilwire.StateExecuting)}, true, false},
		"fenced effect runs after Resume":  {history{fenced, suspension, resumption, newPaid(13, 1)}, true, false},
		"rejection aborts an attempt":      {history{newLook(0, nilwire.StateExecuting), newCommit(nilwire.StateRejected), rejection}, true, false},

		"recorded state precedes the row":   {history: history{executed, newLook(2, nilwire.StateExecuted), newPaid(4, 0)}},
		"commit returns before the outcome": {history: history{newCommit(nilwire.StateExecuting)}},
		"executing outlasts the commit":     {history: history{executed, newLook(11, nilwire.StateExecuting)}},
		"executing outlasts Suspend":        {history: history{executed, suspension, newLook(4, nilwire.StateExecuting)}},
		"effect follows Suspend's return":   {history: history{executed, suspension, newPaid(4, 0)}},
		"fenced effect commits":             {history: history{fenced, suspension, newPaid(11, 1)}},
		"fenced effect runs twice":          {history: history{fenced, suspension, resumption, newPaid(13, 2)}},
		"effect is fenced with no control":  {history: history{fenced}},
		"rejected attempt's effect commits": {history: history{newCommit(nilwire.StateRejected), rejection, newPaid(11, 1)}},
	} {
		assert.Equal(t, c.isLegalThreeStep, checkHistory(newModel(true), c.history), "three-step: %s", name)
		assert.Equal(t, c.isLegalInline, checkHistory(newModel(false), c.history), "inline: %s", name)
	}
}
