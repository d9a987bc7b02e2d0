//go:build unix

package crash

import (
	"context"
	"sync"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// afterSuspend is the kill point at which Suspend has returned.
const afterSuspend moment = "a suspension"

// suspensionAnswerCount is how many answers the load gets during a suspension.
const suspensionAnswerCount = 30

// A suspensionScope is what the owner suspends.
type suspensionScope string

const (
	grantScope     suspensionScope = "grant"
	workspaceScope suspensionScope = "workspace"
)

// A suspension has the row count of a workspace's bookings at each end of the interval
// in which no InTx effect may commit.
type suspension struct {
	Workspace                          string
	Scope                              suspensionScope
	RowsAfterSuspend, RowsBeforeResume int
	KillCount                          int64 // within the interval
}

const (
	// suspendRoute returns the row count as soon as the suspension has returned.
	suspendRoute  route[sentence[suspensionScope], int]      = "/suspend"
	resumeRoute   route[sentence[suspensionScope], struct{}] = "/resume"
	rowCountRoute route[sentence[struct{}], int]             = "/row_count"
)

func (n *node) handleSuspend(ctx context.Context, s sentence[suspensionScope]) (rowCount int, err error) {
	if owner := n.Owner(s.Header.Workspace, "test"); s.Body == grantScope {
		err = owner.Suspend(ctx, agent)
	} else {
		err = owner.SuspendWorkspace(ctx)
	}
	if err != nil {
		return 0, err
	}
	return n.countRows(ctx, sentence[struct{}]{Header: s.Header})
}

func (n *node) handleResume(ctx context.Context, s sentence[suspensionScope]) (struct{}, error) {
	owner := n.Owner(s.Header.Workspace, "test")
	if s.Body == grantScope {
		return struct{}{}, owner.Resume(ctx, agent)
	}
	return struct{}{}, owner.ResumeWorkspace(ctx)
}

func (n *node) countRows(ctx context.Context, s sentence[struct{}]) (rowCount int, err error) {
	err = n.store.DB().QueryRowContext(ctx, `SELECT count(*) FROM bookings WHERE workspace = $1`, s.Header.Workspace).Scan(&rowCount)
	return rowCount, err
}

// startSuspensions adds an owner who suspends and resumes one workspace after another.
func (l *load) startSuspensions() {
	isPostgres := l.settings.Store == "postgres"
	l.running.Go(func() {
		for i := 0; l.generating.Err() == nil; i++ {
			// On SQLite a blocked verb holds the only writer, so Suspend would wait a second to cancel it.
			blocksVerb := isPostgres && i%3 != 2
			l.runSuspension(ample[i/2%len(ample)], []suspensionScope{grantScope, workspaceScope}[i%2], blocksVerb)
		}
	})
}

// runSuspension suspends workspace while an InTx verb is running, approves another InTx
// action, and resumes. If blocksVerb is set, the verb waits until Suspend has returned.
func (l *load) runSuspension(workspace string, scope suspensionScope, blocksVerb bool) {
	parked, racing := l.proposeBooking(workspace, highAbove+1), l.proposeBooking(workspace, 1)
	parked.commit(l)

	started, suspended := make(chan struct{}), make(chan struct{})
	signalStart := sync.OnceFunc(func() { close(started) })
	l.gateway.verbHooks.Store(racing.proposal, func(ctx context.Context) {
		if signalStart(); blocksVerb {
			select {
			case <-suspended:
			case <-ctx.Done():
			}
		}
	})
	l.running.Go(func() {
		defer signalStart() // a kill may prevent the verb from starting
		l.work(racing)
	})
	<-started

	s := suspension{Workspace: workspace, Scope: scope}
	_, s.RowsAfterSuspend = ask(l, suspendRoute, workspace, scope)
	close(suspended)
	killsBefore := l.killCount.Load()
	l.reach(afterSuspend)
	l.work(parked)
	l.waitForAnswers(suspensionAnswerCount)
	s.KillCount = l.killCount.Load() - killsBefore
	_, s.RowsBeforeResume = ask(l, rowCountRoute, workspace, struct{}{})
	ask(l, resumeRoute, workspace, scope)
	l.suspensions = append(l.suspensions, s)
}

func (l *load) proposeBooking(workspace string, amount int64) *job {
	j := &job{workspace: workspace, verb: booked, payment: payment{l.name("purchase"), riyals(amount)}}
	j.proposal = offer(l, proposeRoute, workspace, nilwire.Propose{Verb: booked, Args: nilwire.Args(j.payment)})
	return j
}

// waitForAnswers returns after at least count more answers, or when the load stops.
func (l *load) waitForAnswers(count int) {
	for range count {
		select {
		case <-l.answered:
		case <-l.generating.Done():
		}
	}
}
