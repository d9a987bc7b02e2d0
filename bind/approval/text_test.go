package approval_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/internal/testdesk"
)

func TestHostileTextStaysTextOnEveryPage(t *testing.T) {
	d := newDesk(t)
	for _, link := range d.Infest() {
		r := d.get(link)
		assert.Contains(t, r.text(), "<img src=x onerror=alert(1)>", link)
		assert.NotContains(t, r.html(), "<img", link)
		assert.NotContains(t, r.html(), "\u202e", link)
		assert.NotContains(t, r.html(), "\u200b", link)
	}
	assert.NotContains(t, d.get("?view=history&x="+url.QueryEscape(testdesk.Hostile)).html(), "<img")
}

func TestOrdinaryTextIsLeftAsItIs(t *testing.T) {
	const note = "می\u200cخواهم، شكرًا 👨\u200d👩\u200d👧 ❤\ufe0f"
	d := newDesk(t)
	assert.Contains(t, d.follow(d.post("reject", d.Park("1"), "reason", note)).html(), "<bdi>"+note+"</bdi>")
}
