package nilhttp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilhttp/ratelimit"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

// foreign is a server with only the standard's routes.
func (s site) foreign() http.Handler {
	mux := http.NewServeMux()
	for _, route := range []string{"propose", "commit", "query", "rollback", "status/", "describe"} {
		mux.Handle(nilhttp.Prefix+route, s.handler)
	}
	return mux
}

// watchApproval watches a payment that the owner approves after a delay, and
// returns how much later the client knew of it.
func (s site) watchApproval(client *nilhttp.Client, delay time.Duration) time.Duration {
	parked, start := s.park("200"), time.Now()
	time.AfterFunc(delay, func() { s.Approve(parked) })
	assert.Equal(s.t, nilwire.StateExecuted, must(client.Watch(s.t.Context(), parked, nilwire.StatePendingApproval)).State)
	return time.Since(start) - delay
}

func TestAWatchOutlastsItsLongPollsAndEndsAtOnce(t *testing.T) {
	for _, writeTimeout := range []time.Duration{0, 40 * time.Second, 20 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s := newSite(t)
			pipe := wiretest.NewPipe(t, &http.Server{Handler: s.handler, ReadTimeout: time.Second, IdleTimeout: time.Minute, WriteTimeout: writeTimeout})
			client := s.client(nil, nilhttp.ClientConfig{Transport: pipe.Transport, Attempts: 1})
			assert.Zero(t, s.watchApproval(client, 93500*time.Millisecond))
			assert.Less(t, len(s.Records()), 25, "it does not poll")
			assert.Empty(t, client.Lacks())
		})
	}
}

func TestAWatchOutlastsAShortTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		assert.Zero(t, s.watchApproval(s.client(s.handler, nilhttp.ClientConfig{Timeout: 5 * time.Second}), 93500*time.Millisecond))
	})
}

func TestAWatchWaitsOutARateLimitAndEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		till := wiretest.NewTill(t, system.Config{})
		limiter := must(ratelimit.New(till.System, ratelimit.Limits{Grant: ratelimit.Rate{PerSecond: 0.01}}))
		s := siteOf(t, till, nilhttp.Config{Limiter: limiter})
		client := s.client(s.handler, nilhttp.ClientConfig{})
		s.watchApproval(client, time.Minute)

		ctx, cancel := context.WithTimeout(t.Context(), 110*time.Second)
		defer cancel()
		_, err := client.Watch(ctx, s.park("1"), nilwire.StatePendingApproval)
		assert.Equal(t, context.DeadlineExceeded, err)
	})
}

func TestAServerShutsDownWithoutWaitingForLongPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		server := &http.Server{Handler: s.handler}
		client := s.client(nil, nilhttp.ClientConfig{Transport: wiretest.NewPipe(t, server).Transport})
		parked, ended := s.park("200"), make(chan error)
		go func() {
			_, err := client.Watch(t.Context(), parked, nilwire.StatePendingApproval)
			ended <- err
		}()
		synctest.Wait()
		start := time.Now()
		require.NoError(t, server.Shutdown(t.Context()))
		assert.Less(t, time.Since(start), time.Second)
		assert.Error(t, <-ended)
	})
}

func TestADryRunCannotBeCommitted(t *testing.T) {
	s := newSite(t)
	for _, h := range []http.Handler{s.handler, s.foreign()} {
		client := s.client(h, nilhttp.ClientConfig{})
		p := must(client.DryRun(t.Context(), note))
		assert.Contains(t, p.Preview["en"], "Count the stock")
		assert.Equal(t, nilwire.CodeExpired, must(client.Commit(t.Context(), nilwire.Commit{Proposal: p.ID, Key: p.ID})).Refusal.Code)
	}
	assert.Len(t, must(s.Owner.History(t.Context(), system.Page{})).Items, 1, "only a server without dry runs keeps one")
}

func TestACatalogOfAThousandVerbsArrivesWhole(t *testing.T) {
	var verbs []verb.Verb
	for i := range 1000 {
		verbs = append(verbs, verb.Read[struct{}, struct{}]{
			Name: fmt.Sprintf("till.read_%c%c%c", 'a'+i/100, 'a'+i/10%10, 'a'+i%10), Description: strings.Repeat("Reads. ", 200),
			Run: func(context.Context, verb.Call, struct{}) (struct{}, error) { return struct{}{}, nil },
		})
	}
	s := siteOf(t, wiretest.NewTill(t, system.Config{Verbs: verbs}), nilhttp.Config{})
	client := s.client(s.handler, nilhttp.ClientConfig{})
	want := must(json.Marshal(must(s.Local.Catalog(t.Context()))))
	require.Greater(t, len(want), nilwire.MaxSentenceBytes)
	assert.JSONEq(t, string(want), string(must(json.Marshal(must(client.Catalog(t.Context()))))))
	assert.Greater(t, len(must(client.Query(t.Context(), nilwire.Query{Verb: "nil.capabilities"})).Data), nilwire.MaxSentenceBytes)

	require.NoError(t, s.Owner.Revoke(t.Context(), wiretest.Agent))
	assert.Equal(t, must(s.Local.Catalog(t.Context())), must(client.Catalog(t.Context())))
	assert.Equal(t, "SUSPENDED", s.send("GET describe", "").at("refusal.code"))
}

func TestAgainstAForeignServerTheClientMakesDoAndSaysSoOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		client := s.client(s.foreign(), nilhttp.ClientConfig{Grant: "agent", Workspace: "ws_test"})
		for range 2 {
			must(client.DryRun(t.Context(), note))
			assert.Equal(t, 500*time.Millisecond, s.watchApproval(client, 2500*time.Millisecond))
			assert.Equal(t, nilwire.Catalog{
				System: "backend", Workspace: "ws_test", Grant: "agent",
				Scopes: []string{"till.dump", "till.echo", "till.note", "till.pay", "till.wipe", "till.wire"},
			}, must(client.Catalog(t.Context())))
		}
		assert.Equal(t, []nilhttp.Extension{nilhttp.ExtensionDryRun, nilhttp.ExtensionWatch, nilhttp.ExtensionCatalog}, client.Lacks())
		assert.Equal(t, 3, strings.Count(s.Log(), "the server lacks a route"))
	})
}

func TestAWrongURLIsAnErrorAndNotAForeignServer(t *testing.T) {
	s := newSite(t)
	client := s.client(http.NotFoundHandler(), nilhttp.ClientConfig{})
	_, dry := client.DryRun(t.Context(), note)
	_, watch := client.Watch(t.Context(), "p_12345678", nilwire.StateProposed)
	_, catalog := client.Catalog(t.Context())
	for _, err := range []error{dry, watch, catalog} {
		assert.ErrorContains(t, err, "404")
	}
	assert.Empty(t, client.Lacks())
}

func TestAnotherServersRefusalCodesAreRead(t *testing.T) {
	s := newSite(t)
	client, _ := s.unlucky(answered(http.StatusOK, envelope(nilwire.PROPOSAL, `{"outcome": "refusal", "code": "UNSUPPORTED"}`)))
	assert.EqualValues(t, "UNSUPPORTED", must(client.Query(t.Context(), nilwire.Query{Verb: "till.echo"})).Refusal.Code)
}
