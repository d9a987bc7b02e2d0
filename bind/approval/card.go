package approval

import (
	"html/template"
	"strings"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A card is a proposal with what the page says of it, and what it offers to do.
type card struct {
	*reader
	system.Proposal

	// Whole is true on the proposal's own page, which has room for a note.
	Whole bool
}

func (v *visit) card(p system.Proposal) card { return card{reader: v.reader, Proposal: p} }

// Standing is the word for where the proposal is, as an owner tells the cases apart.
func (c card) Standing() string {
	switch {
	case c.Queue == system.Uncommitted && c.Approval != nil:
		return "approved"
	case c.Queue != "":
		return string(c.Queue)
	case c.State != nilwire.StateExecuted || c.Result == nil:
		return string(c.State)
	case !c.Result.Changed:
		return "unchanged"
	case !c.Result.Verified:
		return "unverified"
	default:
		return "executed"
	}
}

// Undecided reports whether the proposal is open to an approval.
func (c card) Undecided() bool {
	return c.Approval == nil && (c.Queue == system.Parked || c.Queue == system.Uncommitted)
}

// Stoppable reports whether a rejection would keep the action from running.
func (c card) Stoppable() bool {
	return c.Queue != "" && c.Queue != system.Unknown || c.State == nilwire.StateFailedRetryable
}

// Editable reports whether the owner may approve it with other values.
func (c card) Editable() bool { return c.Approvable && len(fieldsOf(c.Proposal)) > 0 }

// Amount is the money that the action moves, if any. The preview says which way.
func (c card) Amount() template.HTML {
	if c.Exposure.Minor() == 0 {
		return ""
	}
	return c.figure(c.Exposure.Abs().Amount(), c.Exposure.Currency())
}

// Approvers are those who have approved the present revision.
func (c card) Approvers() (people []string) {
	for _, d := range c.Approvals {
		people = append(people, personOf(d.Actor))
	}
	if people == nil && c.Approval != nil {
		return []string{personOf(c.Approval.Actor)}
	}
	return people
}

// Tier is the tier's name in lower case.
func (c card) Tier() string { return strings.ToLower(c.Verdict.Tier.String()) }

// Undo is the word for how far the action can be undone now.
func (c card) Undo() string {
	if until := c.UndoUntil(); !until.IsZero() && !c.now.Before(until) {
		return "lapsed"
	}
	return strings.ToLower(string(c.Reversibility))
}

// UndoUntil is the end of the time for undoing an effect, or zero.
func (c card) UndoUntil() time.Time {
	if c.Result == nil || c.Result.Compensation == nil {
		return time.Time{}
	}
	return c.Result.Compensation.ExpiresAt
}

// SecondsLeft is how long a cooling action can still be aborted, rounded down.
func (c card) SecondsLeft() int { return int(max(c.RunsAt.Sub(c.now), 0) / time.Second) }

// Failure is why the action failed, or nil.
func (c card) Failure() *objection {
	return c.objectionTo(nilwire.Status{State: c.State, Result: c.Result}.Failure())
}

// An objection is why something was refused: a phrase of the page's, and perhaps
// the system's own message, which is not translated.
type objection struct {
	*reader
	Phrase, Message string
}

func (r *reader) objectionTo(refusal *nilwire.Refusal) *objection {
	if refusal == nil {
		return nil
	}
	o := &objection{r, "refused." + string(refusal.Code), refusal.Message}
	if _, known := phrases[o.Phrase]; !known {
		o.Phrase = "refused"
	}
	return o
}
