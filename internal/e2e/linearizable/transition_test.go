package linearizable

import (
	"slices"

	"github.com/anishathalye/porcupine"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A phase is the progress of a proposal's effect.
type phase uint8

const (
	phaseWaiting   phase = iota // for a commit or an approval
	phaseSuspended              // ready to run, but for a suspension
	phaseReserved               // three-step only: executing, and the effect has not committed
	phaseCompleted              // three-step only: executing, and the effect has committed
	phaseExecuted
	phaseRejected
)

// newModel returns the model of a store. If isThreeStep is set, an effect is reserved,
// executed and recorded in separate atomic steps; otherwise in one.
func newModel(isThreeStep bool) porcupine.Model {
	model := porcupine.NondeterministicModel{
		Init: func() []any {
			w := world{isThreeStep: isThreeStep}
			for i := range w.proposals {
				w.proposals[i] = proposal{amount: amountOf(i), revision: 1, high: isHigh(i)}
			}
			return []any{w}
		},
		Step: func(state, in, out any) (next []any) {
			op := in.(input)
			for _, w := range listReachable(state.(world), op) {
				if w.applyOperation(op, out.(output)) {
					next = append(next, w)
				}
			}
			return next
		},
		Equal: func(a, b any) bool { return a == b },
	}
	return model.ToModel()
}

// checkHistory reports whether history is linearizable. It follows each operation with an
// instantaneous one at its return, by which time the operation's later steps must be done.
func checkHistory(model porcupine.Model, history []porcupine.Operation) bool {
	var expanded []porcupine.Operation
	for _, op := range history {
		in := op.Input.(input)
		in.Client = op.ClientId
		op.Input, op.Call, op.Return = in, 2*op.Call, 2*op.Return
		expanded = append(expanded, op)
		in.IsReturn = true
		op.Input, op.Call, op.Return = in, op.Return+1, op.Return+1
		expanded = append(expanded, op)
	}
	return porcupine.CheckOperations(model, expanded)
}

// listReachable returns w and each state that background steps lead to from it. It
// defers the steps of proposals that in neither observes nor affects.
func listReachable(w world, in input) []world {
	worlds := []world{w}
	for index := range w.proposals {
		if index != in.Proposal && in.Kind != paid && in.Kind != suspend && in.Kind != resume {
			continue
		}
		for i := 0; i < len(worlds); i++ {
			for _, next := range worlds[i].listNextPhases(index) {
				successor := worlds[i]
				successor.enterPhase(&successor.proposals[index], next)
				worlds = append(worlds, successor)
			}
		}
	}
	return worlds
}

// listNextPhases returns the phases that a proposal may enter with no request.
func (w *world) listNextPhases(index int) []phase {
	switch current := w.proposals[index].phase; {
	case current == phaseSuspended && !w.isSuspended:
		return []phase{w.getStartPhase()}
	case current == phaseReserved && w.isSuspended:
		return []phase{phaseCompleted, phaseSuspended} // the effect races the fence
	case current == phaseReserved:
		return []phase{phaseCompleted}
	case current == phaseCompleted:
		return []phase{phaseExecuted}
	default:
		return nil
	}
}

// getStartPhase returns the phase that a proposal enters when it is ready to run.
func (w *world) getStartPhase() phase {
	switch {
	case w.isSuspended:
		return phaseSuspended
	case w.isThreeStep:
		return phaseReserved
	default:
		return phaseExecuted
	}
}

func (w *world) enterPhase(p *proposal, next phase) {
	if next == phaseCompleted || next == phaseExecuted && p.phase != phaseCompleted {
		w.paid += p.amount
	}
	p.phase = next
	for client, awaited := range p.awaitedPhases {
		if awaited == next {
			p.awaitedPhases[client] = phaseWaiting
		}
	}
}

// attemptOutcomes has the states with which a request that waits for an attempt may respond.
var attemptOutcomes = map[nilwire.State]phase{
	nilwire.StateExecuted: phaseExecuted, nilwire.StateSuspended: phaseSuspended, nilwire.StateRejected: phaseRejected,
}

// applyOperation applies in, and reports whether actual is a legal output.
func (w *world) applyOperation(in input, actual output) bool {
	p := &w.proposals[in.Proposal]
	switch {
	case in.IsReturn && in.Kind == suspend:
		return !slices.ContainsFunc(w.proposals[:], func(p proposal) bool { return p.state() == nilwire.StateExecuting })
	case in.IsReturn:
		return p.awaitedPhases[in.Client] == phaseWaiting
	}

	expected := w.step(in)
	if in.Kind == look || expected.State != nilwire.StateExecuting {
		return actual == expected
	}
	// The request that began the attempt waits for its outcome. A replay may do so.
	outcome, hasWaited := attemptOutcomes[actual.State]
	p.awaitedPhases[in.Client], expected.State = outcome, actual.State
	return actual == expected && (hasWaited || actual.Replayed && actual.State == nilwire.StateExecuting)
}
