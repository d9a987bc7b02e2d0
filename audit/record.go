package audit

import (
	"encoding/json"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
)

// A Record is one sentence, transition or act of the owner.
// It holds no name, preview or free text: see [Detail].
type Record struct {
	Workspace string    `json:"workspace"`
	Index     int64     `json:"index"`
	Time      time.Time `json:"time"`
	Actor     Actor     `json:"actor"`

	// Sentence is the envelope's id, or one that the system minted. Cause is the
	// sentence that last moved the proposal, and so led to this one.
	Sentence string `json:"sentence"`
	Cause    string `json:"cause,omitempty"`
	Trace    string `json:"trace,omitempty"`

	// Performative is set for a sentence. Act names anything else that was done,
	// such as "revoke", and Target what it was done to.
	Performative nilwire.Performative `json:"performative,omitempty"`
	Act          string               `json:"act,omitempty"`
	Target       string               `json:"target,omitempty"`

	// Count is how many things the record stands for, such as throttled sentences.
	Count int64 `json:"count,omitzero"`

	// Grants is the chain of authority as it stood, the speaker's own grant
	// first. Policy is the version of the policy in force.
	Grants []GrantVersion `json:"grants,omitempty"`
	Policy string         `json:"policy,omitempty"`

	Proposal string       `json:"proposal,omitempty"`
	Revision int          `json:"revision,omitzero"`
	Verb     string       `json:"verb,omitempty"`
	Tier     nilwire.Tier `json:"tier,omitzero"`
	Key      string       `json:"idempotency_key,omitempty"`
	Replayed bool         `json:"replayed,omitzero"`

	// Reverses is the proposal whose effect this one undoes.
	Reverses string `json:"reverses,omitempty"`

	// Judgment is set if the policy was consulted.
	Judgment *Judgment `json:"judgment,omitzero"`

	// From and State are the proposal's states before and after.
	From   nilwire.State       `json:"from,omitempty"`
	State  nilwire.State       `json:"state,omitempty"`
	Events []nilwire.EventKind `json:"events,omitempty"`

	// Code says why the sentence was refused or the proposal failed. If a grant's
	// terms are the cause, RefusedBy is that grant; a rule is named in Judgment.
	Code      nilwire.Code `json:"code,omitempty"`
	RefusedBy string       `json:"refused_by,omitempty"`

	Decisions []Decision `json:"decisions,omitempty"`
	Outcome   *Outcome   `json:"outcome,omitzero"`

	// Seal is the salted hash of the record's detail, if it has one.
	Seal string `json:"seal,omitempty"`
}

// An Actor is who spoke or acted.
type Actor struct {
	Type ActorType `json:"type"`

	// ID is a speaker's grant, or an owner with their channel, as in "owner:dashboard:42".
	ID string `json:"id,omitempty"`

	// Credential is the id of the credential that a speaker used, if any.
	Credential string `json:"credential,omitempty"`
}

// An ActorType is a side of the protocol.
type ActorType string

// The types of actor.
const (
	Speaker ActorType = "speaker"
	Owner   ActorType = "owner"
	System  ActorType = "system"
)

// A GrantVersion is a grant at one moment. The trail keeps its text under Version.
type GrantVersion struct {
	ID      string `json:"id"`
	Version string `json:"version"`
}

// A Judgment is what the policy was asked, and what it answered.
type Judgment struct {
	Action  tier.Action  `json:"action"`
	Verdict tier.Verdict `json:"verdict"`
}

// A Decision is one person's answer to one revision of a proposal.
type Decision struct {
	Actor    string    `json:"actor"`
	Approved bool      `json:"approved"`
	Modified bool      `json:"modified,omitzero"`
	Revision int       `json:"revision"`
	Time     time.Time `json:"time"`

	// Person and Roles are as the host named them, for a quorum.
	Person string   `json:"person,omitempty"`
	Roles  []string `json:"roles,omitempty"`
}

// An Outcome is the part of a result that is not personal.
type Outcome struct {
	Claim      nilwire.Claim `json:"claim"`
	Changed    bool          `json:"changed"`
	Verified   bool          `json:"verified"`
	EntityType string        `json:"entity_type,omitempty"`
	EntityID   string        `json:"entity_id,omitempty"`
}

// A Detail is the part of a record that may be personal.
type Detail struct {
	// Preview is exactly as it was shown, and Facts are those behind it, without
	// the secret ones. The record of each revision has them.
	Preview nilwire.Preview `json:"preview,omitempty"`
	Facts   json.RawMessage `json:"facts,omitzero"`

	// Reason and Modification are the owner's.
	Reason       string          `json:"reason,omitempty"`
	Modification json.RawMessage `json:"modification,omitzero"`

	// Message explains a refusal, or what went wrong in the backend.
	Message string `json:"message,omitempty"`

	Result *nilwire.Result `json:"result,omitzero"`

	// Concerns names the people whom the values are about. They index the detail.
	Concerns []string `json:"concerns,omitempty"`
}

// An Entry is a record with its detail.
type Entry struct {
	Record Record  `json:"record"`
	Detail *Detail `json:"detail,omitzero"`
}

// Erased reports whether the record had a detail that has been removed.
func (e Entry) Erased() bool { return e.Record.Seal != "" && e.Detail == nil }
