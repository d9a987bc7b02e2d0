package verb

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/tier"
)

// An Action is the part of a [Compiled] verb that writes, or its undo.
// Its functions stand for the fields of [Write] with the same names.
type Action struct {
	Name string

	// Floor and Tier are zero in an undo, unless it declares a Tier.
	Floor, Tier tier.Tier
	Thresholds  []tier.Threshold
	Modifiable  []string
	Facts       preview.Shape
	Renderer    *preview.Renderer
	Mode        Mode
	Outbound    bool
	KeyWindow   time.Duration

	Resolve func(ctx context.Context, call Call, args, modification json.RawMessage) (Resolution, error)
	Recheck func(ctx context.Context, call Call, args, modification, previewed json.RawMessage) error
	Execute func(ctx context.Context, call Call, facts json.RawMessage) (Outcome, error)

	// LookUp and Verify are nil if the verb has none.
	LookUp func(ctx context.Context, call Call, facts json.RawMessage) (Outcome, error)
	Verify func(ctx context.Context, call Call, facts json.RawMessage, outcome Outcome) (bool, error)

	Reversibility nilwire.Reversibility
	UndoWindow    time.Duration

	// Undo, if the action has one, takes a [Done] as its args.
	Undo *Action
}

// A Resolution is the facts of an action, and what follows from them.
type Resolution struct {
	Facts       preview.Facts
	Exposure    nilwire.Money
	Concerns    []string
	Targets     []string
	BusinessKey string
}

var errNoResolve = errors.New("it has no Resolve")

func (w Write[A, F]) action(languages []preview.Language) (*Action, error) {
	a, err := w.actionWith(languages, func(ctx context.Context, call Call, raw json.RawMessage) (facts F, err error) {
		args, err := decodeArgs[A](raw)
		if err != nil {
			return facts, err
		}
		facts, err = w.Resolve(ctx, call, args)
		return facts, refuseMissing(err)
	})
	if w.Resolve == nil {
		err = errors.Join(errNoResolve, err)
	}
	if a.Floor = w.Floor; w.Destructive {
		a.Floor = max(a.Floor, tier.High)
	}
	a.Tier = cmp.Or(w.Tier, a.Floor)
	return a, errors.Join(err, a.checkTier(), w.checkCharged(a.Renderer), w.Undo.compile(a, languages))
}

func (a *Action) checkTier() error {
	switch {
	case a.Tier < tier.Low || a.Tier > tier.Critical:
		return errors.New("it has no tier; give a Floor or a Tier, such as tier.High")
	case a.Tier < a.Floor:
		return fmt.Errorf("its Tier %v is below its floor of %v", a.Tier, a.Floor)
	}
	return nil
}

// actionWith compiles all that an action and an undo have in common. If there are
// mistakes it returns what it could compile, so that the rest can be checked too.
func (w Write[A, F]) actionWith(languages []preview.Language, resolve resolveFunc[F]) (*Action, error) {
	mode, modeErr := w.Execute.checkedMode()
	var renderer *preview.Renderer
	shape, err := w.shape()
	if err == nil {
		renderer, err = preview.Compile(shape, w.Preview, languages...)
		err = errors.Join(err, w.checkModifiable(shape))
	}
	r := &resolver[F]{
		shape: shape, resolveArgs: resolve, exposure: w.Exposure, concerns: w.Concerns, targets: w.Targets, key: w.BusinessKey,
		modifiable: slices.Clone(w.Modifiable), modify: w.Modify, tolerate: w.Recheck,
	}
	return &Action{
		Name: w.Name, Thresholds: slices.Clone(w.Thresholds), Modifiable: r.modifiable,
		Facts: shape, Renderer: renderer, Mode: mode, Outbound: w.Outbound, KeyWindow: cmp.Or(w.KeyWindow, DefaultKeyWindow),
		Resolve: r.resolve, Recheck: r.recheck,
		Execute: onStoredFacts(w.Execute.run), LookUp: onStoredFacts(w.Execute.lookUp), Verify: verifier(w.Verify),
		Reversibility: nilwire.Irreversible,
	}, errors.Join(modeErr, err, w.checkMoney(renderer), w.checkKey())
}

func (w Write[A, F]) shape() (preview.Shape, error) {
	switch {
	case w.Facts != nil:
		return w.Facts, w.Facts.Validate()
	case isRaw[F]():
		return nil, errors.New("it has no Facts, which raw JSON needs; give a preview.Shape")
	}
	return preview.ShapeOf[F]()
}

func (w Write[A, F]) checkMoney(renderer *preview.Renderer) error {
	switch {
	case w.Exposure != nil && renderer != nil && !renderer.ShowsMoney():
		return errors.New("it has an Exposure, but its preview shows no amount; add the amount to the facts and the templates")
	case w.Exposure == nil && len(w.Thresholds) > 0:
		return errors.New("it has Thresholds, but no Exposure to compare with them")
	}
	for i, t := range w.Thresholds {
		if t.Above.Currency() == "" || t.Above.Minor() < 0 || t.Tier < tier.Low || t.Tier > tier.Critical {
			return fmt.Errorf("its Thresholds[%d] needs an amount of zero or more, and a tier", i)
		}
	}
	return nil
}

// checkCharged keeps a forgotten Exposure from letting any amount past the money budgets.
func (w Write[A, F]) checkCharged(renderer *preview.Renderer) error {
	if renderer != nil && renderer.ShowsMoney() && w.Exposure == nil && !w.Notional {
		return errors.New("its facts hold an amount that no budget would count; give an Exposure or, if no money moves, set Notional")
	}
	return nil
}

func (w Write[A, F]) checkKey() error {
	if w.KeyWindow < 0 || w.KeyWindow > 0 && w.BusinessKey == nil {
		return errors.New("its KeyWindow must be positive, and needs a BusinessKey")
	}
	return nil
}

func (w Write[A, F]) checkModifiable(shape preview.Shape) error {
	if (len(w.Modifiable) > 0) != (w.Modify != nil) {
		return errors.New("it needs both Modifiable and Modify, or neither: Modify is what checks the owner's values")
	}
	return shape.CheckModifiable(w.Modifiable)
}

func onStoredFacts[F any](fn func(context.Context, Call, F) (Outcome, error)) func(context.Context, Call, json.RawMessage) (Outcome, error) {
	if fn == nil {
		return nil
	}
	return func(ctx context.Context, call Call, stored json.RawMessage) (outcome Outcome, err error) {
		defer contain(&err)
		facts, err := decodeFacts[F](stored)
		if err != nil {
			return outcome, err
		}
		return fn(ctx, call, facts)
	}
}

func verifier[F any](fn func(context.Context, Call, F, Outcome) (bool, error)) func(context.Context, Call, json.RawMessage, Outcome) (bool, error) {
	if fn == nil {
		return nil
	}
	return func(ctx context.Context, call Call, stored json.RawMessage, outcome Outcome) (verified bool, err error) {
		defer contain(&err)
		facts, err := decodeFacts[F](stored)
		if err != nil {
			return false, err
		}
		return fn(ctx, call, facts, outcome)
	}
}
