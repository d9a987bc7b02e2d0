package store

import "strings"

// idUpperBound is greater than every id that can be stored.
var idUpperBound = strings.Repeat("\xff", MaxIDBytes+1)

// Bounds turns the range into an interval, for a store's query: it holds the ids with from <= id < to.
func (r Range) Bounds() (from, to string) {
	from, to = r.Prefix, computePrefixEnd(r.Prefix)
	switch {
	case r.After == "":
	case r.Descending:
		to = min(to, r.After)
	default:
		from = max(from, r.After+"\x00")
	}
	return from, to
}

// computePrefixEnd returns the least string greater than every id that starts with prefix.
func computePrefixEnd(prefix string) string {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return prefix[:i] + string([]byte{prefix[i] + 1})
		}
	}
	return idUpperBound
}
