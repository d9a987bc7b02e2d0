package machine

import (
	"slices"

	"github.com/nilscript-go/nilscript/dsl/run"
)

// Summary returns how the run stands.
func (s *State) Summary(workspace, grant, id string) run.Summary {
	summary := run.Summary{
		ID: id, Workspace: workspace, Grant: grant, Status: s.status(),
		Skipped: s.Skipped, ItemsLeft: s.ItemsLeft, StartedAt: s.StartedAt, EndedAt: s.EndedAt,
	}
	if s.Failure != nil {
		cause := s.Failure.Failure
		summary.Error = &cause
	}
	for _, t := range s.Tasks {
		if t.Op != "" && !t.Sent {
			summary.Waiting = append(summary.Waiting, run.Wait{Step: t.Step, Until: t.At})
		}
	}
	return summary
}

func (s *State) status() run.Status {
	unwound := s.Failure != nil && s.Failure.Unwind
	switch {
	case s.Busy():
		return run.Running
	case !s.Ended():
		return run.Waiting
	case s.Unsettled > 0, unwound && (s.Top != 0 || s.Offset > 0):
		return run.Partial
	case unwound && s.Reversed > 0:
		return run.Compensated
	case s.Failure != nil:
		return run.Failed
	case s.Skipped > 0, s.ItemsLeft > 0:
		return run.Partial
	default:
		return run.Completed
	}
}

// A Reporter makes reports from a journal, which it is given in order.
type Reporter struct {
	// Entries is how many it has been given.
	Entries int

	steps, unsettled []run.Step
	effects          []run.Step
	made             []int // the entry of each effect
}

// Add takes the next entries.
func (r *Reporter) Add(entries ...Entry) {
	for _, e := range entries {
		if r.Entries++; e.Step.Outcome != "" {
			r.steps = append(r.steps, e.Step)
		}
		if e.Step.Outcome == run.StepUnsettled {
			r.unsettled = append(r.unsettled, e.Step)
		}
		if e.Effect != nil {
			r.effects, r.made = append(r.effects, e.Step), append(r.made, e.Number)
		}
		if i, found := slices.BinarySearch(r.made, e.Reverses); found {
			r.effects, r.made = without(r.effects, i), without(r.made, i)
		}
	}
}

// without leaves the list as it is for the reports that share it. The item is
// nearly always the last, and then nothing is copied.
func without[T any](list []T, i int) []T { return append(list[:i:i], list[i+1:]...) }

// Report returns the report so far. Later ones share its steps, and do not change them.
func (r *Reporter) Report(summary run.Summary) run.Report {
	shared := func(steps []run.Step) []run.Step {
		if steps == nil {
			return []run.Step{}
		}
		return slices.Clip(steps)
	}
	return run.Report{Summary: summary, Steps: shared(r.steps), Effects: shared(r.effects), Unsettled: shared(r.unsettled)}
}
