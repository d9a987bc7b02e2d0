package ilang

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxHeld is the most bytes that a step holds in memory, as it must to sort or to
// read JSON. What streams has no limit but this one on a line.
const MaxHeld = 64 << 20

// A Format says how a value's bytes divide into items, and how its items are written.
type Format string

// The formats.
const (
	Bytes Format = "bytes" // no items
	Text  Format = "text"  // an item is a line
	JSON  Format = "json"  // an item is an element of the array, or else the one value
	JSONL Format = "jsonl" // an item is the JSON on a line
	CSV   Format = "csv"   // an item is a [Record], named by the header
)

// A Value is what one step hands to the next: a stream of bytes, a list of items,
// or one item. Streams and lists do their work only when read, and may be read
// more than once. A value is only ever data: nothing reads one as a chain.
//
// An item is nil, a bool, a string, an [encoding/json.Number], a [Record], or a
// []any of items. The zero Value is no input at all.
type Value struct {
	format    Format
	name      string // for errors
	separator rune   // of CSV, if not a comma
	open      func() (io.ReadCloser, error)
	list      iter.Seq2[any, error] // an item here may be a Value too
	columns   func() ([]string, error)
	item      any
	notes     *tableNotes // of a stream
}

// Stream is the bytes that open gives, each time that it is called.
func Stream(f Format, open func() (io.ReadCloser, error)) Value {
	return Value{format: f, open: open, notes: new(tableNotes)}
}

// Written is the bytes that write makes, as they are needed.
func Written(f Format, write func(io.Writer) error) Value {
	return Stream(f, func() (io.ReadCloser, error) {
		r, w := io.Pipe()
		go func() {
			buffered := bufio.NewWriter(w)
			w.CloseWithError(cmp.Or(write(buffered), buffered.Flush()))
		}()
		return r, nil
	})
}

// List is items that will be written in a format. An item may be a whole Value,
// such as a file; see [Value.Parts].
func List(f Format, items iter.Seq2[any, error]) Value { return Value{format: f, list: items} }

// Of is one item. A string is text, and a []any is a list.
func Of(item any) Value {
	switch item := item.(type) {
	case Value:
		return item
	case []any:
		return List(JSON, Each(item))
	case string:
		return Value{format: Text, item: item}
	}
	return Value{format: JSON, item: item}
}

// Each returns a slice's elements as items.
func Each[T any](items []T) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

// Format returns the value's format, which is empty for the zero Value.
func (v Value) Format() Format { return v.format }

// IsList reports whether the value is items rather than bytes or one item.
func (v Value) IsList() bool { return v.list != nil }

// As returns the value's bytes, to be read in another format. The separator is
// for CSV; 0 means a comma.
func (v Value) As(f Format, separator rune) Value {
	return Value{format: f, name: v.name, separator: separator, open: v.Reader, notes: new(tableNotes)}
}

// Named returns the value with the name of its file, for errors about its content.
func (v Value) Named(name string) Value {
	v.name = name
	return v
}

// cite adds the value's name to a fault in its content.
func (v Value) cite(err error) error {
	e, ok := errors.AsType[*Error](err)
	if prefix := strconv.Quote(v.name) + ": "; ok && v.name != "" && e.Line == 0 && !strings.HasPrefix(e.Message, prefix) {
		return &Error{Code: e.Code, Message: prefix + e.Message}
	}
	return err
}

// Blame adds to an [*Error] about one of the value's items where that came from:
// its file and line if they are known, or else its place among them, from 1.
func (v Value) Blame(place int, item any, err error) error {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	what := "item"
	if record, _ := item.(Record); record.origin().line > 0 {
		what, v.name, place = "line", record.origin().file, record.origin().line
	} else if v.format == Text && v.open != nil {
		what = "line"
	}
	return v.cite(Errorf(e.Code, "%s %d: %s", what, place, e.Message))
}

// With returns a list in the value's format, of items that are drawn from its
// own. A table keeps its header even if no row is left.
func (v Value) With(items iter.Seq2[any, error]) Value {
	list := Value{format: v.format, separator: v.separator, list: items, columns: v.columns}
	if v.open != nil && v.format == CSV {
		list.columns = v.header
	}
	return list
}

// Reader returns the bytes that [Value.Write] writes. The caller closes it.
func (v Value) Reader() (io.ReadCloser, error) {
	if v.open != nil {
		return v.open()
	}
	return Written(v.format, v.Write).open()
}

type readCloser struct {
	io.Reader
	io.Closer
}

// Decoded returns the value with any byte-order mark followed, and removed.
func (v Value) Decoded() Value {
	if open := v.open; open != nil && v.format != Bytes {
		v.open = func() (io.ReadCloser, error) {
			r, err := open()
			return readCloser{transform.NewReader(r, unicode.BOMOverride(transform.Nop)), r}, err
		}
	}
	return v
}

// Text returns the whole value as text, up to [MaxHeld].
func (v Value) Text() (string, error) {
	if text, ok := v.item.(string); ok {
		return text, nil
	}
	r, err := v.Decoded().Reader()
	if err != nil {
		return "", err
	}
	defer r.Close()
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(r, MaxHeld+1)); err != nil {
		return "", err
	}
	if text.Len() > MaxHeld {
		return "", errTooLarge
	}
	return text.String(), v.cite(checkText(text.String(), 1))
}

var errTooLarge = Errorf(CapacityExceeded, "this step would hold more than 64 MiB in memory; filter the data first")
