package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/cedar-policy/cedar-go"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/tier"
)

// A decider gives the tier of the i-th of amounts, or zero if it is refused.
type decider func(i int) tier.Tier

// Each side decides these in turn, for a grant that has 9,000 SAR left.
var (
	amounts = []string{"19.99", "1000.01", "5000.01", "9000.01"}
	wanted  = []tier.Tier{tier.Low, tier.High, tier.Critical, 0}
)

func ourDecider() decider {
	var (
		g       = agentGrant()
		ledger  grant.Ledger
		now     = time.Now()
		policy  = tier.Policy{Rules: []tier.Rule{{Name: "partners", Origins: []string{"partner"}, Deny: true}}}
		v       = payVerb(action)
		access  = grant.Verb{Name: v.Name}
		actions []tier.Action
	)
	g.Budgets = []grant.Budget{grant.Money(sar("10000"), grant.Month)}
	_, _ = ledger.Reserve(&g, grant.Cost{Exposure: sar("1000")}, now) // if it failed, the last amount would show that
	for _, amount := range amounts {
		actions = append(actions, tier.Action{Verb: v.Name, Floor: v.Floor, Thresholds: v.Thresholds, Exposure: sar(amount)})
	}
	return func(i int) tier.Tier {
		if g.Live(now) != nil || g.Allows(access, false) != nil || ledger.Fits(&g, grant.Cost{Exposure: actions[i].Exposure}, now) != nil {
			return 0
		}
		if verdict := policy.Evaluate(actions[i]); !verdict.Denied {
			return verdict.Tier
		}
		return 0
	}
}

const cedarRules = `
permit (principal, action, resource) when { principal.scopes.contains(context.profile) };
permit (principal, action, resource) when { principal.scopes.contains(context.profile) && context.amount > 100000 };
permit (principal, action, resource) when { principal.scopes.contains(context.profile) && context.amount > 500000 };
forbid (principal, action, resource) when { principal.revoked || principal.spent + context.amount > principal.limit };
forbid (principal, action, resource) when { principal.origin == "partner" };`

func cedarDecider() (decider, error) {
	rules, err := cedar.NewPolicySetFromBytes("rules.cedar", []byte(cedarRules))
	agent := cedar.NewEntityUID("Grant", agentID)
	entities := cedar.EntityMap{agent: {UID: agent, Attributes: cedar.NewRecord(cedar.RecordMap{
		"scopes": cedar.NewSet(cedar.String("billing")), "revoked": cedar.False, "origin": cedar.String(""),
		"spent": cedar.Long(1000_00), "limit": cedar.Long(10000_00),
	})}}
	var requests []cedar.Request
	for _, amount := range amounts {
		requests = append(requests, cedar.Request{
			Principal: agent, Action: cedar.NewEntityUID("Action", "billing.pay"), Resource: cedar.NewEntityUID("Workspace", workspace),
			Context: cedar.NewRecord(cedar.RecordMap{"profile": cedar.String("billing"), "amount": cedar.Long(sar(amount).Minor())}),
		})
	}
	return func(i int) tier.Tier {
		if decision, why := cedar.Authorize(rules, entities, requests[i]); decision == cedar.Allow {
			return wanted[len(why.Reasons)-1] // each threshold that is passed adds a reason
		}
		return 0
	}, err
}

// measureDecision checks that the sides agree on every amount, and times those that
// are allowed. A refusal of ours writes a message, and so allocates.
func measureDecision(p pace) (result, error) {
	peer, err := cedarDecider()
	if err != nil {
		return result{}, err
	}
	var rates [2]samples
	for range p.rounds {
		for s, decide := range []decider{ourDecider(), peer} {
			if got := []tier.Tier{decide(0), decide(1), decide(2), decide(3)}; !slices.Equal(got, wanted) {
				return result{}, fmt.Errorf("decision: side %d gives %v, and should give %v", s, got, wanted)
			}
			n, start := 0, time.Now()
			for ; n%1000 != 0 || time.Since(start) < p.each/3; n++ {
				decide(n % 3)
			}
			rates[s].rates = append(rates[s].rates, float64(n)/time.Since(start).Seconds())
		}
	}
	ours := rates[0].rate()
	return result{Name: "decision", Ours: ours, Peer: rates[1].rate(), Ratio: ours / rates[1].rate(), Setup: "cedar-go"}, nil
}
