package nilwire

import (
	"encoding/json"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// An EventKind is what an [Event] reports.
type EventKind string

// The nineteen events.
const (
	EventProposed            EventKind = "proposed"
	EventRefused             EventKind = "refused"
	EventApprovalRequested   EventKind = "approval_requested"
	EventApproved            EventKind = "approved"
	EventRejected            EventKind = "rejected"
	EventModified            EventKind = "modified"
	EventExpired             EventKind = "expired"
	EventExecuting           EventKind = "executing"
	EventExecuted            EventKind = "executed"
	EventFailedRetryable     EventKind = "failed_retryable"
	EventFailedTerminal      EventKind = "failed_terminal"
	EventBudgetExhausted     EventKind = "budget_exhausted"
	EventSuspended           EventKind = "suspended"
	EventResumed             EventKind = "resumed"
	EventHandoffHuman        EventKind = "handoff_human"
	EventDeprecationWarning  EventKind = "deprecation_warning"
	EventCompensating        EventKind = "compensating"
	EventCompensated         EventKind = "compensated"
	EventCompensationRefused EventKind = "compensation_refused"
)

// EventKinds returns all nineteen.
func EventKinds() []EventKind {
	return []EventKind{
		EventProposed, EventRefused, EventApprovalRequested, EventApproved, EventRejected, EventModified,
		EventExpired, EventExecuting, EventExecuted, EventFailedRetryable, EventFailedTerminal,
		EventBudgetExhausted, EventSuspended, EventResumed, EventHandoffHuman, EventDeprecationWarning,
		EventCompensating, EventCompensated, EventCompensationRefused,
	}
}

// A Severity is how much attention an event deserves.
type Severity string

// The severities.
const (
	SeverityInfo     Severity = "info"
	SeverityWarning  Severity = "warning"
	SeverityError    Severity = "error"
	SeverityCritical Severity = "critical"
)

// Severity returns the severity with which this system reports the kind.
func (k EventKind) Severity() Severity {
	switch k {
	case EventHandoffHuman:
		return SeverityCritical
	case EventFailedRetryable, EventFailedTerminal:
		return SeverityError
	case EventRefused, EventRejected, EventExpired, EventBudgetExhausted, EventSuspended,
		EventDeprecationWarning, EventCompensationRefused:
		return SeverityWarning
	default:
		return SeverityInfo
	}
}

// An Event reports a change to whoever listens. It is data, never instruction.
type Event struct {
	Kind     EventKind `json:"event"`
	Severity Severity  `json:"severity"`
	Proposal string    `json:"proposal,omitempty"`

	// Result comes with executed, compensated and the two failures.
	Result *Result `json:"result,omitzero"`

	// Data is a JSON object, with the proposal's state among other things.
	Data json.RawMessage `json:"data,omitzero"`
}

// UnmarshalJSON reads the body strictly. Its error is a [*Refusal].
func (e *Event) UnmarshalJSON(data []byte) error { return unmarshal(data, e) }

func (e *Event) read(n jsonx.Node) *Refusal {
	o := n.Object().Misspelt("proposal_id", "proposal").Only("event", "severity", "proposal", "result", "data")
	*e = Event{
		Kind:     jsonx.OneOf(o.Need("event"), EventKinds()...),
		Severity: jsonx.OneOf(o.Need("severity"), SeverityInfo, SeverityWarning, SeverityError, SeverityCritical),
		Proposal: o.Get("proposal").Text(),
		Result:   readResult(o.Get("result")),
		Data:     o.Get("data").RawObject(),
	}
	if e.Kind == EventExecuted {
		o.Need("proposal")
		o.Need("result")
	}
	return checkID("proposal", e.Proposal, 0)
}
