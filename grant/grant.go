package grant

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/internal/identifier"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	"github.com/nilscript-go/nilscript/internal/pattern"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// An Audience is the class of speaker that holds a grant.
type Audience string

// The audiences.
const (
	Owner      Audience = "owner"       // the owner's own assistant; it still cannot decide
	Automation Audience = "automation"  // a job that runs with nobody present
	ThirdParty Audience = "third_party" // another company's agent
	Customer   Audience = "customer"    // a customer's agent; it reaches only verbs that name it
)

var audiences = []Audience{Owner, Automation, ThirdParty, Customer}

// Validate returns an error unless this is one of the four audiences.
func (a Audience) Validate() error {
	if !slices.Contains(audiences, a) {
		return fmt.Errorf("audience %s", jsonx.NotOneOf(a, audiences))
	}
	return nil
}

// A Grant is a scoped, budgeted and revocable authority in one workspace.
type Grant struct {
	ID        string
	Workspace string
	Audience  Audience

	// Scopes are the verbs that may be used, each by name or as profile.*.
	// A destructive verb must be given by name.
	Scopes []string

	// Bounds limit verbs by their facts.
	Bounds []Bound

	// Confirm names the verbs, as Scopes does, whose previews the customer must accept.
	Confirm []string

	// Resources are what may be touched by verbs that name their targets, such as
	// files. Each is a pattern for [path.Match], in which a last segment of **
	// stands for a folder and all that is under it: "file/reports/**".
	Resources []string

	// Budgets limit what may be done. A write that none covers is refused.
	Budgets []Budget

	// Subject is the one customer for whom the agent acts, if any.
	// It then reaches no other customer's records.
	Subject string

	// Principal is the member of staff for whom the agent acts, if any.
	// A quorum can leave them out.
	Principal string

	// Parent is the grant that this one was derived from, if any. It never changes.
	Parent string

	// Attended says that a person is present whenever the agent acts, which
	// opens the verbs that need an explicit request.
	Attended bool

	// AutoCompensate names the verbs whose effects a failed plan may reverse
	// without the owner's approval.
	AutoCompensate []string

	// Origin is the channel that the grant was made for. A policy may raise
	// tiers by it.
	Origin string

	// ExpiresAt ends the grant, unless it is zero.
	ExpiresAt time.Time
	Revoked   bool
}

// Validate returns an error that names the first mistake in the grant.
func (g *Grant) Validate() error {
	if err := g.validate(); err != nil {
		return fmt.Errorf("grant %s: %w", jsonx.Quote(g.ID), err)
	}
	return nil
}

func (g *Grant) validate() error {
	if err := errors.Join(identifier.Validate("id", g.ID), identifier.Validate("workspace", g.Workspace), g.Audience.Validate()); err != nil {
		return err
	}
	for _, optional := range [][2]string{{"subject", g.Subject}, {"principal", g.Principal}, {"parent", g.Parent}, {"origin", g.Origin}} {
		if err := identifier.Validate(optional[0], optional[1]); optional[1] != "" && err != nil {
			return err
		}
	}
	if err := cmp.Or(
		checkEach("scope ", g.Scopes, pattern.Check), checkEach("confirm ", g.Confirm, pattern.Check),
		checkEach("", g.Resources, checkResource), checkEach("", g.Bounds, Bound.validate),
		checkEach("auto_compensate ", g.AutoCompensate, checkVerb),
	); err != nil {
		return err
	}
	for i, budget := range g.Budgets {
		if err := budget.validateAfter(g.Budgets[:i]); err != nil {
			return err
		}
	}
	return nil
}

func checkEach[T any](prefix string, items []T, check func(T) error) error {
	for _, item := range items {
		if err := check(item); err != nil {
			return fmt.Errorf("%s%w", prefix, err)
		}
	}
	return nil
}

func checkVerb(name string) error {
	if !nilwire.IsVerbName(name) {
		return fmt.Errorf("%s is not a verb; name each one in full", jsonx.Quote(name))
	}
	return nil
}
