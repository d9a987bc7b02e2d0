package preview

import (
	"regexp"
	"strings"
)

var braces = regexp.MustCompile(`[{}](?:[{}]|'')*`)

// Literal returns text as a template must have it to show it unchanged. Use it on
// a label from your metadata. Inside plural, selectordinal and sign, # is still the number.
func Literal(text string) string {
	return braces.ReplaceAllString(strings.ReplaceAll(text, "'", "''"), "'$0'")
}
