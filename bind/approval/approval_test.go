package approval_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/approval"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

func as(owner *system.Owner, err error) func(*http.Request) (*system.Owner, error) {
	return func(*http.Request) (*system.Owner, error) { return owner, err }
}

func TestThePageCannotBeBuiltWithoutAnAuthenticator(t *testing.T) {
	_, err := approval.New(nil, approval.Config{})
	assert.ErrorContains(t, err, "authenticator")

	_, err = approval.New(as(nil, nil), approval.Config{TrustedOrigins: []string{"erp.example.com"}})
	assert.ErrorContains(t, err, "TrustedOrigins")
}

func TestAStrangerSeesNothingAndChangesNothing(t *testing.T) {
	d := newDesk(t)
	id := d.Park("100")
	turnedDown := errors.New("bad token s3cret")
	for _, authenticate := range []func(*http.Request) (*system.Owner, error){as(nil, turnedDown), as(nil, nil), as(d.Owner, turnedDown)} {
		var log bytes.Buffer
		page, err := approval.New(authenticate, approval.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
		require.NoError(t, err)
		for _, request := range []*http.Request{httptest.NewRequest(http.MethodGet, "/", nil), form("approve", id, "revision", "1")} {
			r := serve(page, request)
			assert.Equal(t, http.StatusUnauthorized, r.Code)
			assert.NotContains(t, r.html(), "ORD-1042")
			assert.NotContains(t, r.html()+log.String(), "s3cret")
		}
	}
	assert.Equal(t, nilwire.StatePendingApproval, d.State(id))
}

func TestTheHostMayAnswerAStrangerItself(t *testing.T) {
	page, err := approval.New(as(nil, nil), approval.Config{SignIn: http.RedirectHandler("/login", http.StatusSeeOther)})
	require.NoError(t, err)
	r := serve(page, httptest.NewRequest(http.MethodGet, "/", nil))
	assert.Equal(t, "/login", r.Header().Get("Location"))
	assert.Empty(t, r.Header().Get("Content-Security-Policy"), "the page's policy would break the host's own")
}

func TestAnOwnerReachesOnlyTheirOwnWorkspace(t *testing.T) {
	d := newDesk(t)
	id := d.Park("100")
	page, err := approval.New(as(d.System.Owner("another", "dashboard:7"), nil), approval.Config{})
	require.NoError(t, err)
	assert.Equal(t, http.StatusNotFound, serve(page, httptest.NewRequest(http.MethodGet, "/?view=proposal&id="+id, nil)).Code)
	assert.Equal(t, http.StatusNotFound, serve(page, form("approve", id, "revision", "1")).Code)
	assert.Empty(t, d.Paid())
}

func TestAnotherSiteCannotSubmitAForm(t *testing.T) {
	d := newDesk(t)
	id := d.Park("100")
	for _, header := range [][]string{
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}, {"Origin", "null"},
	} {
		assert.Equal(t, http.StatusForbidden, serve(d.Page, form("approve", id, "revision", "1"), header...).Code, header)
	}
	d.get("?do=approve&revision=1&id=" + id)
	assert.Empty(t, d.Paid())

	trusting, err := approval.New(as(d.Owner, nil), approval.Config{TrustedOrigins: []string{"https://other.example"}})
	require.NoError(t, err)
	serve(trusting, form("approve", id, "revision", "1"), "Origin", "https://other.example")
	assert.Len(t, d.Paid(), 1)
}

func TestNoAnswerIsCachedFramedOrFreeToLoadAnything(t *testing.T) {
	d := newDesk(t)
	for _, r := range []reply{d.get(""), d.post("reject", d.Park("1")), d.post("nonsense", "")} {
		assert.Equal(t, "no-store", r.Header().Get("Cache-Control"))
		assert.Equal(t, "DENY", r.Header().Get("X-Frame-Options"))
		assert.Regexp(t, `^default-src 'none'; style-src 'sha256-\S+'; script-src 'sha256-\S+'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'$`,
			r.Header().Get("Content-Security-Policy"))
	}
}

func TestThePageWorksUnderAnyPrefix(t *testing.T) {
	d := newDesk(t)
	mux := http.NewServeMux()
	mux.Handle("/exact", d.Page)
	mux.Handle("/kept/", d.Page)
	mux.Handle("/a/stripped/", http.StripPrefix("/a/stripped/", d.Page))
	server := httptest.NewServer(mux)
	defer server.Close()

	for _, path := range []string{"/exact", "/kept/", "/a/stripped/"} {
		response, err := server.Client().Post(server.URL+path, "application/x-www-form-urlencoded", form("approve", d.Park("1"), "revision", "1").Body)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, errors.Join(err, response.Body.Close()))
		assert.Equal(t, path, response.Request.URL.Path)
		assert.Contains(t, string(body), "It was carried out")
		assert.NotRegexp(t, `(href|action|src)="[^?#]`, string(body), "every link is only a query")
	}
}

func TestABadRequestIsRefusedAndChangesNothing(t *testing.T) {
	d := newDesk(t)
	id, long := d.Park("100"), strings.Repeat("x", 5000)
	get := func(link string) *http.Request { return httptest.NewRequest(http.MethodGet, link, nil) }
	for name, c := range map[string]struct {
		request *http.Request
		status  int
	}{
		"no revision":        {form("approve", id), http.StatusBadRequest},
		"revision zero":      {form("approve", id, "revision", "0"), http.StatusBadRequest},
		"two revisions":      {form("approve", id, "revision", "1", "revision", "2"), http.StatusBadRequest},
		"broken UTF-8":       {form("approve", id, "revision", "1", "reason", "\xff"), http.StatusBadRequest},
		"too large":          {form("approve", id, "revision", "1", "reason", strings.Repeat("x", 1<<20)), http.StatusRequestEntityTooLarge},
		"fields in the link": {httptest.NewRequest(http.MethodPost, "/?do=approve&revision=1&id="+id, nil), http.StatusBadRequest},
		"another method":     {httptest.NewRequest(http.MethodDelete, "/", nil), http.StatusMethodNotAllowed},
		"no such view":       {get("/?view=x"), http.StatusNotFound},
		"no such queue":      {get("/?view=queue&id=x"), http.StatusNotFound},
		"no proposal":        {get("/?view=proposal"), http.StatusNotFound},
		"a long id":          {get("/?view=modify&id=" + long), http.StatusNotFound},
		"a long grant":       {form("revoke", long), http.StatusNotFound},
		"a long position":    {get("/?view=history&after=" + long), http.StatusOK},
	} {
		assert.Equal(t, c.status, serve(d.Page, c.request).Code, name)
	}
	assert.Equal(t, nilwire.StatePendingApproval, d.State(id))
}

func TestAFaultIsLoggedAndNotClaimedAsEitherOutcome(t *testing.T) {
	d := newDesk(t)
	id := d.Park("100")
	var log bytes.Buffer
	page, err := approval.New(as(d.Owner, nil), approval.Config{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	require.NoError(t, err)
	require.NoError(t, d.Close(context.WithoutCancel(t.Context())))

	r := serve(page, form("approve", id, "revision", "1"))
	assert.Equal(t, http.StatusServiceUnavailable, r.Code)
	assert.Contains(t, r.text(), "may or may not have been recorded")
	assert.Contains(t, log.String(), system.ErrClosed.Error())
}
