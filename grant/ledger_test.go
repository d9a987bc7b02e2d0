package grant_test

import (
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

var noon = time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC)

func with(budgets ...grant.Budget) *grant.Grant { return &grant.Grant{ID: "g", Budgets: budgets} }

func TestEveryWriteNeedsABudgetThatCoversItAndEveryOneThatAppliesIsCharged(t *testing.T) {
	var l grant.Ledger
	actions, money, quota := grant.Actions(1, grant.Day), grant.Money(sar("10"), grant.Day), grant.Quota("sms", 5, grant.Day)
	paid, counted := grant.Cost{Exposure: sar("-10")}, grant.Cost{Quota: "sms"}

	assert.Equal(t, nilwire.CodeBudgetExhausted, code(l.Fits(with(money, quota), grant.Cost{}, noon)))
	assert.Equal(t, nilwire.CodeBudgetExhausted, code(l.Fits(with(actions, quota), paid, noon)))
	assert.Equal(t, nilwire.CodeBudgetExhausted, code(l.Fits(with(money), grant.Cost{Exposure: nilwire.MustMoney("0", "USD")}, noon)))
	assert.Equal(t, nilwire.CodeQuotaExhausted, code(l.Fits(with(actions, money), counted, noon)))
	assert.Nil(t, l.Fits(with(money), paid, noon))
	assert.Nil(t, l.Fits(with(quota), counted, noon))

	all := with(actions, money, quota)
	_, refusal := l.Reserve(all, grant.Cost{Exposure: sar("4"), Quota: "sms"}, noon)
	require.Nil(t, refusal)
	_, refusal = l.Reserve(all, grant.Cost{Exposure: sar("1"), Quota: "sms"}, noon)
	assert.Equal(t, `the action budget of grant "g" has 0 left of 1 for the day, and this needs 1; it resets at 2027-02-01T00:00:00Z`, refusal.Message)
	_, refusal = l.Reserve(all, grant.Cost{Quota: "sms", Read: true}, noon)
	require.Nil(t, refusal, "a read is not an action")

	var left []string
	for _, b := range l.Balances(all, noon) {
		left = append(left, b.Left.String())
	}
	assert.Equal(t, []string{"0", "6.00", "3"}, left)
}

func TestAWindowEndsWithTheLocalCalendars(t *testing.T) {
	for _, c := range []struct {
		zone     string
		window   grant.Window
		now, end string
	}{
		{"Asia/Kolkata", grant.Hour, "2027-01-31T10:59:59+05:30", "2027-01-31T11:00:00+05:30"},
		{"Asia/Riyadh", grant.Month, "2026-12-31T23:30:00+03:00", "2027-01-01T00:00:00+03:00"},
		{"America/New_York", grant.Hour, "2026-11-01T01:30:00-04:00", "2026-11-01T01:00:00-05:00"},
		{"America/New_York", grant.Day, "2026-11-01T00:00:00-04:00", "2026-11-02T00:00:00-05:00"},
		{"America/Santiago", grant.Day, "2024-09-07T23:30:00-04:00", "2024-09-08T01:00:00-03:00"}, // no midnight
		{"Africa/Cairo", grant.Day, "2024-04-25T23:30:00+02:00", "2024-04-26T01:00:00+03:00"},
		{"America/Asuncion", grant.Month, "2023-09-30T23:30:00-04:00", "2023-10-01T01:00:00-03:00"},
	} {
		zone, err := time.LoadLocation(c.zone)
		require.NoError(t, err)
		now, err := time.Parse(time.RFC3339, c.now)
		require.NoError(t, err)

		var l grant.Ledger
		g := with(grant.Actions(1, c.window))
		_, _ = l.Reserve(g, grant.Cost{}, now.In(zone))
		end := l.Balances(g, now.In(zone))[0].ResetsAt
		assert.Equal(t, c.end, end.Format(time.RFC3339))
		assert.NotNil(t, l.Fits(g, grant.Cost{}, end.Add(-time.Nanosecond)))
		assert.NotNil(t, l.Fits(g, grant.Cost{}, now.AddDate(0, -2, 0)), "a clock that steps back frees nothing")
		assert.Nil(t, l.Fits(g, grant.Cost{}, end))
	}
}

func TestHugeAmountsDoNotWrap(t *testing.T) {
	most, err := nilwire.MinorUnits(math.MaxInt64, "SAR")
	require.NoError(t, err)
	var l grant.Ledger
	for day := range 3 {
		now := noon.AddDate(0, 0, day)
		_, refusal := l.Reserve(with(grant.Money(most, grant.Day)), grant.Cost{Exposure: most}, now)
		require.Nil(t, refusal)
		assert.NotNil(t, l.Fits(with(grant.Money(most, grant.Lifetime)), grant.Cost{Exposure: sar("0.01")}, now))
	}
}

// The model keeps every hold, and adds up those of the present day.
func TestALedgerAgreesWithTheWholeHistory(t *testing.T) {
	type spend struct {
		hold   grant.Hold
		day    int
		amount int64
	}
	random, g, now := rand.New(rand.NewPCG(3, 4)), with(grant.Money(sar("10"), grant.Day)), noon
	var (
		l       grant.Ledger
		history []spend
	)
	for range 3000 {
		now = now.Add(time.Duration(random.IntN(180)) * time.Minute)
		if i := len(history) - 1 - random.IntN(12); i >= 0 {
			l.Release(roundTrip(t, history[i].hold))
			history[i] = spend{}
		}
		var today int64
		for _, s := range history[max(len(history)-100, 0):] {
			if s.day == now.YearDay() {
				today += s.amount
			}
		}
		amount, err := nilwire.MinorUnits(random.Int64N(400), "SAR")
		require.NoError(t, err)
		hold, refusal := l.Reserve(g, grant.Cost{Exposure: amount}, now)
		require.Equal(t, today+amount.Minor() <= 1000, refusal == nil)
		if refusal == nil {
			history = append(history, spend{hold, now.YearDay(), amount.Minor()})
		}
		stored, err := roundTrip(t, l).MarshalBinary()
		require.NoError(t, err)
		l = grant.Ledger{}
		require.NoError(t, l.UnmarshalBinary(stored))
	}
}

func TestALedgerThatIsCutShortIsRefused(t *testing.T) {
	var l grant.Ledger
	_, refusal := l.Reserve(with(grant.Actions(1, grant.Day)), grant.Cost{}, noon)
	require.Nil(t, refusal)
	stored, err := l.MarshalBinary()
	require.NoError(t, err)
	for size := 2; size < len(stored); size++ {
		assert.Error(t, l.UnmarshalBinary(stored[:size]), "%d bytes", size)
	}
	assert.Error(t, l.UnmarshalBinary(nil))
}

func roundTrip[T any](t *testing.T, value T) (again T) {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &again))
	return again
}

func decision() func() *nilwire.Refusal {
	g, l, v, cost := fullGrant, new(grant.Ledger), grant.Verb{Name: "commerce.process_refund"}, grant.Cost{Exposure: sar("30")}
	g.Audience, g.Revoked = grant.Automation, false
	_, _ = l.Reserve(&g, cost, noon)
	return func() *nilwire.Refusal { return cmp.Or(g.Live(noon), g.Allows(v, false), l.Fits(&g, cost, noon)) }
}

func TestACheckThatPassesAllocatesNothing(t *testing.T) {
	decide := decision()
	require.Nil(t, decide())
	assert.Zero(t, testing.AllocsPerRun(10, func() { _ = decide() }))
}

func BenchmarkScopeAndBudget(b *testing.B) {
	decide := decision()
	for b.Loop() {
		_ = decide()
	}
}
