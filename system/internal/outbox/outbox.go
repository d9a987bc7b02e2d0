// Package outbox stores messages in the transaction that causes them, and leases
// them for delivery: at least once, and in order within a stream.
//
// Only the first message of a stream is ever in flight. When it has failed too
// often it becomes a dead letter, and the rest of its stream follows it there, so
// that requeuing them keeps their order.
package outbox

import (
	"context"
	"crypto/rand"
	stdjson "encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/store"
)

// The kinds of record. Both have ids of stream, sink and sequence.
const (
	KindMessage    = "letter"
	KindDeadLetter = "letter.dead"
)

const (
	// Timeout bounds one delivery. A lease lasts twice as long.
	Timeout = 15 * time.Second

	// MaxAttempts spans about 18 hours, with waits that double from a second.
	MaxAttempts = 17
)

// A Message is one event or notice for one receiver.
type Message struct {
	ID   string             `json:"-"`
	Sink string             `json:"sink"`
	Body stdjson.RawMessage `json:"body"`

	Attempts  int    `json:"attempts,omitzero"`
	LastError string `json:"last_error,omitempty"`
	Lease     string `json:"lease,omitempty"`
}

// An Outbox is a workspace's outbox, within one transaction.
type Outbox struct {
	Tx  store.Tx
	Now time.Time

	// DeadLetterExpiry is when a new dead letter is deleted, or zero for never.
	DeadLetterExpiry time.Time
}

// Enqueue adds a message. Sequence rises within a stream.
func (b Outbox) Enqueue(sink, stream string, sequence int64, body []byte) error {
	m := &Message{ID: fmt.Sprintf("%s/%s/%016x", stream, sink, sequence), Sink: sink, Body: body}
	return b.putMessage(KindMessage, m, b.Now)
}

// Claim leases a due message for delivery. It returns nil if another node has it,
// or if it is not first in its stream; it then comes due again when it is.
func (b Outbox) Claim(ctx context.Context, id string) (*Message, error) {
	m, due, err := b.getMessage(ctx, KindMessage, id)
	if m == nil || due.IsZero() || due.After(b.Now) {
		return nil, err
	}
	first, err := b.findFirst(ctx, KindMessage, id)
	if err != nil {
		return nil, err
	}
	if first.ID != id {
		return nil, b.putMessage(KindMessage, m, time.Time{})
	}
	dead, err := b.findFirst(ctx, KindDeadLetter, id)
	if err != nil {
		return nil, err
	}
	if dead.Value != nil && dead.ID < id {
		m.LastError = "an earlier message about the same thing was not delivered"
		return nil, b.moveToDeadLetters(ctx, m)
	}
	m.Lease = rand.Text()
	return m, b.putMessage(KindMessage, m, b.Now.Add(2*Timeout))
}

// RecordDelivery records the result of a delivery; failure is empty if it succeeded. It reports
// false, and changes nothing, if the lease has passed to another node.
func (b Outbox) RecordDelivery(ctx context.Context, claimed *Message, failure string) (hasLease bool, err error) {
	m, _, err := b.getMessage(ctx, KindMessage, claimed.ID)
	if m == nil || m.Lease != claimed.Lease {
		return false, err
	}
	m.Lease, m.LastError = "", failure
	switch m.Attempts++; {
	case failure == "":
		return true, b.removeMessage(ctx, m)
	case m.Attempts >= MaxAttempts:
		return true, b.moveToDeadLetters(ctx, m)
	default:
		return true, b.putMessage(KindMessage, m, b.Now.Add(time.Second<<(m.Attempts-1)))
	}
}

// Requeue puts a dead letter back in its stream, with its attempts reset.
func (b Outbox) Requeue(dead store.Record) error {
	m, err := Decode(dead)
	if err != nil {
		return err
	}
	b.Tx.Delete(dead.Key)
	m.Attempts, m.LastError = 0, ""
	return b.putMessage(KindMessage, m, b.Now)
}

// Rewrite changes the body of every message in a stream, queued or dead.
func (b Outbox) Rewrite(ctx context.Context, stream string, change func(*Message) ([]byte, error)) error {
	for _, kind := range []string{KindMessage, KindDeadLetter} {
		records, err := b.Tx.List(ctx, store.Range{Kind: kind, Prefix: stream + "/", Limit: math.MaxInt32})
		if err != nil {
			return err
		}
		for _, record := range records {
			m, err := Decode(record)
			if err == nil {
				m.Body, err = change(m)
			}
			if err == nil {
				err = b.putMessage(kind, m, record.Due)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (b Outbox) moveToDeadLetters(ctx context.Context, m *Message) error {
	if err := b.putMessage(KindDeadLetter, m, b.DeadLetterExpiry); err != nil {
		return err
	}
	return b.removeMessage(ctx, m)
}

// removeMessage takes a message out of its stream, and makes the next one due.
func (b Outbox) removeMessage(ctx context.Context, m *Message) error {
	b.Tx.Delete(store.Key{Kind: KindMessage, ID: m.ID})
	next, err := b.findFirst(ctx, KindMessage, m.ID)
	if next.Value != nil && next.Due.IsZero() {
		next.Due = b.Now
		b.Tx.Put(next)
	}
	return err
}

// findFirst returns the earliest record in the stream that id belongs to.
func (b Outbox) findFirst(ctx context.Context, kind, id string) (store.Record, error) {
	stream := id[:strings.LastIndexByte(id, '/')+1]
	records, err := b.Tx.List(ctx, store.Range{Kind: kind, Prefix: stream, Limit: 1})
	if len(records) == 0 {
		return store.Record{}, err
	}
	return records[0], err
}

func (b Outbox) getMessage(ctx context.Context, kind, id string) (*Message, time.Time, error) {
	records, err := b.Tx.Get(ctx, store.Key{Kind: kind, ID: id})
	if err != nil || records[0].Value == nil {
		return nil, time.Time{}, err
	}
	m, err := Decode(records[0])
	return m, records[0].Due, err
}

func (b Outbox) putMessage(kind string, m *Message, due time.Time) error {
	data, err := json.Marshal(m, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return fmt.Errorf("outbox: %w", err)
	}
	b.Tx.Put(store.Record{Key: store.Key{Kind: kind, ID: m.ID}, Value: data, Due: due})
	return nil
}

// Decode reads a stored message, queued or dead.
func Decode(record store.Record) (*Message, error) {
	m := &Message{ID: record.ID}
	if err := json.Unmarshal(record.Value, m); err != nil {
		return nil, fmt.Errorf("outbox: message %q is damaged: %w", record.ID, err)
	}
	return m, nil
}
