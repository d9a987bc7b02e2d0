// Package due runs the work that a store says has come due.
package due

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nilscript-go/nilscript/store"
)

const (
	// PollInterval is the longest that work waits which this process did not schedule.
	PollInterval = time.Second

	perWorkspace = 32  // jobs at once, so that one workspace cannot fill a poller
	perPoller    = 512 // jobs at once in all
)

// A Job does the work of one due record. Any node may run it at any time, even
// twice, so it checks in an update that the record is still due. It must end by
// removing the record or moving its due time, or return an error.
type Job func(ctx context.Context, d store.Due) error

// A Config says what a [Poller] works on.
type Config struct {
	Store  store.Store
	Kind   string
	Job    Job
	Now    func() time.Time
	Logger *slog.Logger

	// Every is how often to look. Zero means [PollInterval].
	Every time.Duration
}

// A Poller runs a job for each due record of one kind, fairly across workspaces.
type Poller struct {
	Config
	wake chan struct{}
	stop context.CancelFunc
	done chan struct{}

	filling sync.Mutex // held from a query until its jobs are started

	mu      sync.Mutex
	taken   map[store.Due]bool  // running, or failed and resting until the next poll
	failed  map[store.Due]error // the resting ones
	load    map[string]int      // of taken, by workspace
	running int
	ended   chan struct{} // closed and replaced when a job ends
}

// Start returns a running poller.
func Start(c Config) *Poller {
	ctx, stop := context.WithCancel(context.Background())
	p := &Poller{
		Config: c, wake: make(chan struct{}, 1), stop: stop, done: make(chan struct{}),
		taken: map[store.Due]bool{}, failed: map[store.Due]error{}, load: map[string]int{}, ended: make(chan struct{}),
	}
	go p.runLoop(ctx)
	return p
}

// Wake makes the poller look now rather than at its next poll.
func (p *Poller) Wake() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Drain runs all that is due on the pollers, and whatever that makes due, and
// waits for it. It returns the errors of the jobs that failed.
func Drain(ctx context.Context, pollers ...*Poller) error {
	for _, p := range pollers {
		// A job that began earlier may yet fail for a cause that has been mended since.
		if err := p.awaitJobs(ctx); err != nil {
			return err
		}
		p.retryFailed()
	}
	marks := make([]<-chan struct{}, len(pollers))
	for {
		quiet, failures := true, error(nil)
		for i, p := range pollers {
			mark, err := p.drainJobs(ctx)
			if err != nil {
				return err
			}
			quiet, marks[i] = quiet && mark == marks[i], mark
			failures = errors.Join(failures, p.joinFailures())
		}
		if quiet {
			return failures
		}
	}
}

// drainJobs returns once nothing is due or running, with a mark that stays the same
// until another job ends.
func (p *Poller) drainJobs(ctx context.Context) (mark <-chan struct{}, err error) {
	for {
		before, _ := p.getJobState()
		if err := p.startJobs(ctx); err != nil {
			return nil, err
		}
		if after, busy := p.getJobState(); !busy && after == before {
			return after, nil
		}
		select {
		case <-before:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Stop starts no more jobs, and waits until those running have ended or ctx has.
func (p *Poller) Stop(ctx context.Context) error {
	p.stop()
	<-p.done
	return p.awaitJobs(ctx)
}

func (p *Poller) awaitJobs(ctx context.Context) error {
	for {
		ended, busy := p.getJobState()
		if !busy {
			return nil
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *Poller) runLoop(ctx context.Context) {
	defer close(p.done)
	poll := time.NewTicker(cmp.Or(p.Every, PollInterval))
	defer poll.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
			p.retryFailed()
		case <-p.wake:
		}
		if err := p.startJobs(ctx); err != nil && ctx.Err() == nil {
			p.Logger.ErrorContext(ctx, "nilscript: looking for due work", "kind", p.Kind, "error", err)
		}
	}
}

// startJobs starts jobs until the poller is full or nothing more is due.
func (p *Poller) startJobs(ctx context.Context) error {
	p.filling.Lock()
	defer p.filling.Unlock()
	for {
		query := p.buildQuery()
		found, err := p.Store.Due(ctx, query)
		if err != nil {
			return err
		}
		took := false
		for _, d := range found {
			if p.claimRecord(d) {
				took = true
				go p.runJob(d)
			}
		}
		if !took || len(found) < query.Limit {
			return nil
		}
	}
}

// buildQuery leaves out the workspaces that have their share, and asks for enough to
// see past the records that are already taken.
func (p *Poller) buildQuery() store.DueQuery {
	p.mu.Lock()
	defer p.mu.Unlock()
	q := store.DueQuery{Kind: p.Kind, Now: p.Now(), Limit: perWorkspace}
	for workspace, load := range p.load {
		if load >= perWorkspace {
			q.Except = append(q.Except, workspace)
		} else {
			q.Limit += load
		}
	}
	return q
}

func (p *Poller) claimRecord(d store.Due) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.taken[d] || p.load[d.Workspace] >= perWorkspace || p.running >= perPoller {
		return false
	}
	p.taken[d] = true
	p.load[d.Workspace]++
	p.running++
	return true
}

func (p *Poller) runJob(d store.Due) {
	err := p.Job(context.Background(), d)
	if err != nil {
		p.Logger.Error("nilscript: due work failed, and will be retried", "kind", d.Kind, "workspace", d.Workspace, "error", err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.failed[d] = fmt.Errorf("due %s in workspace %q: %w", d.Kind, d.Workspace, err)
	} else {
		p.releaseRecord(d)
	}
	p.running--
	close(p.ended)
	p.ended = make(chan struct{})
	p.Wake()
}

func (p *Poller) releaseRecord(d store.Due) {
	delete(p.taken, d)
	if p.load[d.Workspace]--; p.load[d.Workspace] == 0 {
		delete(p.load, d.Workspace)
	}
}

func (p *Poller) retryFailed() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for d := range p.failed {
		p.releaseRecord(d)
	}
	clear(p.failed)
}

func (p *Poller) joinFailures() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, failure := range p.failed {
		err = errors.Join(err, failure)
	}
	return err
}

func (p *Poller) getJobState() (ended <-chan struct{}, busy bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ended, p.running > 0
}
