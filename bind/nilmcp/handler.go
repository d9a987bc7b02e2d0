package nilmcp

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/nilscript-go/nilscript/bind/internal/gate"
	"github.com/nilscript-go/nilscript/bind/internal/web"
	"github.com/nilscript-go/nilscript/bind/nilhttp/ratelimit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

const (
	// maxMessageBytes is well over the size of a sentence. An HTTP error ends the
	// session of the SDK's client, where a refusal lets its model try again.
	maxMessageBytes = mcp.DefaultMaxRequestBodyBytes

	// maxBatch bounds a batch, which protocol 2025-03-26 allows. The SDK runs all
	// its calls at once, and holds all their answers in memory.
	maxBatch = 32
)

// Config adjusts the handler. The zero value will do.
type Config struct {
	// Limiter bounds the rate of tool calls and listings. Without one there is no limit.
	Limiter *ratelimit.Limiter

	// Vouch reports whether the host knows that a person asked for what this
	// request proposes, which opens the verbs that need an explicit request.
	// It must rest on something that the agent cannot forge.
	Vouch func(r *http.Request, who nilwire.Header) bool

	// CrossOrigin says which other sites' pages may call. By default none may.
	CrossOrigin *http.CrossOriginProtection

	// Logger gets the failures of the infrastructure, of which a caller is told
	// no detail. The default is [slog.Default].
	Logger *slog.Logger
}

// NewHandler serves a system over streamable HTTP, at any path. It keeps no
// session: each request bears a credential, which alone says its grant and
// workspace, so any node can take it.
func NewHandler(sys *system.System, o Config) http.Handler {
	server := newServer(o.Logger, func(ctx context.Context) client { return ctx.Value(clientKey{}).(client) })
	h := handler{
		gate:        gate.Gate{System: sys, Limiter: o.Limiter, Vouch: o.Vouch},
		crossOrigin: cmp.Or(o.CrossOrigin, http.NewCrossOriginProtection()),
		mcp: mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{
			Stateless: true, JSONResponse: true, PropagateRequestCancellation: true,

			// That check would refuse a reverse proxy on the same machine. What it
			// keeps out, a page that has rebound its name to us, has no credential.
			DisableLocalhostProtection: true,
		}),
	}
	return web.Handler(o.Logger, h.serve)
}

type handler struct {
	gate        gate.Gate
	crossOrigin *http.CrossOriginProtection
	mcp         http.Handler
}

type clientKey struct{}

func (h handler) serve(w http.ResponseWriter, r *http.Request) error {
	if h.crossOrigin.Check(r) != nil {
		return web.Fail(http.StatusForbidden, "the request comes from another site's page")
	}
	caller, err := h.gate.Authenticate(r)
	if err != nil {
		return err
	}
	c := client{speaker: caller, trace: gate.TraceOf(r), throttle: func() *nilwire.Refusal {
		refusal, _ := caller.Throttle()
		return refusal
	}}
	body, problem := web.ReadFramed(r, maxMessageBytes)
	if problem == nil && isLongBatch(body) {
		problem = web.Malformed("", "the batch is over the limit of %d messages", maxBatch)
	}
	if problem != nil {
		return c.decline(r.Context(), problem)
	}
	r = r.WithContext(context.WithValue(r.Context(), clientKey{}, c))
	r.Body = io.NopCloser(bytes.NewReader(body))
	h.mcp.ServeHTTP(web.Impatient(w, r), r)
	return nil
}

func isLongBatch(body []byte) bool {
	if jsontext.Value(body).Kind() != jsontext.KindBeginArray {
		return false
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := dec.ReadToken()
	for count := 0; err == nil; count++ {
		if count > maxBatch {
			return true
		}
		err = dec.SkipValue()
	}
	return false // it has ended, or is not JSON, which the SDK will say
}

// decline records a request that could not be read, or counts it if there are too many.
func (c client) decline(ctx context.Context, problem *web.Problem) error {
	if c.throttle() != nil {
		return problem
	}
	if _, err := gate.Decline(nilwire.WithHeader(ctx, nilwire.Header{Trace: c.trace}), c.speaker, "", problem.Refusal()); err != nil {
		return err
	}
	return problem
}
