package runner_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/dsl/runner"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
)

const (
	workspace = runtest.Workspace
	runID     = "r1"
)

// A rig is a runner beside a real engine, on one store and one clock.
type rig struct {
	*runtest.World
	t      testing.TB
	store  store.Store
	runner *runner.Runner
}

func newRig(t testing.TB, db testdb.DB, adjust ...func(*runner.Config)) *rig {
	r := newIdleRig(t, db)
	r.runner = r.newRunner(adjust...)
	return r
}

// newIdleRig has no runner yet.
func newIdleRig(t testing.TB, db testdb.DB) *rig {
	s := db.Open(t)
	return &rig{World: runtest.NewWorld(t, s), t: t, store: s}
}

func (r *rig) newRunner(adjust ...func(*runner.Config)) *runner.Runner {
	c := runner.Config{Store: r.store, Speakers: r.Speakers, Notify: r.Notify, Now: r.Clock.Settled, Logger: slog.New(slog.DiscardHandler)}
	for _, f := range adjust {
		f(&c)
	}
	started, err := runner.New(c)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { require.NoError(r.t, started.Close(context.WithoutCancel(r.t.Context()))) })
	return started
}

// restart replaces the runner, as a new process would.
func (r *rig) restart() {
	require.NoError(r.t, r.runner.Close(r.t.Context()))
	r.runner = r.newRunner()
}

// start starts a plan as the run r1, and takes it as far as it can go.
func (r *rig) start(onError, steps string) run.Report {
	_, err := r.runner.Start(r.t.Context(), runtest.Request(runID, runtest.Plan(onError, steps)))
	require.NoError(r.t, err)
	return r.after(0)
}

// after moves the clock, and reports on r1 once all that is due is done.
func (r *rig) after(d time.Duration) run.Report {
	r.Advance(d)
	return r.report(runID)
}

func (r *rig) report(id string) run.Report {
	require.NoError(r.t, r.runner.RunDue(r.t.Context()))
	report, err := r.runner.Report(r.t.Context(), workspace, id)
	require.NoError(r.t, err)
	return report
}

// finish takes a request to its end, as an owner who approves everything.
func (r *rig) finish(request run.Request) (run.Report, error) {
	id, err := r.runner.Start(r.t.Context(), request)
	if err != nil {
		return run.Report{}, err
	}
	for range 100 {
		report := r.report(id)
		if report.Status.Final() {
			return report, nil
		}
		for _, wait := range report.Waiting {
			if wait.State == nilwire.StatePendingApproval && r.State(wait.Proposal) == wait.State {
				r.Approve(wait.Proposal)
			}
		}
		r.Advance(time.Minute)
	}
	r.t.Fatal("the run does not end")
	return run.Report{}, nil
}

// A tap passes every sentence through a function, which says it by calling say.
type tap struct {
	nilwire.Speaker
	around func(op string, say func()) error
}

func tapped(around func(op string, say func()) error) func(*runner.Config) {
	return func(c *runner.Config) {
		speakers := c.Speakers
		c.Speakers = func(ctx context.Context, workspace, grant string) (nilwire.Speaker, error) {
			speaker, err := speakers(ctx, workspace, grant)
			return tap{speaker, around}, err
		}
	}
}

func through[B, A any](ctx context.Context, t tap, op string, say func(context.Context, B) (A, error), body B) (answer A, err error) {
	if lost := t.around(op, func() { answer, err = say(ctx, body) }); lost != nil {
		return *new(A), lost
	}
	return answer, err
}

func (t tap) Propose(ctx context.Context, p nilwire.Propose) (nilwire.Proposal, error) {
	return through(ctx, t, "propose", t.Speaker.Propose, p)
}

func (t tap) Commit(ctx context.Context, c nilwire.Commit) (nilwire.Status, error) {
	return through(ctx, t, "commit", t.Speaker.Commit, c)
}

func (t tap) Status(ctx context.Context, id string) (nilwire.Status, error) {
	return through(ctx, t, "status", t.Speaker.Status, id)
}

func (t tap) Query(ctx context.Context, q nilwire.Query) (nilwire.Answer, error) {
	return through(ctx, t, "query", t.Speaker.Query, q)
}

func (t tap) Rollback(ctx context.Context, r nilwire.Rollback) (nilwire.Proposal, error) {
	return through(ctx, t, "rollback", t.Speaker.Rollback, r)
}

// A tappedStore passes every update through a function, in the same way.
type tappedStore struct {
	store.Store
	around func(op string, update func()) error
}

func storeTapped(around func(op string, update func()) error) func(*runner.Config) {
	return func(c *runner.Config) { c.Store = tappedStore{c.Store, around} }
}

func (s tappedStore) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) (err error) {
	if lost := s.around("update", func() { err = s.Store.Update(ctx, scope, fn) }); lost != nil {
		return lost
	}
	return err
}
