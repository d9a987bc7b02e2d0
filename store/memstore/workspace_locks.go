package memstore

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"
)

// workspaceLocks is a FIFO mutex for each workspace. Waiters block on channels,
// which testing/synctest treats as durably blocked.
type workspaceLocks struct {
	mu      sync.Mutex
	waiters map[string][]chan struct{} // has an entry while the workspace is locked
}

func (l *workspaceLocks) acquireLock(ctx context.Context, workspace string) error {
	waiter := l.enqueueWaiter(workspace)
	if waiter == nil {
		return nil
	}
	var err error
	select {
	case <-waiter:
		return nil
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(updateTimeout):
		err = fmt.Errorf("memstore: another update held workspace %q for %v: %w", workspace, updateTimeout, context.DeadlineExceeded)
	}
	if !l.removeWaiter(workspace, waiter) {
		l.releaseLock(workspace) // the lock was granted concurrently with the cancellation or timeout
	}
	return err
}

// enqueueWaiter locks workspace and returns nil if it was unlocked. Otherwise it
// returns a channel that is closed when the caller is granted the lock.
func (l *workspaceLocks) enqueueWaiter(workspace string) chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue, locked := l.waiters[workspace]
	if !locked {
		l.waiters[workspace] = nil
		return nil
	}
	waiter := make(chan struct{})
	l.waiters[workspace] = append(queue, waiter)
	return waiter
}

// removeWaiter removes waiter from the queue and reports whether it was still queued.
func (l *workspaceLocks) removeWaiter(workspace string, waiter chan struct{}) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.waiters[workspace], waiter)
	if i >= 0 {
		l.waiters[workspace] = slices.Delete(l.waiters[workspace], i, i+1)
	}
	return i >= 0
}

// releaseLock transfers the lock to the next waiter, if any, and yields the
// processor so that the new holder does not wait to be scheduled.
func (l *workspaceLocks) releaseLock(workspace string) {
	if next := l.dequeueWaiter(workspace); next != nil {
		close(next)
		runtime.Gosched()
	}
}

// dequeueWaiter removes and returns the first waiter. If there is none, it
// unlocks workspace and returns nil.
func (l *workspaceLocks) dequeueWaiter(workspace string) chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := l.waiters[workspace]
	if len(queue) == 0 {
		delete(l.waiters, workspace)
		return nil
	}
	l.waiters[workspace] = queue[1:]
	return queue[0]
}
