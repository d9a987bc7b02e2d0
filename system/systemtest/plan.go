package systemtest

import (
	"context"

	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/dsl/runner"
	"github.com/nilscript-go/nilscript/system"
)

// StartPlan runs plan until it ends or waits, and returns the run's id. A rejected
// plan fails the test. input takes the same forms as args in [Engine.Propose].
func (e *Engine) StartPlan(agent *system.Speaker, plan string, input any) (runID string) {
	e.t.Helper()
	h := agent.Header()
	id, err := e.getRunner().Start(e.t.Context(), run.Request{Workspace: h.Workspace, Grant: h.Grant, Plan: []byte(plan), Input: encodeArgs(input)})
	e.requireNoError(err)
	e.runDue()
	return id
}

// Report resumes a run until it ends or waits, and returns its report.
func (e *Engine) Report(runID string) run.Report {
	e.t.Helper()
	e.requireNoError(e.getRunner().Resume(e.t.Context(), e.workspace, runID))
	e.runDue()
	report, err := e.getRunner().Report(e.t.Context(), e.workspace, runID)
	e.requireNoError(err)
	return report
}

// getRunner starts the plan runner on first use, so that it does not claim runs
// from a runner that the test started.
func (e *Engine) getRunner() *runner.Runner {
	e.t.Helper()
	if r := e.planRunner.Load(); r != nil {
		return r
	}
	r, err := runner.New(runner.Config{Store: e.config.Store, Speakers: e.Speakers, Now: e.Clock.Settled, Logger: e.config.Logger})
	e.requireNoError(err)
	e.t.Cleanup(func() { e.requireNoError(r.Close(context.WithoutCancel(e.t.Context()))) })
	e.planRunner.CompareAndSwap(nil, r)
	return e.planRunner.Load()
}
