package group

import (
	"errors"
	"fmt"
	"time"

	"github.com/nilscript-go/nilscript/store"
)

// maxRetries is how often an update is retried after a conflict.
const maxRetries = 4

// handleBeginFailure fails every member with err. Requeued members cannot cancel,
// and would each wait for the same lock in sequence, so they fail too.
func (g *group) handleBeginFailure(err error) {
	for _, m := range g.pending {
		m.setResult(err)
	}
	g.pending = nil
	g.mu.Lock()
	defer g.mu.Unlock()
	g.queue.failMembers(err, (*member).hasStarted)
}

// handleAbort handles the first pending member, under which the transaction aborted.
// If it ran first, err is its result. Otherwise an earlier member may be the cause,
// so it is retried alone.
func (g *group) handleAbort(err, abortErr error, elapsed time.Duration) {
	m := g.pending[0]
	if !g.isNearTimeout(elapsed) && (len(g.finished) > 0 || g.consumeRetry(m, errors.Join(err, abortErr))) {
		m.Alone = true
		return
	}
	m.setResult(err)
	g.pending = g.pending[1:]
}

// handleCommitFailure marks each member to be retried alone, which isolates the cause.
func (g *group) handleCommitFailure(err error, elapsed time.Duration) {
	if errors.Is(err, store.ErrInDoubt) || g.isNearTimeout(elapsed) || len(g.finished) == 1 && !g.consumeRetry(g.finished[0].member, err) {
		g.completeFinished(err)
		return
	}
	for _, m := range g.finished {
		m.Alone = true
	}
}

// isNearTimeout reports whether a failure took so long that a retry would only
// block the queue for as long again.
func (g *group) isNearTimeout(elapsed time.Duration) bool { return elapsed > g.timeout/2 }

// consumeRetry reports whether m may be retried after err, and counts the retry.
func (g *group) consumeRetry(m *member, err error) bool {
	if m.retryCount == maxRetries || !g.driver.IsConflict(err) {
		return false
	}
	m.retryCount++
	return true
}

// requeueMembers returns the members that have no result to the queue.
func (g *group) requeueMembers() {
	members := g.listIncomplete()
	if len(members) == 0 {
		return
	}
	g.finished, g.pending = nil, nil

	g.mu.Lock()
	defer g.mu.Unlock()
	g.queue.restoreMembers(members)
}

func (g *group) listIncomplete() (members []*member) {
	for _, m := range g.finished {
		members = append(members, m.member)
	}
	return append(members, g.pending...)
}

// handlePanic handles a panic, or runtime.Goexit if value is nil. The member that
// was running is retried alone, so that its panic reaches only its own caller.
func (g *group) handlePanic(value any) {
	if members := g.listIncomplete(); len(members) == 1 {
		members[0].setPanic(value)
		return
	}
	if g.committing && len(g.finished) > 0 {
		g.completeFinished(fmt.Errorf("%w: the database driver panicked", store.ErrInDoubt))
	}
	if len(g.pending) > 0 {
		g.pending[0].Alone = true
	}
	g.requeueMembers()
}
