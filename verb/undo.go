package verb

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/tier"
)

// DefaultUndoWindow is how long an effect can be undone, unless [Undo.Within] says otherwise.
const DefaultUndoWindow = 30 * 24 * time.Hour

// An Undo says how an effect is undone. Make one with [ReverseBy] or [OffsetBy].
type Undo[F any] struct {
	reversibility nilwire.Reversibility
	tier          tier.Tier
	window        time.Duration
	action        func([]preview.Language) (*Action, error)
}

// Done is an effect that has happened: the facts that ran, and what came of them.
type Done[F any] struct {
	Facts   F       `json:"facts"`
	Outcome Outcome `json:"outcome"`
}

// ReverseBy makes a verb REVERSIBLE: inverse removes its effect cleanly.
//
// The reversal uses inverse's name, preview, exposure, effect and read-back, so
// inverse need not be registered or have a Resolve. Its facts come from resolve
// instead, which should fetch the very record that the effect made, by its id,
// and refuse if undoing it is no longer clean.
func ReverseBy[F, A, U any](inverse Write[A, U], resolve func(ctx context.Context, call Call, done Done[F]) (U, error)) Undo[F] {
	return undoBy(nilwire.Reversible, inverse, resolve)
}

// OffsetBy makes a verb COMPENSABLE: its effect stays on record, and offset,
// such as a refund, makes up for it. That is always at least HIGH. The
// arguments are as for [ReverseBy].
func OffsetBy[F, A, U any](offset Write[A, U], resolve func(ctx context.Context, call Call, done Done[F]) (U, error)) Undo[F] {
	return undoBy(nilwire.Compensable, offset, resolve)
}

// At sets the tier of the reversal. By default it has the effect's own.
func (u Undo[F]) At(t tier.Tier) Undo[F] {
	u.tier = t
	return u
}

// Within sets for how long after the effect it can be undone.
func (u Undo[F]) Within(window time.Duration) Undo[F] {
	u.window = window
	return u
}

func undoBy[F, A, U any](r nilwire.Reversibility, w Write[A, U], resolve func(context.Context, Call, Done[F]) (U, error)) Undo[F] {
	// A reversal is whole, so it cannot be modified. It happens once, so it needs no key.
	w.Modifiable, w.Modify, w.BusinessKey, w.KeyWindow = nil, nil, nil, 0
	return Undo[F]{reversibility: r, action: func(languages []preview.Language) (*Action, error) {
		if resolve == nil {
			return nil, errNoResolve
		}
		a, err := w.actionWith(languages, func(ctx context.Context, call Call, args json.RawMessage) (facts U, err error) {
			var done Done[F]
			if err := jsonx.Unmarshal(args, &done); err != nil {
				return facts, fmt.Errorf("reading the stored effect: %w", err)
			}
			return resolve(ctx, call, done)
		})
		return a, errors.Join(checkName(w.Name), err)
	}}
}

func (u Undo[F]) compile(a *Action, languages []preview.Language) (err error) {
	if u.action == nil {
		return nil
	}
	if u.window < 0 || u.tier > tier.Critical {
		return fmt.Errorf("its Undo has the window %v and the tier %v; give a positive window and one of the four tiers", u.window, u.tier)
	}
	if a.Undo, err = u.action(languages); err != nil {
		return within("its Undo", err)
	}
	a.Reversibility, a.UndoWindow = u.reversibility, cmp.Or(u.window, DefaultUndoWindow)
	a.Undo.Floor, a.Undo.Tier = 0, u.tier
	return nil
}
