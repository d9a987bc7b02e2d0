package audit

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/nilscript-go/nilscript/store"
)

// A Proof is a path through a trail's tree, of at most a few dozen hashes.
type Proof []tlog.Hash

// ProveRecord proves that the record at index is under a checkpoint. A [Receipt]
// carries such proofs with their records.
func ProveRecord(ctx context.Context, r store.Reader, index int64, c Checkpoint) (Proof, error) {
	proof, err := tlog.ProveRecord(c.Size, index, storedHashes(ctx, r))
	return Proof(proof), err
}

// Includes returns an error unless proof shows that a record, as the bytes that
// an export has, is at index under the checkpoint.
func (c Checkpoint) Includes(index int64, record []byte, proof Proof) error {
	if tlog.CheckRecord(tlog.RecordProof(proof), c.Size, c.Root, index, tlog.RecordHash(record)) != nil {
		return &TamperError{index, "is not under the checkpoint"}
	}
	return nil
}

// ProveGrowth proves that one checkpoint's trail is another's with records added.
func ProveGrowth(ctx context.Context, r store.Reader, older, newer Checkpoint) (Proof, error) {
	proof, err := tlog.ProveTree(newer.Size, older.Size, storedHashes(ctx, r))
	return Proof(proof), err
}

// Extends returns an error unless proof shows that the checkpoint's trail starts
// with the whole of an older one's.
func (c Checkpoint) Extends(older Checkpoint, proof Proof) error {
	if c.Workspace != older.Workspace || tlog.CheckTree(tlog.TreeProof(proof), c.Size, c.Root, older.Size, older.Root) != nil {
		return fmt.Errorf("audit: the trail of %d records does not extend the one of %d", c.Size, older.Size)
	}
	return nil
}

// storedHashes finds a subtree's hash in the line of the last record under it.
func storedHashes(ctx context.Context, r store.Reader) tlog.HashReaderFunc {
	return func(indexes []int64) ([]tlog.Hash, error) {
		hashes := make([]tlog.Hash, len(indexes))
		for i, index := range indexes {
			level, n := tlog.SplitStoredHashIndex(index)
			last := (n+1)<<level - 1
			stored, err := r.Log(ctx, last, 1)
			if err != nil {
				return nil, err
			}
			var l line
			if len(stored) == 0 || json.Unmarshal(stored[0].Data, &l) != nil || level >= len(l.Hashes) {
				return nil, &TamperError{last, "is missing, or cannot be read"}
			}
			hashes[i] = l.Hashes[level]
		}
		return hashes, nil
	}
}
