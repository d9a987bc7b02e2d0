package approval

import (
	"regexp"
	"strings"
	"unicode"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

var (
	plainNumber = regexp.MustCompile(`^([-+]?)0*(\d*)(\.\d+)?$`)

	// separated has digits parted by a mark that means thousands to some people
	// and decimals to others, or by more than one point.
	separated = regexp.MustCompile(`\d[,،٬'’_\p{Zs}]+\d|\..*\.`)
)

// readNumber reads a number as a person types it. The only separator that it takes
// is a decimal point. If it cannot be sure, it returns the phrase that says why.
func readNumber(typed string) (n nilwire.Decimal, mistake string) {
	text := strings.TrimSpace(strings.Map(toASCII, typed))
	if separated.MatchString(text) {
		return n, "mistake.separator"
	}
	parts := plainNumber.FindStringSubmatch(text)
	if parts == nil || !strings.ContainsAny(text, "0123456789") {
		return n, "mistake.number"
	}
	sign, whole, fraction := strings.TrimPrefix(parts[1], "+"), parts[2], parts[3]
	if whole == "" {
		whole = "0"
	}
	n, err := nilwire.ParseDecimal(sign + whole + fraction)
	if err != nil {
		return n, "mistake.number"
	}
	return n, ""
}

// places counts a number's decimals as they were written, zeros included.
func places(n nilwire.Decimal) int {
	_, fraction, _ := strings.Cut(n.String(), ".")
	return len(fraction)
}

// toASCII maps what an Arabic or a Persian keyboard types for a number, and drops
// the direction marks that come with a pasted one.
func toASCII(r rune) rune {
	switch {
	case '٠' <= r && r <= '٩':
		return r - '٠' + '0'
	case '۰' <= r && r <= '۹':
		return r - '۰' + '0'
	case r == '٫':
		return '.'
	case r == '−':
		return '-'
	case r != '\u202e' && unicode.Is(unicode.Bidi_Control, r): // under that override, digits are not in the order seen
		return -1
	default:
		return r
	}
}
