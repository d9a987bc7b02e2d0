package niltemporal_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/dsl/niltemporal"
	"github.com/nilscript-go/nilscript/dsl/run"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

const workspace = runtest.Workspace

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

func dial(t testing.TB) client.Client {
	address := os.Getenv("NILSCRIPT_TEST_TEMPORAL")
	if address == "" {
		t.Skip("NILSCRIPT_TEST_TEMPORAL is not set; `.ci/temporal start DIR` starts a server and prints its address")
	}
	c, err := client.DialContext(t.Context(), client.Options{HostPort: address, Logger: quiet})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return c
}

// A rig is a runner with a task queue of its own, beside a real engine.
type rig struct {
	*runtest.World
	t      testing.TB
	config niltemporal.Config
	runner *niltemporal.Runner
}

// newIdleRig has no worker yet.
func newIdleRig(t testing.TB, adjust ...func(*niltemporal.Config)) *rig {
	r := &rig{t: t, config: niltemporal.Config{Client: dial(t), TaskQueue: rand.Text()}, World: runtest.NewWorld(t, nil)}
	r.config.Speakers, r.config.Notify = r.Speakers, r.Notify
	for _, f := range adjust {
		f(&r.config)
	}
	var err error
	r.runner, err = niltemporal.New(r.config)
	require.NoError(t, err)
	return r
}

func newRig(t testing.TB, adjust ...func(*niltemporal.Config)) *rig {
	r := newIdleRig(t, adjust...)
	r.work()
	return r
}

func (r *rig) work() {
	w := worker.New(r.config.Client, r.config.TaskQueue, worker.Options{})
	r.runner.Register(w)
	require.NoError(r.t, w.Start())
	r.t.Cleanup(w.Stop)
}

// parking is a speaker that tells of each proposal that it parks.
type parking struct {
	nilwire.Speaker
	parked func(proposal string)
}

func (p parking) Commit(ctx context.Context, c nilwire.Commit) (nilwire.Status, error) {
	status, err := p.Speaker.Commit(ctx, c)
	if status.State == nilwire.StatePendingApproval {
		p.parked(c.Proposal)
	}
	return status, err
}

func onPark(parked func(proposal string)) func(*niltemporal.Config) {
	return wrapping(func(speaker nilwire.Speaker) nilwire.Speaker { return parking{speaker, parked} })
}

func wrapping(wrap func(nilwire.Speaker) nilwire.Speaker) func(*niltemporal.Config) {
	return func(c *niltemporal.Config) {
		speakers := c.Speakers
		c.Speakers = func(ctx context.Context, workspace, grant string) (nilwire.Speaker, error) {
			speaker, err := speakers(ctx, workspace, grant)
			return wrap(speaker), err
		}
	}
}

// newApprovingRig has an owner who approves everything.
func newApprovingRig(t *testing.T, adjust ...func(*niltemporal.Config)) (r *rig) {
	r = newRig(t, append(adjust, onPark(func(proposal string) {
		_, err := r.Owner.Decide(t.Context(), nilwire.Decide{Proposal: proposal, Approved: true})
		assert.NoError(t, err)
	}))...)
	return r
}

func (r *rig) run(request run.Request) (run.Report, error) {
	return r.runner.Run(r.t.Context(), request)
}

// replay fails the test unless today's workflow makes the same choices as each execution of a run did.
func (r *rig) replay(id string) (executions int) {
	replayer := worker.NewWorkflowReplayer()
	r.runner.Register(workflowsOnly{replayer: replayer})
	ctx, c, workflowID := r.t.Context(), r.config.Client, niltemporal.WorkflowID(workspace, id)
	described, err := c.DescribeWorkflow(ctx, workflowID, "")
	require.NoError(r.t, err)
	for execution := described.WorkflowExecution; execution.RunID != ""; executions++ {
		require.NoError(r.t, replayer.ReplayWorkflowExecution(ctx, c.WorkflowService(), quiet, "default", execution))
		first, err := c.GetWorkflowHistory(ctx, workflowID, execution.RunID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT).Next()
		require.NoError(r.t, err)
		execution.RunID = first.GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId()
	}
	return executions
}

func TestTheSharedPlansHaveTheirOutcomes(t *testing.T) {
	t.Parallel()
	runtest.Outcomes(t, func(t *testing.T) (*runtest.World, runtest.Run) {
		t.Parallel()
		r := newApprovingRig(t)
		return r.World, r.run
	})
}

func TestTheSharedPlansWithFaultsNeverStart(t *testing.T) {
	runtest.Rejections(t, func(t *testing.T, speakers run.Speakers) runtest.Run {
		return newIdleRig(t, func(c *niltemporal.Config) { c.Speakers = speakers }).run
	})
}

func TestALongRunContinuesAsNewAndStillUnwindsWhole(t *testing.T) {
	t.Parallel()
	r := newApprovingRig(t, func(c *niltemporal.Config) { c.HistoryEvents = 30 })
	request := runtest.Request(rand.Text(), runtest.Plan("compensate", `
		1 query 'verb':'commerce.product' >2
		2 foreach 'items':'$.input.names','as':'n','max_items':9,'body':'#3' >7
		3 parallel 'branches':['#4','#5']
		4 create $.item.n
		5 say $.item.n
		7 action 'skill':'order_status','verb':'commerce.update_order_status','args':{'qty':'$.#1.output.id'} >8
		8 sleep 1 >9
		9 create FAIL_WRITE 'retry_policy':{'max_attempts':2,'initial_seconds':0.1}`))
	request.Input = []byte(`{"names":["a","b","c"]}`)
	report, err := r.run(request)
	require.NoError(t, err)
	assert.Equal(t, run.Compensated, report.Status)
	assert.Equal(t, "create a, create b, create c, mark 9007199254740995, delete 9007199254740995, delete c, delete b, delete a", strings.Join(r.Writes(), ", "))
	assert.Equal(t, []string{"a", "b", "c"}, r.Notices())
	assert.Greater(t, r.replay(request.ID), 3)

	again, err := r.run(request)
	require.NoError(t, err)
	assert.Equal(t, report, again)
	request.Input = []byte(`{"names":[]}`)
	_, err = r.run(request)
	assert.ErrorIs(t, err, run.ErrConflict)
}

func TestACancelledRunReportsWhatIsParked(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"through the runner", "through Temporal"} {
		t.Run(how, func(t *testing.T) {
			parked := make(chan string, 1)
			r := newRig(t, onPark(func(proposal string) { parked <- proposal }))
			id, err := r.runner.Start(t.Context(), runtest.Request("", runtest.Plan("compensate", "1 create a >2\n2 refund x >3\n3 create never")))
			require.NoError(t, err)
			proposal := <-parked
			require.NoError(t, r.runner.Resume(t.Context(), workspace, id))
			report, err := r.runner.Report(t.Context(), workspace, id)
			require.NoError(t, err)
			assert.False(t, report.Status.Final())
			assert.Equal(t, []string{"step_1"}, runtest.Trace(report.Effects))

			if how == "through Temporal" {
				require.NoError(t, r.config.Client.CancelWorkflow(t.Context(), niltemporal.WorkflowID(workspace, id), ""))
			} else {
				require.NoError(t, r.runner.Cancel(t.Context(), workspace, id))
			}
			report, err = r.runner.Wait(t.Context(), workspace, id)
			require.NoError(t, err)
			assert.Equal(t, run.Partial, report.Status)
			require.Len(t, report.Unsettled, 1)
			assert.Equal(t, proposal, report.Unsettled[0].Proposal)
			assert.NoError(t, r.runner.Cancel(t.Context(), workspace, id))
			r.replay(id)
		})
	}
}

func TestAGateTimesOutOnATimer(t *testing.T) {
	t.Parallel()
	report, err := newRig(t).run(runtest.Request("", runtest.Plan("halt", "1 refund x >2\n2 await #1 'timeout_seconds':2,'on_approved':'#3'\n3 say no")))
	require.NoError(t, err)
	assert.Equal(t, []string{"step_2 failed TIMEOUT", "step_1 unsettled"}, runtest.Trace(report.Steps))
}

func TestAPlanPastTheLimitOfStepsIsRefusedByName(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	loops := func(inner int) run.Request {
		request := runtest.Request("", runtest.Plan("halt", fmt.Sprintf(`
			1 foreach 'items':'$.input.all','as':'a','max_items':100,'body':'#2'
			2 foreach 'items':'$.input.all','as':'b','max_items':%d,'body':'#3'
			3 condition 'expression':'false','on_true':'#4'
			4 sleep 1`, inner)))
		request.Input = []byte(`{"all":[` + strings.Repeat("0,", 99) + `0]}`)
		return request
	}
	report, err := r.run(loops(49))
	require.NoError(t, err)
	assert.Len(t, report.Steps, 1+100*(1+49))
	_, err = r.run(loops(50))
	assert.ErrorContains(t, err, "limit of 10000 on Temporal")
}

func TestAnUnknownRunIsNotFound(t *testing.T) {
	r := newIdleRig(t)
	_, err := r.runner.Report(t.Context(), workspace, "none")
	assert.ErrorIs(t, err, run.ErrNotFound)
	_, err = r.runner.Wait(t.Context(), workspace, "none")
	assert.ErrorIs(t, err, run.ErrNotFound)
	assert.ErrorIs(t, r.runner.Cancel(t.Context(), workspace, "none"), run.ErrNotFound)
}

// workflowsOnly lets a replayer stand in for a worker.
type workflowsOnly struct {
	worker.Registry
	replayer worker.WorkflowReplayer
}

func (w workflowsOnly) RegisterWorkflowWithOptions(f any, o workflow.RegisterOptions) {
	w.replayer.RegisterWorkflowWithOptions(f, o)
}

func (workflowsOnly) RegisterActivityWithOptions(any, activity.RegisterOptions) {}
