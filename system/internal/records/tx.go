package records

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
)

// A Tx is a store's transaction at one instant. It tracks the writes that need a
// follow-up once it has committed.
type Tx struct {
	store.Tx
	Context context.Context
	Now     time.Time // in the workspace's zone

	LastEntry   store.Entry // the last appended to the log
	ChangedKeys []store.Key // of proposals, grants and the workspace
	DueKinds    []string    // of the records that are due at once
}

// Append implements [store.Tx].
func (tx *Tx) Append(e store.Entry) {
	tx.LastEntry = e
	tx.Tx.Append(e)
}

// Put implements [store.Tx].
func (tx *Tx) Put(r store.Record) {
	if r.Kind == KindProposal || r.Kind == KindGrant || r.Kind == KindWorkspace {
		tx.ChangedKeys = append(tx.ChangedKeys, r.Key)
	}
	if !r.Due.IsZero() && !r.Due.After(tx.Now) {
		tx.DueKinds = append(tx.DueKinds, r.Kind)
	}
	tx.Tx.Put(r)
}

// GetRecord returns one record, whose Value is nil if it does not exist.
func (tx *Tx) GetRecord(key store.Key) (store.Record, error) { return Get(tx.Context, tx.Tx, key) }

// PutJSON stores the encoding of value.
func (tx *Tx) PutJSON(key store.Key, value any, due time.Time) error {
	data, err := Encode(value)
	if err != nil {
		return fmt.Errorf("system: encoding a %s record: %w", key.Kind, err)
	}
	tx.Put(store.Record{Key: key, Value: data, Due: due})
	return nil
}

// ComputeExpiry returns the end of a retention that starts now, or zero if retention is zero.
func (tx *Tx) ComputeExpiry(retention time.Duration) time.Time {
	if retention == 0 {
		return time.Time{}
	}
	return tx.Now.Add(retention)
}

// LoadProposal returns nil for a proposal that does not exist.
func (tx *Tx) LoadProposal(id string) (*proposal.Proposal, error) {
	return Load[proposal.Proposal](tx.Context, tx.Tx, ProposalKey(id))
}

// Prefetch lets the store fetch records in one round trip, before each is read.
func (tx *Tx) Prefetch(keys []store.Key) error {
	if len(keys) == 0 {
		return nil
	}
	_, err := tx.Get(tx.Context, keys...)
	return err
}

// SaveProposal stores p with its due time, and updates its queue entry. If a [Sweep] has
// made p due, it stays due for as long as it waits in a queue, until [Tx.ClearDue].
func (tx *Tx) SaveProposal(p *proposal.Proposal) (err error) {
	due, queue := p.DueAt(), p.ComputeQueue()
	if p.Queue != "" && queue != "" && p.IsWaiting() {
		stored, err := tx.GetRecord(ProposalKey(p.ID))
		if err != nil {
			return err
		}
		if !stored.Due.IsZero() && !stored.Due.After(tx.Now) {
			due = stored.Due
		}
	}
	if queue != p.Queue {
		if p.Queue != "" {
			tx.Delete(QueueKey(p.Queue, p.ID))
		}
		if queue != "" {
			tx.Put(store.Record{Key: QueueKey(queue, p.ID), Value: []byte(strings.Join(append([]string{p.Grant}, p.Ancestors...), "\n"))})
		}
		p.Queue = queue
	}
	if p.Encoded, err = Encode(p); err != nil {
		return fmt.Errorf("system: encoding proposal %s: %w", p.ID, err)
	}
	tx.Put(store.Record{Key: ProposalKey(p.ID), Value: p.Encoded, Due: due})
	return nil
}

// ClearDue marks a due record as processed.
func (tx *Tx) ClearDue(record store.Record) {
	tx.Put(store.Record{Key: record.Key, Value: record.Value})
}
