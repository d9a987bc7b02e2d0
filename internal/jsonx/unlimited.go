package jsonx

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// ParseUnlimited is [Parse] for what a system has said, which is as large and as
// deep as its records make it. The text must still be one JSON value, in UTF-8,
// with no duplicate key. The caller bounds how much it reads.
func ParseUnlimited(data []byte) Node {
	if !jsontext.Value(data).IsValid() {
		return Parse(data) // which says why
	}
	value := bytes.TrimLeft(data, " \t\r\n")
	return Node{raw: bytes.TrimRight(value, " \t\r\n"), offset: len(data) - len(value), fault: &Fault{}}
}
