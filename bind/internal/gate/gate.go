package gate

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/nilscript-go/nilscript/bind/internal/web"
	"github.com/nilscript-go/nilscript/bind/nilhttp/ratelimit"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// A Gate admits agents to a system. Limiter and Vouch may be nil.
type Gate struct {
	System  *system.System
	Limiter *ratelimit.Limiter
	Vouch   func(r *http.Request, who nilwire.Header) bool
}

// A Caller is an agent that has shown its credential.
type Caller struct {
	*system.Speaker
	limiter *ratelimit.Limiter
}

// Authenticate returns the caller whose bearer token a request has.
func (g Gate) Authenticate(r *http.Request) (*Caller, error) {
	sp, err := g.System.Authenticate(r.Context(), web.Bearer(r))
	if err != nil {
		return nil, err
	}
	if g.Vouch != nil && g.Vouch(r, sp.Header()) {
		sp = g.System.Vouch(sp)
	}
	return &Caller{Speaker: sp, limiter: g.Limiter}, nil
}

// Throttle takes one sentence from the caller's allowance. If there is none
// left, it returns a refusal and the seconds to wait.
func (c *Caller) Throttle() (refusal *nilwire.Refusal, seconds int64) {
	if c.limiter == nil {
		return nil, 0
	}
	who := c.Header()
	wait := c.limiter.Take(who.Workspace, who.Grant)
	if wait == 0 {
		return nil, 0
	}
	seconds = int64((wait-1)/time.Second) + 1
	return nilwire.Refuse(nilwire.CodeRateLimited, "too many sentences; nothing was done, so try again in %d s", seconds), seconds
}

// Query is the speaker's, with the rate limits added to nil.capabilities.
func (c *Caller) Query(ctx context.Context, q nilwire.Query) (nilwire.Answer, error) {
	answer, err := c.Speaker.Query(ctx, q)
	if err != nil || answer.Refusal != nil || q.Verb != "nil.capabilities" {
		return answer, err
	}
	var limits ratelimit.Limits
	if c.limiter != nil {
		limits = c.limiter.Limits()
	}
	var members map[string]json.RawMessage
	if err := jsonx.Unmarshal(answer.Data, &members); err != nil {
		return nilwire.Answer{}, err
	}
	members["rate_limits"] = nilwire.Args(limits)
	answer.Data = nilwire.Args(members)
	return answer, nil
}

// TraceOf returns the W3C trace context of a request, if it has one that fits a header.
func TraceOf(r *http.Request) string {
	h := nilwire.Header{Trace: r.Header.Get("Traceparent")}
	if h.Check() != nil {
		return ""
	}
	return h.Trace
}
