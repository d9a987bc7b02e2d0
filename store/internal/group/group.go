package group

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/store/internal/lease"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// A group runs no further member once it has buffered maxBytes or run for
// maxDuration, which bounds the latency of the members that have run.
const (
	maxBytes    = 4 << 20
	maxDuration = 50 * time.Millisecond
)

// A group is one attempt to commit some members together.
type group struct {
	*Committer
	queue     *queue
	callerCtx context.Context // cancels Begin, if the group has a single caller
	exclusive bool            // it admits no further member
	txn       Txn
	ctx       context.Context // has the deadline of the members' functions

	writes     map[string]*overlay.Buffer // by workspace
	byteCount  int
	conn       *lease.Conn // of the running member
	committing bool

	// Every member is in one of these until it has its result.
	finished []finishedMember
	pending  []*member
}

// A finishedMember has run. Its result is err if the group commits.
type finishedMember struct {
	*member
	err error
}

// run completes each member or returns it to the queue.
func (g *group) run() {
	if err := g.beginTransaction(); err != nil {
		g.handleBeginFailure(cmp.Or(g.callerCtx.Err(), g.Err(), err))
		return
	}
	completeMembers := g.runTransaction()
	completeMembers()
	g.requeueMembers()
}

func (g *group) beginTransaction() error {
	ctx, cancel := context.WithTimeout(g.lifetime, g.timeout)
	defer cancel()
	if g.callerCtx.Done() != nil {
		defer context.AfterFunc(g.callerCtx, cancel)()
	}
	scope := g.pending[0].Scope
	scope.Reads = collectReads(g.pending, scope.Workspace)
	txn, prefetched, err := g.driver.Begin(ctx, scope)
	if err != nil {
		return err
	}
	g.txn, g.writes = txn, map[string]*overlay.Buffer{}
	g.getBuffer(scope.Workspace, prefetched...)
	return nil
}

// runTransaction runs the members and commits. It returns the function that
// completes them, to be called once the transaction has released its locks.
func (g *group) runTransaction() (completeMembers func()) {
	defer g.txn.End()
	ctx, cancel := context.WithTimeout(context.Background(), g.timeout)
	defer cancel()
	g.ctx = ctx

	start := time.Now()
	for !g.isFull(start) && (len(g.pending) > 0 || g.admitMembers()) {
		m := g.pending[0]
		if !m.tryStart() {
			g.pending = g.pending[1:]
			continue
		}
		err, abortErr := g.runMember(m)
		if abortErr != nil {
			return func() { g.handleAbort(err, abortErr, time.Since(start)) }
		}
		g.finished, g.pending = append(g.finished, finishedMember{m, err}), g.pending[1:]
	}

	start = time.Now()
	if err := g.commitTransaction(); err != nil {
		return func() { g.handleCommitFailure(err, time.Since(start)) }
	}
	return func() { g.completeFinished(nil) }
}

func (g *group) isFull(start time.Time) bool {
	return len(g.finished) > 0 && (g.byteCount >= maxBytes || time.Since(start) >= min(maxDuration, g.timeout/10))
}

// admitMembers takes in the updates that were queued after the group was formed,
// and reports whether it has. They save a commit but delay the other members, so
// they must be at least half as many.
func (g *group) admitMembers() bool {
	if g.exclusive {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	count := g.queue.countShareable(maxMembers - len(g.finished))
	if count == 0 || count < len(g.finished)/2 {
		return false
	}
	g.pending = g.queue.pop(count)
	workspace := g.pending[0].Workspace
	_, cache := g.getBuffer(workspace)
	cache.prefetchKeys = collectReads(g.pending, workspace)
	return true
}

// runMember runs m.fn, and keeps its writes or undoes them. abortErr says why the
// transaction can no longer commit, whatever m.fn made of that error.
func (g *group) runMember(m *member) (err, abortErr error) {
	buffer, _ := g.getBuffer(m.Workspace)
	sizeBefore := buffer.Size()
	g.conn = g.leases.Acquire(g.txn)
	tx := &overlay.Tx{Buffer: buffer, Host: g.conn}

	func() {
		defer func() { abortErr = g.conn.Release() }()
		err = tx.Run(memberContext{g.ctx, context.WithoutCancel(m.ctx)}, m.fn)
	}()
	if timeoutErr := g.ctx.Err(); timeoutErr != nil {
		abortErr = fmt.Errorf("store: the update ran for more than %v, and was rolled back: %w", g.timeout, timeoutErr)
	}
	if abortErr == nil && g.conn.WasUsed() {
		abortErr = g.txn.EndMember(err == nil)
	}
	if err = cmp.Or(err, abortErr); err != nil {
		tx.Undo()
		return err, abortErr
	}
	g.byteCount += buffer.Size() - sizeBefore
	return nil, nil
}

func (g *group) commitTransaction() error {
	if !slices.ContainsFunc(g.finished, func(m finishedMember) bool { return m.err == nil }) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), g.timeout)
	defer cancel()
	g.committing = true
	return g.txn.Commit(ctx, g.writes)
}

// completeFinished gives each finished member commitErr or, if that is nil, its own
// result. A member whose function failed gets commitErr too, since it may have read
// writes that are now lost.
func (g *group) completeFinished(commitErr error) {
	for _, m := range g.finished {
		m.setResult(cmp.Or(commitErr, m.err))
	}
	g.finished = nil
}
