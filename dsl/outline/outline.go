package outline

import (
	"encoding/json"

	"github.com/nilscript-go/nilscript/dsl"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/validate"
)

// An Outline is an admitted plan, step by step, and the most that it can come to.
type Outline struct {
	Locale string `json:"locale"`

	// Steps are in an order in which they could run.
	Steps []Step `json:"steps"`

	// MostActions is the most that one run can commit, not counting its undoing.
	MostActions int64 `json:"most_actions"`

	// Money has, for each currency, the most that one run's Amounts can add up to.
	// It leaves out the steps whose args come later. Only a dry run knows any.
	Money []nilwire.Money `json:"money"`

	// Approvals are the steps that will wait for the owner. Another may too, if an
	// amount that comes later raises its tier.
	Approvals []string `json:"approvals"`

	// FirstIrreversible is the first step that is not known to have an undo, if any.
	FirstIrreversible string `json:"first_irreversible,omitempty"`

	// Warnings are the diagnostics that did not reject the plan.
	Warnings []validate.Diagnostic `json:"warnings"`

	plan *dsl.Plan
}

// A Step is one node of the plan.
type Step struct {
	Node string   `json:"node"`
	Type dsl.Type `json:"type"`

	// Text says what the step does, and Notes where it leads and how it can fail.
	Text  string   `json:"text"`
	Notes []string `json:"notes,omitempty"`

	// Later lists the references in its args whose values only the run will have.
	Later []string `json:"later,omitempty"`

	// Tier is an action's least or, if it has a Preview, its real one.
	Tier          nilwire.Tier          `json:"tier,omitzero"`
	Reversibility nilwire.Reversibility `json:"reversibility,omitempty"`

	// Preview or Refusal is the system's answer in a dry run. The records may be
	// otherwise once the steps before this one have run.
	Preview string           `json:"preview,omitempty"`
	Refusal *nilwire.Refusal `json:"refusal,omitzero"`

	// Amounts has the largest that the Preview shows in each currency. The money
	// that the action moves is among those shown, so it is no more than this.
	Amounts []nilwire.Money `json:"amounts,omitempty"`
}

// Of outlines a plan against the catalog of the workspace that it names. The
// arguments are as for [validate.Plans.Check], and the error is its verdict's.
func Of(file []byte, input json.RawMessage, catalogs ...nilwire.Catalog) (Outline, error) {
	d, err := newDraft(file, input, catalogs)
	if err != nil {
		return Outline{}, err
	}
	return d.sumUp()
}
