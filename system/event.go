package system

import (
	"encoding/json"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/digest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/outbox"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// An Event is one EVENT sentence. A redelivery is identical, so a receiver can
// detect it by its ID.
type Event struct {
	// Header's Grant is empty in an event about the whole workspace.
	nilwire.Header

	// Sequence is unique in the workspace, and rises in the order of events.
	// It has gaps.
	Sequence int64     `json:"sequence"`
	Time     time.Time `json:"ts"`

	// Body is a [nilwire.Event], as JSON.
	Body json.RawMessage `json:"body"`

	// Kind and Proposal repeat the body's.
	Kind     nilwire.EventKind `json:"kind"`
	Proposal string            `json:"proposal,omitempty"`
}

// Envelope returns the event as it is sent on the wire.
func (e Event) Envelope() nilwire.Envelope {
	return nilwire.Envelope{Header: e.Header, Performative: nilwire.EVENT, Time: e.Time, Body: e.Body}
}

// eventData is an event's machine payload. Of the facts, it has only what the preview shows.
type eventData struct {
	State      nilwire.State   `json:"state,omitempty"`
	Verb       string          `json:"verb,omitempty"`
	Tier       nilwire.Tier    `json:"tier,omitzero"`
	Revision   int             `json:"revision,omitzero"`
	Reverses   string          `json:"reverses,omitempty"`
	Code       nilwire.Code    `json:"code,omitempty"`
	Act        string          `json:"act,omitempty"`
	Deprecated string          `json:"deprecated,omitempty"`
	Preview    nilwire.Preview `json:"preview,omitempty"`
	Resolved   json.RawMessage `json:"resolved,omitzero"`
}

// The sinks of the outbox. Each endpoint is a sink too, by its id.
const (
	sinkEvents  = "events"
	sinkNotices = "notices"
)

// maxEventsPerRecord spaces the sequence numbers, which come from the audit trail's indexes.
const maxEventsPerRecord = 8

// A publisher writes events and notices to the outbox and the inbox of one transaction.
type publisher struct {
	*txn
	outbox outbox.Outbox
}

func (t *txn) newPublisher() publisher {
	return publisher{t, outbox.Outbox{Tx: &t.Tx, Now: t.Now, DeadLetterExpiry: t.ComputeExpiry(t.system.config.Retention.DeadLetters)}}
}

// publishEvents enqueues the events of r for each receiver. With no receiver, the
// audit record is all that is stored of them.
func (pub publisher) publishEvents(r *audit.Record, p *proposal.Proposal) error {
	header := nilwire.Header{Workspace: r.Workspace, Trace: r.Trace}
	if len(r.Grants) > 0 {
		header.Grant = r.Grants[0].ID
	}
	sinks := pub.listSinks(header.Grant)
	if len(sinks) == 0 {
		return nil
	}
	for i, kind := range r.Events {
		header.ID = records.NewID("e", pub.Now)
		e := Event{Header: header, Sequence: r.Index*maxEventsPerRecord + int64(i), Time: pub.Now.UTC(), Kind: kind, Proposal: r.Proposal}
		encoded, err := pub.encodeEvent(e, r, p)
		if err != nil {
			return err
		}
		for _, sink := range sinks {
			if err := pub.outbox.Enqueue(sink, selectStream(e), e.Sequence, encoded); err != nil {
				return err
			}
		}
	}
	return nil
}

func (pub publisher) listSinks(grantID string) (sinks []string) {
	if pub.system.config.OnEvent != nil {
		sinks = append(sinks, sinkEvents)
	}
	for _, e := range pub.workspace.Endpoints {
		if e.Grant == "" || grantID == "" || e.Grant == grantID {
			sinks = append(sinks, e.ID)
		}
	}
	return sinks
}

// selectStream returns the stream of the events that must stay in order with e.
func selectStream(e Event) string {
	switch {
	case e.Proposal != "":
		return e.Proposal
	case e.Kind == nilwire.EventSuspended || e.Kind == nilwire.EventResumed:
		return digest.Of([]byte(e.Grant))
	default:
		return e.ID
	}
}

func (pub publisher) encodeEvent(e Event, r *audit.Record, p *proposal.Proposal) (encoded []byte, err error) {
	body := nilwire.Event{Kind: e.Kind, Severity: e.Kind.Severity(), Proposal: r.Proposal}
	data := eventData{State: r.State, Verb: r.Verb, Tier: r.Tier, Revision: r.Revision, Reverses: r.Reverses, Code: r.Code, Act: r.Act}
	switch e.Kind {
	case nilwire.EventProposed, nilwire.EventApprovalRequested, nilwire.EventModified:
		data.Preview, data.Resolved = p.Preview, p.Resolved
	case nilwire.EventExecuting, nilwire.EventCompensating:
		data.State = proposal.Executing
	case nilwire.EventExecuted, nilwire.EventCompensated, nilwire.EventFailedRetryable, nilwire.EventFailedTerminal:
		body.Result = p.Result
	case nilwire.EventDeprecationWarning:
		data.Deprecated = pub.system.verbs.Deprecation(r.Verb)
	}
	if body.Data, err = records.Encode(data); err != nil {
		return nil, err
	}
	if e.Body, err = records.Encode(body); err != nil {
		return nil, err
	}
	return records.Encode(e)
}
