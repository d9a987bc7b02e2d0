package browser

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdesk"
)

// The tests share one browser, which is started when the first needs it.
var (
	chromium, closeChromium = context.Background(), func() {}
	launch                  = sync.OnceValue(launchChromium)
)

func TestMain(m *testing.M) {
	m.Run()
	closeChromium()
}

func launchChromium() error {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return err
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it will not start otherwise
	)...)
	ctx, stop := chromedp.NewContext(allocator)
	chromium, closeChromium = ctx, func() { stop(); release() }
	return chromedp.Do(ctx)
}

// A tab is an owner's browser, at a desk whose page is served under a prefix.
type tab struct {
	*testdesk.Desk
	t       *testing.T
	ctx     context.Context
	address string
}

func newTab(t *testing.T) *tab {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("chromium is not on the PATH; on Debian, install the package chromium")
	}
	require.NoError(t, launch())

	desk, mux := testdesk.New(t, nil), http.NewServeMux()
	mux.Handle("/admin/approvals/", http.StripPrefix("/admin/approvals", desk.Page))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	ctx, closeTab := chromedp.NewContext(chromium)
	t.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	t.Cleanup(cancel)
	return &tab{desk, t, ctx, server.URL + "/admin/approvals/"}
}

type action = chromedp.Action[chromedp.Void]

func (b *tab) do(steps ...action) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// load takes steps that lead to a page, and returns that page's status.
func (b *tab) load(steps ...action) int {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, steps...)
	require.NoError(b.t, err)
	return int(response.Status)
}

func (b *tab) open(link string) {
	b.t.Helper()
	require.Equal(b.t, http.StatusOK, b.load(chromedp.Navigate(b.address+link)))
}

// press clicks the button or the link that has these words.
func (b *tab) press(words string) int {
	b.t.Helper()
	return b.load(chromedp.Click(fmt.Sprintf(`//*[self::a or self::button][normalize-space()=%q]`, words)))
}

// fill types over what a field has.
func (b *tab) fill(name, text string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`document.getElementsByName(%q)[0].select()`, name)),
		chromedp.SendKeys(fmt.Sprintf(`//*[@name=%q]`, name), text))
}

// text is what can be read on the page.
func (b *tab) text() string { return evaluate[string](b, `document.body.innerText`) }

func evaluate[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	require.NoError(b.t, err)
	return value
}

// command makes an action of a DevTools command.
func command[P, R any](c cdp.Command[P, R], params P) action {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, c, params)
		return err
	})
}
