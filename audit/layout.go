package audit

import (
	"encoding/base64"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/sumdb/tlog"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// file groups the details of one proposal. Any other record has a file to itself.
func (r *Record) file() string { return fileOf(r.Proposal, r.Index) }

func fileOf(proposal string, index int64) string {
	if proposal != "" {
		return proposal
	}
	return "#" + strconv.FormatInt(index, 16)
}

// filed reports whether the record has a row in its file. A status request that
// changed nothing has none, so polling does not lengthen an explanation.
func (r *Record) filed() bool {
	poll := r.Performative == nilwire.STATUS && r.From == r.State
	return r.Seal != "" || r.Proposal != "" && !poll
}

// reversed reports whether the record is that of an undo taking effect. It is
// filed under the effect that it undoes, too.
func (r *Record) reversed() bool {
	return r.Reverses != "" && r.State == nilwire.StateExecuted && r.From != r.State
}

func (r *Record) filedUnder(proposal string) bool {
	return proposal != "" && (r.Proposal == proposal && r.filed() || r.Reverses == proposal && r.reversed())
}

// A line is an entry of the store's log: the leaf's exact bytes, and the hashes
// that it completes, from which proofs are made.
type line struct {
	Record jsontext.Value `json:"record,omitzero"`
	Hashes []tlog.Hash    `json:"hashes,omitzero"`

	// Detail is stored apart, and joins its line when that is read.
	Detail jsontext.Value `json:"detail,omitzero"`
}

// encode is json.Marshal without a second pass over the record.
func (l line) encode() []byte {
	data := make([]byte, 0, len(l.Record)+24+48*len(l.Hashes))
	data = append(append(data, `{"record":`...), l.Record...)
	separator := `,"hashes":["`
	for _, hash := range l.Hashes {
		data = base64.StdEncoding.AppendEncode(append(data, separator...), hash[:])
		separator = `","`
	}
	return append(data, `"]}`...)
}

// A sealed detail is salted, so that once it is erased nobody can find its
// values by guessing against the record's seal.
type sealed struct {
	Salt string `json:"salt"`
	Detail
}
