package tier

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// MinCooling is the least time for which an approved CRITICAL action can still be aborted.
const MinCooling = 300 * time.Second

// DefaultSensitive is for how long, at least, a sensitive read raises outbound actions.
const DefaultSensitive = 24 * time.Hour

// A Policy is what a deployment, or the owner of a workspace, adds to the tiers
// that verbs declare. The zero Policy adds nothing.
type Policy struct {
	// Tiers sets a verb's tier, anywhere at or above its floor. Only a
	// deployment's policy has them.
	Tiers map[string]Tier

	// Rules deny actions or raise their tiers. Adding one never lowers a tier.
	Rules []Rule

	// Quorums hold for every action at a tier or above it.
	Quorums map[Tier][]Quorum

	// Sensitive lengthens the time after a sensitive read in which an outbound
	// action is at least HIGH, in whole seconds. Zero means [DefaultSensitive].
	Sensitive time.Duration

	// Cooling lengthens the delay of CRITICAL actions, in whole seconds.
	// Zero means [MinCooling].
	Cooling time.Duration
}

// CoolingDelay returns how long an approved CRITICAL action waits.
func (p *Policy) CoolingDelay() time.Duration { return max(p.Cooling, MinCooling) }

// Validate returns an error that names the first mistake in the policy.
func (p *Policy) Validate() error {
	if err := cmp.Or(
		checkDuration("the cooling delay", p.Cooling, MinCooling),
		checkDuration("the time after a sensitive read", p.Sensitive, DefaultSensitive),
	); err != nil {
		return err
	}
	for _, at := range slices.Sorted(maps.Keys(p.Quorums)) {
		for _, q := range p.Quorums[at] {
			if err := q.validate(at); err != nil {
				return fmt.Errorf("policy: %w", err)
			}
		}
	}
	for _, verb := range slices.Sorted(maps.Keys(p.Tiers)) {
		if t := p.Tiers[verb]; !nilwire.IsVerbName(verb) || t < Low || t > Critical {
			return fmt.Errorf("policy: tiers has %s at %v; give one verb's name and a tier", jsonx.Quote(verb), t)
		}
	}
	for i := range p.Rules {
		if err := p.Rules[i].validate(); err != nil {
			return fmt.Errorf("policy: rules[%d] %s: %w", i, jsonx.Quote(p.Rules[i].Name), err)
		}
	}
	return nil
}

func checkDuration(what string, d, least time.Duration) error {
	if d != 0 && (d < least || d%time.Second != 0) {
		return fmt.Errorf("policy: %s is %v; give whole seconds, and at least %v", what, d, least)
	}
	return nil
}

// With returns a deployment's policy as tightened by a workspace's.
func (p *Policy) With(workspace Policy) (Policy, error) {
	if len(workspace.Tiers) > 0 {
		return Policy{}, errors.New("policy: only the deployment sets a verb's tier; a workspace raises it with a rule")
	}
	var quorums map[Tier][]Quorum
	if len(p.Quorums)+len(workspace.Quorums) > 0 {
		quorums = map[Tier][]Quorum{}
		for _, t := range []Tier{High, Critical} {
			if both := slices.Concat(p.Quorums[t], workspace.Quorums[t]); len(both) > 0 {
				quorums[t] = both
			}
		}
	}
	return Policy{
		Tiers:     p.Tiers,
		Quorums:   quorums,
		Sensitive: max(p.Sensitive, workspace.Sensitive),
		Rules:     slices.Concat(p.Rules, workspace.Rules),
		Cooling:   max(p.Cooling, workspace.Cooling),
	}, workspace.Validate()
}

// Version returns the hash of the policy's JSON. The audit trail keeps that
// text under it, so a version always resolves to the whole policy.
func (p *Policy) Version() (string, error) {
	text, err := p.MarshalJSON()
	return digest.Of(text), err
}
