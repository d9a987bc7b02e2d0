// Package identifier validates the ids of grants, workspaces and people.
package identifier

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Validate returns an error, which starts with fieldName, unless id is printable
// UTF-8 of 1 to [nilwire.MaxIDBytes] bytes with no leading or trailing space.
func Validate(fieldName, id string) error {
	switch {
	case id == "":
		return fmt.Errorf("%s is missing", fieldName)
	case len(id) > nilwire.MaxIDBytes:
		return fmt.Errorf("%s is over the limit of %d bytes", fieldName, nilwire.MaxIDBytes)
	case !utf8.ValidString(id) || strings.TrimSpace(id) != id || strings.ContainsFunc(id, isInvisible):
		return fmt.Errorf("%s %s has an invisible character or a space at one end; remove it", fieldName, jsonx.Quote(id))
	}
	return nil
}

// isInvisible excludes the join controls, which Persian and other scripts require.
func isInvisible(r rune) bool { return !unicode.IsPrint(r) && !unicode.Is(unicode.Join_Control, r) }
