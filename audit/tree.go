package audit

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"time"

	"golang.org/x/mod/sumdb/tlog"
)

// A head is all that appending needs, however long the trail.
type head struct {
	size int64
	last time.Time   // of the latest record
	edge []tlog.Hash // the roots of the tree's complete subtrees, largest first
}

// add appends a leaf and returns the hashes that it completes: its own, then
// each subtree's, in the order of [tlog.StoredHashes].
func (h *head) add(leaf []byte) []tlog.Hash {
	hashes := []tlog.Hash{tlog.RecordHash(leaf)}
	for n := h.size; n&1 == 1; n >>= 1 {
		left := h.edge[len(h.edge)-1]
		h.edge = h.edge[:len(h.edge)-1]
		hashes = append(hashes, tlog.NodeHash(left, hashes[len(hashes)-1]))
	}
	h.edge = append(h.edge, hashes[len(hashes)-1])
	h.size++
	return hashes
}

// sameEdge names the first of the tree's subtrees that differs from a stored head's.
func (h *head) sameEdge(stored *head) error {
	var start int64
	for i, hash := range h.edge {
		if hash != stored.edge[i] {
			return &TamperError{start, "starts a run of records that does not match the trail's head"}
		}
		start += 1 << (bits.Len64(uint64(h.size-start)) - 1)
	}
	return nil
}

func (h *head) checkpoint(workspace string) Checkpoint {
	if h.size == 0 {
		return Checkpoint{Root: sha256.Sum256(nil)}
	}
	root := h.edge[len(h.edge)-1]
	for _, left := range slices.Backward(h.edge[:len(h.edge)-1]) {
		root = tlog.NodeHash(left, root)
	}
	return Checkpoint{workspace, h.size, root}
}

// A stored head is its size and its time, in eight bytes each, then its edge.
const headPrefix = 16

func (h *head) encode() []byte {
	data := make([]byte, 0, headPrefix+len(h.edge)*tlog.HashSize)
	data = binary.BigEndian.AppendUint64(data, uint64(h.size))
	data = binary.BigEndian.AppendUint64(data, uint64(h.last.UnixNano()))
	for _, hash := range h.edge {
		data = append(data, hash[:]...)
	}
	return data
}

func decodeHead(data []byte) (h head, err error) {
	if data == nil {
		return h, nil
	}
	if len(data) < headPrefix || len(data) != headPrefix+bits.OnesCount64(binary.BigEndian.Uint64(data))*tlog.HashSize {
		return h, errors.New("audit: the trail's head is damaged; restore the store from a backup")
	}
	h.size = int64(binary.BigEndian.Uint64(data))
	h.last = time.Unix(0, int64(binary.BigEndian.Uint64(data[8:]))).UTC()
	h.edge = make([]tlog.Hash, 0, 1+len(data)/tlog.HashSize)
	for hash := range slices.Chunk(data[headPrefix:], tlog.HashSize) {
		h.edge = append(h.edge, tlog.Hash(hash))
	}
	return h, nil
}
