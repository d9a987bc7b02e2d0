package checklist

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A reply is an HTTP answer, as it came.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// client bears a credential, and follows no redirect, which could carry it away.
func (target *Target) client(credential system.Secret) *http.Client {
	return &http.Client{
		Transport:     bearer{credential, target.transport},
		Timeout:       patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type bearer struct {
	credential system.Secret
	next       http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b.credential))
	return b.next.RoundTrip(r)
}

// exchange posts a body, or without one gets.
func (target *Target) exchange(ctx context.Context, url string, credential system.Secret, body []byte) (reply, error) {
	const most = 16 << 20
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := target.client(credential).Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, most))
	return reply{response.StatusCode, response.Header, answer}, err
}

func (t *trial) fetch(url string, credential system.Secret, body []byte) reply {
	r, err := t.exchange(t.ctx, url, credential, body)
	t.must(err)
	return r
}

// send puts any JSON on one of the speakers' routes, with the agent's credential.
func (a *agent) send(route string, sentence any) reply {
	r := a.fetch(a.url+nilhttp.Prefix+route, a.secret, encode(sentence))
	if r.status == http.StatusTooManyRequests {
		a.answered(&nilwire.Refusal{Code: nilwire.CodeRateLimited}, nil)
	}
	return r
}

// envelope returns a sentence that a check can then spoil.
func (a *agent) envelope(p nilwire.Performative, body any) args {
	return args{
		"nil": encode(nilwire.Version), "id": encode(unique()), "performative": encode(p),
		"grant": encode(a.who.Grant), "workspace": encode(a.who.Workspace), "ts": encode(time.Now().UTC()), "body": encode(body),
	}
}

// rejected reports whether the sentence was turned away, as a problem or as a refusal.
func (r reply) rejected() bool {
	if r.status != http.StatusOK {
		return r.status >= http.StatusBadRequest && r.status < http.StatusInternalServerError
	}
	e, _ := nilwire.DecodeReply[nilwire.Envelope](r.body)
	p, _ := nilwire.DecodeReply[nilwire.Proposal](e.Body)
	return p.Refusal != nil
}

// accepted reports whether the sentence was answered, and not with a refusal.
func (r reply) accepted() bool { return r.status == http.StatusOK && !r.rejected() }

// isForbidden reports whether a client's error is the server turning its sentence away.
func isForbidden(err error) bool {
	problem, ok := errors.AsType[*nilhttp.Problem](err)
	return ok && reply{status: problem.Status}.rejected()
}
