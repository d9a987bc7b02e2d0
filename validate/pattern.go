package validate

import (
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// spaces are what \s means in JSON Schema. In Go it means only those of ASCII.
const spaces = `\t-\r\p{Zs}\x{2028}\x{2029}\x{FEFF}`

var patternToken = regexp.MustCompile(`(?s)\\u[0-9A-Fa-f]{4}|\\.|\[:\^?[a-z]+:\]|[\[\]]`)

// A compiledPattern is known by its text as the schema has it.
type compiledPattern struct {
	*regexp.Regexp
	text string
}

func (p compiledPattern) String() string { return p.text }

// compilePattern reads a pattern in JavaScript's dialect, as JSON Schema says to,
// but for look-arounds and back-references, which can take exponential time.
func compilePattern(text string) (jsonschema.Regexp, error) {
	inClass := false
	compiled, err := regexp.Compile(patternToken.ReplaceAllStringFunc(text, func(token string) string {
		switch {
		case token == "[" || token == "]":
			inClass = token == "["
		case len(token) > 2 && strings.HasPrefix(token, `\u`):
			return `\x{` + token[2:] + `}`
		case token == `\s` && inClass:
			return spaces
		case token == `\s`:
			return "[" + spaces + "]"
		case token == `\S` && !inClass:
			return "[^" + spaces + "]"
		}
		return token
	}))
	return compiledPattern{compiled, text}, err
}
