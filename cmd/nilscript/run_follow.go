package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/dsl/runner"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A follower shows one run to a person, a line for each thing that happens.
type follower struct {
	runner        *runner.Runner
	speaker       nilwire.Speaker
	workspace, id string
	out           io.Writer

	steps  int             // that have been shown
	waited map[string]bool // the lines of the waits that have been shown
}

// follow starts or resumes a run, and returns its last report.
func (f *follower) follow(ctx context.Context, request run.Request) (report run.Report, err error) {
	id, err := f.runner.Start(ctx, request)
	if err != nil {
		return report, err
	}
	f.id, f.waited = id, map[string]bool{}
	fmt.Fprintf(f.out, "Run %s\n", id)
	if err := f.runner.Resume(ctx, f.workspace, id); err != nil {
		return report, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for report, err = range f.runner.Watch(ctx, f.workspace, id) {
		if err == nil {
			f.showSteps(report)
			f.showWaits(ctx, report)
		}
	}
	return report, err
}

func (f *follower) showSteps(report run.Report) {
	for _, step := range report.Steps[f.steps:] {
		fmt.Fprintln(f.out, line(step, string(step.Outcome), ""))
	}
	f.steps = len(report.Steps)
}

func (f *follower) showWaits(ctx context.Context, report run.Report) {
	for _, wait := range report.Waiting {
		var until string
		if wait.Type == dsl.Wait {
			until = "until " + wait.Until.Local().Format(time.DateTime+" MST")
		}
		text := line(wait.Step, "waiting", until)
		if f.waited[text] {
			continue
		}
		f.waited[text] = true
		if fmt.Fprintln(f.out, text); wait.State != "" {
			go f.hurry(ctx, wait.Step)
		}
	}
}

// hurry resumes the run as soon as a proposal changes. If it fails, the runner's own polls still do.
func (f *follower) hurry(ctx context.Context, step run.Step) {
	if _, err := f.speaker.Watch(ctx, step.Proposal, step.State); err == nil {
		_ = f.runner.Resume(ctx, f.workspace, f.id)
	}
}

// finish says how a run has ended, or how to go on with it.
func (f *follower) finish(report run.Report) {
	if f.showSteps(report); !report.Status.Final() {
		fmt.Fprintf(f.out, "Stopped while %s. To go on, repeat the command with --run-id %s\n", report.Status, report.ID)
		return
	}
	fmt.Fprintf(f.out, "Status: %s\n", report.Status)
	if report.Status == run.Completed {
		return
	}
	if cause := report.Error; cause != nil {
		fmt.Fprintln(f.out, visible(fmt.Sprintf("Stopped by %s: %v", cmp.Or(cause.Node, "request"), &cause.Refusal)))
	}
	if report.Skipped > 0 {
		fmt.Fprintf(f.out, "Failures that were skipped: %d\n", report.Skipped)
	}
	if report.ItemsLeft > 0 {
		fmt.Fprintf(f.out, "Items left over max_items: %d\n", report.ItemsLeft)
	}
	f.list("Effects that stand:", report.Effects)
	f.list("Proposals that may still execute, or may have:", report.Unsettled)
}

func (f *follower) list(heading string, steps []run.Step) {
	if len(steps) > 0 {
		fmt.Fprintln(f.out, heading)
	}
	for _, step := range steps {
		fmt.Fprintln(f.out, line(step, "", ""))
	}
}

// line tells of a step, with all that is known of it.
func line(step run.Step, outcome, more string) string {
	name, what := step.Node, cmp.Or(step.Verb, string(step.Type))
	if step.Loop != nil {
		name += fmt.Sprint(step.Loop)
	}
	if step.Undo {
		name += " undo"
	}
	parts := []string{name, outcome, what, step.Text, string(step.Took), more}
	if step.Entity != nil {
		parts = append(parts, "→ "+strings.TrimSpace(step.Entity.Type+" "+step.Entity.ID))
	}
	if step.Claim != "" && step.Claim != nilwire.ClaimSuccess {
		parts = append(parts, "(claim: "+strings.Join(append([]string{string(step.Claim)}, step.Gaps...), ", ")+")")
	}
	if step.State != "" {
		parts = append(parts, fmt.Sprintf("(proposal %s is %s)", step.Proposal, step.State))
	} else if step.Outcome == run.StepUnsettled {
		parts = append(parts, "(proposal "+step.Proposal+")")
	}
	if step.Error != nil {
		parts = append(parts, step.Error.Error())
		for _, candidate := range step.Error.Candidates {
			parts = append(parts, fmt.Sprintf("[%s %s]", candidate.ID, candidate.Name))
		}
	}
	return "  " + visible(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  "))
}
