package runner

import (
	"context"
	"errors"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/dsl/internal/speak"
	"github.com/nilscript-go/nilscript/internal/joint"
)

// jointStep returns nil unless a command may share a transaction with the engine:
// it is a Propose, and nothing else can happen in the run before its commit.
func (s *session) jointStep(c machine.Command) *joint.Step {
	if c.Op != machine.Propose || s.out > 0 || !s.machine.Alone(c.Task) {
		return nil
	}
	return &joint.Step{Store: s.config.Store}
}

// keep takes a promise for the answer to a Propose, and has the run saved in the
// transaction of the commit. If the promise is broken, the real answer follows.
func (s *session) keep(ctx context.Context, promise answer) error {
	if s.closed() || !s.machine.Alone(promise.Task) {
		return nil // the next runner proposes again, or the run has been cancelled
	}
	takeBack := s.machine.Mark(promise.Task)
	s.step(promise.Reply)
	commit := s.unsent[0]
	s.unsent = nil

	err := s.saveBy(false, func(write writer) error {
		fate := make(chan error, 1)
		s.dispatch(ctx, func(ctx context.Context) answer {
			return answer{Reply: speak.Keep(ctx, promise.step, commit, joint.Note{Head: s.ref.headKey(), Write: write}, fate)}
		})
		return <-fate
	})
	if errors.Is(err, speak.ErrBroken) {
		s.step(takeBack)
		return nil
	}
	return err
}
