package system

import (
	"cmp"
	"context"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/verb"
)

// A Settlement is the owner's finding on an effect whose outcome is unknown.
type Settlement struct {
	Proposal string `json:"proposal"`

	// Call is the [Proposal.Calls] that the owner saw; 0 means the first. A settlement
	// of one call never settles a later one.
	Call int `json:"call,omitzero"`

	// Happened makes the proposal executed, though not verified. Otherwise it
	// fails, its budget is released, and it may be committed again.
	Happened bool `json:"happened"`

	// Entity is the record that the effect made, if the owner knows it. An undo
	// may need it.
	Entity nilwire.Entity `json:"entity,omitzero"`

	// Reason is a note for the audit trail.
	Reason string `json:"reason,omitempty"`
}

// Settle ends a proposal in the [Unknown] queue, once a person has found out
// what happened. Any other proposal is refused.
func (o *Owner) Settle(ctx context.Context, s Settlement) (nilwire.Status, error) {
	r := o.newRequest(ctx, "settle")
	r.unconditional = true
	return o.updateProposal(ctx, r, s.Proposal, func(a *action) (result, error) {
		switch call := cmp.Or(s.Call, 1); {
		case !a.p.HasUnknownOutcome():
			return a.refuse(denyPrecondition("", "the proposal is %s, with no unknown outcome to settle", a.p.State), audit.Entry{})
		case call != a.p.CallCount:
			return a.refuse(denyPrecondition("call",
				"the settlement is for call %d, but it is call %d whose outcome is unknown; look again", call, a.p.CallCount), audit.Entry{})
		}
		entry := audit.Entry{Detail: &audit.Detail{Reason: s.Reason}}
		if !s.Happened {
			return a.respond(a.recordFailure(effect.NewNoEffectFailure(), entry))
		}
		return a.respond(a.recordSuccess(proposal.CompleteAttempt, &effect.Completion{Outcome: verb.Outcome{Entity: s.Entity}}, entry))
	})
}
