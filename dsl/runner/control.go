package runner

import (
	"context"
	"fmt"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/dsl/internal/speak"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/store"
)

// Start admits a plan against its grant's catalog, and returns the run's id once
// the run is in the store. It then goes on in the background, whatever becomes of ctx.
//
// A plan with faults is a *validate.RejectedError, and none of it runs. If the
// id is that of a run with the same plan, input and grant, nothing new starts;
// with others, the error is [run.ErrConflict].
func (r *Runner) Start(ctx context.Context, request run.Request) (id string, _ error) {
	id, _, err := r.start(ctx, request, nil)
	return id, err
}

// Run is [Runner.Start] and then [Runner.Wait].
func (r *Runner) Run(ctx context.Context, request run.Request) (run.Report, error) {
	var reporter machine.Reporter
	id, s, err := r.start(ctx, request, &reporter)
	if err != nil {
		return run.Report{}, err
	}
	if s != nil {
		// A run that ends in one session need not be read back.
		if err := await(ctx, s.done); err != nil {
			return run.Report{}, err
		}
		if s.machine.Ended() && !s.changed {
			return reporter.Report(s.machine.Summary(request.Workspace, request.Grant, id)), nil
		}
	}
	return r.Wait(ctx, request.Workspace, id)
}

// start returns the run's first session, or nil if the run was there already.
//
// The run is first stored together with its first proposal, which saves a
// transaction: until then it has done nothing that cannot be done again.
func (r *Runner) start(ctx context.Context, request run.Request, reporter *machine.Reporter) (string, *session, error) {
	program, err := speak.ProgramOf(request, r.config.Now())
	if err != nil {
		return "", nil, err
	}
	for mayExist := request.ID != ""; ; mayExist = true {
		if mayExist {
			if exists, err := r.exists(ctx, program); exists || err != nil {
				return program.ID, nil, err
			}
		}
		plan, err := r.mouth.Admit(ctx, &program)
		if err != nil {
			return "", nil, err
		}
		s, isNew, err := r.open(ref{program.Workspace, program.ID})
		if err != nil {
			return "", nil, err
		}
		if isNew {
			r.own.adopt(s.ref)
			s.program, s.machine, s.reporter = program, machine.New(program, plan, r.config.Now()), reporter
			go s.driveAlone(machine.Tick)
		}
		switch err := s.awaitKept(ctx); {
		case err != nil:
			return program.ID, nil, err
		case isNew && s.isKept():
			return program.ID, s, nil
		} // Another start got there first.
	}
}

func (s *session) awaitKept(ctx context.Context) error {
	select {
	case <-s.kept:
	case <-s.done:
		if !s.isKept() {
			return s.err
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

// exists reports whether the program is that of a stored run.
func (r *Runner) exists(ctx context.Context, program machine.Program) (bool, error) {
	named := ref{program.Workspace, program.ID}
	records, err := r.config.Store.Read(named.workspace).Get(ctx, named.programKey())
	if err != nil || records[0].Value == nil {
		return false, err
	}
	stored, err := decode[machine.Program](records[0])
	if err != nil {
		return false, err
	}
	if !speak.Same(stored, program) {
		return false, fmt.Errorf("run %q: %w", program.ID, run.ErrConflict)
	}
	r.own.adopt(named)
	return true, nil
}

// Resume attends to a run now, rather than when it is next due: it asks about
// the proposals that the run is waiting for, and takes the run over from any other
// runner, such as one that has died. That is always safe, and never cuts a wait short.
//
// No run needs it to finish. Call it to go on at once after a decision or a crash.
func (r *Runner) Resume(ctx context.Context, workspace, id string) error {
	for {
		s, isNew, err := r.open(ref{workspace, id})
		if err != nil {
			return err
		}
		if isNew {
			return s.resume(ctx)
		}
		if told, err := s.tell(ctx, machine.Hurry); told || err != nil {
			return err
		}
	}
}

func (s *session) resume(ctx context.Context) error {
	h, err := s.claim(ctx, true)
	if s.isKept() {
		s.own.adopt(s.ref)
		go s.driveAlone(h.opening(machine.Hurry))
		return nil
	}
	if s.end(nil); err == nil && h == nil {
		return s.ref.notFound()
	}
	return err
}

// Cancel stops a run: once it returns, no step is committed that was not already
// on its way. Nothing is undone, and a parked proposal stays with the owner. The
// run ends as failed or, if a proposal may still execute, as partial.
// Cancelling a run that has ended does nothing.
func (r *Runner) Cancel(ctx context.Context, workspace, id string) error {
	named := ref{workspace, id}
	err := r.update(ctx, named, func(_ context.Context, tx store.Tx, h *head) error {
		switch {
		case h == nil:
			return named.notFound()
		case h.State.Ended():
			return nil
		case h.Holder == "":
			h.due = r.config.Now()
		}
		h.Cancel = true
		return h.put(tx, named)
	})
	if err != nil {
		return err
	}
	r.own.adopt(named)
	r.poller.Wake()

	r.mu.Lock()
	s := r.sessions[named]
	r.mu.Unlock()
	if s != nil {
		_, _ = s.tell(ctx, machine.Cancel) // only to be prompt: its next save would tell it too
	}
	return nil
}
