package verb

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/tier"
)

// A Write is a verb that changes something. A is what the agent says, and F is
// what the records say; see [preview.ShapeOf] for the types that F may hold.
//
// Name, Floor or Tier, Resolve, Preview and Execute are required.
type Write[A, F any] struct {
	// Name has the form profile.action, in lower-case letters and with no digit.
	Name string

	// Version, Description and Skill go in the catalog. Skill is the group by
	// which a plan names the verb.
	Version, Description, Skill string

	// Args is the JSON Schema of the args. Leave it out to derive it from A,
	// whose tags can give bounds and choices: see validate.SchemaOf.
	Args json.RawMessage

	// Aliases maps other names that are accepted for an arg to its own.
	Aliases map[string]string

	// Facts is the shape of the facts. Leave it out to derive it from F.
	Facts preview.Shape

	// Floor is the tier below which no deployment can set the verb.
	// Tier is the one that it has unless a deployment does; by default, Floor.
	Floor, Tier tier.Tier

	// Thresholds raise the tier by the exposure.
	Thresholds []tier.Threshold

	// Audiences may reach the verb. None means all but [grant.Customer].
	Audiences []grant.Audience

	// Quota names the quota class that each use is charged to.
	Quota string

	// Destructive makes the floor at least HIGH, and keeps the verb out of
	// scope patterns.
	Destructive bool

	// ExplicitRequest allows the verb only when a person has asked for it.
	ExplicitRequest bool

	// Outbound marks a verb that sends words out of the business, such as a message.
	// It is at least HIGH after a Sensitive read.
	Outbound bool

	// Confirm says that the customer must accept the preview before a commit.
	Confirm bool

	// A verb that is deprecated says here what to use instead and by when. Each use emits
	// a deprecation_warning.
	Deprecated string

	// Resolve turns args into facts, or refuses. It writes nothing. It runs at
	// PROPOSE, and again just before the effect, which goes ahead only if the
	// facts are the same.
	Resolve func(ctx context.Context, call Call, args A) (F, error)

	// Preview says, in each language, what will happen.
	Preview preview.Templates

	// Exposure returns the money that the action moves, for budgets and
	// thresholds. The preview must show it. A verb whose facts hold an amount
	// needs an Exposure or Notional, so that none escapes a budget by oversight.
	Exposure func(facts F) nilwire.Money

	// Notional says that no money moves, as with a quote or a new price. The verb
	// then needs an action budget, and an Exposure, if it has one, only sets its tier.
	Notional bool

	// Concerns returns the ids of the customers whom the facts are about. Their
	// values are indexed under them, and a grant bound to another subject is
	// refused even if Resolve forgot to.
	Concerns func(facts F) []string

	// Targets returns the resources that the action touches, as slash-separated
	// paths. The grant's Resources must cover each.
	Targets func(facts F) []string

	// BusinessKey returns what makes two actions the same one, such as an order's
	// id for its invoice, or "" for none. A new proposal then expires an uncommitted
	// one with its key. It is refused while a committed one is under way, and for
	// KeyWindow after its effect: by default, [DefaultKeyWindow].
	BusinessKey func(facts F) string
	KeyWindow   time.Duration

	// Modifiable names the facts that the owner may change when approving.
	// Modify then gets the facts as resolved and as the owner wants them. It
	// refuses, or returns them with whatever follows, such as tax, worked out again.
	Modifiable []string
	Modify     func(ctx context.Context, call Call, resolved, wanted F) (F, error)

	// Recheck replaces the comparison before the effect, for facts that drift
	// harmlessly, such as a date. It can only accept or refuse: the previewed
	// facts are what run.
	Recheck func(ctx context.Context, call Call, previewed, fresh F) error

	// Execute is the effect: [InTx] or [External].
	Execute Effect[F]

	// Verify reads the effect back, and reports whether the records now hold
	// all of it. Without it, no result is verified or claims success.
	Verify func(ctx context.Context, call Call, facts F, outcome Outcome) (bool, error)

	// Undo is [ReverseBy] or [OffsetBy]. Without it the verb is IRREVERSIBLE.
	Undo Undo[F]
}

// DefaultKeyWindow is for how long after an effect its business key stays taken.
const DefaultKeyWindow = 24 * time.Hour

// A DynamicWrite is a [Write] that is known only at run time, as from an ERP's
// metadata. Its args and facts are JSON objects, described by Args and Facts.
type DynamicWrite = Write[json.RawMessage, json.RawMessage]

// Compile checks the declaration and returns what an engine runs.
func (w Write[A, F]) Compile(languages ...preview.Language) (*Compiled, error) {
	c, err := compile[A](nilwire.VerbInfo{
		Name: w.Name, Version: w.Version, Description: w.Description, Skill: w.Skill,
		Args: w.Args, Aliases: w.Aliases, Modifiable: w.Modifiable,
		Destructive: w.Destructive, ExplicitRequest: w.ExplicitRequest, Deprecated: w.Deprecated,
	}, w.Audiences, w.Quota)
	action, mistakes := w.action(languages)
	if err := errors.Join(err, mistakes); err != nil {
		return nil, declarationError(w.Name, err)
	}
	c.Action, c.Info.Reversibility, c.Notional, c.Confirm = action, action.Reversibility, w.Notional, w.Confirm
	return c, nil
}
