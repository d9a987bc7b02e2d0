package postgres

import (
	"context"
	"sync"
)

// A semaphore admits its waiters in order of arrival.
type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s semaphore) release() { <-s }

// connLimits divides a pool, so that no kind of work can take every connection.
// Each limit is below the one before it, down to a minimum of 1.
type connLimits struct {
	transactions semaphore // updates and effects; the remainder serves reads
	effects      semaphore
	perWorkspace int // effects

	mu         sync.Mutex
	workspaces map[string]*workspaceLimits // only those with an effect in progress
}

type workspaceLimits struct {
	effects  semaphore
	serial   semaphore // of size 1, for the effects that keep conflicting
	refCount int
}

// newConnLimits divides connCount connections, which exclude the reserved one.
func newConnLimits(connCount int) *connLimits {
	return &connLimits{
		transactions: make(semaphore, max(1, connCount-1)),
		effects:      make(semaphore, max(1, connCount-2)),
		perWorkspace: max(1, connCount-3),
		workspaces:   map[string]*workspaceLimits{},
	}
}

// retainWorkspace returns the limits of a workspace. Call releaseWorkspace afterwards.
func (l *connLimits) retainWorkspace(name string) *workspaceLimits {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.workspaces[name]
	if w == nil {
		w = &workspaceLimits{effects: make(semaphore, l.perWorkspace), serial: make(semaphore, 1)}
		l.workspaces[name] = w
	}
	w.refCount++
	return w
}

func (l *connLimits) releaseWorkspace(name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.workspaces[name].refCount--; l.workspaces[name].refCount == 0 {
		delete(l.workspaces, name)
	}
}

// runHolding calls run while it holds each semaphore. They are acquired in order.
func runHolding(ctx context.Context, run func() error, semaphores ...semaphore) error {
	for _, s := range semaphores {
		if err := s.acquire(ctx); err != nil {
			return err
		}
		defer s.release()
	}
	return run()
}
