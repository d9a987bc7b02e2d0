package approval

import (
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A story is a proposal with all that has happened to it.
type story struct {
	Card  card
	Steps []step
}

// A step is one change in a proposal's life.
type step struct {
	Time   time.Time
	Phrase string

	// Actor is who took it, unless the system did, and Reason their note.
	Actor, Reason string

	// Preview is the one that the step made, if a later one has replaced it.
	Preview nilwire.Preview
}

func (v *visit) proposal(id string) (*page, error) {
	told, err := v.owner.Explain(v.ctx, id)
	if err != nil {
		return nil, err
	}
	p, err := v.owner.Proposal(v.ctx, id)
	if errors.Is(err, system.ErrNotFound) {
		p, err = recollect(told), nil
	}
	s := story{v.card(p), stepsOf(told)}
	s.Card.Whole = true
	return show("proposal", "", s), err
}

// recollect rebuilds a proposal that is past its retention, from the audit trail.
func recollect(e *audit.Explanation) system.Proposal {
	return system.Proposal{
		ID: e.Proposal, Grant: e.Actor.ID, Verb: e.Verb, State: e.State, Verdict: e.Judgment.Verdict,
		Preview: e.Preview, Exposure: e.Judgment.Action.Exposure, Result: e.Result, Reversibility: nilwire.Irreversible,
		Reverses: e.Reverses, ReversedBy: e.ReversedBy, CreatedAt: e.Entries[0].Record.Time,
	}
}

// stepsOf keeps the entries that moved the proposal. Status requests and replays did not.
func stepsOf(e *audit.Explanation) (steps []step) {
	for _, entry := range e.Entries {
		r := entry.Record
		s := step{Time: r.Time, Phrase: phraseFor(r)}
		if s.Phrase == "" || r.Proposal != e.Proposal {
			continue
		}
		if r.From == "" || len(r.Decisions) > 0 || r.Act == "settle" {
			s.Actor = personOf(r.Actor.ID)
		}
		if d := entry.Detail; d != nil {
			s.Reason = d.Reason
			if !maps.Equal(d.Preview, e.Preview) {
				s.Preview = d.Preview
			}
		}
		steps = append(steps, s)
	}
	return steps
}

func phraseFor(r audit.Record) string {
	switch {
	case len(r.Decisions) > 0 && r.Decisions[0].Modified:
		return "step.modified"
	case len(r.Decisions) > 0 && r.From == r.State:
		return "step.endorsed"
	case r.Act == "confirm" && r.Target != "":
		return "step.confirmed"
	case r.Act == "outcome_unknown":
		return "step.unknown"
	case r.Act == "settle" && r.From != r.State:
		return "step.settled." + string(r.State)
	case r.From != r.State:
		return "step." + string(r.State)
	default:
		return ""
	}
}

func personOf(actor string) string { return strings.TrimPrefix(actor, nilwire.OwnerPrefix) }
