package runner

import (
	"context"
	"errors"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/store"
)

// attend is the job for a run that has come due: its wait is over, its holder
// has fallen silent, or its retention has ended.
func (r *Runner) attend(ctx context.Context, d store.Due) error {
	s, isNew, err := r.open(ref{d.Workspace, d.ID})
	switch {
	case errors.Is(err, ErrClosed):
		return nil
	case !isNew:
		return await(ctx, s.done)
	}
	h, err := s.claim(ctx, false)
	switch {
	case err != nil || h == nil:
	case s.isKept():
		err = s.drive(h.opening(machine.Tick))
	case h.State.Ended():
		err = r.forget(ctx, s.ref)
	}
	s.end(err)
	return err
}

// opening returns the first signal for a run that has been picked up.
func (h *head) opening(otherwise machine.Signal) machine.Signal {
	if h.Cancel {
		return machine.Cancel
	}
	return otherwise
}

// forget removes a page of a run whose retention has ended, and with the last
// page the run itself. Until then it stays due.
func (r *Runner) forget(ctx context.Context, run ref) error {
	const page = 1000
	return r.update(ctx, run, func(_ context.Context, tx store.Tx, h *head) error {
		if h == nil || !h.State.Ended() || h.due.After(r.config.Now()) {
			return nil
		}
		for range min(page, h.State.Entries) {
			tx.Delete(run.entryKey(h.State.Entries))
			h.State.Entries--
		}
		if h.Forgotten = true; h.State.Entries > 0 {
			return h.put(tx, run)
		}
		tx.Delete(run.programKey())
		tx.Delete(run.headKey())
		return nil
	})
}
