package audit

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/internal/auditstore"
	"github.com/nilscript-go/nilscript/internal/digest"
	"github.com/nilscript-go/nilscript/store"
)

// A Trail appends to one workspace's audit trail, within one transaction.
type Trail struct {
	// KeepDetails, unless it is zero, is how long the details appended from now
	// on are kept. They then come due, and the engine erases them.
	KeepDetails time.Duration

	tx   store.Tx
	head head
}

// Open returns the trail of the transaction's workspace.
func Open(ctx context.Context, tx store.Tx) (*Trail, error) {
	h, err := readHead(ctx, tx)
	return &Trail{tx: tx, head: h}, err
}

func readHead(ctx context.Context, r store.Reader) (head, error) {
	records, err := r.Get(ctx, auditstore.HeadKey())
	if err != nil {
		return head{}, err
	}
	return decodeHead(records[0].Value)
}

// Size returns the number of records, which is the index of the next.
func (t *Trail) Size() int64 { return t.head.size }

// Last returns the time of the latest record, or zero if there is none.
func (t *Trail) Last() time.Time { return t.head.last }

// Keep stores the JSON of a grant or a policy, and returns the version by which
// records name it.
func (t *Trail) Keep(document []byte) (version string) {
	text := jsontext.Value(document)
	compact(&text)
	version = digest.Of(text)
	t.tx.Put(store.Record{Key: auditstore.DocumentKey(version), Value: text})
	return version
}

// Append adds an entry, giving its record the next index and its seal.
func (t *Trail) Append(e Entry) error {
	d := drafts.Get().(*draft)
	defer d.free()
	d.record = e.Record
	r := &d.record
	r.Index, r.Time, r.Seal = t.head.size, r.Time.UTC(), ""
	if err := t.file(r, e.Detail); err != nil {
		return err
	}
	if err := json.MarshalWrite(&d.leaf, r, stable); err != nil {
		return fmt.Errorf("audit: %w", err)
	}
	leaf := d.leaf.Bytes()
	t.tx.Append(store.Entry{Index: r.Index, Data: line{Record: leaf, Hashes: t.head.add(leaf)}.encode()})
	t.head.last = r.Time
	t.tx.Put(store.Record{Key: auditstore.HeadKey(), Value: t.head.encode()})
	return nil
}

// file stores the detail, seals the record with it, and indexes both.
func (t *Trail) file(r *Record, d *Detail) (err error) {
	row := store.Record{Key: auditstore.DetailKey(r.file(), r.Index), Value: []byte(auditstore.EmptyValue)}
	if d != nil {
		if row.Value, err = json.Marshal(&sealed{rand.Text(), *d}, stable); err != nil {
			return fmt.Errorf("audit: %w", err)
		}
		r.Seal = digest.Of(row.Value)
		if t.KeepDetails > 0 {
			row.Due = r.Time.Add(t.KeepDetails)
		}
		for _, person := range d.Concerns {
			t.tx.Put(store.Record{Key: auditstore.PersonKey(person, r.file()), Value: []byte(auditstore.EmptyValue), Due: row.Due})
		}
	}
	if r.filed() {
		t.tx.Put(row)
	}
	if r.reversed() {
		t.tx.Put(store.Record{Key: auditstore.DetailKey(r.Reverses, r.Index), Value: []byte(auditstore.EmptyValue)})
	}
	return nil
}

// stable encoding replaces text that is not UTF-8: a backend's bad byte must not
// stop an effect from being recorded.
var stable = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// A draft is the room in which a record is encoded, which is used again.
type draft struct {
	record Record
	leaf   bytes.Buffer
}

var drafts = sync.Pool{New: func() any { return new(draft) }}

func (d *draft) free() {
	d.record = Record{}
	d.leaf.Reset()
	drafts.Put(d)
}
