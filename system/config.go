package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// Config describes a deployment. Only Store and Verbs are required.
// Give every system on one database the same Config.
type Config struct {
	Store store.Store
	Verbs []verb.Verb

	// Name is the system of record that results cite. The default is "backend".
	Name string

	// Locales are those of a workspace that sets none, the primary one first.
	// The default is English. Every verb needs a template for the primary one.
	Locales []string

	// Languages add to those that previews know, English and Arabic.
	Languages []preview.Language

	// Policy holds for every workspace. An owner can only tighten it.
	Policy tier.Policy

	// Entitlements returns the verbs that a workspace's subscription includes, by
	// name or as profile.*; for an unknown subscription, none. Every gate asks this
	// one function, and trusts an answer for 30 seconds. While it fails, no verb
	// can be used. Without it, every workspace has every verb.
	Entitlements func(ctx context.Context, workspace string) ([]string, error)

	// Disambiguate may choose among the records that a hint matches, as by asking
	// a model. It is tried only after a verb has refused as AMBIGUOUS, and has two
	// seconds. Any error, delay or id that is not a candidate's leaves the refusal.
	Disambiguate func(ctx context.Context, a Ambiguity) (id string, err error)

	// DecisionWindow is how long a proposal waits for its commit and its
	// approval before it expires. The default is 24 hours.
	DecisionWindow time.Duration

	Retention Retention

	// OnEvent gets every event, and Notify every notice to an owner. Webhook
	// sends an event to an endpoint that an owner has added.
	//
	// Each is called in the background, at least once, and in order for one
	// proposal. An error is retried with backoff for about 18 hours, after which
	// the message is a [DeadLetter]. Without Notify, notices wait in the inbox.
	OnEvent func(ctx context.Context, e Event) error
	Notify  func(ctx context.Context, n Notice) error
	Webhook func(ctx context.Context, to Endpoint, e Event) error

	// Context adds the host's values, such as its tenant and user, to the context of
	// each callback of a verb. An effect and its recheck have only these and the trace,
	// and none of the caller's values: they may run after an approval, or on another node.
	// It must return ctx, or a context derived from it.
	Context func(ctx context.Context, call verb.Call) context.Context

	// MapError turns the host's own errors into refusals, for every verb. It gets a
	// callback's error that is not a refusal, and returns one such as [verb.Precondition],
	// or nil. It cannot settle an external call, whose outcome stays unknown.
	MapError func(err error) error

	// Now is the clock. The default is [time.Now].
	Now func() time.Time

	// Logger gets the faults of verbs and of background work, with the values of
	// args and facts removed. The default is [slog.Default].
	Logger *slog.Logger
}

// Retention says how long each class of record is kept. It applies to records
// as they are written. The audit log itself, which holds no personal values, is
// kept for good.
type Retention struct {
	// Keys are idempotency keys. The default is 30 days, and the least 48 hours.
	Keys time.Duration

	// Proposals counts from a proposal's end. The default is 30 days. One is kept
	// longer while a key names it or its effect can be undone.
	Proposals time.Duration

	// Details are the previews, facts and other personal values in the audit
	// trail. Notices are those that require no action. For these and for
	// DeadLetters the default, zero, keeps them for good.
	Details, Notices, DeadLetters time.Duration
}

const (
	day         = 24 * time.Hour
	maxDuration = 36500 * day // keeps every due time within the range that a store accepts
)

func (c Config) withDefaults() Config {
	c.Name = cmp.Or(c.Name, "backend")
	c.DecisionWindow = cmp.Or(c.DecisionWindow, day)
	c.Retention.Keys = cmp.Or(c.Retention.Keys, 30*day)
	c.Retention.Proposals = cmp.Or(c.Retention.Proposals, 30*day)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.Locales = slices.Clone(c.Locales); len(c.Locales) == 0 {
		c.Locales = []string{"en"}
	}
	if c.Now == nil {
		c.Now = time.Now
	}
	return c
}

func (c Config) validate() error {
	if c.Store == nil {
		return errors.New("Config.Store is nil; give one such as memstore.New()")
	}
	r := c.Retention
	minDetails := time.Duration(0)
	if r.Details != 0 {
		minDetails = r.Proposals + c.DecisionWindow // proposals hold the same values for that long
	}
	for _, field := range []struct {
		name           string
		value, minimum time.Duration
	}{
		{"DecisionWindow", c.DecisionWindow, 0},
		{"Retention.Keys", r.Keys, 2 * day}, // so that a late retry is still recognised
		{"Retention.Proposals", r.Proposals, 0},
		{"Retention.Details", r.Details, minDetails},
		{"Retention.Notices", r.Notices, 0},
		{"Retention.DeadLetters", r.DeadLetters, 0},
	} {
		if field.value < field.minimum || field.value > maxDuration {
			return fmt.Errorf("%s is %v; it must be between %v and %v", "Config."+field.name, field.value, field.minimum, maxDuration)
		}
	}
	return nil
}
