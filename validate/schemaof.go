package validate

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/nilscript-go/nilscript/internal/niltag"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
)

// SchemaOf derives a JSON Schema from a Go type, usually a struct of args.
//
// Objects are closed and nothing is nullable. A field is optional if it is a
// pointer, or is tagged omitzero or omitempty; its jsonschema tag is its
// description. A [nilwire.Decimal] is a number, a [nilwire.Money] an object, a
// [preview.Date] a date, a [time.Time] a date-time, and a [json.RawMessage]
// anything. A float is an error, since it would lose digits.
//
// The nil tag narrows a field, in words parted by commas:
//
//	nil:"enum=paid|void"  a string, or each string of a slice, is one of these
//	nil:"min=1,max=30"    a number's value, a string's characters or a slice's length
func SchemaOf[T any]() (json.RawMessage, error) {
	t := reflect.TypeFor[T]()
	known := knownTypes{
		reflect.TypeFor[nilwire.Decimal](): {Type: "number"},
		reflect.TypeFor[json.Number]():     {Type: "number"},
		reflect.TypeFor[json.RawMessage](): {},
		reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
		reflect.TypeFor[preview.Date]():    {Type: "string", Format: "date"},
		reflect.TypeFor[nilwire.Money]():   moneySchema(),
	}
	if err := known.survey(t, t.String(), nil); err != nil {
		return nil, err
	}
	s, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: known})
	if err != nil {
		return nil, err
	}
	if err := known.tighten(s, t, t.String()); err != nil {
		return nil, err
	}
	return json.Marshal(s)
}

func moneySchema() *jsonschema.Schema {
	return &jsonschema.Schema{
		Type: "object",
		Properties: map[string]*jsonschema.Schema{
			"amount":   {Types: []string{"number", "string"}, Pattern: `^-?[0-9]+(\.[0-9]+)?$`},
			"currency": {Type: "string", Pattern: "^[A-Z]{3}$", Description: "ISO 4217 code"},
		},
		Required:             []string{"amount", "currency"},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
}

// knownTypes holds the schemas of types whose JSON does not follow from their fields.
type knownTypes map[reflect.Type]*jsonschema.Schema

// survey learns the types under t that read themselves, and refuses those for
// which the derived schema and the decoder would disagree.
func (known knownTypes) survey(t reflect.Type, path string, above []reflect.Type) error {
	switch self := reflect.PointerTo(t); {
	case known[t] != nil:
	case slices.Contains(above, t):
		return fmt.Errorf("%s: %v contains itself; write out as many levels as the verb accepts", path, t)
	case t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64:
		return fmt.Errorf("%s is a float, which loses digits; use nilwire.Decimal, or nilwire.Money for an amount", path)
	case t == reflect.TypeFor[time.Duration]():
		return fmt.Errorf("%s is a time.Duration, which has no JSON form; use an integer and name its unit", path)
	case self.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		known[t] = &jsonschema.Schema{Type: "string"}
	case self.Implements(reflect.TypeFor[json.Unmarshaler]()):
		known[t] = &jsonschema.Schema{}
	case (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem() == reflect.TypeFor[byte]():
		known[t] = &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
	case t.Kind() == reflect.Struct:
		return known.surveyFields(t, path, append(above, t))
	case t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Array || t.Kind() == reflect.Map:
		return known.survey(t.Elem(), path, append(above, t))
	}
	return nil
}

func (known knownTypes) surveyFields(t reflect.Type, path string, above []reflect.Type) error {
	for field := range t.Fields() {
		tag, path := field.Tag.Get("json"), path+"."+field.Name
		_, options, _ := strings.Cut(tag, ",")
		switch {
		case field.Anonymous && (tag != "" || indirect(field.Type).Kind() != reflect.Struct):
			return fmt.Errorf("%s is embedded, which only an untagged struct may be; give the field a name", path)
		case tag == "-" || !field.IsExported() && !field.Anonymous:
			continue
		case !slices.Contains([]string{"", "omitzero", "omitempty", "omitzero,omitempty", "omitempty,omitzero"}, options):
			return fmt.Errorf("%s has the json options %q; only omitzero and omitempty have a place in a schema", path, options)
		}
		if err := known.survey(field.Type, path, above); err != nil {
			return err
		}
	}
	return nil
}

// tighten takes null out of the schema of t and makes its pointer fields optional
// instead, and applies its fields' nil tags.
func (known knownTypes) tighten(s *jsonschema.Schema, t reflect.Type, path string) error {
	s.Types = slices.DeleteFunc(slices.Clone(s.Types), func(name string) bool { return name == "null" })
	if len(s.Types) <= 1 {
		s.Type, s.Types = s.Type+strings.Join(s.Types, ""), nil
	}
	switch t = indirect(t); {
	case known[t] != nil:
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return known.tighten(s.Items, t.Elem(), path)
	case t.Kind() == reflect.Map:
		return known.tighten(s.AdditionalProperties, t.Elem(), path)
	case t.Kind() == reflect.Struct:
		return known.tightenFields(s, t, path)
	}
	return nil
}

func (known knownTypes) tightenFields(s *jsonschema.Schema, t reflect.Type, path string) error {
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		name, path := cmp.Or(name, field.Name), path+"."+field.Name
		if field.Anonymous || !field.IsExported() || s.Properties[name] == nil {
			continue
		}
		if err := known.tighten(s.Properties[name], field.Type, path); err != nil {
			return err
		}
		tag, err := niltag.Of(field)
		if err := cmp.Or(err, constrain(s.Properties[name], tag)); err != nil {
			return fmt.Errorf("%s %w", path, err)
		}
		if field.Type.Kind() == reflect.Pointer {
			s.Required = slices.DeleteFunc(s.Required, func(required string) bool { return required == name })
		}
	}
	return nil
}

func indirect(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}
