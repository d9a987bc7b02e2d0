package nilwire

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// OwnerPrefix starts the name of everyone who decides, as in "owner:dashboard:42".
const OwnerPrefix = "owner:"

// A Decide is the owner's answer to a proposal. It travels bare, on a
// credential that no speaker holds.
type Decide struct {
	Proposal string `json:"proposal"`
	Approved bool   `json:"approved"`

	// Actor is who claims to decide. The system records the actor that it
	// authenticated, not this one, so in-process it may be empty.
	Actor string `json:"actor"`

	// Modification gives new values for the proposal's modifiable facts.
	// It comes only with an approval.
	Modification json.RawMessage `json:"modification,omitzero"`

	// Reason is a note for the audit trail.
	Reason string `json:"reason,omitempty"`

	// Revision is the revision of the proposal that the owner saw; 0 means the
	// first. An approval of any but the present one changes nothing. It travels
	// beside the body: over HTTP, in If-Match.
	Revision int `json:"-"`
}

// Check returns the refusal that the body would get from [Decode], or nil,
// except that it allows an empty Actor.
func (d Decide) Check() *Refusal {
	switch {
	case !d.Approved && len(d.Modification) > 0:
		return malformed("modification", "is not allowed with a rejection")
	case len(d.Reason) > MaxSentenceBytes || !utf8.ValidString(d.Reason):
		return malformed("reason", "must be UTF-8 text within the size limit of 1 MiB")
	}
	return first(checkID("proposal", d.Proposal, 0), checkID("actor", d.Actor, 0), checkObject("modification", d.Modification))
}

// UnmarshalJSON reads the body strictly. Its error is a [*Refusal].
func (d *Decide) UnmarshalJSON(data []byte) error { return unmarshal(data, d) }

func (d *Decide) read(n jsonx.Node) *Refusal {
	o := n.Object().Misspelt("proposal_id", "proposal").Misspelt("decision", "approved").
		Only("proposal", "approved", "actor", "modification", "reason")
	*d = Decide{
		Proposal:     o.Need("proposal").Text(),
		Approved:     o.Need("approved").Bool(),
		Actor:        o.Need("actor").Text(),
		Modification: o.Get("modification").RawObject(),
		Reason:       o.Get("reason").Text(),
	}
	if !strings.HasPrefix(d.Actor, OwnerPrefix) {
		return malformed("actor", "must start with %q", OwnerPrefix)
	}
	return d.Check()
}
