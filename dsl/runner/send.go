package runner

import (
	"context"
	"slices"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/internal/joint"
)

// A job carries out a command, away from the session's goroutine.
type job func(context.Context) answer

// An answer is a reply, with the step that its command was sent with, if any.
type answer struct {
	machine.Reply
	step *joint.Step
}

func (s *session) send(ctx context.Context) {
	for _, c := range s.unsent {
		s.dispatch(ctx, s.doer(c))
	}
	s.unsent = nil
}

func (s *session) dispatch(ctx context.Context, do job) {
	s.out++
	select {
	case s.idle <- do:
	default:
		go s.work(ctx, do)
	}
}

// work does a job, and then any that it is given while idle: a new goroutine
// would have to grow its stack again.
func (s *session) work(ctx context.Context, do job) {
	for {
		select {
		case s.replies <- do(ctx):
		case <-ctx.Done():
			return
		}
		select {
		case do = <-s.idle:
		case <-ctx.Done():
			return
		}
	}
}

func (s *session) doer(c machine.Command) job {
	if c.Op != machine.Recall {
		step := s.jointStep(c)
		return func(ctx context.Context) answer {
			return answer{s.mouth.Do(ctx, s.ref.workspace, s.program.Grant, c, step), step}
		}
	}
	if i := slices.IndexFunc(s.unsaved, func(e machine.Entry) bool { return e.Number == c.Entry }); i >= 0 {
		entry := s.unsaved[i]
		return func(context.Context) answer { return answer{Reply: machine.Reply{Task: c.Task, Entry: &entry}} }
	}
	return func(ctx context.Context) answer {
		entries, err := readEntries(ctx, s.config.Store.Read(s.ref.workspace), s.ref, c.Entry)
		if err != nil {
			return answer{Reply: machine.Reply{Task: c.Task, Lost: err.Error()}}
		}
		entry := entries[c.Entry]
		return answer{Reply: machine.Reply{Task: c.Task, Entry: &entry}}
	}
}
