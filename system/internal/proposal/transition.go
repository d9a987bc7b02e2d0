package proposal

import (
	"fmt"
	"slices"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// The states, by their short names.
const (
	Initial   = nilwire.State("")
	Proposed  = nilwire.StateProposed
	Parked    = nilwire.StatePendingApproval
	Approved  = nilwire.StateApproved
	Suspended = nilwire.StateSuspended
	Executing = nilwire.StateExecuting
	Executed  = nilwire.StateExecuted
	Retryable = nilwire.StateFailedRetryable
	Failed    = nilwire.StateFailedTerminal
	Rejected  = nilwire.StateRejected
	Expired   = nilwire.StateExpired
)

// A Transition is one edge of the state machine. A proposal's state changes by
// [Proposal.Apply] and in no other way.
type Transition int

// The transitions.
const (
	Propose Transition = iota
	Park
	Approve
	Cool
	Reject
	Expire
	Suspend
	Resume

	// A modification is also an approval, unless it raises the tier or a quorum needs more.
	ModifyAndApprove
	ModifyAndPark
	ModifyUncommitted

	// An effect inside the engine's transaction is one transition. Any other begins an attempt.
	Execute
	BeginAttempt
	CompleteAttempt
	ContinueAttempt
	EscalateAttempt
	AbortAttempt

	FailRetryable
	FailTerminal
)

type (
	states = []nilwire.State
	events = []nilwire.EventKind
)

var (
	runnableStates = states{Proposed, Approved, Retryable}
	waitingStates  = states{Proposed, Parked, Approved, Suspended, Retryable}
	activeStates   = append(states{Executing}, waitingStates...)
)

var transitions = [...]struct {
	from   states
	to     nilwire.State
	events events
}{
	Propose: {states{Initial}, Proposed, events{nilwire.EventProposed}},
	Park:    {waitingStates, Parked, events{nilwire.EventApprovalRequested}},
	Approve: {states{Proposed, Parked}, Approved, events{nilwire.EventApproved}},
	Cool:    {states{Approved, Retryable}, Approved, nil},
	Reject:  {waitingStates, Rejected, events{nilwire.EventRejected}},
	Expire:  {waitingStates, Expired, events{nilwire.EventExpired}},
	Suspend: {states{Approved}, Suspended, events{nilwire.EventSuspended}},
	Resume:  {states{Suspended}, Approved, events{nilwire.EventResumed}},

	ModifyAndApprove:  {waitingStates, Approved, events{nilwire.EventModified, nilwire.EventApproved}},
	ModifyAndPark:     {waitingStates, Parked, events{nilwire.EventModified, nilwire.EventApprovalRequested}},
	ModifyUncommitted: {waitingStates, Proposed, events{nilwire.EventModified}},

	Execute:         {runnableStates, Executed, events{nilwire.EventExecuting, nilwire.EventExecuted}},
	BeginAttempt:    {runnableStates, Executing, events{nilwire.EventExecuting}},
	CompleteAttempt: {states{Executing}, Executed, events{nilwire.EventExecuted}},
	ContinueAttempt: {states{Executing}, Executing, nil},
	EscalateAttempt: {states{Executing}, Executing, events{nilwire.EventHandoffHuman}},
	AbortAttempt:    {states{Executing}, Approved, nil},

	FailRetryable: {activeStates, Retryable, events{nilwire.EventFailedRetryable}},
	FailTerminal:  {activeStates, Failed, events{nilwire.EventFailedTerminal}},
}

// reversalEvents maps an event to the one that follows it when the proposal is an undo.
var reversalEvents = map[nilwire.EventKind]nilwire.EventKind{
	nilwire.EventExecuting:      nilwire.EventCompensating,
	nilwire.EventExecuted:       nilwire.EventCompensated,
	nilwire.EventRejected:       nilwire.EventCompensationRefused,
	nilwire.EventFailedTerminal: nilwire.EventCompensationRefused,
}

// A Change is the result of a transition.
type Change struct {
	From   nilwire.State
	Events []nilwire.EventKind
}

// CanApply reports whether t starts at p's state.
func (p *Proposal) CanApply(t Transition) bool { return slices.Contains(transitions[t].from, p.State) }

// Apply moves p along t.
func (p *Proposal) Apply(t Transition) (Change, error) {
	if !p.CanApply(t) {
		return Change{}, fmt.Errorf("system: proposal %s has no transition from %q to %q", p.ID, p.State, transitions[t].to)
	}
	change := Change{From: p.State}
	for _, event := range transitions[t].events {
		change.Events = append(change.Events, event)
		if reversalEvent, ok := reversalEvents[event]; ok && p.Reversal != nil {
			change.Events = append(change.Events, reversalEvent)
		}
	}
	p.State = transitions[t].to
	return change, nil
}
