package browser

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var screenshots = flag.String("screenshots", "", "a directory in which to save a picture of each page")

// furnish fills the workspace, and returns a link to each kind of page.
func (b *tab) furnish() map[string]string {
	done := b.Park("320")
	b.open("?view=modify&id=" + done)
	b.fill("fact.amount", "300")
	b.fill("reason", "Less the delivery fee")
	b.press("Approve with these changes")
	b.Tag("wholesale")
	b.Offer("85")
	b.open("?view=proposal&id=" + b.Park("7400"))
	b.press("Approve")
	b.Advance(48 * time.Second)
	parked := b.Park("1250.5")
	return map[string]string{
		"waiting": "?view=waiting", "inbox": "?view=inbox", "history": "?view=history", "agents": "?view=agents",
		"parked": "?view=proposal&id=" + parked, "modify": "?view=modify&id=" + parked, "done": "?view=proposal&id=" + done,
		"unknown": "?view=proposal&id=" + b.Doubt(), "queue": "?view=queue&id=parked", "revoke": "?view=revoke&id=support_agent",
	}
}

func TestNoPageScrollsSidewaysOnAPhone(t *testing.T) {
	b := newTab(t)
	pages := b.furnish()
	if *screenshots != "" {
		b.photograph(pages)
	}
	b.Agent = b.Hire(strings.Repeat("W", 200))
	b.Tag(strings.Repeat("W", 500))
	b.Park("19999.99")
	for i, link := range b.Infest() {
		pages[fmt.Sprint("hostile ", i)] = link
	}

	const width = 320
	b.do(chromedp.EmulateViewport(width, 640, chromedp.EmulateMobile))
	for name, link := range pages {
		for _, lang := range []string{"en", "ar"} {
			b.open(link + "&lang=" + lang)
			assert.Equal(t, width, evaluate[int](b, `document.documentElement.scrollWidth`), "%s in %s", name, lang)
			assert.Empty(t, evaluate[[]string](b, `[...document.querySelectorAll(".preview, dd, .message")]
				.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.innerText)`), "cut short on %s in %s", name, lang)
		}
	}
}

func (b *tab) photograph(pages map[string]string) {
	require.NoError(b.t, os.MkdirAll(*screenshots, 0o755))
	for _, look := range []struct {
		lang, scheme string
		width        int64
	}{{"en", "light", 390}, {"ar", "dark", 390}, {"en", "dark", 1024}, {"ar", "light", 1024}} {
		b.do(chromedp.EmulateViewport(look.width, 400), command(emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: look.scheme}},
		}))
		for name, link := range pages {
			b.open(link + "&lang=" + look.lang)
			png, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			require.NoError(b.t, err)
			file := fmt.Sprintf("%s-%s-%d.png", name, look.lang, look.width)
			require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, file), png, 0o644))
		}
	}
}
