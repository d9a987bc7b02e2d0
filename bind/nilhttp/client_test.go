package nilhttp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// A mishap is what becomes of one attempt. Calling deliver hands it to the system.
type mishap func(deliver func() *http.Response) (*http.Response, error)

func answerLost(deliver func() *http.Response) (*http.Response, error) {
	return nil, errors.Join(io.ErrUnexpectedEOF, deliver().Body.Close())
}

func notDialled(func() *http.Response) (*http.Response, error) {
	return nil, &net.OpError{Op: "dial", Err: errors.New("connection refused")}
}

func answered(status int, body string, headers ...string) mishap {
	return func(func() *http.Response) (*http.Response, error) {
		resp := &http.Response{StatusCode: status, Header: http.Header{}, ContentLength: -1, Body: io.NopCloser(strings.NewReader(body))}
		for i := 0; i < len(headers); i += 2 {
			resp.Header.Set(headers[i], headers[i+1])
		}
		return resp, nil
	}
}

// unlucky returns a client whose first attempts meet mishaps, and the bodies that it sends.
func (s site) unlucky(mishaps ...mishap) (*nilhttp.Client, *[]string) {
	var sent []string
	return s.client(nil, nilhttp.ClientConfig{MaxAnswerBytes: 10_000, Transport: roundTrip(func(r *http.Request) (*http.Response, error) {
		body := string(must(io.ReadAll(r.Body)))
		deliver := func() *http.Response {
			return s.send(r.Method+" "+strings.TrimPrefix(r.URL.RequestURI(), nilhttp.Prefix), body).Result()
		}
		if sent = append(sent, body); len(sent) <= len(mishaps) {
			return mishaps[len(sent)-1](deliver)
		}
		return deliver(), nil
	})}), &sent
}

func (s site) commitOfANote() nilwire.Commit {
	return nilwire.Commit{Proposal: must(s.Local.Propose(s.t.Context(), note)).ID, Key: "the-same-key"}
}

func TestACommitWhoseAnswerIsLostIsRepeatedByteForByte(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		client, sent := s.unlucky(answerLost, answered(http.StatusBadGateway, "<html>"), notDialled)
		status := must(client.Commit(t.Context(), s.commitOfANote()))
		assert.Equal(t, nilwire.StateExecuted, status.State)
		assert.True(t, status.Replayed)
		assert.Equal(t, []string{(*sent)[0], (*sent)[0], (*sent)[0], (*sent)[0]}, *sent)
		assert.EqualValues(t, 1, s.Writes.Load())
	})
}

func TestOnlyWhatIsSafeToRepeatIsSentAgainOnceItMayHaveBeenHeard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, ctx := newSite(t), t.Context()
		undo := nilwire.Rollback{Token: "12345678", Reason: nilwire.ReasonOwnerCancel}
		keyed := nilwire.Rollback{Token: "12345678", Reason: nilwire.ReasonOwnerCancel, Key: "undo-key"}
		for name, c := range map[string]struct {
			call func(*nilhttp.Client) (any, error)
			safe bool
		}{
			"propose":        {func(c *nilhttp.Client) (any, error) { return c.Propose(ctx, note) }, false},
			"query":          {func(c *nilhttp.Client) (any, error) { return c.Query(ctx, nilwire.Query{Verb: "till.echo"}) }, false},
			"rollback":       {func(c *nilhttp.Client) (any, error) { return c.Rollback(ctx, undo) }, false},
			"keyed rollback": {func(c *nilhttp.Client) (any, error) { return c.Rollback(ctx, keyed) }, true},
			"status":         {func(c *nilhttp.Client) (any, error) { return c.Status(ctx, "p_12345678") }, true},
			"dry run":        {func(c *nilhttp.Client) (any, error) { return c.DryRun(ctx, note) }, true},
			"catalog":        {func(c *nilhttp.Client) (any, error) { return c.Catalog(ctx) }, true},
		} {
			for _, m := range []mishap{answerLost, answered(http.StatusServiceUnavailable, `{"cause": "upstream reset"}`)} {
				client, sent := s.unlucky(m)
				_, err := c.call(client)
				assert.Equal(t, c.safe, err == nil, name)
				assert.Equal(t, c.safe, len(*sent) == 2, name)
			}
			client, _ := s.unlucky(notDialled, answered(http.StatusServiceUnavailable, `{"cause": "closed"}`))
			_, err := c.call(client)
			assert.NoError(t, err, name)
		}
	})
}

func TestARateLimitIsARefusalUnlessAnEarlierAttemptMayHaveRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		commit := s.commitOfANote()
		throttled := answered(http.StatusTooManyRequests, `{"code": "RATE_LIMITED", "detail": "wait"}`, "Retry-After", "2")
		client, _ := s.unlucky(throttled, answered(http.StatusTooManyRequests, "a proxy's page"))
		assert.Equal(t, &nilwire.Refusal{Code: nilwire.CodeRateLimited, Message: "wait"}, must(client.Commit(t.Context(), commit)).Refusal)
		assert.Equal(t, nilwire.CodeRateLimited, must(client.Commit(t.Context(), commit)).Refusal.Code)

		client, _ = s.unlucky(answerLost, throttled, answered(http.StatusServiceUnavailable, `{"cause": "closed"}`), throttled)
		start := time.Now()
		status, err := client.Commit(t.Context(), commit)
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
		assert.Nil(t, status.Refusal, "the note has been written")
		assert.GreaterOrEqual(t, time.Since(start), 2*time.Second, "it waits as long as it is told")
	})
}

func TestAFaultThatWillNotPassIsNotRetried(t *testing.T) {
	s := newSite(t)
	for want, m := range map[string]mishap{
		"401":            answered(http.StatusUnauthorized, `{"detail": "no such token: `+s.bearer+`"}`),
		"404":            answered(http.StatusNotFound, `{"code": "NOT_FOUND"}`),
		"503":            answered(http.StatusServiceUnavailable, "", "Retry-After", "3600"),
		"MaxAnswerBytes": answered(http.StatusOK, strings.Repeat(" ", 10_001)),
		"is not NIL":     answered(http.StatusOK, "<html>"),
		"holds a STATUS": answered(http.StatusOK, envelope(nilwire.EVENT, `{"proposal": "p_12345678", "state": "executed"}`)),
	} {
		client, sent := s.unlucky(m)
		_, err := client.Status(t.Context(), "p_12345678")
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), s.bearer)
		assert.NotErrorAs(t, err, new(*nilwire.Refusal))
		assert.Len(t, *sent, 1)
	}
}

func TestASilentServerIsGivenUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newSite(t), time.Now()
		client := s.client(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), nilhttp.ClientConfig{Attempts: 2})
		_, err := client.Status(t.Context(), "p_12345678")
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.InDelta(t, 120, time.Since(start).Seconds(), 1)
	})
}

func TestTheCredentialFollowsNoRedirect(t *testing.T) {
	s := newSite(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer server.Close()
	_, err := must(nilhttp.NewClient(nilhttp.ClientConfig{URL: server.URL, Credential: s.Secret})).Propose(t.Context(), note)
	assert.ErrorContains(t, err, "give the final URL")
}

func TestAURLAndACredentialAreEnoughHoweverTheyAreTyped(t *testing.T) {
	s := newSite(t)
	server := httptest.NewServer(http.StripPrefix("/api", s.handler))
	defer server.Close()
	for _, path := range []string{"/api", "/api/", "/api/nil/v0.1", "/api/nil/v0.1/\n"} {
		config := nilhttp.ClientConfig{URL: server.URL + path, Credential: s.Secret + "\r\n"}
		client := must(nilhttp.NewClient(config))
		assert.Equal(t, nilwire.StateExecuted, s.Do(client, note.Verb, note.Args).State)
		assert.Equal(t, "ws_test", must(client.Catalog(t.Context())).Workspace)
		assert.NotContains(t, fmt.Sprintf("%+v %#v %+v", client, client, config), s.bearer)
	}
}

func TestAConfigThatCouldLeakTheCredentialIsRefused(t *testing.T) {
	const secret = system.Secret("nil_sk_abc")
	for want, c := range map[string]nilhttp.ClientConfig{
		"unencrypted":        {URL: "http://shop.example", Credential: secret},
		"http or https":      {URL: "shop.example:8080", Credential: secret},
		"a host":             {URL: "https://agent:nil_sk_abc@shop.example"},
		"perhaps a path":     {URL: "https://shop.example/?token=nil_sk_abc"},
		"give it alone":      {URL: "https://shop.example", Credential: "Bearer " + secret},
		"cannot be negative": {URL: "https://shop.example", Attempts: -1},
	} {
		_, err := nilhttp.NewClient(c)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), string(secret))
	}
	_, err := nilhttp.NewClient(nilhttp.ClientConfig{URL: "http://shop.example", Credential: secret, AllowPlainHTTP: true})
	assert.NoError(t, err)
}
