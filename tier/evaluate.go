package tier

import (
	"cmp"
	"encoding/json"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Tier grades an action by its consequence.
type Tier = nilwire.Tier

// The tiers, from least to most.
const (
	Low      = nilwire.Low      // runs at once
	Medium   = nilwire.Medium   // runs at once, and the owner is told
	High     = nilwire.High     // waits for the owner's approval
	Critical = nilwire.Critical // waits for approval, then for a cooling delay
)

// A Threshold gives at least Tier to an action that moves more than Above.
type Threshold struct {
	Above nilwire.Money `json:"above"`
	Tier  Tier          `json:"tier"`
}

// An Action is all that a policy looks at. With the policy, it determines the
// verdict, so an audit record that holds it can be judged again.
type Action struct {
	Verb string `json:"verb"`

	// Floor, Tier and Thresholds are as the verb declares them.
	Floor      Tier        `json:"floor,omitzero"`
	Tier       Tier        `json:"tier,omitzero"`
	Thresholds []Threshold `json:"thresholds,omitempty"`

	// Exposure is the money that the action moves, if any. Only its magnitude counts.
	Exposure nilwire.Money `json:"exposure,omitzero"`

	// Origin is the grant's.
	Origin string `json:"origin,omitempty"`

	// Reversal marks an undo. Its tier is set by the effect that it undoes, so
	// the deployment's tier for its verb does not apply.
	Reversal bool `json:"reversal,omitzero"`

	// Facts are a JSON object. An audit record has them in its detail.
	Facts json.RawMessage `json:"-"`

	// Bare marks a read, or a verb that is only being described. It has no
	// facts, so no rule on facts applies to it.
	Bare bool `json:"bare,omitzero"`

	// Sums are the running totals with this action, in minor units. See [Policy.Weigh].
	Sums map[string]int64 `json:"sums,omitempty"`

	// After, for an outbound verb, is the latest sensitive read in its grant's tree.
	After *Read `json:"after,omitzero"`
}

// A Read is a query of a sensitive verb.
type Read struct {
	Verb  string    `json:"verb"`
	Grant string    `json:"grant"`
	Time  time.Time `json:"time"`

	// Record is its index in the audit trail.
	Record int64 `json:"record"`

	// SecondsAgo is how long before the action it was.
	SecondsAgo int64 `json:"seconds_ago,omitzero"`
}

// A Stage is a step of evaluation.
type Stage string

// The stages, in order.
const (
	ByVerb       Stage = "verb"
	ByDeployment Stage = "deployment"
	ByThreshold  Stage = "threshold"
	ByRead       Stage = "read"
	ByRule       Stage = "rule"
)

// A Verdict is a policy's answer, with its reason.
type Verdict struct {
	Tier   Tier `json:"tier"`
	Denied bool `json:"denied,omitzero"`

	// By is the stage that denied the action or first reached its tier.
	By Stage `json:"by"`

	// Rule is the name of the rule, if a rule did.
	Rule string `json:"rule,omitempty"`

	// Undecidable says that the rule denied it because its When could not be evaluated.
	Undecidable bool `json:"undecidable,omitzero"`

	// After is the sensitive read that makes an outbound action at least HIGH.
	After *Read `json:"after,omitzero"`

	// Quorums are whose approvals it needs. With none, any one owner's will do.
	Quorums []Quorum `json:"quorums,omitempty"`
}

// Evaluate gives an action its tier, or denies it. The tier is never below the floor.
func (p *Policy) Evaluate(a Action) Verdict {
	v := Verdict{Tier: max(cmp.Or(a.Tier, Low), a.Floor), By: ByVerb}
	if set := p.Tiers[a.Verb]; set != 0 && !a.Reversal {
		v = Verdict{Tier: max(set, a.Floor), By: ByDeployment}
	}
	if t := byAmount(a.Thresholds, a.Exposure); t > v.Tier {
		v = Verdict{Tier: t, By: ByThreshold}
	}
	if a.After != nil && a.After.SecondsAgo < int64(cmp.Or(p.Sensitive, DefaultSensitive)/time.Second) {
		v.After = a.After
		v.raise(High, ByRead, "")
	}
	for i := range p.Rules {
		r := &p.Rules[i]
		switch selected, err := r.selects(&a); {
		case err == nil && (!selected || !r.exceeded(&a)):
		case err != nil || r.Deny:
			return Verdict{Tier: v.Tier, Denied: true, By: ByRule, Rule: r.Name, Undecidable: err != nil}
		default:
			v.raise(r.Tier, ByRule, r.Name)
			v.Require(r.Quorum)
		}
	}
	for t := High; t <= v.Tier; t++ {
		v.Require(p.Quorums[t]...)
	}
	return v
}

func (v *Verdict) raise(to Tier, by Stage, rule string) {
	if to > v.Tier {
		v.Tier, v.By, v.Rule = to, by, rule
	}
}

// byAmount returns the highest tier whose threshold the exposure passes.
// Currencies are never converted, so one with no threshold passes them all.
func byAmount(thresholds []Threshold, exposure nilwire.Money) Tier {
	var passed, highest Tier
	unlisted := exposure.Currency() != ""
	for _, t := range thresholds {
		highest = max(highest, t.Tier)
		if t.Above.Currency() == exposure.Currency() {
			unlisted = false
			if exposure.Abs().Minor() > t.Above.Minor() {
				passed = max(passed, t.Tier)
			}
		}
	}
	if unlisted {
		return highest
	}
	return passed
}
