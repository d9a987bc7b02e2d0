package ilang

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Write writes a stream's bytes or a string as they are, and other items in the
// value's format.
func (v Value) Write(w io.Writer) error {
	if text, ok := v.item.(string); ok || v.format == "" {
		_, err := io.WriteString(w, text)
		return err
	}
	if v.open != nil {
		r, err := v.open()
		if err != nil {
			return err
		}
		defer r.Close()
		_, err = io.Copy(w, r)
		return err
	}
	buffered := bufio.NewWriter(w)
	return cmp.Or(v.writeItems(buffered), buffered.Flush())
}

func (v Value) writeItems(w *bufio.Writer) error {
	switch v.format {
	case CSV:
		return v.writeTable(w)
	case JSON:
		e := jsontext.NewEncoder(w, jsontext.WithIndent("  "))
		if v.list == nil {
			return writeJSON(e, v.item)
		}
		return writeJSON(e, v)
	}
	for item, err := range v.Items() {
		if err != nil {
			return err
		}
		line := TextOf(item)
		if v.format == JSONL {
			line = compactJSON(item)
		}
		_, _ = w.WriteString(strings.TrimSuffix(line, "\n")) // the next write reports it
		if err := w.WriteByte('\n'); err != nil {
			return err
		}
	}
	return nil
}

// TextOf returns a string as it is, nil as nothing, and any other item as JSON on one line.
func TextOf(item any) string {
	switch item := item.(type) {
	case nil:
		return ""
	case string:
		return item
	case json.Number:
		return string(item)
	}
	return compactJSON(item)
}

func compactJSON(item any) string {
	var text strings.Builder
	if err := writeJSON(jsontext.NewEncoder(&text), item); err != nil {
		return fmt.Sprint(item) // a host's own value, which is not an item
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func writeJSON(e *jsontext.Encoder, item any) error {
	switch item := item.(type) {
	case nil:
		return e.WriteToken(jsontext.Null)
	case bool:
		return e.WriteToken(jsontext.Bool(item))
	case string:
		return e.WriteToken(jsontext.String(item))
	case json.Number:
		return e.WriteValue(jsontext.Value(item))
	case []any:
		return writeJSON(e, Of(item))
	case Value:
		first := e.WriteToken(jsontext.BeginArray)
		for element, err := range item.Items() {
			if err := cmp.Or(first, err, writeJSON(e, element)); err != nil {
				return err
			}
		}
		return e.WriteToken(jsontext.EndArray)
	case Record:
		first := e.WriteToken(jsontext.BeginObject)
		for _, f := range item {
			if err := cmp.Or(first, writeJSON(e, f.Name), writeJSON(e, f.Item)); err != nil {
				return err
			}
		}
		return e.WriteToken(jsontext.EndObject)
	}
	return Errorf(TypeMismatch, "a %T is not an item; use a string, a json.Number, a bool, a Record or a []any", item)
}
