package browser

import (
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdesk"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func TestAnOwnerApproves(t *testing.T) {
	b := newTab(t)
	b.Park("1250.5")
	b.open("")
	assert.Contains(t, b.text(), "Refund SAR 1,250.50")

	assert.Equal(t, http.StatusOK, b.press("Approve"))
	assert.Contains(t, b.text(), "It was carried out, and the records confirm it.")
	assert.Equal(t, http.StatusOK, b.load(chromedp.Reload()), "reloading posts nothing again")
	assert.Equal(t, []testdesk.Refund{testdesk.RefundOf("1250.5")}, b.Paid())

	b.press("Back to what waits")
	assert.Contains(t, b.text(), "Nothing is waiting for you.")
}

func TestAnOwnerRejectsWithANote(t *testing.T) {
	b := newTab(t)
	id := b.Park("100")
	b.open("")
	b.press("Details")
	b.fill("reason", "Paid already"+kb.Enter+"in cash")
	b.press("Reject")
	assert.Contains(t, b.text(), "Paid already\nin cash")
	assert.Equal(t, nilwire.StateRejected, b.State(id))
	assert.Empty(t, b.Paid())
}

func TestAnOwnerModifiesInArabic(t *testing.T) {
	b := newTab(t)
	asked := testdesk.RefundOf("1250")
	asked.Note = "\nسطر أول\r\nسطر ثانٍ\u202e" // a browser rewrites all of this, yet it is no change
	b.Do(b.Agent, "shop.refund", asked)
	b.open("")
	b.press("العربية")
	assert.Equal(t, "rtl", evaluate[string](b, `getComputedStyle(document.body).direction`))

	b.press("تعديل…")
	b.fill("fact.amount", "١,١٠٠")
	assert.Equal(t, http.StatusUnprocessableEntity, b.press("الموافقة بهذه التعديلات"))
	assert.Contains(t, evaluate[string](b, `document.querySelector("[name='fact.amount']").closest(".field").innerText`), "قد تدل الفاصلة")
	assert.Empty(t, b.Paid())

	b.fill("fact.amount", "١١٠٠٫٥")
	b.press("الموافقة بهذه التعديلات")
	assert.Contains(t, b.text(), "تم التنفيذ")
	asked.Amount = nilwire.MustMoney("1100.50", "SAR")
	assert.Equal(t, []testdesk.Refund{asked}, b.Paid())
}

func TestAnOwnerAbortsDuringTheCountdown(t *testing.T) {
	b := newTab(t)
	id := b.Park("7400")
	b.open("")
	b.press("Approve")
	b.do(chromedp.Poll[chromedp.Void](`/^4:\d\d$/.test(document.querySelector("[role=timer]").innerText)`, chromedp.WithPollingMutation()))

	b.press("Abort")
	b.Advance(time.Hour)
	assert.Equal(t, nilwire.StateRejected, b.State(id))
	assert.Empty(t, b.Paid())
}

func TestTheCountdownEndsWithALinkToTheOutcome(t *testing.T) {
	b := newTab(t)
	b.Cool()
	b.Advance(299 * time.Second)
	b.open("")
	b.Advance(time.Second)
	b.press("The time is up. See what happened")
	assert.Contains(t, b.text(), "It was carried out")
}

func TestEverythingWorksWithoutScripts(t *testing.T) {
	b := newTab(t)
	id := b.Park("7400")
	b.do(command(emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}))
	b.open("")
	b.press("Approve")
	assert.Contains(t, b.text(), "15 January 2026, 12:05")
	assert.NotContains(t, b.text(), "Time left", "a countdown that stands still would mislead")
	b.press("Abort")
	assert.Equal(t, nilwire.StateRejected, b.State(id))
}

func TestAStalePageSaysSoAndApprovesNothing(t *testing.T) {
	b := newTab(t)
	id := b.Park("100")
	b.open("")
	status, err := b.Owner.Decide(t.Context(), nilwire.Decide{Proposal: id, Approved: true, Modification: []byte(`{"amount": 9000}`)})
	require.NoError(t, err)
	require.Equal(t, nilwire.StatePendingApproval, status.State)

	assert.Equal(t, http.StatusConflict, b.press("Approve"))
	assert.Contains(t, b.text(), "Your page was out of date, so nothing was changed.")
	assert.Contains(t, b.text(), "Refund SAR 9,000.00")
	assert.Equal(t, nilwire.StatePendingApproval, b.State(id))

	b.press("Approve")
	assert.Equal(t, nilwire.StateApproved, b.State(id))
}

func TestAnOwnerSettlesSuspendsResumesAndRevokes(t *testing.T) {
	b := newTab(t)
	id := b.Doubt()
	b.open("")
	b.press("Say what happened…")
	b.do(chromedp.Click(`//label[contains(., "Yes, it happened")]`))
	b.press("Record the outcome")
	assert.Equal(t, nilwire.StateExecuted, b.State(id))

	b.press("Agents")
	for _, step := range [][2]string{
		{"Suspend", "Suspended"},
		{"Resume…", "Resume this agent?"},
		{"Resume", "Active"},
		{"Revoke…", "for good?"},
		{"Cancel", "Active"},
		{"Revoke…", "for good?"},
		{"Revoke", "Revoked"},
	} {
		b.press(step[0])
		assert.Contains(t, b.text(), step[1])
	}
}

func TestTheKeyboardAloneIsEnough(t *testing.T) {
	b := newTab(t)
	b.Park("100")
	cooling := b.Cool()
	b.open("")

	b.tabTo("Abort")
	b.load(chromedp.KeyEvent(" "))
	assert.Equal(t, nilwire.StateRejected, b.State(cooling))

	b.tabTo("Back to what waits")
	b.load(chromedp.KeyEvent(kb.Enter))
	b.tabTo("Change…")
	b.load(chromedp.KeyEvent(kb.Enter))
	b.tabTo("fact.amount")                        // which selects what it holds
	b.do(chromedp.KeyEvent("7" + kb.Enter + "5")) // Enter in a field must not approve half an amount
	b.tabTo("Approve with these changes")
	b.load(chromedp.KeyEvent(kb.Enter))
	assert.Equal(t, []testdesk.Refund{testdesk.RefundOf("75")}, b.Paid())
}

// tabTo presses Tab until it reaches a control with these words or this name, whose
// focus must be visible.
func (b *tab) tabTo(control string) {
	b.t.Helper()
	for range 30 {
		b.do(chromedp.KeyEvent(kb.Tab))
		if evaluate[string](b, `document.activeElement.innerText || document.activeElement.name || ""`) == control {
			assert.Equal(b.t, "solid", evaluate[string](b, `getComputedStyle(document.activeElement).outlineStyle`))
			return
		}
	}
	b.t.Fatalf("the Tab key never reaches %q", control)
}
