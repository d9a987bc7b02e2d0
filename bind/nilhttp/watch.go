package nilhttp

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/nilscript-go/nilscript/bind/internal/gate"
	"github.com/nilscript-go/nilscript/bind/internal/web"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// longPoll is under the 30 seconds after which many proxies drop a quiet request.
const longPoll = 25 * time.Second

// watch answers with a STATUS once the proposal has left a state, or with 204
// if it has not in a while; the caller then asks again.
func (h *handler) watch(x *exchange) error {
	server, wait := web.Server(x.r), longPoll
	if server != nil && server.WriteTimeout > 0 {
		wait = min(wait, server.WriteTimeout/2)
	}
	ctx, cancel := context.WithTimeout(x.context(), wait)
	defer cancel()
	if server != nil {
		defer context.AfterFunc(h.shutdowns.of(server), cancel)()
	}

	status, err := x.caller.Watch(ctx, x.r.PathValue("id"), nilwire.State(x.r.URL.Query().Get("from")))
	if err != nil && ctx.Err() != nil {
		x.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return x.reply(gate.OfStatus(status, err))
}

// shutdowns tell long polls that their server is stopping, which would otherwise
// wait for them.
type shutdowns struct {
	mu       sync.Mutex
	byServer map[*http.Server]context.Context
}

// of returns a context that ends when a server's Shutdown is called.
func (s *shutdowns) of(server *http.Server) context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byServer == nil {
		s.byServer = map[*http.Server]context.Context{}
	}
	if s.byServer[server] == nil {
		ctx, cancel := context.WithCancel(context.Background())
		server.RegisterOnShutdown(cancel)
		s.byServer[server] = ctx
	}
	return s.byServer[server]
}
