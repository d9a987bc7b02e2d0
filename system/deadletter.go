package system

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/outbox"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// A DeadLetter is an event or a notice that has used all its delivery attempts.
type DeadLetter struct {
	ID string `json:"id"`

	// To is "events", "notices", or the id of an endpoint.
	To string `json:"to"`

	// Message is an [Event] or a [Notice], as JSON.
	Message json.RawMessage `json:"message"`

	Attempts  int    `json:"attempts"`
	LastError string `json:"last_error"`
}

// DeadLetters lists what could not be delivered.
func (o *Owner) DeadLetters(ctx context.Context, page Page) (List[DeadLetter], error) {
	return listItems(ctx, o, store.Range{Kind: outbox.KindDeadLetter}, page, func(_ context.Context, _ store.Reader, record store.Record) (*DeadLetter, error) {
		m, err := outbox.Decode(record)
		if err != nil {
			return nil, err
		}
		return &DeadLetter{ID: m.ID, To: m.Sink, Message: m.Body, Attempts: m.Attempts, LastError: m.LastError}, nil
	})
}

// Redeliver returns every dead letter to the outbox, in order, once its receiver
// works again. It returns how many there were.
func (o *Owner) Redeliver(ctx context.Context) (count int, err error) {
	for page := (store.Range{Kind: outbox.KindDeadLetter, Limit: records.BatchSize}); ; {
		var batch []store.Record
		err := o.runControl(ctx, "redeliver", "", func(t *txn) (_ audit.Record, err error) {
			batch, err = t.List(t.Context, page)
			for _, record := range batch {
				err = errors.Join(err, t.newPublisher().outbox.Requeue(record))
			}
			return audit.Record{Count: int64(len(batch))}, err
		})
		if err != nil {
			return count, err
		}
		if count += len(batch); len(batch) < page.Limit {
			return count, nil
		}
		page.After = batch[len(batch)-1].ID
	}
}

// Discard deletes a dead letter.
func (o *Owner) Discard(ctx context.Context, deadLetterID string) error {
	return o.deleteRecord(ctx, "discard", "dead letter", store.Key{Kind: outbox.KindDeadLetter, ID: deadLetterID})
}
