package nilhttp

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/nilscript-go/nilscript/bind/internal/gate"
	"github.com/nilscript-go/nilscript/bind/internal/web"
	"github.com/nilscript-go/nilscript/bind/nilhttp/ratelimit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// Prefix starts the path of every route.
const Prefix = "/nil/v0.1/"

// Config adjusts the speakers' handler. The zero value will do.
type Config struct {
	// Limiter bounds the rate of sentences. Without one there is no limit.
	Limiter *ratelimit.Limiter

	// Vouch reports whether the host knows that a person asked for what this
	// request proposes, which opens the verbs that need an explicit request.
	// It must rest on something that the agent cannot forge.
	Vouch func(r *http.Request, who nilwire.Header) bool

	// Logger gets the failures of the infrastructure, of which a caller is told
	// no detail. The default is [slog.Default].
	Logger *slog.Logger
}

// NewHandler returns the handler for agents. Mount it at [Prefix].
// Nothing that it serves can decide, mint or revoke.
func NewHandler(sys *system.System, o Config) http.Handler {
	h := &handler{gate: gate.Gate{System: sys, Limiter: o.Limiter, Vouch: o.Vouch}}
	return web.Mux(o.Logger, Prefix, map[string]web.Route{
		"POST propose":       h.admit(sentence(nilwire.PROPOSE, gate.Propose)),
		"POST commit":        h.admit(sentence(nilwire.COMMIT, gate.Commit)),
		"POST query":         h.admit(sentence(nilwire.QUERY, gate.Query)),
		"POST rollback":      h.admit(sentence(nilwire.ROLLBACK, gate.Rollback)),
		"GET status/{id...}": h.admit((*exchange).status),
		"GET describe":       h.admit((*exchange).describe),
		"GET health":         h.health,
		"POST decide":        h.admit((*exchange).forbidDecide),

		// Beyond the standard, for the rest of [nilwire.Speaker].
		"POST dry-run":      h.admit(sentence(nilwire.PROPOSE, gate.DryRun)),
		"GET watch/{id...}": h.admit(h.watch),
		"GET catalog":       h.admit((*exchange).catalog),
	})
}

type handler struct {
	gate      gate.Gate
	shutdowns shutdowns
}

// An exchange is one request of a caller who has been let in.
type exchange struct {
	w      http.ResponseWriter
	r      *http.Request
	caller *gate.Caller
	header nilwire.Header
}

// admit authenticates and throttles a request before any of its body is read.
func (h *handler) admit(serve func(*exchange) error) web.Route {
	return func(w http.ResponseWriter, r *http.Request) error {
		caller, err := h.gate.Authenticate(r)
		if err != nil {
			return err
		}
		if refusal, seconds := caller.Throttle(); refusal != nil {
			return tooMany(w, refusal, seconds)
		}
		return serve(&exchange{w: w, r: r, caller: caller, header: headerOf(r)})
	}
}

func tooMany(w http.ResponseWriter, refusal *nilwire.Refusal, seconds int64) error {
	w.Header().Set("Retry-After", strconv.FormatInt(seconds, 10))
	return web.Refused(http.StatusTooManyRequests, refusal)
}

// health needs no credential, and so tells only whether to send sentences here.
func (h *handler) health(w http.ResponseWriter, r *http.Request) error {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	if h.gate.System.Ping(ctx) != nil {
		return web.Fail(http.StatusServiceUnavailable, "the system is closed, or its store does not answer")
	}
	return web.WriteJSON(w, r, http.StatusOK, map[string]string{"status": "ok"})
}

func (x *exchange) context() context.Context { return nilwire.WithHeader(x.r.Context(), x.header) }

func (x *exchange) status() error {
	return x.reply(gate.OfStatus(x.caller.Status(x.context(), x.r.PathValue("id"))))
}

// reply answers with a sentence, or with a problem for the two refusals that
// HTTP has a status for.
func (x *exchange) reply(reply gate.Reply, err error) error {
	switch refusal := reply.Refusal; {
	case err != nil:
		return err
	case refusal != nil && refusal.Code == nilwire.CodeMalformed:
		return web.Refused(http.StatusBadRequest, refusal)
	case refusal != nil && refusal.Code == nilwire.CodeRateLimited:
		return tooMany(x.w, refusal, 1)
	case reply.Performative == "":
		return web.WriteJSON(x.w, x.r, http.StatusOK, reply.Body)
	}
	body, err := reply.Body.MarshalJSON()
	if err != nil {
		return err
	}
	header := x.caller.Header()
	header.ID, header.Trace = rand.Text(), x.header.Trace
	return web.WriteJSON(x.w, x.r, http.StatusOK, nilwire.Envelope{Header: header, Performative: reply.Performative, Time: time.Now().UTC(), Body: body})
}
