// Package proposal is the stored record of an action, and its state machine.
// It does no I/O.
package proposal

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// A Proposal is one action, from its preview to its final state.
// Its JSON is part of the stored format.
type Proposal struct {
	ID    string        `json:"id"`
	Grant string        `json:"grant"`
	Verb  string        `json:"verb"`
	State nilwire.State `json:"state"`

	// Ancestors are the grants above Grant. ActsFor are the principals and subjects of the whole chain.
	Ancestors []string `json:"ancestors,omitempty"`
	ActsFor   []string `json:"acts_for,omitempty"`

	// The facts are resolved from Args, with the owner's Modification applied.
	Args         json.RawMessage `json:"args,omitzero"`
	Modification json.RawMessage `json:"modification,omitzero"`
	Vouched      bool            `json:"vouched,omitzero"`
	Reversal     *Reversal       `json:"reversal,omitzero"`

	Terms
	Revision int          `json:"revision"`
	Verdict  tier.Verdict `json:"verdict"`

	Trace     string    `json:"trace,omitempty"`
	Cause     string    `json:"cause"` // the sentence of the latest transition
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`

	Committed bool         `json:"committed,omitzero"`
	Holds     []grant.Hold `json:"holds,omitempty"`  // on Grant, and then on each ancestor
	Shares    []tier.Share `json:"shares,omitempty"` // in the policy's running totals

	// BusinessKeys are those that it has acquired, in all its revisions.
	BusinessKeys []string `json:"business_keys,omitempty"`

	// Approval is for the current revision only. With a quorum, it is the last of Approvals.
	Approvals []audit.Decision `json:"approvals,omitempty"`
	Approval  *audit.Decision  `json:"approval,omitzero"`
	CoolsAt   time.Time        `json:"cools_at,omitzero"`

	CallCount  int             `json:"calls,omitzero"`  // external calls begun
	AbortCount int             `json:"aborts,omitzero"` // consecutive attempts lost to a crash or a disconnection
	Attempt    *Attempt        `json:"flight,omitzero"` // set while executing
	Result     *nilwire.Result `json:"result,omitzero"`
	Outcome    *verb.Outcome   `json:"outcome,omitzero"` // kept for its undo
	ReversedBy string          `json:"reversed_by,omitempty"`

	// KeepUntil is when a final proposal may be deleted.
	KeepUntil time.Time `json:"keep_until,omitzero"`

	// Queue is the queue in which the stored index lists the proposal.
	Queue Queue `json:"queue,omitempty"`

	// Encoded is the value that this struct was last saved as, if it has been.
	Encoded []byte `json:"-"`
}

// Terms are one preview, and all that is derived from its facts.
type Terms struct {
	Facts    json.RawMessage `json:"facts,omitzero"` // including the secret ones
	Preview  nilwire.Preview `json:"preview"`
	Resolved json.RawMessage `json:"resolved"`
	Exposure nilwire.Money   `json:"exposure,omitzero"`
	Concerns []string        `json:"concerns,omitempty"`
	Targets  []string        `json:"targets,omitempty"`

	BusinessKey string `json:"business_key,omitempty"`

	// Confirmers are the customers who must accept the preview, and Confirmed those who have.
	Confirmers []string `json:"confirmers,omitempty"`
	Confirmed  []string `json:"confirmed,omitempty"`

	// EntityLock identifies the lock that serializes external effects on the same records.
	EntityLock string `json:"turn,omitempty"`
}

// A Reversal makes a proposal the undo of another.
type Reversal struct {
	Proposal string    `json:"proposal"`
	Verb     string    `json:"verb"` // whose Undo this is
	Tier     tier.Tier `json:"tier"` // the floor

	BusinessKeys []string `json:"business_keys,omitempty"` // of the original
}

// An Attempt is an effect that has begun outside the engine's transaction, and
// whose outcome has not been recorded.
type Attempt struct {
	// Lease identifies the one run that may record the outcome.
	Lease string `json:"lease,omitempty"`

	// Transactional is true for an effect in its own transaction, whose exact outcome
	// is in an attempt record. It is false for an external call.
	Transactional bool `json:"transactional,omitzero"`

	// StartedAt is the start of the latest run that may have made the effect.
	StartedAt time.Time `json:"called_at"`

	// RecoverAt is when recovery takes over. It is zero once only the owner can settle the outcome.
	RecoverAt time.Time `json:"next_at,omitzero"`

	// UnknownCount is the number of runs that ended with an unknown outcome.
	UnknownCount int `json:"doubts,omitzero"`

	// Escalated is true once the owner has been notified of the unknown outcome.
	Escalated bool `json:"handed_off,omitzero"`
}

// A Queue lists the proposals that wait for one thing.
type Queue string

// The queues. Package system documents them.
const (
	QueueParked      Queue = "parked"
	QueueCooling     Queue = "cooling"
	QueueSuspended   Queue = "suspended"
	QueueUnknown     Queue = "unknown"
	QueueUncommitted Queue = "uncommitted"
)

// Tier returns the tier of the current revision.
func (p *Proposal) Tier() tier.Tier { return p.Verdict.Tier }

// NeedsApproval reports whether the tier requires an approval that p lacks.
func (p *Proposal) NeedsApproval() bool { return p.Tier().NeedsApproval() && p.Approval == nil }

// IsWaiting reports whether p is neither executing nor final.
func (p *Proposal) IsWaiting() bool { return slices.Contains(waitingStates, p.State) }

// IsCooling reports whether p waits only for CoolsAt.
func (p *Proposal) IsCooling() bool { return p.State == Approved && p.Committed }

// HasUnknownOutcome reports whether an external call may or may not have taken effect.
func (p *Proposal) HasUnknownOutcome() bool { return p.Attempt != nil && p.Attempt.UnknownCount > 0 }

// HasLease reports whether lease is that of p's current attempt.
func (p *Proposal) HasLease(lease string) bool { return p.Attempt != nil && p.Attempt.Lease == lease }

// HasTransactionalAttempt reports whether p is executing in its own transaction.
func (p *Proposal) HasTransactionalAttempt() bool { return p.Attempt != nil && p.Attempt.Transactional }

// IsOverdue reports whether p has waited past ExpiresAt for a commit, an approval or a resumption.
func (p *Proposal) IsOverdue(now time.Time) bool {
	return p.IsWaiting() && !p.IsCooling() && !now.Before(p.ExpiresAt)
}

// DueAt returns when the engine must next process p, or zero for never.
func (p *Proposal) DueAt() time.Time {
	switch {
	case p.State.Final():
		return p.KeepUntil
	case p.State == Executing:
		return p.Attempt.RecoverAt
	case p.IsCooling():
		return p.CoolsAt
	default:
		return p.ExpiresAt
	}
}

// ComputeQueue returns the queue that p belongs in, or "" for none.
func (p *Proposal) ComputeQueue() Queue {
	switch {
	case p.State == Parked:
		return QueueParked
	case p.State == Suspended:
		return QueueSuspended
	case p.IsCooling():
		return QueueCooling
	case p.HasUnknownOutcome():
		return QueueUnknown
	case p.State == Approved || p.State == Proposed && p.NeedsApproval():
		return QueueUncommitted
	default:
		return ""
	}
}

// UpdateCooling sets CoolsAt from the approval and the policy's delay. A delay that
// has been lengthened since the approval applies; one that has been shortened does not.
func (p *Proposal) UpdateCooling(delay time.Duration) {
	switch {
	case p.Approval == nil:
		p.CoolsAt = time.Time{}
	case p.Tier() == tier.Critical:
		p.CoolsAt = MaxTime(p.CoolsAt, p.Approval.Time.Add(delay))
	default:
		p.CoolsAt = p.Approval.Time
	}
}

// ExtendRetention keeps p until at least the given time.
func (p *Proposal) ExtendRetention(until time.Time) { p.KeepUntil = MaxTime(p.KeepUntil, until.UTC()) }

// Status returns p as its speaker sees it.
func (p *Proposal) Status() nilwire.Status {
	status := nilwire.Status{Proposal: p.ID, State: p.State, Result: p.Result}
	if p.Result != nil {
		status.Compensation = p.Result.Compensation
	}
	return status
}

// MaxTime returns the later of a and b.
func MaxTime(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// MergeIDs returns the distinct non-empty ids of the lists, sorted.
func MergeIDs(lists ...[]string) []string {
	ids := slices.DeleteFunc(slices.Concat(lists...), func(id string) bool { return id == "" })
	slices.Sort(ids)
	return slices.Compact(ids)
}
