package grant

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/go-json-experiment/json"
)

// A ledger is read and written for every action, so it has a binary form. After a byte
// for its format, each tally has its class and its name, each ended by a NUL,
// and then what is used of each window and when that ends, in eight bytes each.
const (
	ledgerFormat = 1
	windowBytes  = 16
)

var errDamagedLedger = errors.New("grant: these bytes are not a ledger")

// MarshalBinary writes the ledger for storage.
func (l Ledger) MarshalBinary() ([]byte, error) {
	data := append(make([]byte, 0, 1+len(l.tallies)*(16+windowCount*windowBytes)), ledgerFormat)
	for _, t := range l.tallies {
		data = append(append(data, t.Class...), 0)
		data = append(append(data, t.Name...), 0)
		for w := range windowCount {
			data = binary.BigEndian.AppendUint64(data, uint64(t.Used[w]))
			data = binary.BigEndian.AppendUint64(data, uint64(t.Until[w]))
		}
	}
	return data, nil
}

// UnmarshalBinary reads a stored ledger.
func (l *Ledger) UnmarshalBinary(data []byte) error {
	data, ok := bytes.CutPrefix(data, []byte{ledgerFormat})
	if !ok {
		return errDamagedLedger
	}
	tallies := make([]tally, 0, len(data)/(windowCount*windowBytes))
	for len(data) > 0 {
		var kind, name []byte
		kind, data, _ = bytes.Cut(data, []byte{0})
		if name, data, _ = bytes.Cut(data, []byte{0}); len(data) < windowCount*windowBytes {
			return errDamagedLedger
		}
		t := tally{meter: meter{class(kind), string(name)}}
		for w := range windowCount {
			t.Used[w], t.Until[w] = int64(binary.BigEndian.Uint64(data)), int64(binary.BigEndian.Uint64(data[8:]))
			data = data[windowBytes:]
		}
		tallies = append(tallies, t)
	}
	l.tallies = tallies
	return nil
}

// MarshalJSON writes the ledger for storage as text.
func (l Ledger) MarshalJSON() ([]byte, error) { return json.Marshal(l.tallies) }

// UnmarshalJSON reads a ledger that was stored as text.
func (l *Ledger) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &l.tallies) }

// MarshalJSON writes the hold for storage.
func (h Hold) MarshalJSON() ([]byte, error) { return json.Marshal(h.parts) }

// UnmarshalJSON reads a stored hold.
func (h *Hold) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &h.parts) }
