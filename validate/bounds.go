package validate

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/nilscript-go/nilscript/internal/niltag"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// constrain adds what a field's nil tag says to its schema.
// Its error follows the field's name in a sentence.
func constrain(s *jsonschema.Schema, tag niltag.Tag) error {
	if err := enumerate(s, tag.Enum); err != nil || tag.Min == "" && tag.Max == "" {
		return err
	}
	switch {
	case s.Type == "integer" || s.Type == "number":
		return setBounds(&s.Minimum, &s.Maximum, tag, exactFloat)
	case s.Type == "string" && s.Format == "" && s.ContentEncoding == "":
		return setBounds(&s.MinLength, &s.MaxLength, tag, count)
	case s.Type == "array":
		return setBounds(&s.MinItems, &s.MaxItems, tag, count)
	}
	return errors.New("has a min or a max, which only a number, text or a slice can; check it in Resolve")
}

func enumerate(s *jsonschema.Schema, words []string) error {
	switch {
	case words == nil:
		return nil
	case s.Items != nil:
		return enumerate(s.Items, words)
	case s.Type != "string":
		return errors.New("has an enum, which only a string can")
	}
	for _, word := range words {
		s.Enum = append(s.Enum, word)
	}
	return nil
}

func setBounds[N int | float64](least, most **N, tag niltag.Tag, parse func(string) (N, bool)) error {
	set := func(bound **N, text string) error {
		n, ok := parse(text)
		switch {
		case ok:
			*bound = &n
		case text != "":
			return fmt.Errorf("has the bound %q; give a number of at most 15 digits or, for a length, a count", text)
		}
		return nil
	}
	if err := cmp.Or(set(least, tag.Min), set(most, tag.Max)); err != nil {
		return err
	}
	if *least != nil && *most != nil && **least > **most {
		return fmt.Errorf("must be at least %v and at most %v, which nothing is", **least, **most)
	}
	return nil
}

// exactFloat reads a number that a schema, which holds floats, writes back unchanged.
func exactFloat(text string) (float64, bool) {
	written, err := nilwire.ParseDecimal(text)
	f, _ := strconv.ParseFloat(text, 64)
	held, again := nilwire.ParseDecimal(strconv.FormatFloat(f, 'g', -1, 64))
	return f, err == nil && again == nil && written.Cmp(held) == 0
}

func count(text string) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, err == nil && n >= 0
}
