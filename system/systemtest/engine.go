package systemtest

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nilscript-go/nilscript/dsl/runner"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
)

// Workspace is the id of the workspace that a new [Engine] uses.
const Workspace = "ws_test"

// An Engine is a system under test. Its own methods fail the test on an error.
type Engine struct {
	*system.System

	// Owner is the owner of the engine's workspace.
	Owner *system.Owner
	Clock *Clock

	t          testing.TB
	workspace  string
	config     system.Config
	planRunner *atomic.Pointer[runner.Runner]
}

// New starts a system, and closes it when the test ends. c.Store defaults to a
// new memstore, and c.Logger to the test's output. The system uses the Engine's
// Clock, which starts at c.Now() if c.Now is set.
func New(t testing.TB, c system.Config) *Engine {
	t.Helper()
	if c.Now != nil {
		return NewAt(t, c, &Clock{now: c.Now()})
	}
	return NewAt(t, c, NewClock())
}

// NewAt is [New] with an existing clock, for a second node or a restart.
func NewAt(t testing.TB, c system.Config, clock *Clock) *Engine {
	t.Helper()
	if c.Store == nil {
		c.Store = memstore.New()
	}
	if c.Logger == nil {
		c.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	c.Now = clock.Now
	s, err := system.New(c)
	if err != nil {
		t.Fatal(err)
	}
	e := &Engine{System: s, Clock: clock, t: t, config: c, planRunner: new(atomic.Pointer[runner.Runner])}
	t.Cleanup(func() { e.requireNoError(s.Close(context.WithoutCancel(t.Context()))) })
	return e.In(Workspace)
}

// In returns the same engine, acting in another workspace.
func (e *Engine) In(workspace string) *Engine {
	other := *e
	other.workspace, other.Owner = workspace, e.System.Owner(workspace, "test")
	return &other
}

// Advance adds d to the clock and returns when all due work has finished: cooled
// actions have executed, proposals have expired, events are delivered and plans
// have resumed. Advance(0) only waits for the background work.
func (e *Engine) Advance(d time.Duration) {
	e.t.Helper()
	e.runDue() // otherwise the clock jump could expire a delivery lease and cause a redelivery
	e.Clock.addWithLag(d, d)
	e.requireNoError(e.RunDue(e.t.Context()))
	e.Clock.addWithLag(0, -d)
	e.runDue()
}

func (e *Engine) runDue() {
	e.t.Helper()
	e.requireNoError(e.RunDue(e.t.Context()))
	if planRunner := e.planRunner.Load(); planRunner != nil {
		e.requireNoError(planRunner.RunDue(e.t.Context()))
		e.requireNoError(e.RunDue(e.t.Context())) // runs the work that the plans' steps scheduled
	}
}

func (e *Engine) requireNoError(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}
