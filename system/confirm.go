package system

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/authz"
)

// A Confirmation says that a customer has accepted a proposal's preview.
type Confirmation struct {
	Proposal string `json:"proposal"`

	// Revision is the one that they saw. Zero means the first.
	Revision int `json:"revision,omitzero"`

	// Customer is one of the proposal's Unconfirmed.
	Customer string `json:"customer"`
}

// Confirm records a customer's acceptance, which the host has received through a
// channel of its own, and never through the agent. It is not an approval.
func (o *Owner) Confirm(ctx context.Context, c Confirmation) (nilwire.Status, error) {
	return o.updateProposal(ctx, o.newRequest(ctx, "confirm"), c.Proposal, func(a *action) (result, error) {
		p := a.p
		v, verbAction := o.system.verbs.FindAction(p)
		switch revision := cmp.Or(c.Revision, 1); {
		case revision != p.Revision:
			return a.refuse(denyStaleRevision("confirmation", revision, p), audit.Entry{})
		case slices.Contains(p.Confirmed, c.Customer):
			return a.replay(audit.Entry{})
		case verbAction == nil:
			return a.refuse(authz.DenyMissingVerb(p), audit.Entry{})
		case !p.IsWaiting():
			return a.refuse(denyLateDecision(p), audit.Entry{})
		}
		confirmers, _ := a.auth.FindConfirmers(p, v) // after a denial there are none
		if p.Reversal != nil || !slices.Contains(confirmers, c.Customer) {
			return a.refuse(authz.Deny(nilwire.Refuse(nilwire.CodeInvalidArgs, "the proposal does not wait for that customer").At("customer")), audit.Entry{})
		}
		p.Confirmers, p.Confirmed = confirmers, append(p.Confirmed, c.Customer)
		return a.respond(errors.Join(a.recordEntry(newActEntry("", c.Customer), p), a.SaveProposal(p)))
	})
}
