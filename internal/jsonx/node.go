package jsonx

import (
	"bytes"
	"encoding"
	stdjson "encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A Node is one value in a JSON text that is being read into fixed types.
//
// A reader takes what it expects from each node without checking as it goes.
// The first thing that was not as expected is kept, for [Node.Fault].
// Every accessor of an absent node returns a zero value.
type Node struct {
	raw    []byte // nil if absent
	offset int
	path   string
	fault  *Fault // shared by the whole text
}

// Parse checks data and returns its root.
func Parse(data []byte) Node {
	if fault := Check(data, 0); fault != nil {
		return Node{fault: fault}
	}
	value := bytes.TrimLeft(data, " \t\r\n")
	return Node{raw: bytes.TrimRight(value, " \t\r\n"), offset: len(data) - len(value), fault: &Fault{}}
}

// Fault returns the first fault found anywhere in the text, or nil.
func (n Node) Fault() *Fault {
	if n.fault.Problem == "" {
		return nil
	}
	return n.fault
}

// Fail records a fault at this node. The problem reads on from the node's path.
func (n Node) Fail(format string, args ...any) {
	if n.fault.Problem == "" {
		*n.fault = Fault{Path: n.path, Offset: n.offset, Problem: fmt.Sprintf(format, args...)}
	}
}

// Into decodes the root of a text into v, as [Unmarshal] does, and records any fault.
func (n Node) Into(v any) {
	if err := Unmarshal(n.raw, v); err != nil && n.fault.Problem == "" {
		*n.fault = *FaultOf(err)
		n.fault.Offset += n.offset
	}
}

// Present reports whether the text has this node.
func (n Node) Present() bool { return n.raw != nil }

// Kind returns the node's JSON kind, which is invalid if it is absent.
func (n Node) Kind() jsontext.Kind { return jsontext.Value(n.raw).Kind() }

// Required records a fault if the node is absent.
func (n Node) Required() Node {
	if !n.Present() {
		n.Fail("is missing")
	}
	return n
}

// Forbid records a fault if the node is present.
func (n Node) Forbid(why string) {
	if n.Present() {
		n.Fail("is not allowed %s", why)
	}
}

func (n Node) is(want string, kinds ...jsontext.Kind) bool {
	if slices.Contains(kinds, n.Kind()) {
		return true
	}
	if n.Present() {
		n.Fail("must be %s", want)
	}
	return false
}

// Text reads a string.
func (n Node) Text() string {
	if !n.is("a string", jsontext.KindString) {
		return ""
	}
	return unquote(n.raw)
}

// Bool reads true or false.
func (n Node) Bool() bool {
	return n.is("true or false", jsontext.KindTrue, jsontext.KindFalse) && n.Kind() == jsontext.KindTrue
}

// Int reads a whole number.
func (n Node) Int() int64 {
	if !n.is("a whole number", jsontext.KindNumber) {
		return 0
	}
	number, _ := new(big.Rat).SetString(string(n.raw))
	if !number.IsInt() || !number.Num().IsInt64() {
		n.Fail("must be a whole number of at most 18 digits")
		return 0
	}
	return number.Num().Int64()
}

// Digits reads a number, or a string that is meant to hold one, as written.
func (n Node) Digits() string {
	if n.Kind() == jsontext.KindNumber {
		return string(n.raw)
	}
	if !n.is("a number", jsontext.KindString) {
		return ""
	}
	return n.Text()
}

// timestamp is RFC 3339, which is narrower than what time.Parse accepts.
var timestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`)

// Time reads an RFC 3339 timestamp.
func (n Node) Time() time.Time {
	text := strings.ToUpper(n.Text())
	t, err := time.Parse(time.RFC3339, text)
	if n.Present() && (err != nil || !timestamp.MatchString(text)) {
		n.Fail("%s is not an RFC 3339 time with a zone, such as 2027-01-31T09:00:00Z", Quote(text))
	}
	return t
}

// RawObject returns a copy of an object whose members are open.
func (n Node) RawObject() stdjson.RawMessage {
	if !n.is("an object", jsontext.KindBeginObject) {
		return nil
	}
	return bytes.Clone(n.raw)
}

// OneOf reads a string that must be one of the choices.
func OneOf[T ~string](n Node, choices ...T) T {
	choice := T(n.Text())
	if n.Present() && !slices.Contains(choices, choice) {
		n.Fail("%s", NotOneOf(choice, choices))
	}
	return choice
}

// Named reads a string into a type that knows its own names.
func Named[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](n Node) (value T) {
	if err := P(&value).UnmarshalText([]byte(n.Text())); err != nil && n.Present() {
		n.Fail("%v", err)
	}
	return value
}

// NotOneOf words the problem of a value that is none of the choices.
func NotOneOf[T ~string](value T, choices []T) string {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return fmt.Sprintf("%s is not one of %s", Quote(string(value)), strings.Join(names, ", "))
}

// List reads an array, passing each item through read.
func List[T any](n Node, read func(Node) T) []T {
	if !n.is("an array", jsontext.KindBeginArray) {
		return nil
	}
	var items []T
	dec := n.enter()
	defer dec.free()
	for dec.PeekKind() != jsontext.KindEndArray {
		items = append(items, read(n.next(dec, Item(n.path, len(items)))))
	}
	return items
}

// enter returns a decoder just inside the node. Parse has checked the whole
// text, so no read from it can fail. Free it afterwards.
func (n Node) enter() *decoder {
	dec := newDecoder(n.raw)
	_, _ = dec.ReadToken()
	return dec
}

func (n Node) next(dec *decoder, path string) Node {
	value, _ := dec.ReadValue()
	end := int(dec.InputOffset())
	start := end - len(value)
	return Node{raw: n.raw[start:end], offset: n.offset + start, path: path, fault: n.fault}
}
