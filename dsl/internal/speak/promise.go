package speak

import (
	"context"
	"errors"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/internal/joint"
	"github.com/nilscript-go/nilscript/store"
)

// ErrBroken means that a promise did not hold: no note is stored, and nothing is committed.
var ErrBroken = errors.New("the proposal is not as promised")

// Keep finishes a step whose Propose was answered with a promise. It sends the
// note's fate as soon as that is known: nil, and the reply is the Commit's;
// [ErrBroken], and the reply is the Propose's; or else [store.ErrInDoubt].
func Keep(ctx context.Context, step *joint.Step, commit machine.Command, note joint.Note, fate chan<- error) machine.Reply {
	stored, otherwise := false, store.ErrInDoubt
	defer func() {
		if !stored {
			fate <- otherwise
		}
	}()
	note.Key, note.Stored = commit.Key, func() {
		stored = true
		fate <- nil
	}
	return replyTo(ctx, commit, func(ctx context.Context) (machine.Reply, error) {
		offer, status, err := step.Finish(ctx, note)
		if stored {
			return statusReply(status, err)
		}
		if !errors.Is(err, store.ErrInDoubt) {
			otherwise = ErrBroken
		}
		return proposalReply(offer, err)
	})
}
