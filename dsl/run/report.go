package run

import (
	"time"

	"github.com/nilscript-go/nilscript/dsl"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Status is where a run stands. It never says more than happened.
type Status string

// The statuses.
const (
	Running Status = "running"
	Waiting Status = "waiting" // for a time, an approval or a retry

	Completed   Status = "completed"   // it reached its end, and routed every failure on the way
	Failed      Status = "failed"      // it stopped, and its effects so far stand
	Compensated Status = "compensated" // it stopped, and the system reversed every effect
	Partial     Status = "partial"     // something was skipped, left, not undone, or is not known
)

// Final reports whether a run with this status has ended.
func (s Status) Final() bool { return s != Running && s != Waiting }

// The codes of failures that are no refusal by the system.
const (
	CodeRejected  nilwire.Code = "REJECTED"  // the owner said no
	CodeTimeout   nilwire.Code = "TIMEOUT"   // an await_approval ran out, and has no on_timeout
	CodeCancelled nilwire.Code = "CANCELLED" // the run was cancelled
)

// A Summary is a run without its steps.
type Summary struct {
	ID        string `json:"run_id"`
	Workspace string `json:"workspace"`
	Grant     string `json:"grant"`
	Status    Status `json:"status"`

	// Error is what stopped the run, if anything did.
	Error *Failure `json:"error,omitzero"`

	// Skipped counts the failures that the run went past, and ItemsLeft the items
	// of loops that were over max_items.
	Skipped   int `json:"skipped,omitzero"`
	ItemsLeft int `json:"items_left,omitzero"`

	// Waiting says what the run is waiting for.
	Waiting []Wait `json:"waiting,omitempty"`

	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// A Report is all that is known of a run.
type Report struct {
	Summary

	// Steps are in the order in which they finished.
	Steps []Step `json:"steps"`

	// Effects are the steps whose changes still stand.
	Effects []Step `json:"effects"`

	// Unsettled are the steps whose proposals may yet execute, or may have.
	// The run no longer follows them: a person should.
	Unsettled []Step `json:"unsettled"`
}

// A Failure is the cause of a run's end.
type Failure struct {
	Node string `json:"node,omitempty"`
	nilwire.Refusal
}

// An Outcome is how a step finished.
type Outcome string

// The outcomes.
const (
	StepDone      Outcome = "done"      // for an action, executed
	StepFailed    Outcome = "failed"    // and it changed nothing
	StepUnsettled Outcome = "unsettled" // see [Report.Unsettled]
)

// A Step is one execution of a node, or the undoing of one.
type Step struct {
	Node string   `json:"node"`
	Type dsl.Type `json:"type"`

	// Loop has the index in each foreach around the node, the outermost first.
	Loop []int `json:"loop,omitempty"`

	// Undo is true if this is the undoing of the node's effect, and not the node itself.
	Undo bool `json:"undo,omitzero"`

	Outcome Outcome          `json:"outcome,omitempty"`
	Error   *nilwire.Refusal `json:"error,omitzero"`

	Verb     string        `json:"verb,omitempty"`
	Proposal string        `json:"proposal,omitempty"`
	State    nilwire.State `json:"state,omitempty"` // of a proposal that is not settled
	Tier     nilwire.Tier  `json:"tier,omitzero"`

	// Text is an action's preview or a notice, in the plan's language.
	Text string `json:"text,omitempty"`

	// Claim, Entity and Gaps are from an action's result. A query's Claim is partial
	// if there was more than its answer held.
	Claim  nilwire.Claim   `json:"claim,omitempty"`
	Entity *nilwire.Entity `json:"entity,omitzero"`
	Gaps   []string        `json:"data_gaps,omitempty"`

	// Took is the way that a condition or an await_approval went.
	Took dsl.Way `json:"took,omitempty"`

	// ItemsLeft counts the items that a foreach left because of its max_items.
	ItemsLeft int `json:"items_left,omitzero"`
}

// A Wait is a step that has not finished. Its Error, if any, is why it will be tried again.
type Wait struct {
	Step

	// Until is when the run will next attend to the step.
	Until time.Time `json:"until"`
}
