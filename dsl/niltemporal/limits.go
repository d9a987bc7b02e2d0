package niltemporal

import (
	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"
)

// MaxSteps is the most steps that a plan may take on Temporal, in the worst
// case. A run's journal must fit in one payload, of which Temporal allows 2 MB.
const MaxSteps = 10_000

// These stay under a Temporal server's default limits.
const (
	// maxPayload leaves room under 2 MB for an encrypting codec. It also bounds the
	// commands that are out, since those of one workflow task travel in one
	// message, which may have 4 MB.
	maxPayload = 1900 << 10

	// Temporal terminates a workflow at 50 MB or 51,200 events, with no report.
	// The rest is for the commands that are out, and for the run's ending.
	maxHistoryBytes  = 42 << 20
	maxHistoryEvents = 45_000
)

// room returns how many replies of the largest size the history can still take.
func room(info *workflow.Info) int {
	if info.GetCurrentHistoryLength() >= maxHistoryEvents {
		return 0
	}
	return max(maxHistoryBytes-info.GetCurrentHistorySize(), 0) / maxPayload
}

// unhurried does work that may take long on large values, and that never blocks.
// The SDK takes a second of workflow code for a deadlock, and retries it for
// ever. It stops that clock only for a data converter.
func unhurried(ctx workflow.Context, work func()) {
	untimed := workflow.DataConverterWithoutDeadlockDetection(chore{work: work})
	_, _ = untimed.(workflow.ContextAware).WithWorkflowContext(ctx).ToPayload(nil) // a chore has no result
}

type chore struct {
	converter.DataConverter
	work func()
}

func (c chore) ToPayload(any) (*commonpb.Payload, error) {
	c.work()
	return nil, nil
}
