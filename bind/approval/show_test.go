package approval_test

import (
	"context"
	"fmt"
	"html"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/testdesk"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
)

func TestWhatWaitsShowsThePreviewTheTierTheAskerAndTheUndo(t *testing.T) {
	d := newDesk(t)
	assert.Contains(t, d.get("").text(), "Nothing is waiting for you. Signed in as dashboard:42, in ws_test. Times are in Asia/Riyadh.")

	require.NoError(t, d.Owner.SetPolicy(t.Context(), tier.Policy{Rules: []tier.Rule{{Name: "watch tags", Verbs: []string{"shop.tag"}, Tier: tier.High}}}))
	d.Tag("wholesale")
	p, err := d.Owner.Proposal(t.Context(), d.Park("1250.5"))
	require.NoError(t, err)
	for _, locale := range []string{"en", "ar"} {
		assert.Contains(t, html.UnescapeString(d.get("?lang="+locale).html()), ">"+p.Preview[locale]+"</p>")
	}
	text := d.get("").text()
	assert.Contains(t, text, "Asked by support_agent Risk High for this kind of action Undo Cannot be undone Expires 16 January 2026, 12:00")
	assert.Contains(t, text, "Risk High by the rule “watch tags” Undo Can be undone")
}

func TestEveryQueueIsShownTheMostUrgentFirst(t *testing.T) {
	d := newDesk(t)
	uncommitted, held, parked, unknown, cooling := d.Offer("1"), d.Park("2"), d.Park("3"), d.Doubt(), d.Cool()
	require.NoError(t, d.Owner.Suspend(t.Context(), "support_agent"))
	d.Approve(held)
	assert.Regexp(t, fmt.Sprintf(`(?s)id="cooling".*%s.*id="unknown".*%s.*id="parked".*%s.*id="suspended".*%s.*id="uncommitted".*%s`,
		cooling, unknown, parked, held, uncommitted), d.get("").html())
}

func TestTheHistoryExplainsEachOutcome(t *testing.T) {
	d := newDesk(t)
	d.Park("1")
	d.Advance(25 * time.Hour)
	d.Approve(d.Park("2"))
	d.Reject(d.Park("3"))
	d.Approve(d.Offer("4"))
	d.Doubt()
	nothingBack := testdesk.RefundOf("5")
	nothingBack.Items = 0
	d.Approve(d.Do(d.Agent, "shop.refund", nothingBack).Proposal)
	undo, err := d.Agent.Rollback(t.Context(), nilwire.Rollback{Token: d.Tag("wholesale"), Reason: nilwire.ReasonOwnerCancel})
	require.NoError(t, err)

	text := d.get("?view=history").text()
	for _, explanation := range []string{
		"Its time ran out", "the records confirm it", "It was rejected", "once the agent confirms it", "may or may not have happened",
		"nothing came back: Wrong size", "not confirmed from the records", "only previewed it",
	} {
		assert.Contains(t, text, explanation)
	}
	assert.Contains(t, d.open(undo.ID).text(), "This undoes an earlier action")
}

func TestAProposalPastItsRetentionIsToldFromTheTrail(t *testing.T) {
	d := newDesk(t)
	id := d.Tag("wholesale")
	assert.Contains(t, d.open(id).text(), "Can be undone until 14 February 2026, 12:00")
	d.Advance(90 * 24 * time.Hour)
	_, err := d.Owner.Proposal(t.Context(), id)
	require.ErrorIs(t, err, system.ErrNotFound)

	text := d.open(id).text()
	assert.Contains(t, text, "Add the tag “wholesale”")
	assert.Contains(t, text, "The time to undo it has passed")
}

func TestBudgetsAreShownAsUsedAndLeft(t *testing.T) {
	d := newDesk(t)
	d.Park("1250.5")
	d.Grant(grant.Grant{ID: "whale", Audience: grant.Customer, Subject: "c_1", Scopes: []string{"shop.*"}, Budgets: []grant.Budget{
		grant.Money(nilwire.MustMoney("9007199254740.993", "KWD"), grant.Lifetime), grant.Quota("reports", 1200, grant.Hour),
	}})
	text := d.get("?view=agents").text()
	assert.Contains(t, text, "Money today SAR 18,749.50 left SAR 1,250.50 used of SAR 20,000.00 Starts again 16 January 2026, 00:00")
	assert.Contains(t, text, "Actions this month 499,999 left 1 used of 500,000")
	assert.Contains(t, text, "Money in all KWD 9,007,199,254,740.993 left")
	assert.Contains(t, text, "Quota reports this hour 1,200 left")
	assert.Contains(t, text, "Acts for c_1")
}

func TestTheLanguageIsTheReadersAmongTheWorkspaces(t *testing.T) {
	for _, c := range []struct{ locales, accepted, link, want, time string }{
		{"en ar", "", "", `lang="en" dir="ltr"`, "12:00"},
		{"en ar", "fr, ar-EG;q=0.8, en;q=0.5", "", `lang="ar" dir="rtl"`, "يناير"},
		{"en ar", "ar", "?lang=en", `lang="en" dir="ltr"`, "January"},
		{"ar en", "de", "?lang=%22%3E", `lang="ar" dir="rtl"`, "يناير"},
		{"ar-SA", "en", "", `lang="ar-SA" dir="rtl"`, "١٢:٠٠"},
		{"ar fr", "fr", "", `lang="en" dir="ltr"`, "January"},
	} {
		d := newDesk(t)
		require.NoError(t, d.Owner.Configure(t.Context(), system.Settings{Locales: strings.Fields(c.locales), TimeZone: "Asia/Riyadh"}))
		d.Park("1")
		r := d.get(c.link, "Accept-Language", c.accepted)
		assert.Contains(t, r.html(), "<html "+c.want+">", c)
		assert.Contains(t, r.text(), c.time, c)
		assert.NotContains(t, r.text(), "[U+", c)
	}
	assert.Contains(t, newDesk(t).get("?lang=ar").html(), `href="?lang=ar&amp;view=history"`, "links keep the choice")
}

func TestPagesLeadThroughAllOfAList(t *testing.T) {
	d := newDesk(t)
	var ids []string
	for range 45 {
		ids = append(ids, d.Park("1"))
	}
	for _, start := range []string{"?view=waiting", "?view=history", "?view=inbox"} {
		var all strings.Builder
		for link := start; link != ""; {
			r := d.get(link)
			all.WriteString(r.html())
			link = r.next()
		}
		assert.Equal(t, len(ids), strings.Count(all.String(), "<article"), start)
		for _, id := range ids {
			assert.True(t, strings.Contains(all.String(), id), "%s leaves out %s", start, id) //nolint:testifylint // the pages are too long to print
		}
	}
}

// A meter counts the records that are read outside transactions.
type meter struct {
	store.Store
	records atomic.Int64
}

type meteredReader struct {
	store.Reader
	meter *meter
}

func (m *meter) Read(workspace string) store.Reader { return meteredReader{m.Store.Read(workspace), m} }

func (r meteredReader) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	r.meter.records.Add(int64(len(keys)))
	return r.Reader.Get(ctx, keys...)
}

func (r meteredReader) List(ctx context.Context, of store.Range) ([]store.Record, error) {
	found, err := r.Reader.List(ctx, of)
	r.meter.records.Add(int64(len(found)))
	return found, err
}

func TestALongQueueCostsNoMoreThanAShortOne(t *testing.T) {
	m := &meter{Store: memstore.New()}
	d := desk{testdesk.New(t, m), t}
	costAfterParking := func(n int) int64 {
		for range n {
			d.Park("1")
		}
		m.records.Store(0)
		for _, view := range []string{"waiting", "queue&id=parked", "inbox", "history", "agents"} {
			d.get("?view=" + view)
		}
		return m.records.Load()
	}
	assert.Equal(t, costAfterParking(21), costAfterParking(1000))
}
