package webhook

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/nilscript-go/nilscript/bind/internal/web"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

const maxEventBytes = 16 << 20

// A Delivery is an event whose signature holds.
type Delivery struct {
	// Envelope's ID is the same in a redelivery. Keep it, to act only once.
	Envelope nilwire.Envelope
	Event    nilwire.Event

	// Sequence is unique in the workspace, and rises in the order of events.
	Sequence int64
}

// A Verifier checks the deliveries to one endpoint.
type Verifier struct {
	webhook *standardwebhooks.Webhook
}

// NewVerifier takes the endpoint's secret, which starts with whsec_.
func NewVerifier(secret string) (*Verifier, error) {
	const leastKeyBytes = 24 // which the specification sets, and its library does not check
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(secret), secretPrefix))
	if err != nil || len(key) < leastKeyBytes {
		return nil, errors.New("webhook: the secret must be whsec_ and a key in base64, whole, as the endpoint's owner is shown it")
	}
	w, err := standardwebhooks.NewWebhookRaw(key)
	return &Verifier{w}, err
}

// Verify reads a request's body, of up to 16 MiB, and returns its event. It fails
// unless the sender signed this very id, time and body within the last five minutes.
func (v *Verifier) Verify(r *http.Request) (Delivery, error) {
	d, err := v.verify(r)
	if err != nil {
		return Delivery{}, fmt.Errorf("webhook: %w", err)
	}
	return d, nil
}

func (v *Verifier) verify(r *http.Request) (d Delivery, err error) {
	body, err := web.ReadAll(r.Body, r.ContentLength, maxEventBytes)
	if err != nil {
		return d, err
	}
	if err := v.webhook.Verify(body, r.Header); err != nil {
		return d, err
	}
	var malformed *nilwire.Refusal
	if d.Envelope, malformed = nilwire.DecodeReply[nilwire.Envelope](body); malformed != nil {
		return d, malformed
	}
	if d.Envelope.Performative != nilwire.EVENT {
		return d, fmt.Errorf("the sentence is a %s, not an EVENT", d.Envelope.Performative)
	}
	if d.Event, malformed = nilwire.DecodeReply[nilwire.Event](d.Envelope.Body); malformed != nil {
		return d, malformed
	}
	sequence := strings.TrimPrefix(r.Header.Get(standardwebhooks.HeaderWebhookID), d.Envelope.ID+"_")
	if d.Sequence, err = strconv.ParseInt(sequence, 10, 64); err != nil {
		return d, errors.New("the webhook-id is not the event's id and its sequence number")
	}
	return d, nil
}
