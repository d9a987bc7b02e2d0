package preview

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"
)

// Text between an isolate and its pop is ordered apart from the text around it.
const (
	isolateRightToLeft = "\u2067"
	isolateFirstStrong = "\u2068"
	popIsolate         = "\u2069"
)

func isRightToLeft(r rune) bool {
	if r < utf8.RuneSelf {
		return false
	}
	properties, _ := bidi.LookupRune(r)
	class := properties.Class()
	return class == bidi.R || class == bidi.AL || class == bidi.AN
}

// mixes reports whether text could disturb the order of a sentence in the given
// direction, or be disturbed by it.
func mixes(text string, rightToLeft bool) bool {
	if !rightToLeft {
		return strings.ContainsFunc(text, isRightToLeft)
	}
	return strings.ContainsFunc(text, func(r rune) bool { return r != ' ' && !isArabicLetter(r) }) || strings.Contains(text, "   ")
}
