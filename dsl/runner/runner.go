package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nilscript-go/nilscript/dsl/internal/speak"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/due"
	"github.com/nilscript-go/nilscript/internal/forget"
	"github.com/nilscript-go/nilscript/store"
)

// ErrClosed means that the runner is shutting down. Its runs are in the store for the next.
var ErrClosed = errors.New("runner: closed")

// Config describes a runner. Only Store and Speakers are required.
type Config struct {
	// Store keeps the runs. It may be the system's own.
	Store store.Store

	Speakers run.Speakers

	// Notify gets the notices of notify steps. Without it they are only in the report.
	Notify run.Notifier

	// Retention is how long a run is kept after its end, with its plan and its
	// steps' outputs. Its id is then free again. The default is 30 days.
	Retention time.Duration

	// OwnRunsOnly leaves alone every run that was not started or resumed through
	// this runner. It is for a program that shares a store with others, but not
	// their speakers.
	OwnRunsOnly bool

	// Now is the clock. The default is [time.Now].
	Now func() time.Time

	// Logger gets the faults of background work. The default is [slog.Default].
	Logger *slog.Logger
}

const (
	defaultRetention = 30 * 24 * time.Hour
	maxRetention     = 36500 * 24 * time.Hour
)

// A Runner runs plans. It is safe for concurrent use.
type Runner struct {
	config   Config
	mouth    speak.Mouth
	poller   *due.Poller
	erasures *due.Poller
	own      *ownRuns // nil unless OwnRunsOnly
	watchers watchers

	// calls is the context of every command. It ends if Close runs out of time.
	calls   context.Context
	abandon context.CancelFunc

	mu       sync.Mutex
	sessions map[ref]*session
	closing  chan struct{}
}

// New starts a runner, which at once picks up the runs that are due.
// Call [Runner.Close] to stop it.
func New(c Config) (*Runner, error) {
	switch {
	case c.Store == nil || c.Speakers == nil:
		return nil, errors.New("runner: the Config needs both a Store and Speakers")
	case c.Retention < 0 || c.Retention > maxRetention:
		return nil, fmt.Errorf("runner: the Retention is %v; give a positive one of at most 100 years", c.Retention)
	case c.Now == nil:
		c.Now = time.Now
	}
	c.Retention, c.Logger = cmp.Or(c.Retention, defaultRetention), cmp.Or(c.Logger, slog.Default())
	r := &Runner{
		config: c, mouth: speak.Mouth{Speakers: c.Speakers, Notifier: c.Notify, Now: c.Now},
		sessions: map[ref]*session{}, closing: make(chan struct{}),
	}
	r.calls, r.abandon = context.WithCancel(context.Background())
	source := c.Store
	if c.OwnRunsOnly {
		r.own = &ownRuns{Store: c.Store}
		source = r.own
	}

	r.mu.Lock() // so that no job sees the runner before it has its poller
	defer r.mu.Unlock()
	r.poller = due.Start(due.Config{Store: source, Kind: kindRun, Job: r.attend, Now: c.Now, Logger: c.Logger})
	r.erasures = due.Start(due.Config{Store: c.Store, Kind: forget.KindRequest, Job: r.erase, Now: c.Now, Logger: c.Logger, Every: time.Minute})
	r.poller.Wake()
	return r, nil
}

// Close starts nothing more, waits for the answers to what has been sent, and
// hands every run back to the store. If ctx ends first it stops waiting for
// answers, which the next runner asks for again. It does not close the store.
func (r *Runner) Close(ctx context.Context) error {
	r.mu.Lock()
	if !r.closed() {
		close(r.closing)
	}
	r.mu.Unlock()
	defer r.abandon()
	if err := cmp.Or(r.erasures.Stop(ctx), r.poller.Stop(ctx), r.settle(ctx)); err != nil {
		return fmt.Errorf("runner: steps were still running at shutdown: %w", err)
	}
	return nil
}

func (r *Runner) closed() bool {
	select {
	case <-r.closing:
		return true
	default:
		return false
	}
}

// RunDue takes every run as far as it can go now, and waits for that. A runner
// does so by itself: this is for a test that has moved its clock.
func (r *Runner) RunDue(ctx context.Context) error {
	if r.closed() {
		return ErrClosed
	}
	if err := r.settle(ctx); err != nil {
		return err
	}
	return cmp.Or(due.Drain(ctx, r.erasures, r.poller), r.settle(ctx))
}

// settle waits until the runner holds no run.
func (r *Runner) settle(ctx context.Context) error {
	for {
		var held *session
		r.mu.Lock()
		for _, held = range r.sessions {
			break
		}
		r.mu.Unlock()
		if held == nil {
			return nil
		}
		if err := await(ctx, held.done); err != nil {
			return err
		}
	}
}

func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
