package ilang

import (
	"context"
	"io"
	"slices"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Runner runs chains with a speaker's authority and no more: it cannot approve.
// Its engine must have been given the Verbs of the same Host.
type Runner struct {
	Host    *Host
	Speaker nilwire.Speaker

	// Output gets what OUT, DISP and PRNT show, and the result of a chain that
	// ends in a safe step. Log gets what LOG does. Either may be nil.
	Output, Log io.Writer

	// Parked, if set, is told of each proposal that waits for the owner, and may
	// ask them. The runner then waits for their decision, wherever it is made.
	Parked func(context.Context, nilwire.Proposal) error
}

// An Outcome is what came of one guarded or dangerous step.
type Outcome struct {
	Step     Step
	Proposal nilwire.Proposal

	// Status is zero in a dry run.
	Status nilwire.Status

	// In a dry run, a Provisional preview is of things as they stand, which an
	// earlier effect may change. A Deferred step is allowed, but has nothing to
	// preview until an earlier effect has run.
	Provisional, Deferred bool
}

// Run checks all of the chains against the host, the grant and the policy, and
// only then runs them, in order. It stops at the first step that fails or is
// rejected, and returns the outcomes so far: what has run stays done.
//
// The error is an [*Error] unless the infrastructure failed. If ctx ends while a
// step is parked, the owner can still approve that step, but none after it runs.
func (r *Runner) Run(ctx context.Context, chains ...Chain) ([]Outcome, error) {
	return (&run{Runner: r}).all(ctx, chains)
}

// DryRun is [Runner.Run] with no effect and no output. Safe steps run, so that
// the previews come from facts, and none of the proposals can be committed.
func (r *Runner) DryRun(ctx context.Context, chains ...Chain) ([]Outcome, error) {
	return (&run{Runner: &Runner{Host: r.Host, Speaker: r.Speaker}, dry: true, unsettled: footprint{}}).all(ctx, chains)
}

// Undo reverses an effect, by the id of its proposal, once the owner has approved that too.
func (r *Runner) Undo(ctx context.Context, proposal string) error {
	p, err := r.Speaker.Rollback(ctx, nilwire.Rollback{Token: proposal, Reason: nilwire.ReasonOwnerCancel})
	if err := fromEngine(p.Refusal, err); err != nil {
		return err
	}
	status, err := r.settle(ctx, p)
	if err != nil {
		return err
	}
	done, err := resultOf("the undo", status)
	if done.Failure != nil {
		return done.Failure
	}
	return err
}

// A run is the state of one call of a Runner.
type run struct {
	*Runner
	dry      bool
	outcomes []Outcome
	spooled  []string

	// unsettled are the resources that a dry run's effects would have changed.
	unsettled footprint
}

// A task is an op that the engine has been asked about.
type task struct {
	op
	args    stepArgs
	checked nilwire.Proposal // of an effect
}

func (r *run) all(ctx context.Context, chains []Chain) ([]Outcome, error) {
	defer func() {
		for _, id := range r.spooled {
			spool(r.Host.Spool).remove(id)
		}
	}()
	work, err := r.check(ctx, chains)
	if err != nil {
		return nil, err
	}
	chain := r.chain
	if r.dry {
		chain = r.rehearse
	}
	for _, tasks := range work {
		if err := chain(ctx, tasks); err != nil {
			return r.outcomes, err
		}
	}
	return r.outcomes, nil
}

// check puts every op to the engine before any runs.
func (r *run) check(ctx context.Context, chains []Chain) (work [][]task, err error) {
	catalog, err := r.Speaker.Catalog(ctx)
	if err := fromEngine(catalog.Refusal, err); err != nil {
		return nil, err
	}
	effects := int64(0)
	for _, chain := range chains {
		tasks, err := r.Host.tasks(chain)
		if err != nil {
			return nil, err
		}
		for i := range tasks {
			t := &tasks[i]
			if t.effect != nil {
				effects++
			}
			if err := r.ask(ctx, t); err != nil {
				return nil, t.step.blame(err)
			}
			if !affords(catalog, effects) {
				return nil, t.step.blame(Errorf(Code(nilwire.CodeBudgetExhausted), "the grant's budget of actions would run out at this step"))
			}
		}
		work = append(work, tasks)
	}
	return work, nil
}

func affords(c nilwire.Catalog, effects int64) bool {
	return effects == 0 || !slices.ContainsFunc(c.Budgets, func(b nilwire.Balance) bool {
		return b.Class == "actions" && b.Left.Cmp(nilwire.NewDecimal(effects)) < 0
	})
}

func (h *Host) tasks(chain Chain) (tasks []task, err error) {
	fed := false
	for _, step := range chain {
		ops, err := h.lower(step)
		if err != nil {
			return nil, step.blame(err)
		}
		for i, o := range ops {
			if !fed && (o.needsInput || o.takesPaths()) {
				return nil, step.blame(Errorf(EntityNotFound, "%s has no input; name what it is for, as with path=, or put a step before it", o.verb))
			}
			fed = fed || o.source != nil || o.transform != nil || o.effect != nil
			tasks = append(tasks, task{op: o, args: stepArgs{Step: step.String(), Op: i}})
		}
	}
	return tasks, nil
}

func (r *run) ask(ctx context.Context, t *task) (err error) {
	args := t.args
	args.Check = true
	if t.effect != nil {
		t.checked, err = r.Speaker.DryRun(ctx, nilwire.Propose{Verb: t.scope(), Args: nilwire.Args(args)})
		return fromEngine(t.checked.Refusal, err)
	}
	if t.sink != "" {
		return nil // its verb has been asked about
	}
	answer, err := r.Speaker.Query(ctx, nilwire.Query{Verb: t.scope(), Args: nilwire.Args(args)})
	return fromEngine(answer.Refusal, err)
}
