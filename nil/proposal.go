package nilwire

import (
	"encoding/json"
	"regexp"
	"time"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A Preview is what an action will do, in words rendered from the system's own
// facts. Its keys are locales, of the form ll or ll-RR.
type Preview map[string]string

var previewKey = regexp.MustCompile(`^[a-z]{2}(-[A-Z]{2})?$`)

// IsPreviewKey reports whether a locale can key a [Preview] on the wire.
func IsPreviewKey(locale string) bool { return previewKey.MatchString(locale) }

// A Proposal answers a [Propose] or a [Rollback]: a previewed action that a
// [Commit] can carry out, or a refusal.
type Proposal struct {
	// Refusal is set if the system declined. The other fields are then empty.
	Refusal *Refusal `json:"-"`

	ID      string  `json:"id"`
	Verb    string  `json:"verb"`
	Tier    Tier    `json:"tier"`
	Preview Preview `json:"preview"`

	// Resolved holds the facts that the preview shows, with their ids.
	Resolved json.RawMessage `json:"resolved,omitzero"`

	// Modifiable names the facts that the owner may change when approving.
	Modifiable []string `json:"modifiable,omitempty"`

	// ExpiresAt is when the proposal lapses if it still lacks its commit or its approval.
	ExpiresAt time.Time `json:"expires_at"`
}

// MarshalJSON writes the body of a PROPOSAL, with either outcome.
func (p Proposal) MarshalJSON() ([]byte, error) {
	if p.Refusal != nil {
		return marshal(struct {
			Outcome string `json:"outcome"`
			Refusal
		}{"refusal", *p.Refusal})
	}
	type members Proposal
	return marshal(struct {
		Outcome string `json:"outcome"`
		members
	}{"proposal", members(p)})
}

// UnmarshalJSON reads the body strictly. Its error is a [*Refusal].
func (p *Proposal) UnmarshalJSON(data []byte) error { return unmarshal(data, p) }

func (p *Proposal) read(n jsonx.Node) *Refusal {
	o := n.Object().Misspelt("proposal_id", "id").Only("outcome", "id", "verb", "tier", "preview",
		"resolved", "modifiable", "expires_at", "code", "message", "field", "candidates")
	outcome := jsonx.OneOf(o.Need("outcome"), "proposal", "refusal")
	*p = Proposal{
		ID:         readID(o.Get("id")),
		Verb:       o.Get("verb").Text(),
		Tier:       jsonx.Named[Tier](o.Get("tier")),
		Preview:    readPreview(o.Get("preview")),
		Resolved:   o.Get("resolved").RawObject(),
		Modifiable: jsonx.List(o.Get("modifiable"), jsonx.Node.Text),
		ExpiresAt:  o.Get("expires_at").Time(),
	}
	if o.Get("verb").Present() && !IsVerbName(p.Verb) {
		return checkVerb(p.Verb)
	}
	refusal := readRefusal(o)
	required, forbidden := []string{"id", "verb", "tier", "preview", "expires_at"}, []string{"code", "candidates"}
	if outcome == "refusal" {
		*p = Proposal{Refusal: refusal}
		required, forbidden = []string{"code"}, []string{"tier", "preview", "expires_at"}
	}
	for _, name := range required {
		o.Need(name)
	}
	for _, name := range forbidden {
		o.Get(name).Forbid("in a " + outcome)
	}
	return nil
}

// readRefusal takes any code, since other servers have codes of their own.
func readRefusal(o jsonx.Object) *Refusal {
	r := &Refusal{
		Code:       Code(o.Get("code").Text()),
		Message:    o.Get("message").Text(),
		Field:      o.Get("field").Text(),
		Candidates: jsonx.List(o.Get("candidates"), readCandidate),
	}
	switch {
	case r.Code == "" && o.Get("code").Present():
		o.Get("code").Fail("is empty")
	case len(r.Candidates) > MaxCandidates:
		o.Get("candidates").Fail("has more than %d items", MaxCandidates)
	case r.Code == CodeAmbiguous:
		o.Need("candidates")
	}
	return r
}

func readCandidate(n jsonx.Node) Candidate {
	o := n.Object().Only("id", "name", "source")
	return Candidate{ID: o.Need("id").Text(), Name: o.Need("name").Text(), Source: o.Get("source").Text()}
}

func readPreview(n jsonx.Node) Preview {
	if !n.Present() {
		return nil
	}
	preview := Preview{}
	for locale, text := range n.Object().All() {
		if preview[locale] = text.Text(); !IsPreviewKey(locale) || preview[locale] == "" {
			text.Fail("must be text under a locale of the form ll or ll-RR")
		}
	}
	if len(preview) == 0 {
		n.Fail("has no locale")
	}
	return preview
}

// readID reads an id that a system minted.
func readID(n jsonx.Node) string {
	id := n.Text()
	if n.Present() && checkID("id", id, minIDChars) != nil {
		n.Fail("must have between %d characters and %d bytes", minIDChars, MaxIDBytes)
	}
	return id
}
