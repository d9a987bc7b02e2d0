package machine

import (
	"encoding/json"

	"github.com/nilscript-go/nilscript/dsl/run"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// An Op is a thing that a driver can do.
type Op string

// The ops.
const (
	Propose  Op = "propose"
	Commit   Op = "commit"
	Status   Op = "status"
	Query    Op = "query"
	Rollback Op = "rollback"
	Notify   Op = "notify"
	Recall   Op = "recall" // read an entry of the run's own journal

	wake Op = "wake" // the end of a wait, which needs no driver
)

// A Command asks a driver for one [Reply].
type Command struct {
	Task int `json:"task"`
	Op   Op  `json:"op"`

	// Verb and Args are for Propose and Query. The args are still hints.
	Verb string          `json:"verb,omitempty"`
	Args json.RawMessage `json:"args,omitzero"`

	// Offsets is set if a Propose is a compensate_with. It is the verb that is
	// being made up for, which must be in the grant's auto_compensate.
	Offsets string `json:"offsets,omitempty"`

	// Proposal is for Commit and Status. For Rollback it is the token.
	Proposal string `json:"proposal,omitempty"`
	Key      string `json:"key,omitempty"`

	Notice *run.Notice `json:"notice,omitzero"`
	Entry  int         `json:"entry,omitzero"`
}

// Acts reports whether the command changes something outside the run.
func (c Command) Acts() bool { return c.Op == Commit || c.Op == Notify }

// An Event is a [Reply] or a [Signal].
type Event interface{ apply(*Machine) }

// A Signal is an event that answers no command.
type Signal uint8

// The signals.
const (
	Tick   Signal = iota // time has passed, or the machine is new
	Hurry                // ask now about every proposal that is being followed
	Cancel               // start nothing more, and end
)

// A Reply is what came of a [Command].
type Reply struct {
	Task int `json:"task"`

	// Lost says why no answer came. The command may have been carried out or not.
	Lost string `json:"lost,omitempty"`

	Refusal *nilwire.Refusal `json:"refusal,omitzero"`

	// Of Propose and Rollback.
	Proposal string          `json:"proposal,omitempty"`
	Verb     string          `json:"verb,omitempty"`
	Tier     nilwire.Tier    `json:"tier,omitzero"`
	Preview  nilwire.Preview `json:"preview,omitempty"`

	// Of Commit and Status. Cause is why the proposal failed, if it did.
	State  nilwire.State    `json:"state,omitempty"`
	Cause  *nilwire.Refusal `json:"cause,omitzero"`
	Result nilwire.Result   `json:"result,omitzero"`
	Token  string           `json:"token,omitempty"`

	// Of Query, whose Result says what the answer lacks.
	Data json.RawMessage `json:"data,omitzero"`

	// Of Recall.
	Entry *Entry `json:"entry,omitzero"`
}
