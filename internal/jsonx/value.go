// Package jsonx is how the library reads and writes JSON: strictly, within
// limits, and without a number ever passing through a float.
package jsonx

import (
	stdjson "encoding/json"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// exact keeps the digits of numbers that stand in open JSON.
var exact = json.JoinOptions(
	json.Deterministic(true),
	json.RejectUnknownMembers(true),
	json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, n stdjson.Number) error {
		return enc.WriteValue(jsontext.Value(n))
	})),
	json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(func(dec *jsontext.Decoder, n *stdjson.Number) error {
			if dec.PeekKind() != jsontext.KindNumber {
				return errors.New("not a number")
			}
			digits, err := dec.ReadValue()
			*n = stdjson.Number(digits)
			return err
		}),
		json.UnmarshalFromFunc(func(dec *jsontext.Decoder, v *any) (err error) {
			*v, err = readTree(dec)
			return err
		}),
	)),
)

// Marshal encodes a user's value. Equal values give equal bytes.
func Marshal(v any) ([]byte, error) { return json.Marshal(v, exact) }

// Unmarshal decodes into a user's value. An unknown member is an error, and a
// number that lands in an interface becomes a [stdjson.Number].
func Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v, exact) }

// FaultOf words an error from [Unmarshal] for whoever wrote the text.
func FaultOf(err error) *Fault {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return syntaxFault(err, 0)
	}
	fault := &Fault{Path: pathOf(semantic.JSONPointer), Offset: int(semantic.ByteOffset), Problem: "is of the wrong type"}
	if semantic.Err != nil {
		fault.Problem = "cannot be used: " + semantic.Err.Error()
	}
	return fault
}

// Tree decodes one JSON value into maps, slices, strings, booleans, nil and
// [stdjson.Number]. Text from outside goes through [Check] first.
func Tree(data []byte) (any, error) {
	dec := newDecoder(data)
	defer dec.free()
	return readTree(&dec.Decoder)
}

func readTree(dec *jsontext.Decoder) (any, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case jsontext.KindBeginObject:
		return readMembers(dec)
	case jsontext.KindBeginArray:
		return readItems(dec)
	case jsontext.KindString:
		return token.String(), nil
	case jsontext.KindNumber:
		return stdjson.Number(token.String()), nil
	case jsontext.KindTrue, jsontext.KindFalse:
		return token.Bool(), nil
	default:
		return nil, nil
	}
}

func readMembers(dec *jsontext.Decoder) (map[string]any, error) {
	members := map[string]any{}
	for {
		token, err := dec.ReadToken()
		if err != nil || token.Kind() == jsontext.KindEndObject {
			return members, err
		}
		name := token.String()
		if members[name], err = readTree(dec); err != nil {
			return nil, err
		}
	}
}

func readItems(dec *jsontext.Decoder) ([]any, error) {
	items := []any{}
	for dec.PeekKind() != jsontext.KindEndArray {
		item, err := readTree(dec)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := dec.ReadToken()
	return items, err
}
