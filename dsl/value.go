package dsl

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A Value is a piece of a plan's JSON, which knows where it was written.
type Value struct {
	Kind guard.Kind

	// Name is the key of an object's member.
	Name string

	// At is the offset of the value in the file, and NameAt that of its key.
	At, NameAt int

	// Text is the content of a string, or the spelling of another scalar.
	Text string

	// Ref is set for a string that is a reference.
	Ref guard.Path

	// Inside has an object's members or a list's items, in order.
	Inside []Value
}

// Member returns an object's member of that name, or nil.
func (v *Value) Member(name string) *Value {
	for i := range v.Inside {
		if v.Inside[i].Name == name {
			return &v.Inside[i]
		}
	}
	return nil
}

// Refs yields the references in the value, in the order of the text.
func (v *Value) Refs() iter.Seq[*Value] {
	return func(yield func(*Value) bool) { v.refs(yield) }
}

func (v *Value) refs(yield func(*Value) bool) bool {
	for i := range v.Inside {
		if !v.Inside[i].refs(yield) {
			return false
		}
	}
	return v.Ref == nil || yield(v)
}

// Fill returns the value as open JSON, with what fill gives in place of each
// reference. That is data: nothing in it is read as a reference again.
func (v *Value) Fill(fill func(ref *Value) any) any {
	switch v.Kind {
	case guard.Object:
		members := make(map[string]any, len(v.Inside))
		for i := range v.Inside {
			members[v.Inside[i].Name] = v.Inside[i].Fill(fill)
		}
		return members
	case guard.List:
		items := make([]any, len(v.Inside))
		for i := range v.Inside {
			items[i] = v.Inside[i].Fill(fill)
		}
		return items
	case guard.String:
		if v.Ref != nil {
			return fill(v)
		}
		return v.Text
	case guard.Number:
		return json.Number(v.Text)
	case guard.Bool:
		return v.Text == "true"
	}
	return nil
}

// A decoder reads a text into values in one pass. It only notices that a text
// is bad; [jsonx.Check] then says how.
type decoder struct {
	jsontext.Decoder
	text string
	open []Value // the values so far of every container that is still open
	bad  bool
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// decode takes its values' texts from text, which has them at the same offsets as data.
func decode(data []byte, text string) (Value, *jsonx.Fault) {
	d := decoders.Get().(*decoder)
	defer decoders.Put(d)
	d.Reset(bytes.NewBuffer(data))
	d.text, d.bad = text, false
	root := d.value()
	if d.bad || len(bytes.Trim(data[d.InputOffset():], " \t\r\n")) > 0 {
		return Value{}, jsonx.Check(data, 0)
	}
	return root, nil
}

func (d *decoder) value() Value {
	switch d.PeekKind() {
	case jsontext.KindBeginObject:
		return d.container(guard.Object, jsontext.KindEndObject)
	case jsontext.KindBeginArray:
		return d.container(guard.List, jsontext.KindEndArray)
	}
	return d.scalar()
}

func (d *decoder) container(kind guard.Kind, end jsontext.Kind) Value {
	d.delimiter()
	v, first := Value{Kind: kind, At: int(d.InputOffset()) - 1}, len(d.open)
	for !d.bad && d.PeekKind() != end {
		var key Value
		if kind == guard.Object {
			key = d.scalar()
			d.bad = d.bad || len(key.Text) > jsonx.MaxKeyBytes
		}
		inside := d.value()
		inside.Name, inside.NameAt = key.Text, key.At
		d.open = append(d.open, inside)
	}
	d.delimiter()
	v.Inside = slices.Clone(d.open[first:])
	d.open = slices.Delete(d.open, first, len(d.open))
	return v
}

func (d *decoder) delimiter() {
	_, err := d.ReadToken()
	d.bad = d.bad || err != nil || d.StackDepth() > jsonx.MaxDepth
}

func (d *decoder) scalar() Value {
	raw, err := d.ReadValue()
	if err != nil {
		d.bad = true
		return Value{}
	}
	end := int(d.InputOffset())
	v := Value{At: end - len(raw), Text: d.text[end-len(raw) : end]}
	switch raw[0] {
	case '"':
		v.Kind, v.Text = guard.String, v.Text[1:len(raw)-1]
		if strings.IndexByte(v.Text, '\\') >= 0 {
			content, _ := jsontext.AppendUnquote(nil, raw) // the decoder has accepted it
			v.Text = string(content)
		}
	case 't', 'f':
		v.Kind = guard.Bool
	case 'n':
		v.Kind = guard.Null
	default:
		v.Kind, d.bad = guard.Number, d.bad || jsonx.NumberProblem(v.Text) != ""
	}
	return v
}
