package audit

import (
	"context"
	"slices"

	"github.com/nilscript-go/nilscript/store"
)

// Verify checks a whole trail in constant memory: every record against the
// tree, every detail against its seal, and every grant and policy against its
// version. It returns the trail's checkpoint, or a [*TamperError] for the first
// bad record.
//
// Someone who can write to the store can also rebuild the whole tree, or cut its
// tail. Pass checkpoints kept from before, and that is noticed too.
func Verify(ctx context.Context, r store.Reader, earlier ...Checkpoint) (Checkpoint, error) {
	stored, err := readHead(ctx, r)
	if err != nil {
		return Checkpoint{}, err
	}
	v := verifier{checkpoints: earlier, library: storedTexts(ctx, r)}
	err = eachEntry(ctx, r, stored.size, v.add)
	if err == nil {
		err = v.head.sameEdge(&stored)
	}
	if err == nil {
		err = nothingPast(ctx, r, stored.size)
	}
	if err != nil {
		return Checkpoint{}, err
	}
	return v.finish()
}

// A verifier rebuilds a trail's tree from its lines.
type verifier struct {
	checkpoints []Checkpoint
	library     library

	workspace string
	head      head
	shelf     shelf
}

func (v *verifier) add(l line, e Entry) error {
	v.workspace = e.Record.Workspace

	// A subtree that no longer matches means that one of its leaves was changed
	// along with the hashes below. The first leaf that it covers is the first in doubt.
	for level, hash := range v.head.add(l.Record) {
		if level >= len(l.Hashes) || hash != l.Hashes[level] {
			return &TamperError{v.head.size - 1<<level, "starts a run of records that does not match the tree"}
		}
	}
	for _, c := range v.checkpoints {
		if c.Size == v.head.size && c != v.head.checkpoint(v.workspace) {
			return &TamperError{v.vouchedFor(c), "starts a run of records that does not match a checkpoint"}
		}
	}
	v.shelf.makeRoom()
	_, err := v.shelf.stock(&e.Record, v.library)
	return err
}

// vouchedFor returns how many records the checkpoints before a failed one cover.
func (v *verifier) vouchedFor(failed Checkpoint) (size int64) {
	for _, c := range v.checkpoints {
		if c.Size < failed.Size {
			size = max(size, c.Size)
		}
	}
	return size
}

func (v *verifier) finish() (Checkpoint, error) {
	if slices.ContainsFunc(v.checkpoints, func(c Checkpoint) bool { return c.Size > v.head.size }) {
		return Checkpoint{}, &TamperError{v.head.size, "is missing: the trail is shorter than a checkpoint"}
	}
	return v.head.checkpoint(v.workspace), nil
}

// nothingPast catches a head that was removed or wound back to hide records.
// Those appended while Verify ran have moved the head on with them.
func nothingPast(ctx context.Context, r store.Reader, size int64) error {
	next, err := r.Log(ctx, size, 1)
	if err != nil || len(next) == 0 {
		return err
	}
	latest, err := readHead(ctx, r)
	if err == nil && latest.size <= next[0].Index {
		return &TamperError{next[0].Index, "lies past the trail's head"}
	}
	return err
}
