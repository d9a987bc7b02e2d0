// Package joint makes one transaction of a plan's step, where the runner and the
// engine share a process and a store. Otherwise it is three: the PROPOSE, the
// runner's note of the proposal's id, and the COMMIT.
//
// The runner sends its PROPOSE with a [Step]. An engine that takes it answers from
// its draft, and stores nothing yet. The runner prepares its note, and calls Finish.
package joint

import (
	"context"
	"reflect"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
)

// A Step is a runner's request to share a transaction.
type Step struct {
	// Store is the runner's. Holding it is the runner's right to write in the engine's transaction.
	Store store.Store

	// Finish is set by the engine if its answer is only a promise. It records the
	// PROPOSE. If that comes out as promised and the note is written, it goes on to
	// the COMMIT, and gives that one's answer. Otherwise it gives the PROPOSE's real answer.
	Finish func(context.Context, Note) (nilwire.Proposal, nilwire.Status, error)

	speaker nilwire.Speaker
}

// A Note is what a runner stores before a COMMIT.
type Note struct {
	// Key is the COMMIT's.
	Key string

	// Write reads Head. If it returns an error, it has written nothing.
	Head  store.Key
	Write func(context.Context, store.Tx) error

	// Stored is called once the note is durable, which is before any external call.
	Stored func()
}

type stepKey struct{}

// To returns the context for a PROPOSE to a speaker. A nil Step asks for nothing.
func (s *Step) To(ctx context.Context, speaker nilwire.Speaker) context.Context {
	if s == nil {
		return ctx
	}
	s.speaker = speaker
	return context.WithValue(ctx, stepKey{}, s)
}

// Take returns the context's Step, once, if it is for this very speaker and store.
// A speaker that the host has wrapped gets none, so its wrapper sees every COMMIT.
func Take(ctx context.Context, speaker nilwire.Speaker, on store.Store) *Step {
	s, _ := ctx.Value(stepKey{}).(*Step)
	if s == nil || s.speaker != speaker || !reflect.ValueOf(on).Comparable() || s.Store != on {
		return nil
	}
	s.speaker = nil
	return s
}
