package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdesk"
)

func TestHostileTextStaysTextInEveryField(t *testing.T) {
	b := newTab(t)
	b.do(command(page.SetBypassCSP, page.SetBypassCSPParams{Enabled: true})) // so that escaping alone is tested
	staysText := func(where string) {
		assert.Contains(t, b.text(), "<img src=x onerror=alert(1)>", where)
		assert.Equal(t, 1, evaluate[int](b, `document.querySelectorAll("img, script").length`), where)
		values := evaluate[string](b, `[...document.querySelectorAll("input, textarea")].map(e => e.name == "reason" ? "" : e.value).join()`)
		assert.NotRegexp(t, "[\u202e\u200b]", b.text()+values, where)
	}
	for _, link := range b.Infest() {
		b.open(link)
		staysText(link)
	}

	b.open("")
	b.press("Change…")
	b.fill("fact.items", "6")
	b.fill("reason", testdesk.Markup)
	b.press("Approve with these changes")
	staysText("a refusal that quotes a fact")
	assert.Equal(t, testdesk.Markup, evaluate[string](b, `document.forms[0].reason.value`))

	b.press("Agents")
	b.press("Suspend")
	g, err := b.Owner.Grant(t.Context(), testdesk.Markup)
	assert.NoError(t, err)
	assert.True(t, g.Suspended, "a hostile id comes back from a form unharmed")
}

func TestThePolicyAllowsOnlyThePagesOwnStyleAndScript(t *testing.T) {
	b := newTab(t)
	b.Cool()
	b.open("")
	assert.Contains(t, b.text(), "Time left to abort")
	assert.Equal(t, "flex", evaluate[string](b, `getComputedStyle(document.querySelector("nav")).display`))

	assert.Equal(t, "Waiting · Approvals", evaluate[string](b, `
		document.body.append(Object.assign(document.createElement("script"), {textContent: "document.title = 'ran'"}));
		document.title`))
}

func TestAnotherSiteCanNeitherFrameThePageNorSubmitToIt(t *testing.T) {
	b := newTab(t)
	id, served := b.Park("100"), b.address
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><iframe src=%[1]q></iframe><form method="post" action=%[1]q>
			<input name="id" value=%[2]q><input name="revision" value="1"><button name="do" value="approve">Win</button></form>`, served, id)
	}))
	defer other.Close()

	complaints := chromedp.Console(b.ctx)
	b.load(chromedp.Navigate(other.URL))
	assert.Equal(t, http.StatusForbidden, b.press("Win"))
	assert.Empty(t, b.Paid())

	for complaint, err := range complaints {
		require.NoError(t, err, "the browser did not refuse the frame")
		if strings.Contains(complaint.Text, "frame-ancestors") {
			return
		}
	}
}
