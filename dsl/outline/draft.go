package outline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/validate"
)

// DryRun outlines a plan with the system's own preview of each action whose args
// are in the plan or its input. It runs no query, since one may be charged, and
// nothing that it proposes can be committed or approved.
//
// The error is a [*validate.RejectedError] for a plan with faults, and a
// [*nilwire.Refusal] for a grant that can do nothing.
func DryRun(ctx context.Context, speaker nilwire.Speaker, file []byte, input json.RawMessage) (Outline, error) {
	catalog, err := speaker.Catalog(ctx)
	if err != nil {
		return Outline{}, err
	}
	if catalog.Refusal != nil {
		return Outline{}, catalog.Refusal
	}
	d, err := newDraft(file, input, []nilwire.Catalog{catalog})
	if err != nil {
		return Outline{}, err
	}
	for i, n := range d.plan.Order {
		if step := &d.Steps[i]; n.Type == dsl.Action && len(step.Later) == 0 {
			if err := d.propose(ctx, speaker, n, step); err != nil {
				return Outline{}, fmt.Errorf("previewing %s: %w", n.ID, err)
			}
		}
	}
	return d.sumUp()
}

// A draft is an outline in the making.
type draft struct {
	Outline
	plans   validate.Plans
	catalog nilwire.Catalog
	input   any
}

func newDraft(file []byte, input json.RawMessage, catalogs []nilwire.Catalog) (*draft, error) {
	d := &draft{}
	verdict := d.plans.Check(file, input, catalogs...)
	if verdict.Plan == nil {
		return nil, verdict.Err()
	}
	plan := verdict.Plan
	d.Outline = Outline{Locale: plan.Locale, Money: []nilwire.Money{}, Approvals: []string{}, Warnings: verdict.Diagnostics, plan: plan}
	d.catalog = catalogs[slices.IndexFunc(catalogs, func(c nilwire.Catalog) bool { return c.Workspace == plan.Workspace.Value })]
	d.input, _ = jsonx.Tree(input) // it is nil or was checked
	for i, n := range plan.Order {
		step := Step{Node: n.ID, Type: n.Type, Text: d.wording().describe(n, d.known), Notes: d.wording().notes(n, plan.Order[i+1:])}
		if n.Call != nil {
			for ref := range n.Call.Args.Refs() {
				if _, known := d.known(ref); !known {
					step.Later = append(step.Later, ref.Text)
				}
			}
			verb, _ := d.catalog.Verb(n.Call.Verb.Value)
			step.Tier, step.Reversibility = verb.Tier, verb.Reversibility
		}
		d.Steps = append(d.Steps, step)
	}
	return d, nil
}

// known returns the value of a reference to the input.
func (d *draft) known(ref *dsl.Value) (any, bool) {
	if ref.Ref[0].Name != "input" || d.input == nil {
		return nil, false
	}
	return ref.Ref[1:].Find(d.input)
}

func (d *draft) propose(ctx context.Context, speaker nilwire.Speaker, n *dsl.Node, step *Step) error {
	verb, _ := d.catalog.Verb(n.Call.Verb.Value)
	hints := n.Call.Args.Fill(func(ref *dsl.Value) any { value, _ := d.known(ref); return value })
	proposal, err := speaker.DryRun(ctx, nilwire.Propose{Verb: n.Call.Verb.Value, Args: nilwire.Args(d.plans.Coerce(verb, hints))})
	if err != nil {
		return err
	}
	step.Refusal, step.Tier = proposal.Refusal, cmp.Or(proposal.Tier, step.Tier)
	step.Preview, _ = preview.In(proposal.Preview, d.Locale)

	largest := map[string]nilwire.Money{}
	facts, _ := jsonx.Tree(proposal.Resolved) // a refusal has none
	findAmounts(facts, largest)
	for _, currency := range slices.Sorted(maps.Keys(largest)) {
		step.Amounts = append(step.Amounts, largest[currency])
	}
	return nil
}

func findAmounts(fact any, largest map[string]nilwire.Money) {
	switch fact := fact.(type) {
	case []any:
		for _, item := range fact {
			findAmounts(item, largest)
		}
	case map[string]any:
		currency, _ := fact["currency"].(string)
		if amount, err := nilwire.ParseMoney(fmt.Sprint(fact["amount"]), currency); err == nil && amount.Abs().Minor() > largest[currency].Minor() {
			largest[currency] = amount.Abs()
		}
		for _, member := range fact {
			findAmounts(member, largest)
		}
	}
}

func (d *draft) sumUp() (Outline, error) {
	amounts := map[string]map[string]int64{} // in minor units, by currency and then by node
	for _, step := range d.Steps {
		if step.Tier.NeedsApproval() {
			d.Approvals = append(d.Approvals, step.Node)
		}
		if step.Type == dsl.Action && step.Reversibility != nilwire.Reversible && step.Reversibility != nilwire.Compensable {
			d.FirstIrreversible = cmp.Or(d.FirstIrreversible, step.Node)
		}
		for _, amount := range step.Amounts {
			if amounts[amount.Currency()] == nil {
				amounts[amount.Currency()] = map[string]int64{}
			}
			amounts[amount.Currency()][step.Node] = amount.Minor()
		}
	}
	d.MostActions = d.plan.Most(func(n *dsl.Node) int64 {
		if n.Type == dsl.Action {
			return 1
		}
		return 0
	})
	for _, currency := range slices.Sorted(maps.Keys(amounts)) {
		most := d.plan.Most(func(n *dsl.Node) int64 { return amounts[currency][n.ID] })
		total, err := nilwire.MinorUnits(most, currency)
		if err != nil || most == math.MaxInt64 {
			return Outline{}, fmt.Errorf("the plan's amounts in %s add up to more than 18 digits, which cannot be shown", currency)
		}
		d.Money = append(d.Money, total)
	}
	return d.Outline, nil
}
