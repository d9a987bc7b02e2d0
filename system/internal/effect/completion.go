package effect

import (
	"slices"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/verb"
)

// A Completion is an effect that has happened. Its JSON is part of the stored format.
type Completion struct {
	Outcome  verb.Outcome `json:"outcome"`
	ReadBack bool         `json:"read_back,omitzero"`
	Verified bool         `json:"verified,omitzero"`
}

// NewResult returns what the agent is told of an irreversible effect on sourceSystem.
func (c *Completion) NewResult(sourceSystem string) *nilwire.Result {
	result := &nilwire.Result{
		Claim:        c.computeClaim(),
		Changed:      !c.Outcome.Unchanged,
		Verified:     c.Verified,
		Source:       &nilwire.Source{System: sourceSystem, ReadAfterWrite: c.ReadBack},
		Data:         c.Outcome.Data,
		Gaps:         c.Outcome.Gaps,
		Compensation: &nilwire.Compensation{Reversibility: nilwire.Irreversible},
	}
	if entity := c.Outcome.Entity; entity != (nilwire.Entity{}) {
		result.Entity = &entity
	}
	return result
}

// computeClaim returns the most that the agent may claim. Success needs a read-back.
func (c *Completion) computeClaim() nilwire.Claim {
	switch {
	case c.Outcome.Unchanged:
		return nilwire.ClaimNone
	case !c.Verified:
		return nilwire.ClaimPartial
	case len(c.Outcome.Gaps) > 0:
		return nilwire.ClaimAskMissing
	default:
		return nilwire.ClaimSuccess
	}
}

// sanitizeOutcome copies o, and drops Data that is not a JSON object: the effect has
// happened, so it must be recorded regardless.
func sanitizeOutcome(o verb.Outcome) verb.Outcome {
	o.Data, o.Gaps = slices.Clone(o.Data), slices.Clone(o.Gaps)
	if len(o.Data) == 0 {
		o.Data = nil
	} else if jsonx.Parse(o.Data).RawObject() == nil {
		o.Data, o.Gaps = nil, append(o.Gaps, "data")
	}
	return o
}
