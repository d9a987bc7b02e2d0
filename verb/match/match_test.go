package match_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/verb/match"
)

type everyone struct{}

func (everyone) Reaches(string) bool { return true }

type customer string

func (c customer) Reaches(subject string) bool { return subject == string(c) }

var records = []match.Record{
	{ID: "c1", Name: "أحمد"},
	{ID: "c2", Name: "أحمد الغامدي"},
	{ID: "c2", Name: "Ahmed Al-Ghamdi"},
	{ID: "c3", Name: "Sara Noor", Subject: "sara"},
	{ID: "c4", Name: "SARA NOOR", Subject: "other"},
	{ID: "c5", Name: "c1"},
	{ID: "c6", Name: "Noor Trading", Subject: "other"},
	{ID: "c7", Name: "..."},
}

func refusalOf(t *testing.T, reach match.Reach, hint string, among []match.Record) *nilwire.Refusal {
	t.Helper()
	record, err := match.One(reach, "customer", hint, among)
	var refusal *nilwire.Refusal
	require.ErrorAs(t, err, &refusal)
	assert.Zero(t, record)
	assert.Equal(t, "customer", refusal.Field)
	return refusal
}

func TestAnIDOrOneWholeNameResolvesToTheStoredRecord(t *testing.T) {
	for hint, want := range map[string]int{"c1": 0, "احمد": 0, "أَحْمَد غامدي": 1, "ahmed al ghamdi": 2, "c7": 7} {
		record, err := match.One(everyone{}, "customer", hint, records)
		require.NoError(t, err, hint)
		assert.Equal(t, records[want], record)
	}
}

func TestTwoWholeNamesAreAmbiguousEvenIfOneIsSpeltExactly(t *testing.T) {
	refusal := refusalOf(t, everyone{}, "Sara Noor", records)
	assert.Equal(t, nilwire.CodeAmbiguous, refusal.Code)
	assert.Equal(t, []nilwire.Candidate{{ID: "c4", Name: "SARA NOOR", Source: "name"}, {ID: "c3", Name: "Sara Noor", Source: "name"}}, refusal.Candidates)
}

func TestANearMissIsOfferedAndNeverPicked(t *testing.T) {
	for _, hint := range []string{"trading", "Trading Noor", "C6"} {
		refusal := refusalOf(t, everyone{}, hint, records)
		assert.Equal(t, nilwire.CodeUnresolved, refusal.Code)
		assert.Equal(t, []nilwire.Candidate{{ID: "c6", Name: "Noor Trading", Source: "partial"}}, refusal.Candidates)
	}
	assert.Equal(t, nilwire.CodeAmbiguous, refusalOf(t, everyone{}, "noor", records).Code)
}

func TestARecordWithTwoNamesCountsOnce(t *testing.T) {
	record, err := match.One(everyone{}, "customer", "cafe", []match.Record{{ID: "1", Name: "Café"}, {ID: "1", Name: "Cafe"}})
	require.NoError(t, err)
	assert.Equal(t, "1", record.ID)
}

func TestPartOfAWordOrNothingMatchesNothing(t *testing.T) {
	for _, hint := range []string{"trad", "", "  ", "...", "\u200b", "\u0640"} {
		refusal := refusalOf(t, everyone{}, hint, append([]match.Record{{}}, records...))
		assert.Equal(t, nilwire.CodeUnresolved, refusal.Code)
		assert.Empty(t, refusal.Candidates)
	}
}

func TestRecordsOutOfReachLeaveNoTrace(t *testing.T) {
	own, err := match.One(customer("sara"), "customer", "sara noor", records)
	require.NoError(t, err)
	assert.Equal(t, "c3", own.ID)

	for _, hint := range []string{"c4", "C4", "Noor Trading", "noor"} {
		assert.Equal(t, refusalOf(t, customer("sara"), hint, []match.Record{own}), refusalOf(t, customer("sara"), hint, records))
	}
}

func TestCandidatesAreFewAndDoNotDependOnTheBackendsOrder(t *testing.T) {
	many := names(30)
	forward := refusalOf(t, everyone{}, "trading", many)
	slices.Reverse(many)
	assert.Equal(t, forward, refusalOf(t, everyone{}, "trading", many))
	assert.Len(t, forward.Candidates, nilwire.MaxCandidates)
	assert.Contains(t, forward.Message, "matches 15 records")
}

func TestAHintStaysShortTextInAMessage(t *testing.T) {
	message := refusalOf(t, everyone{}, "x\n\u202e\""+strings.Repeat("y", 1<<20), records).Message
	assert.Contains(t, message, `"x\n\u202e\"yyy`)
	assert.Less(t, len(message), 200)
}

func TestFilterKeepsReachableRecordsWithEveryWord(t *testing.T) {
	assert.Equal(t, records[:2], match.Filter(everyone{}, "احمد", records))
	assert.Equal(t, records[3:5], match.Filter(everyone{}, "noor sara", records))
	assert.Equal(t, records[6:7], match.Filter(everyone{}, "c6", records))
	assert.Equal(t, records[3:4], match.Filter(customer("sara"), "", records))
	assert.Empty(t, match.Filter(everyone{}, "noo", records))
	assert.Empty(t, match.Filter(everyone{}, "...", records))
}

func names(n int) []match.Record {
	many := make([]match.Record, n)
	for i := range many {
		format := [...]string{"Müller Trading Company %d", "مؤسسة أحمد الغامدي للتجارة %d"}[i%2]
		many[i] = match.Record{ID: fmt.Sprint("c", i), Name: fmt.Sprintf(format, i)}
	}
	return many
}

func BenchmarkOne(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		many := names(n)
		for _, c := range []struct{ name, hint string }{{"id", many[n-1].ID}, {"name", fmt.Sprint("muller trading company ", n-2)}, {"ambiguous", "احمد"}} {
			b.Run(fmt.Sprint(c.name, "/", n), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					_, _ = match.One(everyone{}, "customer", c.hint, many)
				}
			})
		}
	}
}
