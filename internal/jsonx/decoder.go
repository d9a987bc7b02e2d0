package jsonx

import (
	"bytes"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// A decoder reads its text in place, since that of a bytes.Buffer is not copied.
// Making one costs more than reading most texts, so they are used again.
type decoder struct {
	jsontext.Decoder
	text bytes.Buffer
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

func newDecoder(data []byte) *decoder {
	d := decoders.Get().(*decoder)
	d.text = *bytes.NewBuffer(data)
	d.Reset(&d.text)
	return d
}

func (d *decoder) free() { decoders.Put(d) }
