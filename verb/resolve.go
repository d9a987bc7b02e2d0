package verb

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

type resolveFunc[F any] func(ctx context.Context, call Call, args json.RawMessage) (F, error)

// A resolver takes an action from its args to its facts.
type resolver[F any] struct {
	shape       preview.Shape
	resolveArgs resolveFunc[F]
	exposure    func(F) nilwire.Money
	concerns    func(F) []string
	targets     func(F) []string
	key         func(F) string
	modifiable  []string
	modify      func(ctx context.Context, call Call, resolved, wanted F) (F, error)
	tolerate    func(ctx context.Context, call Call, previewed, fresh F) error
}

func (r *resolver[F]) resolve(ctx context.Context, call Call, args, modification json.RawMessage) (res Resolution, err error) {
	defer contain(&err)
	facts, err := r.facts(ctx, call, args, modification)
	if err != nil {
		return res, err
	}
	if res.Facts, err = r.read(facts); err != nil {
		return res, err
	}
	if r.exposure != nil {
		res.Exposure = r.exposure(facts)
	}
	if r.targets != nil {
		res.Targets = r.targets(facts)
	}
	if r.key != nil {
		res.BusinessKey = r.key(facts)
	}
	res.Concerns = r.people(facts)
	return res, nil
}

// recheck resolves again, and refuses unless the facts are those previewed.
func (r *resolver[F]) recheck(ctx context.Context, call Call, args, modification, stored json.RawMessage) (err error) {
	defer contain(&err)
	fresh, err := r.facts(ctx, call, args, modification)
	if err != nil {
		return err
	}
	if r.tolerate != nil {
		previewed, err := decodeFacts[F](stored)
		if err != nil {
			return err
		}
		return r.tolerate(ctx, call, previewed, fresh)
	}
	encoded, err := jsonx.Marshal(fresh)
	if err != nil || slices.Equal(encoded, stored) {
		return err
	}
	now, err := r.shape.Read(encoded)
	if err != nil {
		return err
	}
	then, err := r.shape.Read(stored)
	if err != nil {
		return errRedeclared
	}
	if changed := then.Changed(now); len(changed) > 0 {
		return Precondition("", "the facts have changed since the preview (%s); propose again", strings.Join(changed[:min(len(changed), 8)], ", "))
	}
	return nil
}

func (r *resolver[F]) facts(ctx context.Context, call Call, args, modification json.RawMessage) (F, error) {
	facts, err := r.resolveArgs(ctx, call, args)
	if err == nil && modification != nil {
		facts, err = r.modified(ctx, call, facts, modification)
	}
	if err == nil && slices.ContainsFunc(r.people(facts), func(person string) bool { return !call.Reaches(person) }) {
		err = errNoMatch()
	}
	return facts, err
}

func (r *resolver[F]) modified(ctx context.Context, call Call, resolved F, modification json.RawMessage) (F, error) {
	facts, err := r.read(resolved)
	if err != nil {
		return resolved, err
	}
	facts, refusal := facts.With(modification, r.modifiable)
	switch {
	case refusal != nil:
		return resolved, refusal
	case r.modify == nil:
		return resolved, nil // With has let only an empty modification through
	}
	wanted, err := decodeArgs[F](facts.JSON())
	if err != nil {
		return resolved, err
	}
	return r.modify(ctx, call, resolved, wanted)
}

func (r *resolver[F]) people(facts F) []string {
	if r.concerns == nil {
		return nil
	}
	return r.concerns(facts)
}

func (r *resolver[F]) read(facts F) (preview.Facts, error) {
	encoded, err := jsonx.Marshal(facts)
	if err != nil {
		return preview.Facts{}, fmt.Errorf("encoding the facts: %w", err)
	}
	return r.shape.Read(encoded)
}

var errRedeclared = Precondition("", "the verb has changed since the preview; propose again")

// decodeFacts gives each callback its own copy of the stored facts.
func decodeFacts[F any](stored json.RawMessage) (facts F, err error) {
	if jsonx.Unmarshal(stored, &facts) != nil {
		return facts, errRedeclared
	}
	return facts, nil
}
