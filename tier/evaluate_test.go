package tier_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
)

func sar(amount string) nilwire.Money { return nilwire.MustMoney(amount, "SAR") }

var invoice = tier.Action{
	Verb: "services.create_invoice", Floor: tier.Low, Tier: tier.Medium,
	Thresholds: []tier.Threshold{{Above: sar("5000"), Tier: tier.Critical}, {Above: sar("1000"), Tier: tier.High}},
}

func moving(amount nilwire.Money) tier.Action {
	a := invoice
	a.Exposure = amount
	return a
}

func TestThresholdsTakeTheMagnitudeAndAnUnlistedCurrencyTakesTheHighest(t *testing.T) {
	for amount, want := range map[nilwire.Money]tier.Tier{
		{}: tier.Medium, sar("1000"): tier.Medium, sar("1000.01"): tier.High, sar("-1000.01"): tier.High,
		sar("5000"): tier.High, sar("5000.01"): tier.Critical, nilwire.MustMoney("1", "USD"): tier.Critical,
	} {
		assert.Equal(t, want, new(tier.Policy).Evaluate(moving(amount)).Tier, "%v", amount)
	}
}

func TestADeploymentSetsATierAtOrAboveTheFloor(t *testing.T) {
	p, a := tier.Policy{Tiers: map[string]tier.Tier{invoice.Verb: tier.Low}}, invoice
	assert.Equal(t, tier.Verdict{Tier: tier.Low, By: tier.ByDeployment}, p.Evaluate(a))
	assert.Equal(t, tier.Verdict{Tier: tier.High, By: tier.ByThreshold}, p.Evaluate(moving(sar("2000"))))
	a.Reversal = true
	assert.Equal(t, tier.Verdict{Tier: tier.Medium, By: tier.ByVerb}, p.Evaluate(a))
	a.Reversal, a.Floor = false, tier.High
	assert.Equal(t, tier.High, p.Evaluate(a).Tier)
}

var rules = tier.Policy{Rules: []tier.Rule{
	{Name: "partners", Origins: []string{"partner"}, Tier: tier.High},
	{Name: "large", Verbs: []string{"services.*"}, Above: []nilwire.Money{sar("500"), nilwire.MustMoney("100", "USD")}, Tier: tier.High},
	{Name: "no partner mail", Verbs: []string{"services.send_followup"}, Origins: []string{"partner"}, Deny: true},
}}

func TestARuleAppliesWhenAllOfItsConditionsAreMet(t *testing.T) {
	for _, c := range []struct {
		action tier.Action
		rule   string
		denied bool
	}{
		{tier.Action{Verb: "services.send_followup"}, "", false},
		{tier.Action{Verb: "services.send_followup", Origin: "partner"}, "no partner mail", true},
		{tier.Action{Verb: "commerce.sell", Origin: "partner"}, "partners", false},
		{tier.Action{Verb: "commerce.sell", Exposure: sar("501")}, "", false},
		{tier.Action{Verb: "services.bill", Exposure: sar("500")}, "", false},
		{tier.Action{Verb: "services.bill", Exposure: sar("-501")}, "large", false},
		{tier.Action{Verb: "services.bill", Exposure: nilwire.MustMoney("1", "EUR")}, "large", false},
	} {
		v := rules.Evaluate(c.action)
		assert.Equal(t, []any{c.rule, c.denied}, []any{v.Rule, v.Denied}, "%+v", c.action)
	}
}

func TestAddingARuleNeverLowersATierOrLiftsADenial(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	amount := func() nilwire.Money {
		m, err := nilwire.MinorUnits(random.Int64N(1_000_000), []string{"SAR", "USD"}[random.IntN(2)])
		require.NoError(t, err)
		return m
	}
	for range 2000 {
		a, p := moving(amount()), tier.Policy{}
		a.Origin = []string{"", "partner"}[random.IntN(2)]
		a.Facts = [][]byte{[]byte(`{"n": 1}`), []byte(`{"n": 9}`), []byte(`{}`)}[random.IntN(3)]
		for range 4 {
			before, rule := p.Evaluate(a), rules.Rules[random.IntN(2)]
			rule.Above, rule.Tier = []nilwire.Money{amount()}, tier.Tier(random.IntN(5))
			rule.Deny = rule.Tier == 0
			rule.When = []string{"", "", "$.n > 5"}[random.IntN(3)]
			if rule.Tier.NeedsApproval() {
				rule.Quorum.Approvers = random.IntN(4)
			}
			p.Rules = slices.Insert(p.Rules, random.IntN(len(p.Rules)+1), rule)
			after := p.Evaluate(a)
			require.True(t, after.Denied || !before.Denied && after.Tier >= before.Tier, "%+v under %+v", a, p)
			require.True(t, after.Denied || !after.Require(before.Quorums...), "a quorum is lost: %+v under %+v", a, p)
		}
	}
}

func TestEvaluatingAllocatesNothing(t *testing.T) {
	a := moving(sar("700"))
	assert.Zero(t, testing.AllocsPerRun(10, func() { rules.Evaluate(a) }))
}

func BenchmarkEvaluate(b *testing.B) {
	a := moving(sar("700"))
	for b.Loop() {
		rules.Evaluate(a)
	}
}
