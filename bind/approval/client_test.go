package approval_test

import (
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdesk"
)

// A desk is a workspace, with the page as a browser without scripts reaches it.
type desk struct {
	*testdesk.Desk
	t testing.TB
}

func newDesk(t testing.TB) desk { return desk{testdesk.New(t, nil), t} }

type reply struct{ *httptest.ResponseRecorder }

func serve(h http.Handler, r *http.Request, headers ...string) reply {
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return reply{w}
}

// get opens a link, which must lead to a page. Headers are names and values in turn.
func (d desk) get(link string, headers ...string) reply {
	d.t.Helper()
	r := serve(d.Page, httptest.NewRequest(http.MethodGet, "/"+link, nil), headers...)
	require.Equal(d.t, http.StatusOK, r.Code, r.text())
	return r
}

func (d desk) open(proposal string) reply { return d.get("?view=proposal&id=" + proposal) }

// post submits a form, whose fields are names and values in turn.
func (d desk) post(do, id string, fields ...string) reply {
	return serve(d.Page, form(do, id, fields...))
}

func form(do, id string, fields ...string) *http.Request {
	values := url.Values{"do": {do}, "id": {id}}
	for pair := range slices.Chunk(fields, 2) {
		values.Add(pair[0], pair[1])
	}
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(values.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

// follow opens the page to which a change has led.
func (d desk) follow(r reply) reply {
	d.t.Helper()
	require.Equal(d.t, http.StatusSeeOther, r.Code, r.text())
	return d.get(r.Header().Get("Location"))
}

var (
	markup   = regexp.MustCompile(`(?s)<head>.*</head>|<script>.*</script>|<[^>]*>`)
	isolates = strings.NewReplacer("<bdi>", "", "</bdi>", "")
	nextLink = regexp.MustCompile(`rel="next" href="([^"]*)"`)
)

// text is what a person reads, with single spaces.
func (r reply) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(isolates.Replace(r.html()), " "))), " ")
}

func (r reply) html() string { return r.Body.String() }

// next is the link to more of the page's list, if it has one.
func (r reply) next() string {
	if link := nextLink.FindStringSubmatch(r.html()); link != nil {
		return html.UnescapeString(link[1])
	}
	return ""
}
