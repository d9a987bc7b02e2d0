package main

import (
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
)

func browser(t *testing.T) *http.Client {
	t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return &http.Client{Jar: jar}
}

func TestOnlyTheOwnerGetsThePage(t *testing.T) {
	s := startServing(t, "--db", testdb.SQLite(t).DSN)
	token := s.Tokens["demo_agent"]
	parked := commit(t, s.agent(t, token), "commerce.record_payment", payment)

	owner := browser(t)
	for _, url := range []string{s.link, s.OwnerURL, s.link} {
		status, page := ask(t, owner, url, "")
		assert.Equal(t, http.StatusOK, status)
		assert.Contains(t, page, "SO-1001")
	}
	status, _ := ask(t, browser(t), s.OwnerURL+"/sign-in?token="+s.OwnerToken, "")
	assert.Equal(t, http.StatusOK, status)

	for _, url := range []string{s.OwnerURL, s.link, s.OwnerURL + "/sign-in", s.OwnerURL + "/sign-in?token=" + token} {
		for _, stranger := range []*http.Client{browser(t), bearer(token).client(), bearer("").client()} {
			status, _ := ask(t, stranger, url, "")
			assert.Equal(t, http.StatusUnauthorized, status, url)
		}
	}
	for _, base := range []string{s.SpeakerURL, s.OwnerURL} {
		status, _ := ask(t, bearer(token).client(), base+"/nil/v0.1/decide", approving(parked.Proposal))
		assert.Equal(t, http.StatusForbidden, status, base)
	}
}

func TestTheCookieIsClosedToScriptsAndOtherSites(t *testing.T) {
	d := newDoor(nil, "ws", "8471")
	answer := httptest.NewRecorder()
	d.signIn(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, d.link(), nil))

	cookie, err := http.ParseSetCookie(answer.Header().Get("Set-Cookie"))
	require.NoError(t, err)
	assert.True(t, cookie.HttpOnly)
	assert.Equal(t, http.SameSiteStrictMode, cookie.SameSite)
	assert.NotContains(t, []string{d.token, d.ticket}, cookie.Value)
	assert.Equal(t, "/", answer.Header().Get("Location"))
}
