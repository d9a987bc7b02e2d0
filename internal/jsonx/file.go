package jsonx

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FileText returns a file's content as UTF-8, following its byte-order mark if
// it has one.
func FileText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// ReadFile passes the root of a file that a person saved through read.
// Its error names the line of the first fault.
func ReadFile[T any](data []byte, read func(Node) T) (T, error) {
	text, err := FileText(data)
	if err != nil {
		return *new(T), err
	}
	root := Parse(text)
	value := read(root)
	if fault := root.Fault(); fault != nil {
		return value, fault.In(text)
	}
	return value, nil
}

// In returns the fault with the number of its line in the text.
func (f *Fault) In(text []byte) error {
	return fmt.Errorf("%w (line %d)", f, 1+bytes.Count(text[:f.Offset], []byte("\n")))
}
