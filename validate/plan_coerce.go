package validate

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Coerce turns a step's args, which are hints, into the types that the verb
// wants, wherever nothing is lost: "100" and "١٠٠" into 100, "true" into true,
// and a number into its digits. What cannot be turned is left for the system to
// refuse. Args is open JSON, and is not modified.
func (p *Plans) Coerce(verb nilwire.VerbInfo, args any) any { return coerce(args, p.verb(&verb).takes) }

func coerce(value any, want *valueType) any {
	if want == nil {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[name] = coerce(member, memberType(want, name))
		}
		return members
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = coerce(item, want.Item)
		}
		return items
	case string:
		return coerceText(value, want.Kind)
	case json.Number:
		if want.Kind.Has(guard.String) && !want.Kind.Has(guard.Number) {
			return string(value)
		}
	}
	return value
}

// plainNumber has no leading zero, sign or exponent that turning it would drop.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`)

func coerceText(text string, want guard.Kind) any {
	if want.Has(guard.Number) {
		// An amount may be a number or a string, but only in Latin digits.
		digits := strings.Map(latinDigit, text)
		wanted := !want.Has(guard.String) || want == guard.Number|guard.String && digits != text
		if wanted && plainNumber.MatchString(digits) && jsonx.NumberProblem(digits) == "" {
			return json.Number(digits)
		}
	}
	if want.Has(guard.Bool) && !want.Has(guard.String) && (text == "true" || text == "false") {
		return text == "true"
	}
	return text
}

func latinDigit(r rune) rune {
	for _, zero := range [...]rune{'٠', '۰', '０'} { // Arabic, Persian and full-width
		if zero <= r && r <= zero+9 {
			return '0' + r - zero
		}
	}
	if r == '٫' {
		return '.'
	}
	return r
}
