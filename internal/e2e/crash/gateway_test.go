//go:build unix

package crash

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/nilscript-go/nilscript/system"
)

// A gateway is the world outside the engine. It takes charges and events, and
// keeps the true time.
type gateway struct {
	// reach is told of each moment at which the engine might be killed. It reports
	// whether it was.
	reach func(moment) bool

	// forgetful breaks the promise behind the Repeatable verb.
	forgetful bool

	// verbHooks has, by proposal, a func(context.Context) that runs inside its InTx verb.
	verbHooks sync.Map

	mu      sync.Mutex
	ahead   time.Duration
	effects []effect
	first   map[string]effect // by key
	events  []system.Event

	killedProbes []probe // those at which the node was killed
}

type charge struct {
	Effect   effect
	Verb     string
	Deadline time.Time
}

const (
	chargeRoute route[charge, effect]         = "/charge"
	findRoute   route[string, effect]         = "/find"
	eventRoute  route[system.Event, struct{}] = "/event"
)

func (g *gateway) handler() http.Handler {
	mux := http.NewServeMux()
	chargeRoute.serve(mux, func(_ context.Context, c charge) (effect, error) {
		if g.reach(beforeCharge(c.Verb)) {
			return effect{}, errors.New("lost on its way")
		}
		defer g.reach(afterCharge(c.Verb))
		return g.charge(c)
	})
	probeRoute.serve(mux, g.handleProbe)
	findRoute.serve(mux, func(_ context.Context, key string) (effect, error) { return g.find(key), nil })
	eventRoute.serve(mux, func(_ context.Context, e system.Event) (struct{}, error) {
		defer g.reach(afterEvent)
		g.mu.Lock()
		defer g.mu.Unlock()
		g.events = append(g.events, e)
		return struct{}{}, nil
	})
	return mux
}

// charge keeps only the promises that the verbs declare: it does nothing past a
// call's deadline, and for the Repeatable verb alone it acts once on a key.
func (g *gateway) charge(c charge) (effect, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Now().Add(g.ahead).After(c.Deadline) {
		return effect{}, errors.New("past its deadline")
	}
	first, seen := g.first[c.Effect.Key]
	if seen && c.Verb == repeated && !g.forgetful {
		return first, nil
	}
	if !seen {
		g.first[c.Effect.Key] = c.Effect
	}
	g.effects = append(g.effects, c.Effect)
	return c.Effect, nil
}

// find returns the zero effect for a key that has none.
func (g *gateway) find(key string) effect {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.first[key]
}

func (g *gateway) now() time.Time { return time.Now().Add(g.advance(0)) }

// advance moves the time on, and returns how far ahead of the real clock it is.
func (g *gateway) advance(d time.Duration) time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ahead += d
	return g.ahead
}
