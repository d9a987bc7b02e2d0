// Package niltag reads the nil tag of a struct field, for args and facts alike.
package niltag

import (
	"fmt"
	"reflect"
	"strings"
)

// A Tag is what a field's nil tag says.
type Tag struct {
	ID, Secret bool
	Enum       []string

	// Min and Max are as they were written, or empty.
	Min, Max string
}

// Of reads a field's tag. Its error follows the field's name in a sentence.
func Of(field reflect.StructField) (t Tag, _ error) {
	for word := range strings.SplitSeq(field.Tag.Get("nil"), ",") {
		word = strings.TrimSpace(word)
		switch key, value, _ := strings.Cut(word, "="); {
		case word == "id":
			t.ID = true
		case word == "secret":
			t.Secret = true
		case key == "enum" && value != "":
			t.Enum = strings.Split(value, "|")
		case key == "min" && value != "":
			t.Min = value
		case key == "max" && value != "":
			t.Max = value
		case word != "":
			return t, fmt.Errorf(`has %q in its nil tag; the words are "id", "secret", "enum=a|b" and, for an arg, "min=1" and "max=9"`, word)
		}
	}
	return t, nil
}
