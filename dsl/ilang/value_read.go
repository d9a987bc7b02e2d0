package ilang

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Items returns the value's items, as its format divides it. It stops at the first error.
func (v Value) Items() iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		if err := v.each(func(item any) bool { return yield(item, nil) }); err != nil {
			yield(nil, v.cite(err))
		}
	}
}

// Parts is [Value.Items] with each item as a value. The files of a batch stay streams.
func (v Value) Parts() iter.Seq2[Value, error] {
	items := v.list
	if items == nil {
		items = v.Items()
	}
	return func(yield func(Value, error) bool) {
		for item, err := range items {
			if !yield(Of(item), err) || err != nil {
				return
			}
		}
	}
}

// Item returns the whole value as one item: text as a string, JSON as what it
// holds, and a list or a table as a []any. It holds at most [MaxHeld].
func (v Value) Item() (any, error) {
	switch {
	case v.list != nil, v.format == CSV, v.format == JSONL:
		return v.All()
	case v.open == nil:
		return v.item, nil
	}
	text, err := v.Text()
	if err != nil || v.format != JSON {
		return text, err
	}
	item, err := parseJSON(text, 1)
	return item, v.cite(err)
}

// All returns every item, up to [MaxHeld].
func (v Value) All() ([]any, error) {
	all, held := []any{}, 0
	for item, err := range v.Items() {
		if err != nil {
			return nil, err
		}
		if held += weight(item); held > MaxHeld {
			return nil, errTooLarge
		}
		all = append(all, item)
	}
	return all, nil
}

// weight is about how much memory an item takes.
func weight(item any) int {
	size := 16
	switch item := item.(type) {
	case string:
		size += len(item)
	case []any:
		for _, element := range item {
			size += weight(element)
		}
	case Record:
		for _, f := range item {
			size += weight(f.Item)
		}
	}
	return size
}

func (v Value) each(yield func(any) bool) error {
	switch {
	case v.list != nil:
		return v.eachListed(yield)
	case v.format == Bytes:
		return Errorf(TypeMismatch, "the input is bytes, which have no items; say what they hold, as in [PARS|fmt=text]")
	case v.format == CSV:
		return v.eachRecord(yield)
	case v.format != JSON:
		return v.eachLine(yield)
	}
	item, err := v.Item()
	if elements, ok := item.([]any); ok {
		return Of(elements).each(yield)
	}
	if err == nil {
		yield(item)
	}
	return err
}

func (v Value) eachListed(yield func(any) bool) error {
	for item, err := range v.list {
		if part, ok := item.(Value); ok && err == nil {
			item, err = part.Item()
		}
		if err != nil || !yield(item) {
			return err
		}
	}
	return nil
}

func (v Value) eachLine(yield func(any) bool) error {
	r, err := v.Decoded().Reader()
	if err != nil {
		return err
	}
	defer r.Close()
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxHeld)
	lines.Split(scanLine)
	for n := 1; lines.Scan() && lines.Err() == nil; n++ { // after an error, the last line may be cut short
		line := lines.Text()
		item, err := any(line), checkText(line, n)
		if err == nil && v.format == JSONL {
			if strings.TrimSpace(line) == "" {
				continue
			}
			item, err = parseJSON(line, n)
		}
		if err != nil || !yield(item) {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return Errorf(CapacityExceeded, "a line of the input is longer than 64 MiB")
	}
	return lines.Err()
}

// scanLine is [bufio.ScanLines], for which a carriage return alone ends a line too.
func scanLine(data []byte, atEOF bool) (int, []byte, error) {
	n, line, err := bufio.ScanLines(data, atEOF)
	if n == 0 {
		line = data[:max(len(data)-1, 0)] // a line feed may yet follow the last byte
	}
	if i := bytes.IndexByte(line, '\r'); i >= 0 {
		return i + 1, line[:i], nil
	}
	if n == 0 {
		line = nil
	}
	return n, line, err
}

// checkText refuses another encoding, which would match and count wrongly.
func checkText(text string, line int) error {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return nil
	}
	bad := strings.IndexAny(text, "\x00\uFFFD")
	return Errorf(UnsupportedFormat, "line %d of the input is not UTF-8 text, or has a NUL; save it as UTF-8", line+strings.Count(text[:bad], "\n"))
}

// parseJSON keeps the order of members and the digits of numbers.
func parseJSON(text string, line int) (any, error) {
	d := jsontext.NewDecoder(strings.NewReader(text))
	item, err := readJSON(d)
	if err == nil {
		if _, err = d.ReadToken(); errors.Is(err, io.EOF) {
			return item, nil
		}
		err = errors.New("more follows the first value; for one value on each line, use [PARS|fmt=jsonl]")
	}
	offset := d.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, syntax.Err
	}
	line += strings.Count(text[:min(int(offset), len(text))], "\n")
	return nil, Errorf(UnsupportedFormat, "line %d of the input is not JSON: %v", line, err)
}

func readJSON(d *jsontext.Decoder) (any, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		return readElements(d)
	case '{':
		pairs, err := readElements(d)
		record := make(Record, len(pairs)/2)
		for i := range record {
			name, _ := pairs[2*i].(string)
			record[i] = Field{Name: name, Item: pairs[2*i+1]}
		}
		return record, err
	}
	return nil, nil
}

func readElements(d *jsontext.Decoder) ([]any, error) {
	elements := []any{}
	for kind := d.PeekKind(); kind != ']' && kind != '}'; kind = d.PeekKind() {
		element, err := readJSON(d)
		if err != nil {
			return nil, err
		}
		elements = append(elements, element)
	}
	_, err := d.ReadToken()
	return elements, err
}
