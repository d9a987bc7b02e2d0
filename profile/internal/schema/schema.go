// Package schema spells the JSON Schemas of the profiles' args.
package schema

import (
	"encoding/json"

	"github.com/google/jsonschema-go/jsonschema"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Schema describes one value.
type Schema = jsonschema.Schema

// A Member is one member of an object.
type Member struct {
	name     string
	required bool
	schema   *Schema
}

// Required is a member that must be sent.
func Required(name string, s *Schema, description string) Member {
	s.Description = description
	return Member{name, true, s}
}

// Optional is a member that may be left out.
func Optional(name string, s *Schema, description string) Member {
	s.Description = description
	return Member{name, false, s}
}

// Args is the text of an [Object].
func Args(members ...Member) json.RawMessage { return nilwire.Args(Object(members...)) }

// Object has these members and no others.
func Object(members ...Member) *Schema {
	s := &Schema{Type: "object", Properties: map[string]*Schema{}, AdditionalProperties: &Schema{Not: &Schema{}}}
	for _, m := range members {
		s.Properties[m.name], s.PropertyOrder = m.schema, append(s.PropertyOrder, m.name)
		if m.required {
			s.Required = append(s.Required, m.name)
		}
	}
	return s
}

// List is an array.
func List(item *Schema) *Schema { return &Schema{Type: "array", Items: item} }

// Text is any string.
func Text() *Schema { return &Schema{Type: "string"} }

// TextOfAtLeast is a string of so many characters or more.
func TextOfAtLeast(n int) *Schema { return &Schema{Type: "string", MinLength: &n} }

// Format is a string in a format such as "email".
func Format(name string) *Schema { return &Schema{Type: "string", Format: name} }

// Currency has the form of an ISO 4217 code.
func Currency() *Schema { return &Schema{Type: "string", Pattern: "^[A-Z]{3}$"} }

// OneOf is one of some words.
func OneOf(words ...string) *Schema {
	s := Text()
	for _, word := range words {
		s.Enum = append(s.Enum, word)
	}
	return s
}

// Number is any number.
func Number() *Schema { return &Schema{Type: "number"} }

// Positive is a number above zero.
func Positive() *Schema { return &Schema{Type: "number", ExclusiveMinimum: new(0.0)} }

// CountFrom is an integer that is at least least.
func CountFrom(least int) *Schema { return &Schema{Type: "integer", Minimum: new(float64(least))} }

// Bool is true or false.
func Bool() *Schema { return &Schema{Type: "boolean"} }
