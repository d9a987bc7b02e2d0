package nilhttp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/nilscript-go/nilscript/bind/internal/web"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 10 * time.Second
)

// A request is the same bytes at every attempt. One with no body is a GET.
type request struct {
	route, rest string
	body        []byte
	repeatable  bool
	wait        time.Duration // for which the server may rightly keep quiet
}

// A response has a body, a refusal that came as a problem, or neither.
type response struct {
	body       []byte
	refusal    *nilwire.Refusal
	retryAfter time.Duration
}

// do makes a request, again and again while that is safe and may help.
//
// Once the system may have acted on an attempt, a later one that was turned away
// is not the answer: it would falsely say that nothing was done.
func (c *Client) do(ctx context.Context, r request) (response, error) {
	var doubt error // of the last attempt that may have been acted on
	for attempt := 1; ; attempt++ {
		resp, err := c.attempt(ctx, r)
		switch {
		case err == nil || resp.refusal != nil && doubt == nil:
			return resp, nil
		case ctx.Err() != nil:
			return response{}, ctx.Err()
		case resp.refusal == nil && !unheard(err):
			doubt = err
		}
		if attempt == c.attempts || !transient(err) || doubt != nil && !r.repeatable || resp.retryAfter > maxBackoff {
			return response{}, fmt.Errorf("nilhttp: %s: %w", r.route, cmp.Or(doubt, err))
		}
		backoff := min(firstBackoff<<min(attempt-1, 10), maxBackoff)
		if err := pause(ctx, max(resp.retryAfter, backoff/2+rand.N(backoff/2))); err != nil {
			return response{}, err
		}
	}
}

// attempt goes straight to the transport, so no redirect is followed.
func (c *Client) attempt(ctx context.Context, r request) (response, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout+r.wait)
	defer cancel()
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, c.base+r.route+r.rest, bytes.NewReader(r.body))
	if err != nil {
		return response{}, err
	}
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if credential := c.bearer(); credential != "" {
		req.Header.Set("Authorization", "Bearer "+credential)
	}
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		return response{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusNoContent {
		return c.readProblem(resp)
	}
	body, err := web.ReadAll(resp.Body, resp.ContentLength, c.maxBytes)
	if errors.Is(err, web.ErrTooLarge) {
		err = fmt.Errorf("%w of %d bytes; raise MaxAnswerBytes", err, c.maxBytes)
	}
	return response{body: body}, err
}

// readProblem returns the problem as an error, and in the response any refusal that it stands for.
func (c *Client) readProblem(resp *http.Response) (r response, err error) {
	const maxProblemBytes = 64 << 10
	problem := new(Problem)
	if body, err := web.ReadAll(resp.Body, resp.ContentLength, maxProblemBytes); err != nil || json.Unmarshal(body, problem) != nil {
		problem = new(Problem) // a proxy's page: the status is all that it tells
	}
	problem.Status = resp.StatusCode
	if credential := c.bearer(); credential != "" {
		problem.Detail = strings.ReplaceAll(problem.Detail, credential, "[credential]")
	}
	if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 31); err == nil {
		r.retryAfter = time.Duration(seconds) * time.Second
	}
	switch status := resp.StatusCode; {
	case status/100 == 3:
		problem.Detail = "the server redirects, and a credential follows no redirect; give the final URL"
	case status == http.StatusTooManyRequests: // perhaps a proxy's, with no code of ours
		problem.Code, problem.Detail = nilwire.CodeRateLimited, cmp.Or(problem.Detail, "too many sentences; try again later")
		r.refusal = problem.Refusal()
	case problem.Code == nilwire.CodeMalformed && (status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge):
		r.refusal = problem.Refusal()
	}
	return r, problem
}

// unheard reports whether an attempt certainly did not reach the engine.
func unheard(err error) bool {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Status == http.StatusRequestTimeout || errors.Is(err, system.ErrClosed) || errors.Is(err, system.ErrClock)
	}
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// transient reports whether another attempt may fare better.
func transient(err error) bool {
	problem, answered := errors.AsType[*Problem](err)
	if !answered {
		return !errors.Is(err, web.ErrTooLarge)
	}
	switch problem.Status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	default:
		return false
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
