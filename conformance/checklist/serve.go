package checklist

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/nilscript-go/nilscript/bind/approval"
	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/bind/nilhttp/ratelimit"
	"github.com/nilscript-go/nilscript/bind/nilmcp"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// What a rig serves beside the speakers' routes.
const (
	mcpPath      = "/mcp"
	limitedPath  = "/limited" // the speakers' routes again, under a rate limit
	ownerPath    = "/owner"
	pagePath     = "/page"
	endpointPath = "/endpoint/"
)

// The rate limits are bursts, which take far longer than a check to refill.
const (
	grantBurst     = 3
	workspaceBurst = 5
	refill         = 0.001
)

// serve mounts the library's handlers on loopback, as a host would.
func (r *rig) serve(ctx context.Context) (err error) {
	log := r.config.Logger
	r.limiter, err = ratelimit.New(r.system, ratelimit.Limits{
		Grant: ratelimit.Rate{PerSecond: refill, Burst: grantBurst}, Workspace: ratelimit.Rate{PerSecond: refill, Burst: workspaceBurst}, Logger: log,
	})
	if err != nil {
		return err
	}
	owners, err := nilhttp.NewOwnerHandler(r.signedIn, nilhttp.OwnerConfig{Logger: log})
	if err != nil {
		return err
	}
	page, err := approval.New(r.signedIn, approval.Config{Logger: log})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle(nilhttp.Prefix, nilhttp.NewHandler(r.system, nilhttp.Config{Logger: log}))
	mux.Handle(limitedPath+"/", http.StripPrefix(limitedPath, nilhttp.NewHandler(r.system, nilhttp.Config{Limiter: r.limiter, Logger: log})))
	mux.Handle(mcpPath, nilmcp.NewHandler(r.system, nilmcp.Config{Logger: log}))
	mux.Handle(ownerPath+"/", http.StripPrefix(ownerPath, owners))
	mux.Handle(pagePath, page)
	mux.HandleFunc(endpointPath+"{workspace}", r.receive)

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	r.url, r.server = "http://"+listener.Addr().String(), &http.Server{Handler: mux, ReadHeaderTimeout: patience}
	if r.flaw.handler != nil {
		r.server.Handler = r.flaw.handler(mux)
	}
	go r.server.Serve(listener) //nolint:errcheck // it ends when the rig closes
	return nil
}

func (r *rig) signedIn(request *http.Request) (found *system.Owner, _ error) {
	token := system.Secret(strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "))
	for _, value := range r.tenants.Range {
		if tn := value.(*tenant); tn.ownerToken == token {
			return r.system.Owner(tn.id, ownerActor), nil
		}
	}
	return nil, system.ErrUnauthenticated
}

// A delivery is one attempt to push an event to a tenant's endpoint.
type delivery struct {
	header http.Header
	body   string
	taken  bool
}

func (r *rig) receive(w http.ResponseWriter, request *http.Request) {
	tn := r.tenant(request.PathValue("workspace"))
	body, err := io.ReadAll(request.Body)
	if tn == nil || err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	d := delivery{request.Header, string(body), !tn.endpointDown.Load()}
	if tn.deliveries.add(d); !d.taken {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

// An ownerOverHTTP sends its decisions by the standard's route.
type ownerOverHTTP struct {
	owner
	agent *agent
}

func (o ownerOverHTTP) Decide(ctx context.Context, d nilwire.Decide) (nilwire.Status, error) {
	a := o.agent
	r, err := a.exchange(ctx, a.url+ownerPath+nilhttp.Prefix+"decide", a.tenant.ownerToken, encode(d))
	if err != nil {
		return nilwire.Status{}, err
	}
	s, fault := nilwire.DecodeReply[nilwire.Status](r.body)
	if fault != nil {
		return s, fmt.Errorf("DECIDE was answered with %d: %s", r.status, r.body)
	}
	return s, nil
}
