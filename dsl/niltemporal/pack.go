package niltemporal

import (
	"bytes"
	"compress/gzip"
	"errors"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/dsl/internal/machine"
)

// format is the version of all that a run keeps in Temporal.
const format = 1

// A baton is all of a run, as one execution of its workflow hands it to the next.
type baton struct {
	Format        int             `json:"format"`
	Program       machine.Program `json:"program"`
	HistoryEvents int             `json:"history_events"`

	// State is nil at the start.
	State   *machine.State  `json:"state,omitzero"`
	Journal []machine.Entry `json:"journal,omitempty"`
}

var errTooLarge = errors.New("over the size limit of 2 MB for a payload on Temporal, even compressed")

// encoding gives the same bytes at each replay.
var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// compressors are used again, since each takes about a megabyte.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

// pack returns a value as compressed JSON, which the host's data converter need not understand.
func pack(value any) ([]byte, error) {
	var packed payload
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	if err := json.MarshalWrite(w, value, encoding); err != nil {
		return nil, err
	}
	err := w.Close()
	return packed, err
}

// A payload refuses to grow past the limit, so that packing stops early.
type payload []byte

func (p *payload) Write(data []byte) (int, error) {
	if len(*p)+len(data) > maxPayload {
		return 0, errTooLarge
	}
	*p = append(*p, data...)
	return len(data), nil
}

func unpack[T any](packed []byte) (value T, _ error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		err = json.UnmarshalRead(r, &value)
	}
	return value, err
}
