package verb

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
)

// A Call tells a callback for whom it works. It is as complete in the
// background, after an approval or a restart, as it is under the agent's request.
type Call struct {
	// Workspace is the tenant. Scope every read and write to it.
	Workspace string

	Grant    string
	Audience grant.Audience

	// Subject is the one customer for whom the agent acts, if any. See [Call.Reaches].
	Subject string

	// Resources are the grant's. See [Call.Touches].
	Resources []string

	// Key names the effect, and is the same at every attempt. Pass it to another
	// service as the idempotency key. It is empty until the proposal exists.
	Key string

	Trace string

	// Now is the engine's time, in the workspace's zone.
	Now time.Time

	// DB reaches the backend's tables if they share the store's database, and is
	// nil if the store has none. Always read through it, never through a pool
	// of your own: when InTx is true it is the effect's transaction.
	DB store.Conn

	// InTx is true for the recheck, the effect and the read-back of an [InTx]
	// verb. On PostgreSQL, Resolve should then take the row locks that the backend's
	// other writers take.
	InTx bool

	// AfterCommit registers a hook, from Execute or Verify, to run once the effect is
	// durable and before its caller gets the result: for mail, or to invalidate a cache.
	// The hooks of a run that is rolled back never run, nor do those of other callbacks.
	// A crash can lose a hook; for delivery at least once, use the engine's events.
	AfterCommit func(hook func(context.Context)) `json:"-"`
}

// Reaches reports whether the caller may see a record that belongs to a
// customer. Treat one that it may not see as if it did not exist.
func (c Call) Reaches(subject string) bool {
	g := grant.Grant{Audience: c.Audience, Subject: c.Subject}
	return g.Reaches(subject)
}

// Touches returns a refusal unless the grant's resources cover every target.
// A read verb calls it before it reads. The engine does so for a write verb's
// Targets, but Resolve should too, before it looks at them.
func (c Call) Touches(targets ...string) error {
	g := grant.Grant{ID: c.Grant, Resources: c.Resources}
	if refusal := g.Touches(targets...); refusal != nil {
		return refusal
	}
	return nil
}

// An Outcome is what an effect did.
type Outcome struct {
	// Entity is the record that it made or changed. An undo is pinned to it.
	Entity nilwire.Entity `json:"entity"`

	// Data, a JSON object, goes to the agent and into events. See [nilwire.Args].
	Data json.RawMessage `json:"data,omitzero"`

	// Unchanged says that there turned out to be nothing to do, and so nothing to undo.
	Unchanged bool `json:"unchanged,omitzero"`

	// Irreversible says that the verb's Undo does not apply to this effect.
	Irreversible bool `json:"irreversible,omitzero"`

	// Gaps names what the backend could not determine, for the agent to ask a person.
	Gaps []string `json:"gaps,omitempty"`

	// Concerns adds people who had no id before the effect, such as a new client.
	Concerns []string `json:"concerns,omitempty"`
}
