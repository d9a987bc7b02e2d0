package nilwire

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// Version is the dialect of NIL on the wire.
const Version = "0.1"

// A Performative is the kind of a sentence.
type Performative string

// The eight performatives. DECIDE is the owner's, and never travels in an envelope.
const (
	PROPOSE  Performative = "PROPOSE"
	PROPOSAL Performative = "PROPOSAL"
	COMMIT   Performative = "COMMIT"
	STATUS   Performative = "STATUS"
	QUERY    Performative = "QUERY"
	EVENT    Performative = "EVENT"
	ROLLBACK Performative = "ROLLBACK"
	DECIDE   Performative = "DECIDE"
)

var enveloped = []Performative{PROPOSE, PROPOSAL, COMMIT, STATUS, QUERY, EVENT, ROLLBACK}

// A Header says who speaks, and lets one sentence be followed through every record.
type Header struct {
	// ID names the sentence. It is not an idempotency key, and may be reused.
	ID        string `json:"id"`
	Grant     string `json:"grant"`
	Workspace string `json:"workspace"`

	// Trace is a correlation id, usually a W3C traceparent.
	Trace string `json:"trace,omitempty"`
}

// Check returns a refusal if a member of the header is over its limit.
func (h Header) Check() *Refusal {
	return first(checkID("id", h.ID, 0), checkID("grant", h.Grant, 0), checkID("workspace", h.Workspace, 0), checkID("trace", h.Trace, 0))
}

type headerKey struct{}

// WithHeader returns a context under which a [Speaker] sends its sentences with
// this header. The speaker fills in the members that are empty. If the header
// names another grant or workspace than the speaker's, it is SCOPE_DENIED.
func WithHeader(ctx context.Context, h Header) context.Context {
	return context.WithValue(ctx, headerKey{}, h)
}

// HeaderFrom returns the header set by [WithHeader], or the zero Header.
func HeaderFrom(ctx context.Context) Header {
	h, _ := ctx.Value(headerKey{}).(Header)
	return h
}

// An Envelope is one sentence on the wire. [Decode] reads it, and then its Body.
type Envelope struct {
	Header
	Performative Performative    `json:"performative"`
	Time         time.Time       `json:"ts"`
	Body         json.RawMessage `json:"body"`
}

// MarshalJSON writes the envelope with its dialect.
func (e Envelope) MarshalJSON() ([]byte, error) {
	type members Envelope
	return marshal(struct {
		Nil string `json:"nil"`
		members
	}{Version, members(e)})
}

// UnmarshalJSON reads an envelope strictly. Its error is a [*Refusal].
func (e *Envelope) UnmarshalJSON(data []byte) error { return unmarshal(data, e) }

func (e *Envelope) read(n jsonx.Node) *Refusal {
	o := n.Object().Misspelt("timestamp", "ts").
		Only("nil", "id", "performative", "grant", "workspace", "ts", "trace", "body")
	jsonx.OneOf(o.Need("nil"), Version)
	*e = Envelope{
		Header: Header{
			ID:        o.Need("id").Text(),
			Grant:     o.Need("grant").Text(),
			Workspace: o.Need("workspace").Text(),
			Trace:     o.Get("trace").Text(),
		},
		Performative: Performative(o.Need("performative").Text()),
		Time:         o.Need("ts").Time(),
		Body:         o.Need("body").RawObject(),
	}
	switch {
	case e.Performative == DECIDE:
		return Refuse(CodeUnknownPerformative, "DECIDE is the owner's alone; no speaker can send it").At("performative")
	case !slices.Contains(enveloped, e.Performative):
		return Refuse(CodeUnknownPerformative, "performative %s", jsonx.NotOneOf(e.Performative, enveloped)).At("performative")
	}
	return first(checkID("id", e.ID, minIDChars), e.Check())
}
