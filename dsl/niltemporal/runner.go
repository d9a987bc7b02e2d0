package niltemporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/internal/speak"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/digest"
)

// The names under which the workflow is known to Temporal.
const (
	workflowType = "nilscript.Plan"
	activityType = "nilscript.Speak"
	reportQuery  = "report"
	resumeSignal = "resume"
	cancelSignal = "cancel"
	identityMemo = "nilscript.identity"
)

// Config describes a runner. Client, TaskQueue and Speakers are required.
type Config struct {
	Client    client.Client
	TaskQueue string

	// Speakers is called where a run is started, to admit its plan, and on the
	// workers. No credential passes through Temporal.
	Speakers run.Speakers

	// Notify is called on the workers. Without it notices are only in the report.
	Notify run.Notifier

	// HistoryEvents is the length of history at which a run continues as new, if
	// Temporal has not suggested so sooner. The default is 2,000.
	HistoryEvents int
}

// A Runner starts and follows runs, and gives a worker what it needs to run
// them. It holds no state, and is safe for concurrent use.
type Runner struct {
	config Config
	mouth  speak.Mouth
}

// New checks the configuration. It sends nothing.
func New(c Config) (*Runner, error) {
	if c.Client == nil || c.TaskQueue == "" || c.Speakers == nil {
		return nil, errors.New("niltemporal: the Config needs a Client, a TaskQueue and Speakers")
	}
	c.HistoryEvents = cmp.Or(max(c.HistoryEvents, 0), 2000)
	return &Runner{config: c, mouth: speak.Mouth{Speakers: c.Speakers, Notifier: c.Notify, Now: time.Now}}, nil
}

// Register adds the workflow and its activity to a worker on the Config's task queue.
func (r *Runner) Register(w worker.Registry) {
	w.RegisterWorkflowWithOptions(runPlan, workflow.RegisterOptions{Name: workflowType})
	w.RegisterActivityWithOptions(r.speak, activity.RegisterOptions{Name: activityType})
}

// WorkflowID returns the id under which Temporal's own tools show a run.
func WorkflowID(workspace, id string) string {
	return "nilscript/" + url.PathEscape(workspace) + "/" + id
}

// Start admits a plan against its grant's catalog, and returns the run's id once
// Temporal has the run.
//
// A plan with faults is a *validate.RejectedError, and none of it runs. If the
// id is that of a run with the same plan, input and grant, nothing new starts;
// with others, the error is [run.ErrConflict].
func (r *Runner) Start(ctx context.Context, request run.Request) (id string, _ error) {
	program, err := speak.ProgramOf(request, time.Now())
	if err != nil {
		return "", err
	}
	identity := digest.Of(speak.Identity(program))
	if request.ID != "" {
		if err := r.checkSame(ctx, program.Workspace, program.ID, identity); !errors.Is(err, run.ErrNotFound) {
			return program.ID, err
		}
	}
	plan, err := r.mouth.Admit(ctx, &program)
	if err != nil {
		return "", err
	}
	if most := plan.Most(func(*dsl.Node) int64 { return 1 }); most > MaxSteps {
		return "", fmt.Errorf("the plan could take %d steps, over the limit of %d on Temporal; lower the max_items of its loops", most, MaxSteps)
	}
	start, err := pack(baton{Format: format, Program: program, HistoryEvents: r.config.HistoryEvents})
	if err != nil {
		return "", fmt.Errorf("the plan with its input: %w", err)
	}
	_, err = r.config.Client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: WorkflowID(program.Workspace, program.ID), TaskQueue: r.config.TaskQueue, Memo: map[string]any{identityMemo: identity},
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, workflowType, start)
	if _, raced := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); raced {
		err = r.checkSame(ctx, program.Workspace, program.ID, identity)
	}
	return program.ID, err
}

func (r *Runner) checkSame(ctx context.Context, workspace, id, identity string) error {
	described, err := r.describe(ctx, workspace, id)
	if err != nil {
		return err
	}
	var stored string
	if err := described.GetMemoValue(identityMemo, &stored); err != nil || stored != identity {
		return errors.Join(fmt.Errorf("run %q: %w", id, run.ErrConflict), err)
	}
	return nil
}

func (r *Runner) describe(ctx context.Context, workspace, id string) (*client.WorkflowExecutionDescription, error) {
	described, err := r.config.Client.DescribeWorkflow(ctx, WorkflowID(workspace, id), "")
	return described, named(id, err)
}

// named turns Temporal's word for an unknown workflow into ours.
func named(id string, err error) error {
	if _, unknown := errors.AsType[*serviceerror.NotFound](err); unknown {
		return fmt.Errorf("run %q: %w", id, run.ErrNotFound)
	}
	return err
}

// Run is [Runner.Start] and then [Runner.Wait].
func (r *Runner) Run(ctx context.Context, request run.Request) (run.Report, error) {
	id, err := r.Start(ctx, request)
	if err != nil {
		return run.Report{}, err
	}
	return r.Wait(ctx, request.Workspace, id)
}

// Wait returns a run's report once the run has ended. Ending ctx does not stop the run.
func (r *Runner) Wait(ctx context.Context, workspace, id string) (run.Report, error) {
	var report []byte
	if err := r.config.Client.GetWorkflow(ctx, WorkflowID(workspace, id), "").Get(ctx, &report); err != nil {
		return run.Report{}, named(id, err)
	}
	return unpack[run.Report](report)
}

// Report returns a run as it stands. For one that has not ended, it needs a worker.
func (r *Runner) Report(ctx context.Context, workspace, id string) (run.Report, error) {
	described, err := r.describe(ctx, workspace, id)
	if err != nil {
		return run.Report{}, err
	}
	if described.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING && described.Status != enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW {
		return r.Wait(ctx, workspace, id)
	}
	var report []byte
	answer, err := r.config.Client.QueryWorkflow(ctx, WorkflowID(workspace, id), "", reportQuery)
	if err == nil {
		err = answer.Get(&report)
	}
	if err != nil {
		return run.Report{}, named(id, err)
	}
	return unpack[run.Report](report)
}

// Resume has a run ask now about the proposals that it is waiting for. No run
// needs it to finish, and it never cuts a wait short.
func (r *Runner) Resume(ctx context.Context, workspace, id string) error {
	return r.signal(ctx, workspace, id, resumeSignal)
}

// Cancel stops a run, as cancelling its workflow does. Nothing is undone, and a
// parked proposal stays with the owner. The run ends as failed or, if a proposal
// may still execute, as partial. Cancelling a run that has ended does nothing.
func (r *Runner) Cancel(ctx context.Context, workspace, id string) error {
	return r.signal(ctx, workspace, id, cancelSignal)
}

func (r *Runner) signal(ctx context.Context, workspace, id, name string) error {
	err := named(id, r.config.Client.SignalWorkflow(ctx, WorkflowID(workspace, id), "", name, nil))
	if errors.Is(err, run.ErrNotFound) { // which Temporal also says of one that has ended
		_, err = r.describe(ctx, workspace, id)
	}
	return err
}
