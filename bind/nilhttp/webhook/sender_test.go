package webhook_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp/webhook"
	"github.com/nilscript-go/nilscript/internal/standard"
	"github.com/nilscript-go/nilscript/internal/wiretest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

var (
	key      = bytes.Repeat([]byte("k"), 32)
	loopback = webhook.Config{Key: key, AllowPrivateAddresses: true}
	event    = system.Event{
		Header: nilwire.Header{ID: "e_12345678", Grant: "agent", Workspace: "ws_test"}, Sequence: 41,
		Time: time.Date(2026, 1, 15, 9, 0, 0, 0, time.UTC), Body: []byte(`{"event":"suspended","severity":"warning"}`),
	}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A post is one request that a receiver got.
type post struct {
	header http.Header
	body   []byte
}

func (p post) verify(secret string) (webhook.Delivery, error) {
	r := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(p.body))
	r.Header = p.header
	return must(webhook.NewVerifier(secret)).Verify(r)
}

// A receiver keeps what it gets, and answers with status.
type receiver struct {
	url    string
	status atomic.Int64

	mu    sync.Mutex
	posts []post
}

func newReceiver(t testing.TB) *receiver {
	r := &receiver{}
	r.status.Store(http.StatusNoContent)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.posts = append(r.posts, post{req.Header, must(io.ReadAll(req.Body))})
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(int(r.status.Load()))
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) take() (posts []post) {
	r.mu.Lock()
	defer r.mu.Unlock()
	posts, r.posts = r.posts, nil
	return posts
}

func TestWhileTheReceiverIsDownSentencesAreAnsweredAndEventsComeLaterInOrder(t *testing.T) {
	sender, r := must(webhook.NewSender(loopback)), newReceiver(t)
	till := wiretest.NewTill(t, system.Config{Webhook: sender.Send})
	secret := sender.Secret(must(till.Owner.AddEndpoint(t.Context(), r.url+"/hook?token=tok-5521", "")))

	r.status.Store(http.StatusServiceUnavailable)
	done := till.Do(till.Local, "till.note", map[string]string{"text": "a", "pin": "pin-771945"})
	require.Equal(t, nilwire.StateExecuted, done.State)
	till.Advance(0)
	failed := r.take()
	require.Len(t, failed, 1)

	r.status.Store(http.StatusOK)
	till.Advance(time.Hour)
	posts := r.take()
	assert.Equal(t, failed[0].body, posts[0].body)
	assert.Equal(t, failed[0].header.Get("Webhook-Id"), posts[0].header.Get("Webhook-Id"))

	var kinds []nilwire.EventKind
	var sequences []int64
	for _, p := range posts {
		d := must(p.verify(secret))
		kinds, sequences = append(kinds, d.Event.Kind), append(sequences, d.Sequence)
		assert.Equal(t, done.Proposal, d.Event.Proposal)
		assert.Equal(t, strconv.FormatInt(d.Sequence, 10), p.header.Get(webhook.SequenceHeader))
		assert.NotContains(t, string(p.body), "771945")
	}
	assert.Equal(t, []nilwire.EventKind{nilwire.EventProposed, nilwire.EventExecuting, nilwire.EventExecuted}, kinds)
	assert.IsIncreasing(t, sequences)
	assert.Contains(t, till.Log(), "a delivery failed")
	assert.NotContains(t, till.Log(), "tok-5521")

	t.Run("and they fit the standard's schemas", func(t *testing.T) {
		for _, p := range posts {
			assert.NoError(t, standard.Schema(t, "envelope.schema.json")(p.body))
			assert.NoError(t, standard.Schema(t, "event.schema.json")(must(p.verify(secret)).Envelope.Body))
		}
	})
}

func TestByDefaultNothingIsSentToAPrivateAddress(t *testing.T) {
	sender, r := must(webhook.NewSender(webhook.Config{Key: key})), newReceiver(t)
	for _, url := range []string{r.url, strings.Replace(r.url, "127.0.0.1", "localhost", 1)} {
		err := sender.Send(t.Context(), system.Endpoint{ID: "ep_1", URL: url + "/?token=tok-5521"}, event)
		require.ErrorIs(t, err, webhook.ErrPrivateAddress)
		assert.NotContains(t, err.Error(), "tok-5521")
	}
	assert.Empty(t, r.take())
}

func TestARedirectIsAFailureAndIsNotFollowed(t *testing.T) {
	sender, r := must(webhook.NewSender(loopback)), newReceiver(t)
	for _, status := range []int64{http.StatusFound, http.StatusTemporaryRedirect} {
		r.status.Store(status)
		assert.ErrorContains(t, sender.Send(t.Context(), system.Endpoint{ID: "ep_1", URL: r.url}, event), fmt.Sprint(status))
		assert.Len(t, r.take(), 1)
	}
}

func TestAnEndlessReplyIsNotRead(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 4096))
		}
	}))
	defer server.Close()
	assert.NoError(t, must(webhook.NewSender(loopback)).Send(t.Context(), system.Endpoint{ID: "ep_1", URL: server.URL}, event))
}

func TestEachEndpointHasItsOwnSecretAndAnOldKeyStillSigns(t *testing.T) {
	r, newKey := newReceiver(t), bytes.Repeat([]byte("n"), 32)
	to := system.Endpoint{ID: "ep_1", URL: r.url}
	old := must(webhook.NewSender(loopback))
	sender := must(webhook.NewSender(webhook.Config{Key: newKey, OldKey: key, AllowPrivateAddresses: true}))
	require.NoError(t, sender.Send(t.Context(), to, event))
	p := r.take()[0]

	assert.NotEqual(t, old.Secret(to), sender.Secret(to))
	must(p.verify(sender.Secret(to)))
	must(p.verify(old.Secret(to)))
	_, err := p.verify(sender.Secret(system.Endpoint{ID: "ep_2", URL: r.url}))
	assert.ErrorContains(t, err, "no matching signature")

	// Receivers hold their secrets, so the derivation can never change.
	assert.Equal(t, "whsec_djV1VlNTrARHt24LBXI1OTpgHDJ2AUkPKToVTPs8/O8=", old.Secret(to))
}

func TestAShortKeyIsRefused(t *testing.T) {
	for _, c := range []webhook.Config{{}, {Key: key[1:]}, {Key: key, OldKey: key[1:]}} {
		_, err := webhook.NewSender(c)
		assert.ErrorContains(t, err, "at least 32")
	}
}

func BenchmarkSend(b *testing.B) {
	sender, r := must(webhook.NewSender(loopback)), newReceiver(b)
	b.ReportAllocs()
	for b.Loop() {
		require.NoError(b, sender.Send(b.Context(), system.Endpoint{ID: "ep_1", URL: r.url}, event))
		r.take()
	}
}
