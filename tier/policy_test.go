package tier_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
)

func TestAPolicyComesBackFromItsTextAndItsVersionFollowsItsContent(t *testing.T) {
	p := tier.Policy{Tiers: map[string]tier.Tier{"a.b": tier.Low, "a.c": tier.High}, Rules: rules.Rules, Cooling: time.Hour}
	text, err := json.Marshal(p)
	require.NoError(t, err)
	again, err := tier.ParsePolicy(append([]byte("\ufeff"), text...))
	require.NoError(t, err)
	assert.Equal(t, p, again)

	version := func(p tier.Policy) string {
		v, err := p.Version()
		require.NoError(t, err)
		return v
	}
	assert.Equal(t, version(p), version(again))
	again.Rules[1].Above[0] = sar("500.01")
	assert.NotEqual(t, version(p), version(again))
}

func TestAWorkspaceCanOnlyTightenTheDeploymentsPolicy(t *testing.T) {
	deployment := tier.Policy{Rules: rules.Rules[:1], Cooling: time.Hour}
	both, err := deployment.With(tier.Policy{Rules: rules.Rules[1:], Cooling: tier.MinCooling})
	require.NoError(t, err)
	assert.Equal(t, tier.Policy{Rules: rules.Rules, Cooling: time.Hour}, both)

	_, err = deployment.With(tier.Policy{Tiers: map[string]tier.Tier{"a.b": tier.Low}})
	assert.ErrorContains(t, err, "only the deployment")
	assert.Equal(t, 300*time.Second, new(tier.Policy).CoolingDelay())
}

func TestAMistakeInAPolicyIsNamed(t *testing.T) {
	for text, problem := range map[string]string{
		`{"cooling_seconds": 299}`:                                 "at least 300 (line 1)",
		"{\"tiers\": {\n\"shop.*\": \"HIGH\"}}":                    "give one verb's name in full (line 2)",
		`{"cooling_seconds": 1e18}`:                                "out of range",
		`{"tiers": {"a.*": "HIGH"}}`:                               "give one verb's name",
		`{"tiers": {"a.b": "high"}}`:                               `"high" is not one of LOW, MEDIUM, HIGH, CRITICAL`,
		"{\"rules\": [\n{\"name\": \"r\"}]}":                       "either deny or give a tier (line 2)",
		`{"rules": [{"deny": true}]}`:                              "rules[0].name is missing",
		`{"rules": [{"name": "r", "verb": ["a.b"]}]}`:              "rules[0].verb is not a member",
		`{"rules": [{"name": "r", "verbs": ["*"], "deny": true}]}`: "neither a verb nor a profile",
		`{"rules": [{"name": "r", "deny": true, "above": [{"amount": "1,000", "currency": "SAR"}]}]}`: "thousands separator",
		`{"rules": [{"name": "r", "deny": true, "above": [{"amount": "1.000", "currency": "EUR"}]}]}`: "could be read as thousands",
		`{"rules": [{"name": "r", "deny": true, "above": [{"amount": -1, "currency": "SAR"}]}]}`:      "zero or more",
	} {
		_, err := tier.ParsePolicy([]byte(text))
		assert.ErrorContains(t, err, problem)
	}
}

func Example() {
	policy, err := tier.ParsePolicy([]byte(`{"rules": [
		{"name": "large refunds", "verbs": ["commerce.process_refund"],
		 "above": [{"amount": "2000.00", "currency": "SAR"}], "tier": "CRITICAL"}
	]}`))
	if err != nil {
		panic(err)
	}
	for _, amount := range []string{"200.00", "2500.00"} {
		verdict := policy.Evaluate(tier.Action{Verb: "commerce.process_refund", Floor: tier.High, Exposure: nilwire.MustMoney(amount, "SAR")})
		fmt.Printf("%v by %s %q\n", verdict.Tier, verdict.By, verdict.Rule)
	}
	// Output:
	// HIGH by verb ""
	// CRITICAL by rule "large refunds"
}
