package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
)

// beat is how often a session that is waiting for answers looks at its timers,
// and stores the progress that it has made.
const beat = 200 * time.Millisecond

// A session is one spell in which this runner holds a run: from picking it up
// until it waits or ends.
type session struct {
	*Runner
	ref     ref
	token   string
	program machine.Program
	machine *machine.Machine

	unsent  []machine.Command
	out     int // commands that await their replies
	replies chan answer
	signals chan machine.Signal
	idle    chan job

	unsaved   []machine.Entry
	changed   bool // since the last save
	savedAt   time.Time
	savedHead []byte
	heldUntil time.Time
	cancelled bool

	// reporter, if set, is given each entry once it is stored.
	reporter *machine.Reporter

	kept chan struct{} // closed once the run is in the store, and held
	done chan struct{} // closed once the session has ended, with err
	err  error
}

// open returns a new session for a run, or else the one that it has already.
func (r *Runner) open(run ref) (s *session, isNew bool, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed() {
		return nil, false, ErrClosed
	}
	if s := r.sessions[run]; s != nil {
		return s, false, nil
	}
	s = &session{
		Runner: r, ref: run, token: rand.Text(), replies: make(chan answer), signals: make(chan machine.Signal),
		idle: make(chan job), kept: make(chan struct{}), done: make(chan struct{}),
	}
	r.sessions[run] = s
	return s, true, nil
}

func (s *session) end(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, s.ref)
	s.err = err
	close(s.done)
}

// tell passes a signal to the session, and reports false if that has ended first.
func (s *session) tell(ctx context.Context, signal machine.Signal) (bool, error) {
	select {
	case s.signals <- signal:
		return true, nil
	case <-s.done:
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// driveAlone is drive for a session that no caller waits for.
func (s *session) driveAlone(first machine.Signal) {
	err := s.drive(first)
	if err != nil && s.isKept() {
		s.config.Logger.Error("nilscript: a run could not be stored, and will be picked up again",
			"workspace", s.ref.workspace, "run", s.ref.id, "error", err)
	}
	s.end(err)
}

// drive takes the run on until it waits or ends, or another runner takes it.
func (s *session) drive(first machine.Signal) error {
	ctx, stop := context.WithCancel(s.calls)
	defer stop()
	ticker := time.NewTicker(beat)
	defer ticker.Stop()

	s.step(first)
	for progress := false; ; {
		resting := s.out == 0 && (len(s.unsent) == 0 || s.closed()) || ctx.Err() != nil
		if resting || progress || slices.ContainsFunc(s.unsent, machine.Command.Acts) {
			switch err := s.save(resting); {
			case errors.Is(err, errCancelled):
				s.step(machine.Cancel)
				continue
			case errors.Is(err, errTaken):
				return nil
			case err != nil || resting:
				return err
			}
		}
		if !s.closed() {
			s.send(ctx)
		}
		var err error
		if progress, err = s.receive(ctx, ticker.C); err != nil {
			return err
		}
	}
}

// receive waits for one event, if any command is out, and reports whether it is time to store progress.
func (s *session) receive(ctx context.Context, beats <-chan time.Time) (bool, error) {
	if s.out == 0 {
		return false, nil
	}
	select {
	case a := <-s.replies:
		if s.out--; a.step != nil && a.step.Finish != nil {
			return false, s.keep(ctx, a)
		}
		s.step(a.Reply)
	case signal := <-s.signals:
		s.step(signal)
	case <-beats:
		s.step(machine.Tick)
		return s.changed || s.config.Now().Sub(s.savedAt) > lease/3, nil
	case <-ctx.Done():
	}
	return false, nil
}

func (s *session) step(e machine.Event) {
	var entries []machine.Entry
	s.unsent, entries = s.machine.Advance(s.config.Now(), e, s.unsent)
	s.unsaved = append(s.unsaved, entries...)
	s.changed = s.changed || e != machine.Tick || len(s.unsent)+len(entries) > 0
	s.cancelled = s.cancelled || e == machine.Cancel
}
