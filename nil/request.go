package nilwire

import (
	"encoding/json"
	"slices"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// Args encodes a struct or a map as the args of a [Propose] or a [Query].
// It panics on a value that has no JSON form, such as a channel.
func Args(value any) json.RawMessage { return must(jsonx.Marshal(value)) }

// A Propose asks what a write would do. It changes nothing.
type Propose struct {
	Verb string `json:"verb"`

	// Args is a JSON object. Its values are hints, which the system resolves
	// against its own records.
	Args json.RawMessage `json:"args"`
}

// Check returns the refusal that the body would get from [Decode], or nil.
func (p Propose) Check() *Refusal { return first(checkVerb(p.Verb), checkObject("args", p.Args)) }

// MarshalJSON writes absent args as an empty object.
func (p Propose) MarshalJSON() ([]byte, error) {
	type members Propose
	if len(p.Args) == 0 {
		p.Args = json.RawMessage("{}")
	}
	return marshal(members(p))
}

// UnmarshalJSON reads the body strictly. Its error is a [*Refusal].
func (p *Propose) UnmarshalJSON(data []byte) error { return unmarshal(data, p) }

func (p *Propose) read(n jsonx.Node) *Refusal {
	o := n.Object().Only("verb", "args")
	*p = Propose{Verb: o.Need("verb").Text(), Args: o.Need("args").RawObject()}
	return checkVerb(p.Verb)
}

// A Query reads from the system's records, fresh each time.
type Query struct {
	Verb string          `json:"verb"`
	Args json.RawMessage `json:"args,omitempty"`
}

// Check returns the refusal that the body would get from [Decode], or nil.
func (q Query) Check() *Refusal { return Propose(q).Check() }

// MarshalJSON leaves out absent args.
func (q Query) MarshalJSON() ([]byte, error) {
	if len(q.Args) > 0 {
		return Propose(q).MarshalJSON()
	}
	return marshal(map[string]string{"verb": q.Verb})
}

// UnmarshalJSON reads the body strictly. Its error is a [*Refusal].
func (q *Query) UnmarshalJSON(data []byte) error { return unmarshal(data, q) }

func (q *Query) read(n jsonx.Node) *Refusal {
	o := n.Object().Only("verb", "args")
	*q = Query{Verb: o.Need("verb").Text(), Args: o.Get("args").RawObject()}
	return checkVerb(q.Verb)
}

// A Commit asks for a proposal to be carried out.
type Commit struct {
	Proposal string `json:"proposal"`

	// Key makes a retry safe: the same key gets the first outcome again.
	// It has at least 8 characters.
	Key string `json:"idempotency_key"`
}

// Check returns the refusal that the body would get from [Decode], or nil.
func (c Commit) Check() *Refusal {
	return first(checkID("proposal", c.Proposal, 0), checkID("idempotency_key", c.Key, minIDChars))
}

// UnmarshalJSON reads the body strictly. Its error is a [*Refusal].
func (c *Commit) UnmarshalJSON(data []byte) error { return unmarshal(data, c) }

func (c *Commit) read(n jsonx.Node) *Refusal {
	o := n.Object().Misspelt("proposal_id", "proposal").Only("proposal", "idempotency_key")
	*c = Commit{Proposal: o.Need("proposal").Text(), Key: o.Need("idempotency_key").Text()}
	return c.Check()
}

// A Reason says why an effect is to be reversed.
type Reason string

// The reasons for a rollback.
const (
	ReasonSagaUnwind       Reason = "saga_unwind" // a plan is undoing its steps
	ReasonOwnerCancel      Reason = "owner_cancel"
	ReasonDownstreamFailed Reason = "downstream_failed"
	ReasonAgentRepair      Reason = "agent_repair"
)

var reasons = []Reason{ReasonSagaUnwind, ReasonOwnerCancel, ReasonDownstreamFailed, ReasonAgentRepair}

// A Rollback asks what undoing an effect would do. It changes nothing: the
// answer is a [Proposal], which an ordinary [Commit] carries out.
type Rollback struct {
	// Token is from the effect's [Compensation]. The id of the executed
	// proposal serves too.
	Token  string `json:"compensation_token"`
	Reason Reason `json:"reason"`

	// Key, if set, makes a retry return the same proposal.
	Key string `json:"idempotency_key,omitempty"`
}

// Check returns the refusal that the body would get from [Decode], or nil.
func (r Rollback) Check() *Refusal { return r.check(r.Key != "") }

func (r Rollback) check(keyed bool) *Refusal {
	if !slices.Contains(reasons, r.Reason) {
		return malformed("reason", "%s", jsonx.NotOneOf(r.Reason, reasons))
	}
	if refusal := checkID("idempotency_key", r.Key, minIDChars); keyed && refusal != nil {
		return refusal
	}
	return checkID("compensation_token", r.Token, minIDChars)
}

// UnmarshalJSON reads the body strictly. Its error is a [*Refusal].
func (r *Rollback) UnmarshalJSON(data []byte) error { return unmarshal(data, r) }

func (r *Rollback) read(n jsonx.Node) *Refusal {
	o := n.Object().Only("compensation_token", "reason", "idempotency_key")
	key := o.Get("idempotency_key")
	*r = Rollback{Token: o.Need("compensation_token").Text(), Reason: Reason(o.Need("reason").Text()), Key: key.Text()}
	return r.check(key.Present())
}
