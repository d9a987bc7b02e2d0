package niltemporal

import (
	"errors"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/dsl/run"
)

// long reports whether it is time to try to continue as new.
func (x *execution) long() bool {
	info := workflow.GetInfo(x.ctx)
	const least = 10 // so that each execution does something
	due := info.GetCurrentHistoryLength() >= max(x.patience, least) || info.GetContinueAsNewSuggested() && !x.bulky
	return (due || x.full()) && !x.outgrown
}

func (x *execution) full() bool { return room(workflow.GetInfo(x.ctx)) == 0 }

// handOver packs the run without the outputs that can no longer be read. If it
// is too large even so, this execution goes on for a while, until some are let go.
func (x *execution) handOver() (next []byte, ok bool) {
	live := map[int]bool{}
	for _, entry := range x.machine.Outputs {
		live[entry] = true
	}
	for i := range x.Journal {
		if !live[i+1] {
			x.Journal[i].Output = nil
		}
	}
	next, err := x.lightened(func(journal []machine.Entry) ([]byte, error) {
		return pack(baton{format, x.Program, x.HistoryEvents, &x.machine.State, journal})
	})
	if x.bulky = err != nil; x.bulky {
		x.patience = workflow.GetInfo(x.ctx).GetCurrentHistoryLength() + x.HistoryEvents
	}
	return next, !x.bulky
}

func (x *execution) report() ([]byte, error) {
	summary := x.machine.Summary(x.Program.Workspace, x.Program.Grant, x.Program.ID)
	if x.outgrown && summary.Error != nil && summary.Error.Code == run.CodeCancelled {
		summary.Error.Message = "the run was cancelled as it neared Temporal's limit on a history; the outputs that it keeps are " + errTooLarge.Error()
	}
	return x.lightened(func(journal []machine.Entry) ([]byte, error) {
		var reporter machine.Reporter
		reporter.Add(journal...)
		return pack(reporter.Report(summary))
	})
}

// lightened packs the journal, without its previews and notices if it is otherwise too large.
func (x *execution) lightened(packJournal func([]machine.Entry) ([]byte, error)) (packed []byte, err error) {
	unhurried(x.ctx, func() {
		if packed, err = packJournal(x.Journal); !errors.Is(err, errTooLarge) {
			return
		}
		brief := slices.Clone(x.Journal)
		for i := range brief {
			brief[i].Step.Text = ""
		}
		packed, err = packJournal(brief)
	})
	return packed, err
}
