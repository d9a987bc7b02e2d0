package ratelimit

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/nilscript-go/nilscript/system"
)

// A Rate is how fast sentences may come. The zero Rate is no limit.
type Rate struct {
	PerSecond float64 `json:"per_second"`

	// Burst is how many may come at once. The default is a second's worth.
	Burst int `json:"burst"`
}

// Limits are the rates that a sentence must fit, all of them. Their JSON is
// what an agent learns from nil.capabilities.
type Limits struct {
	Grant     Rate `json:"grant,omitzero"`
	Workspace Rate `json:"workspace,omitzero"`

	// Total is for all workspaces together. Agents are not told it.
	Total Rate `json:"-"`

	// Logger is told of counts that could not be recorded. The default is [slog.Default].
	Logger *slog.Logger `json:"-"`
}

// A Limiter keeps the allowances. It is safe for concurrent use, and its memory
// grows only with the grants that have spoken lately.
type Limiter struct {
	limits Limits
	tally  tally

	mu                        sync.Mutex
	grants, workspaces, total buckets
}

type speaker struct{ workspace, grant string }

// New returns a limiter that reports to the system's audit trail.
// Call [Limiter.Flush] before closing the system.
func New(sys *system.System, l Limits) (*Limiter, error) {
	if err := errors.Join(l.Grant.complete("Grant"), l.Workspace.complete("Workspace"), l.Total.complete("Total")); err != nil {
		return nil, err
	}
	return &Limiter{
		limits: l, tally: tally{system: sys, log: cmp.Or(l.Logger, slog.Default())},
		grants: buckets{rate: l.Grant}, workspaces: buckets{rate: l.Workspace}, total: buckets{rate: l.Total},
	}, nil
}

func (r *Rate) complete(name string) error {
	if *r == (Rate{}) {
		return nil
	}
	if usable := r.PerSecond >= 1e-6 && r.PerSecond <= 1e9 && r.Burst >= 0; !usable {
		return fmt.Errorf("ratelimit: %s is %+v; give a PerSecond from 1e-6 to 1e9 and no negative Burst, or the zero Rate for no limit", name, *r)
	}
	r.Burst = cmp.Or(r.Burst, int(math.Ceil(r.PerSecond)))
	return nil
}

// Limits returns the limits, with their defaults filled in.
func (l *Limiter) Limits() Limits { return l.limits }

// Take admits one sentence of an authenticated grant and returns zero, or
// counts it as throttled and returns how long to wait. A throttled sentence
// takes from no allowance, so one grant's flood does not use up its workspace's.
func (l *Limiter) Take(workspace, grant string) (wait time.Duration) {
	who := speaker{workspace, grant}
	if wait = l.take(who); wait > 0 {
		l.tally.add(who, 1)
	}
	return wait
}

func (l *Limiter) take(who speaker) (wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	all := [...]*rate.Limiter{l.grants.of(who, now), l.workspaces.of(speaker{workspace: who.workspace}, now), l.total.of(speaker{}, now)}
	for _, b := range all {
		if b != nil {
			lack := max(1-b.TokensAt(now), 0)
			wait = max(wait, time.Duration(lack/float64(b.Limit())*float64(time.Second)))
		}
	}
	for _, b := range all {
		if b != nil && wait == 0 {
			b.ReserveN(now, 1)
		}
	}
	return wait
}

// buckets are the allowances at one rate.
type buckets struct {
	rate    Rate
	byKey   map[speaker]*rate.Limiter
	sweepAt int // the size at which to sweep
}

// of returns a key's bucket, or nil if there is no limit.
func (bs *buckets) of(key speaker, now time.Time) *rate.Limiter {
	b := bs.byKey[key]
	if b != nil || bs.rate == (Rate{}) {
		return b
	}
	if len(bs.byKey) >= bs.sweepAt {
		bs.sweep(now)
	}
	b = rate.NewLimiter(rate.Limit(bs.rate.PerSecond), bs.rate.Burst)
	bs.byKey[key] = b
	return b
}

// sweep forgets the buckets that are full, since a new one is just the same.
func (bs *buckets) sweep(now time.Time) {
	const slack = 256
	old := bs.byKey
	maps.DeleteFunc(old, func(_ speaker, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(bs.rate.Burst) })
	bs.sweepAt = 2*len(old) + slack
	bs.byKey = make(map[speaker]*rate.Limiter, len(old)) // a map never gives its memory back
	maps.Copy(bs.byKey, old)
}
