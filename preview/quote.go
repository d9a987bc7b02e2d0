package preview

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Marks that could pass for the end of a quotation: alone, or two in a row.
const (
	doubleQuotes = "\"“”„‟«»″‶‴ʺˮ˝˶״〃〝〞〟＂❝❞❠⹂≪≫⟪⟫《》⪡⪢🙶🙷🙸"
	singleQuotes = "'`´‘’‚‛′‵ʹʻʼʽˈ׳＇❛❜‹›<>❮❯"
)

// Longer runs could push text out of sight, or draw over the next line.
const (
	maxSpaces = 2
	maxMarks  = 6
)

// Visible returns outside text as a preview would quote it: on one line, with
// whatever is invisible spelt out, as in [U+202E]. It is for text that a page or
// a terminal shows beside a preview, such as a reason or a name.
func Visible(text string) string { return string(appendVisible(nil, text, &Language{})) }

// appendVisible writes outside text so that all of it can be seen, on one line,
// and none of it can close the quotation marks around it.
func appendVisible(b []byte, text string, l *Language) []byte {
	var previous rune // 0 at the start, and after a character that was spelt out
	spaces, marks := 0, 0
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == blackFlag {
			size = max(size, flagLength(text))
		}
		spaces, marks = run(spaces, isSpace(r)), run(marks, r >= 0x300 && unicode.In(r, unicode.Mn, unicode.Me))
		switch stray := marks > 0 && previous == 0; {
		case spaces > maxSpaces || marks > maxMarks || stray || size == 1 && r == utf8.RuneError,
			isInvisible(r) && !shapesText(previous, r, text[size:]):
			b, r = fmt.Appendf(b, "[%U]", r), 0
		case r == '\\' || r == l.Open || r == l.Close || looksLikeQuote(previous, r):
			b = utf8.AppendRune(append(b, '\\'), r)
		default:
			b = append(b, text[:size]...)
		}
		previous, text = r, text[size:]
	}
	return b
}

func run(length int, continues bool) int {
	if continues {
		return length + 1
	}
	return 0
}

func looksLikeQuote(previous, r rune) bool {
	if isCommon(r) {
		return false
	}
	return strings.ContainsRune(doubleQuotes, r) || strings.ContainsRune(singleQuotes, r) && strings.ContainsRune(singleQuotes, previous)
}

// isCommon picks out the letters and digits that most text is made of, to spare them the tables.
func isCommon(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == ' ' || isArabicLetter(r)
}

func isArabicLetter(r rune) bool { return '\u0621' <= r && r <= '\u064a' }

// isSpace reports the spaces of ordinary writing, which have a width.
func isSpace(r rune) bool { return r == ' ' || r == '\u00a0' || r == '\u202f' || r == '\u3000' }

// isInvisible reports whether r draws nothing of its own, or might not.
func isInvisible(r rune) bool {
	switch {
	case isCommon(r) || isSpace(r) || isPictograph(r):
		return false
	case r < utf8.RuneSelf:
		return !unicode.IsPrint(r)
	case r == '\u2800' || r == '\ufffc' || r == '\U0001d159': // symbols that are blank
		return true
	case unicode.Is(unicode.Prepended_Concatenation_Mark, r): // the Arabic number and verse signs
		return false
	}
	return !unicode.IsPrint(r) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// joining lists the scripts whose spelling uses the zero-width joiner and non-joiner.
var joining = []*unicode.RangeTable{
	unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian, unicode.Devanagari, unicode.Bengali,
	unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada,
	unicode.Malayalam, unicode.Sinhala, unicode.Myanmar, unicode.Khmer,
}

// shapesText reports whether an invisible character stands where it changes how
// its neighbours are drawn, as ordinary spelling and emoji need.
func shapesText(previous, r rune, rest string) bool {
	const nonJoiner, joiner, textStyle, emojiStyle, keycap = '\u200c', '\u200d', '\ufe0e', '\ufe0f', '\u20e3'
	next, _ := utf8.DecodeRuneInString(rest)
	joins := func(r rune) bool { return unicode.In(r, joining...) && unicode.In(r, unicode.L, unicode.M) }
	switch {
	case r == joiner && (isEmoji(previous) || previous == emojiStyle):
		return isEmoji(next)
	case r == joiner || r == nonJoiner:
		return joins(previous) || joins(next) && unicode.In(previous, unicode.L, unicode.N, unicode.Mn) && !isInvisible(previous)
	case r == textStyle || r == emojiStyle:
		return isEmoji(previous) || next == keycap && strings.ContainsRune("0123456789#*", previous)
	case unicode.Is(unicode.Variation_Selector, r):
		return unicode.In(previous, unicode.Han, unicode.Mongolian) && unicode.IsLetter(previous)
	}
	return false
}

// isPictograph takes in whole blocks, and so emoji that are newer than Go's tables.
func isPictograph(r rune) bool { return 0x1f300 <= r && r <= 0x1f6ff || 0x1f900 <= r && r <= 0x1faff }

func isEmoji(r rune) bool {
	return isPictograph(r) || r != utf8.RuneError && unicode.Is(unicode.So, r) || strings.ContainsRune("‼⁉ℹ↔⤴⤵◻◼◽◾〰〽", r)
}

const blackFlag = '\U0001f3f4'

// flagLength measures the flag of England, Scotland or Wales at the start of text.
// Elsewhere their tag characters only hide a message.
func flagLength(text string) int {
	for _, tags := range [...]string{"\U000e0065\U000e006e\U000e0067", "\U000e0073\U000e0063\U000e0074", "\U000e0077\U000e006c\U000e0073"} {
		if flag := string(blackFlag) + "\U000e0067\U000e0062" + tags + "\U000e007f"; strings.HasPrefix(text, flag) {
			return len(flag)
		}
	}
	return 0
}

// isPlainID reports whether an id is one unmistakable word, which needs no quotes.
func isPlainID(id string) bool {
	return id != "" && !strings.ContainsFunc(id, func(r rune) bool {
		return r == ' ' || r >= utf8.RuneSelf || !isCommon(r) && !strings.ContainsRune("-_./:#@+", r)
	}) && !strings.HasSuffix(id, ".") && !strings.HasSuffix(id, ":")
}
