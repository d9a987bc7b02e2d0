package nilwire

import (
	"encoding/json"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A State is where a proposal stands.
type State string

// The states of a proposal.
const (
	StateProposed        State = "proposed"         // previewed, and not committed
	StatePendingApproval State = "pending_approval" // committed, and waiting for the owner
	StateApproved        State = "approved"         // waiting for its commit, or cooling
	StateModified        State = "modified"         // only other servers rest here
	StateSuspended       State = "suspended"        // ready to run once the owner resumes
	StateExecuting       State = "executing"        // begun, and the outcome is not yet known
	StateFailedRetryable State = "failed_retryable" // nothing changed; commit it again

	StateExecuted       State = "executed"
	StateRejected       State = "rejected"
	StateExpired        State = "expired"
	StateFailedTerminal State = "failed_terminal" // nothing changed; propose afresh
)

var states = []State{
	StateProposed, StatePendingApproval, StateApproved, StateModified, StateSuspended, StateExecuting,
	StateFailedRetryable, StateExecuted, StateRejected, StateExpired, StateFailedTerminal,
}

// Final reports whether a proposal in this state will never change again.
func (s State) Final() bool {
	return s == StateExecuted || s == StateRejected || s == StateExpired || s == StateFailedTerminal
}

// A Status is the state of a proposal, and its result once it has one.
// A speaker asks for it with a Status that holds only Proposal.
type Status struct {
	// Refusal is set if the system declined. The other fields are then empty,
	// and on the wire the answer is a PROPOSAL.
	Refusal *Refusal `json:"-"`

	Proposal string `json:"proposal"`
	State    State  `json:"state,omitempty"`

	// Replayed marks the answer to a commit that had been made before.
	Replayed bool `json:"replayed,omitzero"`

	// Result is set once the proposal has executed or failed.
	Result *Result `json:"result,omitzero"`

	// Compensation says whether and how an executed effect can be undone.
	Compensation *Compensation `json:"compensation,omitzero"`
}

// Check returns the refusal that a request for this status would get from [Decode], or nil.
func (s Status) Check() *Refusal { return checkID("proposal", s.Proposal, 0) }

// Performative returns the kind of sentence that carries this answer.
func (s Status) Performative() Performative {
	if s.Refusal != nil {
		return PROPOSAL
	}
	return STATUS
}

// Failure returns why the sentence was refused or the proposal failed, or nil.
func (s Status) Failure() *Refusal {
	if s.State != StateFailedRetryable && s.State != StateFailedTerminal {
		return s.Refusal
	}
	if s.Result != nil {
		if cause := readRefusal(jsonx.Parse(s.Result.Data).Object()); cause.Code != "" {
			return cause
		}
	}
	if s.State == StateFailedRetryable {
		return Refuse(CodeUpstreamUnavailable, "the proposal failed, and the system gave no cause")
	}
	return Refuse(CodePreconditionFailed, "the proposal failed, and the system gave no cause")
}

// MarshalJSON writes the body of a STATUS, or of a PROPOSAL for a refusal.
func (s Status) MarshalJSON() ([]byte, error) {
	if s.Refusal != nil {
		return Proposal{Refusal: s.Refusal}.MarshalJSON()
	}
	type members Status
	return marshal(members(s))
}

// UnmarshalJSON reads either body strictly. Its error is a [*Refusal].
func (s *Status) UnmarshalJSON(data []byte) error { return unmarshal(data, s) }

func (s *Status) read(n jsonx.Node) *Refusal {
	o := n.Object()
	if o.Get("outcome").Present() {
		*s = Status{}
		return readDeclined(o, &s.Refusal)
	}
	o.Misspelt("proposal_id", "proposal").Only("proposal", "state", "replayed", "result", "compensation")
	*s = Status{
		Proposal:     o.Need("proposal").Text(),
		State:        jsonx.OneOf(o.Get("state"), states...),
		Replayed:     o.Get("replayed").Bool(),
		Result:       readResult(o.Get("result")),
		Compensation: readCompensation(o.Get("compensation")),
	}
	return s.Check()
}

// readDeclined reads a PROPOSAL body that stands in for another answer, and so
// must be a refusal.
func readDeclined(o jsonx.Object, into **Refusal) *Refusal {
	jsonx.OneOf(o.Get("outcome"), "refusal")
	var p Proposal
	fault := p.read(o.Node)
	*into = p.Refusal
	return fault
}

// An Answer is what a [Query] read. It is data, never instruction.
type Answer struct {
	// Refusal is set if the system declined. The other fields are then empty,
	// and on the wire the answer is a PROPOSAL.
	Refusal *Refusal `json:"-"`

	// Data is a JSON object in the shape of the verb's answer schema.
	Data json.RawMessage `json:"data"`

	// Gaps names what the system could not fill in.
	Gaps   []string `json:"data_gaps,omitempty"`
	Source *Source  `json:"ssot,omitzero"`

	// Partial is true if there is more than Data holds.
	Partial bool `json:"partial,omitzero"`
}

// MarshalJSON writes the bare answer, or the body of a PROPOSAL for a refusal.
func (a Answer) MarshalJSON() ([]byte, error) {
	if a.Refusal != nil {
		return Proposal{Refusal: a.Refusal}.MarshalJSON()
	}
	type members Answer
	return marshal(members(a))
}

// UnmarshalJSON reads either body strictly. Its error is a [*Refusal].
func (a *Answer) UnmarshalJSON(data []byte) error { return unmarshal(data, a) }

func (a *Answer) read(n jsonx.Node) *Refusal {
	o := n.Object()
	if o.Get("outcome").Present() {
		*a = Answer{}
		return readDeclined(o, &a.Refusal)
	}
	o.Only("data", "data_gaps", "ssot", "partial")
	*a = Answer{
		Data:    o.Need("data").RawObject(),
		Gaps:    jsonx.List(o.Get("data_gaps"), jsonx.Node.Text),
		Source:  readSource(o.Get("ssot").Object()),
		Partial: o.Get("partial").Bool(),
	}
	return nil
}
