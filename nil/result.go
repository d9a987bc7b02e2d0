package nilwire

import (
	"encoding/json"
	"time"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A Claim is the most that a speaker may tell a person about an outcome.
type Claim string

// The claims.
const (
	ClaimSuccess    Claim = "success"     // done, and confirmed by reading it back
	ClaimPartial    Claim = "partial"     // done, but not confirmed in full
	ClaimAskMissing Claim = "ask_missing" // done, and a person must supply the gaps
	ClaimFailure    Claim = "failure"     // not done
	ClaimNone       Claim = "none"        // there was nothing to change
)

// A Result is the system's own account of an effect.
type Result struct {
	Claim   Claim `json:"claim"`
	Changed bool  `json:"changed"`

	// Verified is true only if the effect was read back from the records.
	Verified bool `json:"verified"`

	Entity   *Entity `json:"entity,omitzero"`
	Source   *Source `json:"ssot,omitzero"`
	Replayed bool    `json:"replayed,omitzero"`

	// Data is a JSON object from the verb. For a failure it holds the code,
	// message and field of a [Refusal].
	Data json.RawMessage `json:"data,omitzero"`

	// Gaps names what the system could not determine, for the speaker to ask.
	Gaps []string `json:"data_gaps,omitempty"`

	Compensation *Compensation `json:"compensation,omitzero"`
}

// An Entity is the record that an effect made or changed.
type Entity struct {
	Type string `json:"type"`
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
	URL  string `json:"url,omitempty"`
}

// A Source is the system of record behind a result or an answer.
type Source struct {
	System         string `json:"system"`
	ReadAfterWrite bool   `json:"read_after_write"`
}

// Reversibility is how far an effect can be undone.
type Reversibility string

// The degrees of reversibility.
const (
	Reversible   Reversibility = "REVERSIBLE"   // a clean inverse exists
	Compensable  Reversibility = "COMPENSABLE"  // another action offsets it
	Irreversible Reversibility = "IRREVERSIBLE" // nothing undoes it
)

// A Compensation says how an executed effect can be undone.
// An irreversible one has no token.
type Compensation struct {
	Reversibility Reversibility `json:"reversibility"`
	Token         string        `json:"token,omitempty"`
	ExpiresAt     time.Time     `json:"expires_at,omitzero"`
}

func readResult(n jsonx.Node) *Result {
	if !n.Present() {
		return nil
	}
	o := n.Object().Only("claim", "changed", "verified", "entity", "ssot", "replayed", "data", "data_gaps", "compensation")
	source := o.Get("ssot").Object()
	source.Need("system")
	return &Result{
		Claim:        jsonx.OneOf(o.Need("claim"), ClaimSuccess, ClaimPartial, ClaimAskMissing, ClaimFailure, ClaimNone),
		Changed:      o.Need("changed").Bool(),
		Verified:     o.Need("verified").Bool(),
		Entity:       readEntity(o.Get("entity")),
		Source:       readSource(source),
		Replayed:     o.Get("replayed").Bool(),
		Data:         o.Get("data").RawObject(),
		Gaps:         jsonx.List(o.Get("data_gaps"), jsonx.Node.Text),
		Compensation: readCompensation(o.Get("compensation")),
	}
}

func readEntity(n jsonx.Node) *Entity {
	if !n.Present() {
		return nil
	}
	o := n.Object().Only("type", "id", "name", "url")
	return &Entity{Type: o.Need("type").Text(), ID: o.Get("id").Text(), Name: o.Get("name").Text(), URL: o.Get("url").Text()}
}

func readSource(o jsonx.Object) *Source {
	if !o.Present() {
		return nil
	}
	o.Only("system", "read_after_write")
	return &Source{System: o.Get("system").Text(), ReadAfterWrite: o.Get("read_after_write").Bool()}
}

func readCompensation(n jsonx.Node) *Compensation {
	if !n.Present() {
		return nil
	}
	o := n.Object().Only("reversibility", "token", "expires_at")
	c := &Compensation{
		Reversibility: jsonx.OneOf(o.Need("reversibility"), Reversible, Compensable, Irreversible),
		Token:         readID(o.Get("token")),
		ExpiresAt:     o.Get("expires_at").Time(),
	}
	if c.Reversibility == Irreversible {
		o.Get("token").Forbid("for an irreversible effect")
	}
	return c
}
