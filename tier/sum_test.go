package tier_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
)

type book map[string]tier.Tally

func (b book) Tally(account string) (tier.Tally, error)    { return b[account], nil }
func (b book) SetTally(account string, t tier.Tally) error { b[account] = t; return nil }

func TestASumCountsItsWholeWindowAndLittleMoreInFixedSpace(t *testing.T) {
	const window = 1000
	p := tier.Policy{Rules: []tier.Rule{{Name: "sum", Above: []nilwire.Money{sar("1")}, Sum: tier.Sum{Per: tier.PerGrant, Seconds: window}, Tier: tier.High}}}
	var (
		random = rand.New(rand.NewPCG(7, 8))
		b      = book{}
		times  []int64
		now    = int64(1_800_000_000)
	)
	for range 2000 {
		now += random.Int64N(40)
		times = append(times, now)
		var least, most int64
		for _, at := range times {
			if now-at <= window {
				least++
			}
			if now-at <= window+window/24+1 {
				most++
			}
		}
		a := moving(sar("-0.01"))
		shares, err := p.Weigh(&a, tier.Parties{Grant: "g"}, nil, time.Unix(now, 0), b)
		require.NoError(t, err)
		require.True(t, least <= shares[0].Total && shares[0].Total <= most, "%d is not from %d to %d", shares[0].Total, least, most)
		_, err = tier.Post(b, nil, shares, time.Unix(now, 0))
		require.NoError(t, err)
		require.LessOrEqual(t, len(b[shares[0].Account]), 26)
	}
}

func TestAMistakeInARulesOptionsHasItsLine(t *testing.T) {
	for members, want := range map[string]string{
		`"when": "$.a > 1", "deny": true`:                        "must name its verbs",
		`"verbs": ["a.b"], "when": "", "deny": true`:             "is empty",
		`"verbs": ["a.b"], "when": "1 < true", "deny": true`:     "1 < true",
		`"sum": {"per": "grant", "seconds": 60}, "deny": true`:   "no amount",
		`"sum": {"per": "agent", "seconds": 60}, "deny": true`:   "counterparty",
		`"quorum": {"approvers": 2}, "tier": "MEDIUM"`:           "HIGH or CRITICAL",
		`"quorum": {"approvers": 0}, "tier": "HIGH"`:             "from 1 to 32",
		`"quorum": {"approvers": 1, "role": ""}, "tier": "HIGH"`: "is empty",
	} {
		_, err := tier.ParsePolicy([]byte("{\"rules\": [\n{\"name\": \"r\", " + members + "}]}"))
		assert.ErrorContains(t, err, want, members)
		assert.ErrorContains(t, err, "line 2", members)
	}
}
