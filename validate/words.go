package validate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// maxListed is how many names or choices a message lists.
const maxListed = 20

func some(names []string, separator string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], separator), len(names)-maxListed)
	}
	return strings.Join(names, separator)
}

// show repeats a value, briefly and as text that cannot pose as the message.
func show(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return jsonx.Quote(value)
	case []any:
		return "an array"
	case map[string]any:
		return "an object"
	}
	return fmt.Sprint(value)
}

// describe is show with the type spelt out, for when the type may be the mistake.
func describe(value any) string {
	switch value.(type) {
	case string:
		return "the string " + show(value)
	case json.Number:
		return "the number " + show(value)
	}
	return show(value)
}

func choices(values []any) string {
	shown := make([]string, len(values))
	for i, value := range values {
		text, _ := jsonx.Marshal(value) // it came from the schema's JSON
		shown[i] = string(text)
	}
	if len(shown) == 1 {
		return shown[0]
	}
	return "one of " + some(shown, ", ")
}

func decimal(number *big.Rat) string {
	places, _ := number.FloatPrec()
	return number.FloatString(places)
}

var (
	typeWords = map[string]string{
		"null": "null", "boolean": "true or false", "integer": "an integer", "number": "a number",
		"string": "a string", "array": "an array", "object": "an object",
	}
	formatWords = map[string]string{
		"date-time": `a date and time with a zone, such as "2027-01-31T09:00:00Z"`,
		"date":      `a date, such as "2027-01-31"`,
		"time":      `a time with a zone, such as "09:00:00Z"`,
		"duration":  `an ISO 8601 duration, such as "P30D"`,
		"email":     `an email address, such as "name@example.com"`,
		"uri":       `an absolute URI, such as "https://example.com/a"`,
		"uuid":      "a UUID of 36 characters",
	}
)

func typeNames(types []string) string {
	names := make([]string, len(types))
	for i, name := range types {
		names[i] = typeWords[name]
	}
	return strings.Join(names, " or ")
}

func formatName(format string) string { return cmp.Or(formatWords[format], "a valid "+format) }

// typeInside returns the JSON type that text would have without its quotes, if any.
func typeInside(text string) string {
	if jsonx.Check([]byte(text), 0) != nil {
		return ""
	}
	value, _ := jsonx.Tree([]byte(text)) // checked above
	switch value := value.(type) {
	case json.Number:
		if exact(value).IsInt() {
			return "integer"
		}
		return "number"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return ""
}

// nearest returns the known name that a slip of case, separator or a letter or two would explain.
func nearest(sent string, known []string) (meant string, ok bool) {
	if len(sent) > jsonx.MaxKeyBytes {
		return "", false
	}
	word := bare(sent)
	best := min(2, len(word)/3) + 1
	for _, name := range known {
		if d := distance(word, bare(name)); d < best {
			meant, best, ok = name, d, true
		}
	}
	return meant, ok
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func bare(name string) []rune { return []rune(separators.Replace(strings.ToLower(name))) }

// distance counts the insertions, deletions, changes and swaps between two words.
func distance(a, b []rune) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			switch {
			case i == 0 || j == 0:
				rows[i][j] = i + j
			case a[i-1] == b[j-1]:
				rows[i][j] = rows[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				rows[i][j] = 1 + min(rows[i-2][j-2], rows[i-1][j], rows[i][j-1])
			default:
				rows[i][j] = 1 + min(rows[i-1][j-1], rows[i-1][j], rows[i][j-1])
			}
		}
	}
	return rows[len(a)][len(b)]
}
