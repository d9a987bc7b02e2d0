package runner

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/forget"
	"github.com/nilscript-go/nilscript/store"
)

// The kinds of record that a runner keeps. Only the first is ever rewritten.
const (
	kindRun     = forget.KindRun // a head: due when the run, or its holder's lease, next needs attention
	kindProgram = "runplan"      // the plan and its input
	kindEntry   = "runstep"      // by run, then number: the journal
)

// A ref names a run.
type ref struct{ workspace, id string }

func (r ref) headKey() store.Key    { return store.Key{Kind: kindRun, ID: r.id} }
func (r ref) programKey() store.Key { return store.Key{Kind: kindProgram, ID: r.id} }

// entryKey sorts by number. A run's id has no slash.
func (r ref) entryKey(number int) store.Key {
	return store.Key{Kind: kindEntry, ID: fmt.Sprintf("%s/%08d", r.id, number)}
}

// entriesAfter is the next page of the journal.
func (r ref) entriesAfter(number, limit int) store.Range {
	const page = 256
	return store.Range{Kind: kindEntry, Prefix: r.id + "/", After: r.entryKey(number).ID, Limit: min(limit, page)}
}

func (r ref) notFound() error { return fmt.Errorf("run %q: %w", r.id, run.ErrNotFound) }

// A head is the part of a run that changes.
type head struct {
	Grant string        `json:"grant"`
	State machine.State `json:"state"`

	// Holder is the token of the one session that may write the head, if any.
	Holder string `json:"holder,omitempty"`

	// Cancel asks whoever holds the run, now or next, to cancel it.
	Cancel bool `json:"cancel,omitzero"`

	// Forgotten is true while the run is being removed, and its journal is not whole.
	Forgotten bool `json:"forgotten,omitzero"`

	due time.Time
}

// readHead returns nil for a run that does not exist.
func readHead(ctx context.Context, from store.Reader, r ref) (*head, error) {
	records, err := from.Get(ctx, r.headKey())
	if err != nil {
		return nil, err
	}
	return decodeHead(records[0])
}

func decodeHead(record store.Record) (*head, error) {
	if record.Value == nil {
		return nil, nil
	}
	h, err := decode[head](record)
	h.due = record.Due
	return &h, err
}

func (h *head) summary(r ref) run.Summary { return h.State.Summary(r.workspace, h.Grant, r.id) }

// A putter is a transaction, or a batch that is made ready for one.
type putter interface{ Put(store.Record) }

type batch []store.Record

func (b *batch) Put(r store.Record) { *b = append(*b, r) }

func (h *head) put(tx putter, r ref) error { return put(tx, r.headKey(), h, h.due) }

func put(tx putter, key store.Key, value any, due time.Time) error {
	// A backend's error message need not be UTF-8, and must not stop a run being stored.
	text, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return fmt.Errorf("runner: encoding the record %s %q: %w", key.Kind, key.ID, err)
	}
	tx.Put(store.Record{Key: key, Value: text, Due: due})
	return nil
}

func decode[T any](record store.Record) (value T, err error) {
	if err := json.Unmarshal(record.Value, &value); err != nil {
		return value, fmt.Errorf("runner: the record %s %q cannot be read: %w", record.Kind, record.ID, err)
	}
	return value, nil
}

// ownRuns is a store in which only the runs that were adopted are ever due.
type ownRuns struct {
	store.Store
	adopted sync.Map // of ref
}

// adopt does nothing on a nil *ownRuns, which is a runner that takes any run.
func (o *ownRuns) adopt(r ref) {
	if o != nil {
		o.adopted.Store(r, nil)
	}
}

func (o *ownRuns) Due(ctx context.Context, q store.DueQuery) (found []store.Due, _ error) {
	for key := range o.adopted.Range {
		r := key.(ref)
		switch h, err := readHead(ctx, o.Read(r.workspace), r); {
		case err != nil:
			return nil, err
		case h == nil:
		case h.State.Ended():
			o.adopted.Delete(r)
		case !h.due.After(q.Now):
			found = append(found, store.Due{Workspace: r.workspace, Key: r.headKey()})
		}
	}
	return found, nil
}
