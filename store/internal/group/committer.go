package group

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/lease"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// ResolveTimeout returns the configured update timeout, or the default if it is zero.
func ResolveTimeout(configured time.Duration) (time.Duration, error) {
	if configured < 0 {
		return 0, fmt.Errorf("Config.Timeout %v is negative; leave it zero for 30s", configured)
	}
	return cmp.Or(configured, 30*time.Second), nil
}

// A Committer runs the updates of one store.
type Committer struct {
	driver      Driver
	timeout     time.Duration
	leases      *lease.Manager
	callerCount atomic.Int64 // goroutines inside Update

	lifetime     context.Context // cancelled by Close
	cancel       context.CancelFunc
	activeQueues sync.WaitGroup

	mu     sync.Mutex
	queues map[Partition]*queue // only the active ones
}

// New returns a Committer. timeout bounds each stage of an update: its wait, its
// function and its commit.
func New(driver Driver, leases *lease.Manager, timeout time.Duration) *Committer {
	c := &Committer{driver: driver, timeout: timeout, leases: leases, queues: map[Partition]*queue{}}
	c.lifetime, c.cancel = context.WithCancel(context.Background())
	return c
}

// Err returns [store.ErrClosed] after Close, and nil before.
func (c *Committer) Err() error {
	if c.lifetime.Err() != nil {
		return store.ErrClosed
	}
	return nil
}

// Close fails the queued updates, and waits for the running ones.
func (c *Committer) Close() {
	c.mu.Lock()
	c.cancel()
	for _, q := range c.queues {
		q.failMembers(store.ErrClosed, matchAll)
	}
	c.mu.Unlock()
	c.activeQueues.Wait()
}

// Update implements [store.Store].
func (c *Committer) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	if err := overlay.CheckUpdate(ctx, scope); err != nil {
		return err
	}
	isOnlyCaller := c.callerCount.Add(1) == 1
	defer c.callerCount.Add(-1)

	m := &member{ctx: ctx, Scope: scope, fn: fn, done: make(chan struct{})}
	q, queued, err := c.enqueueMember(m, isOnlyCaller)
	if err != nil {
		return err
	}
	if !queued {
		c.runOnCaller(q, m)
	}
	return c.waitForResult(q, m)
}

// enqueueMember queues m, unless its caller is the only one and its queue is
// inactive. The caller then owns the queue, and must run m.
func (c *Committer) enqueueMember(m *member, isOnlyCaller bool) (q *queue, queued bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.Err(); err != nil {
		return nil, false, err
	}
	partition := c.driver.Partition(m.Scope)
	if q = c.queues[partition]; q == nil {
		q = &queue{partition: partition}
		c.queues[partition] = q
		c.activeQueues.Add(1)
		if isOnlyCaller {
			return q, false, nil
		}
		go c.drainQueue(q)
	}
	m.Reads = slices.Clone(m.Reads) // the caller may return while they are fetched
	q.push(m)
	return q, true, nil
}

// runOnCaller runs m on its caller's goroutine, where a panic propagates by itself.
func (c *Committer) runOnCaller(q *queue, m *member) {
	defer c.releaseQueue(q)
	g := &group{Committer: c, queue: q, pending: []*member{m}, callerCtx: m.ctx, exclusive: true}
	g.run()
}

// releaseQueue passes q to a new goroutine, or deactivates it if it is empty.
func (c *Committer) releaseQueue(q *queue) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.deactivateIfEmpty(q) {
		go c.drainQueue(q)
	}
}

// drainQueue runs groups until q is empty. It has its own goroutine, so that
// runtime.Goexit in one update cannot end the caller of another.
func (c *Committer) drainQueue(q *queue) {
	var g *group
	defer func() {
		if g != nil {
			g.handlePanic(recover())
			c.releaseQueue(q)
		}
	}()
	for g = c.formGroup(q); g != nil; g = c.formGroup(q) {
		g.run()
	}
}

// minEagerMembers is the queue length from which a group starts without yielding.
const minEagerMembers = 8

// formGroup returns the next group, or deactivates q and returns nil.
func (c *Committer) formGroup(q *queue) *group {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(q.members) < minEagerMembers {
		c.mu.Unlock()
		runtime.Gosched() // runnable callers, such as those of the last group, may be about to enqueue
		c.mu.Lock()
	}
	if c.deactivateIfEmpty(q) {
		return nil
	}
	members := q.pop(max(1, q.countShareable(maxMembers)))
	g := &group{Committer: c, queue: q, pending: members, callerCtx: context.Background(), exclusive: members[0].isExclusive()}
	if len(members)+len(q.members) == 1 && !members[0].hasStarted() {
		g.callerCtx = members[0].ctx
	}
	return g
}

// deactivateIfEmpty reports whether it has deactivated q. The caller holds c.mu.
func (c *Committer) deactivateIfEmpty(q *queue) bool {
	if err := c.Err(); err != nil {
		q.failMembers(err, matchAll)
	}
	if len(q.members) > 0 {
		return false
	}
	delete(c.queues, q.partition)
	c.activeQueues.Done()
	return true
}

// waitForResult returns m's result, or cancels m if it has not started in time.
func (c *Committer) waitForResult(q *queue, m *member) error {
	select {
	case <-m.done:
		return m.propagateResult()
	default:
	}
	timer := time.NewTimer(c.timeout)
	defer timer.Stop()

	var err error
	select {
	case <-m.done:
		return m.propagateResult()
	case <-m.ctx.Done():
		err = m.ctx.Err()
	case <-timer.C:
		err = fmt.Errorf("store: an update of workspace %q was queued for %v; the database is locked, down or held by a slow update: %w",
			m.Workspace, c.timeout, context.DeadlineExceeded)
	}
	if !m.tryCancel() {
		<-m.done
		return m.propagateResult()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	q.remove(m)
	return err
}
