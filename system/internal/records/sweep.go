package records

import (
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
)

// BatchSize is the most records that one transaction of a long job processes.
const BatchSize = 100

// A Sweep makes waiting proposals due, so that the engine applies a resumption or a
// revocation to them. It is a record, so it continues after a crash, and it runs in
// batches, so it never holds the workspace for long.
type Sweep struct {
	Grant string         `json:"grant,omitempty"` // with its descendants; empty for all
	Queue proposal.Queue `json:"queue,omitempty"` // empty for all
	After string         `json:"after,omitempty"`
}

// ScheduleSweep stores s, due at once.
func (tx *Tx) ScheduleSweep(s Sweep) error {
	return tx.PutJSON(store.Key{Kind: KindSweep, ID: string(s.Queue) + "/" + s.Grant}, s, tx.Now)
}

// RunSweepBatch processes the next batch of the sweep in record.
func (tx *Tx) RunSweepBatch(record store.Record) error {
	s, err := Decode[Sweep](record)
	if err != nil {
		return err
	}
	entries, err := tx.List(tx.Context, store.Range{Kind: KindQueue, Prefix: string(s.Queue), After: s.After, Limit: BatchSize})
	if err != nil {
		return err
	}
	var keys []store.Key
	for _, entry := range entries {
		queue, id := ParseQueueKey(entry.Key)
		if queue != proposal.QueueUnknown && (s.Grant == "" || slices.Contains(strings.Split(string(entry.Value), "\n"), s.Grant)) {
			keys = append(keys, ProposalKey(id))
		}
		s.After = entry.ID
	}
	proposals, err := tx.Get(tx.Context, keys...)
	if err != nil {
		return err
	}
	for _, p := range proposals {
		p.Due = tx.Now
		tx.Put(p)
	}
	if len(entries) < BatchSize {
		tx.Delete(record.Key)
		return nil
	}
	return tx.ScheduleSweep(*s)
}
