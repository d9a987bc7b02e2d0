package preview

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// Read checks a JSON object against the shape. Facts come from the backend,
// so they may be of any size. An error never repeats the value of a secret.
func (s Shape) Read(facts []byte) (Facts, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(facts))
	root, fault := read(dec, s.root())
	if fault == nil {
		if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
			fault = faultf("goes on after the end of the JSON value")
		}
	}
	if fault != nil {
		return Facts{}, fmt.Errorf("facts: %w", fault)
	}
	return Facts{shape: s, root: root}, nil
}

func faultf(format string, args ...any) *jsonx.Fault {
	return &jsonx.Fault{Problem: fmt.Sprintf(format, args...)}
}

func notJSON(err error) *jsonx.Fault { return faultf("is not valid JSON: %v", err) }

// under moves a fault in a part of f to where that part stands. Paths are built
// on the way out, so that good facts pay nothing for them.
func under(f *Fact, i int, fault *jsonx.Fault) *jsonx.Fault {
	path := f.pathTo("", i)
	switch {
	case f.part(i).Secret:
		return &jsonx.Fault{Path: path, Problem: "is a secret fact that is missing or does not fit its shape"}
	case fault.Path != "" && fault.Path[0] != '[':
		path += "."
	}
	return &jsonx.Fault{Path: path + fault.Path, Problem: fault.Problem}
}

func read(dec *jsontext.Decoder, f *Fact) (value, *jsonx.Fault) {
	switch next := dec.PeekKind(); {
	case next == jsontext.KindInvalid || next == jsontext.KindNull:
		if _, err := dec.ReadToken(); err != nil {
			return value{}, notJSON(err)
		}
		return value{}, absent(f)
	case f.Kind == KindObject || f.Kind == KindChange && f.Of != nil:
		return readMembers(dec, f)
	case f.Kind == KindList && f.Of != nil:
		return readItems(dec, f)
	case f.Kind == KindMoney:
		return readMoney(dec)
	}
	raw, err := dec.ReadValue()
	if err != nil {
		return value{}, notJSON(err)
	}
	text, fault := readScalar(raw, f)
	return value{set: true, text: text}, fault
}

func absent(f *Fact) *jsonx.Fault {
	if f.Optional {
		return nil
	}
	return faultf("is missing; give it a value, or make it optional")
}

func enter(dec *jsontext.Decoder, kind jsontext.Kind, want string) *jsonx.Fault {
	if token, err := dec.ReadToken(); err != nil || token.Kind() != kind {
		return faultf("must be %s", want)
	}
	return nil
}

func readMembers(dec *jsontext.Decoder, f *Fact) (value, *jsonx.Fault) {
	if fault := enter(dec, jsontext.KindBeginObject, "an object"); fault != nil {
		return value{}, fault
	}
	parts := make([]value, f.size())
	for i := 0; ; i++ {
		token, err := dec.ReadToken()
		if err != nil {
			return value{}, notJSON(err)
		}
		if token.Kind() == jsontext.KindEndObject {
			break
		}
		if name := token.String(); i >= len(parts) || f.name(i) != name { // mostly they come in order
			if i = f.index(name); i < 0 {
				return value{}, &jsonx.Fault{Path: jsonx.Member("", strings.Clone(name)), Problem: "is not in the shape"}
			}
		}
		var fault *jsonx.Fault
		if parts[i], fault = read(dec, f.part(i)); fault != nil {
			return value{}, under(f, i, fault)
		}
	}
	for i, part := range parts {
		if !part.set && !f.part(i).Optional {
			return value{}, under(f, i, absent(f.part(i)))
		}
	}
	return value{set: true, parts: parts}, nil
}

func readItems(dec *jsontext.Decoder, f *Fact) (value, *jsonx.Fault) {
	if fault := enter(dec, jsontext.KindBeginArray, "an array"); fault != nil {
		return value{}, fault
	}
	var items []value
	for dec.PeekKind() != jsontext.KindEndArray {
		item, fault := read(dec, f.Of)
		if fault != nil {
			return value{}, under(f, len(items), fault)
		}
		items = append(items, item)
	}
	if _, err := dec.ReadToken(); err != nil {
		return value{}, notJSON(err)
	}
	return value{set: true, parts: slices.Clip(items)}, nil
}
