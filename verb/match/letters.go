package match

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isIgnored reports what neither is part of a word nor ends one: apostrophes,
// the tatweel, trade marks, and characters that draw nothing.
func isIgnored(r rune) bool {
	switch r {
	case '\'', '`', '´', '\u1fef', '\u1ffd', '‘', '’', 'ʻ', 'ʼ', 'ʾ', 'ʿ', '\u0640', '™', '®', '©':
		return true
	}
	if int(r) < len(blankAlphabetic) {
		return blankAlphabetic[r]
	}
	return isBlank(r)
}

func isBlank(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// blankAlphabetic spares Latin, Greek, Cyrillic, Hebrew and Arabic the search of three tables.
var blankAlphabetic = func() (blank [0x700]bool) {
	for r := range rune(len(blank)) {
		blank[r] = isBlank(r)
	}
	return blank
}()

// plainLetters returns what people type for a lower-case letter that has no
// decomposition, or nothing.
func plainLetters(r rune) string {
	switch r {
	case 'ß':
		return "ss"
	case 'æ':
		return "ae"
	case 'œ':
		return "oe"
	case 'þ':
		return "th"
	case 'ø':
		return "o"
	case 'ł':
		return "l"
	case 'đ', 'ð':
		return "d"
	case 'ħ':
		return "h"
	case '\u0671', '\u0672', '\u0673': // alef with wasla or a wavy hamza
		return "ا"
	case '\u0649', '\u06cc': // alef maksura, Persian yeh
		return "ي"
	case '\u0629', '\u06c1', '\u06c3', '\u06d5': // ta marbuta, and the Urdu and Persian hehs
		return "ه"
	case '\u06a9': // Persian kaf
		return "ك"
	}
	return ""
}

// isPlainArabic reports the common letters that fold to themselves.
func isPlainArabic(r rune) bool {
	return '\u0627' <= r && r <= '\u063a' && r != '\u0629' || '\u0641' <= r && r <= '\u064a' && r != '\u0649'
}

// marksMatter reports whether a mark makes another letter of its base, rather
// than an accent or a vowel that people leave out.
func marksMatter(base, mark rune) bool {
	const grave, acute, diaeresis = '\u0300', '\u0301', '\u0308'
	switch {
	case base < utf8.RuneSelf || unicode.In(base, unicode.Arabic, unicode.Latin, unicode.Greek, unicode.Hebrew, unicode.Syriac):
		return false
	case unicode.Is(unicode.Cyrillic, base): // й and ѓ are letters; stress and the dots of ё are optional
		stress := (mark == grave || mark == acute) && base != 'г' && base != 'к'
		return !stress && (base != 'е' || mark != diaeresis)
	}
	return true
}

// numberMark returns the ASCII form of punctuation that numbers use, or 0.
func numberMark(r rune) rune {
	switch {
	case r == '.' || r == ',' || r == '/' || r == ':':
		return r
	case r == '\u066b': // Arabic decimal separator
		return '.'
	case r == '\u066c': // Arabic thousands separator
		return ','
	case r == '⁄':
		return '/'
	case strings.ContainsRune("-‐–−", r):
		return '-'
	}
	return 0
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// asciiDigit relies on Unicode keeping each script's digits in a row, from zero.
func asciiDigit(r rune) rune {
	if isDigit(r) {
		return r
	}
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

// The article, and the starts of names that are written with or without a space.
const (
	article = "ال"
	abd     = "عبد"
	abu     = "ابو"
)

// foldArabicWord drops the article from the last word of out, which begins at
// start, and parts a compound name. Alef has lost its hamza by now, so a word
// that only seems to have the article loses it too, however it was typed.
func foldArabicWord(out []byte, start int) []byte {
	if out[start] < utf8.RuneSelf {
		return out
	}
	out = dropArticle(out, start)
	if word := out[start:]; startsWith(word, abd+article, 2) || startsWith(word, abu, 3) {
		rest := start + len(abd) // as long as abu
		out = dropArticle(slices.Insert(out, rest, ' '), rest+1)
	}
	return out
}

func dropArticle(out []byte, start int) []byte {
	end := start
	for startsWith(out[end:], article, 2) {
		end += len(article)
	}
	return slices.Delete(out, start, end)
}

// startsWith reports whether word is prefix and at least so many Arabic letters more.
func startsWith(word []byte, prefix string, more int) bool {
	const letterBytes = 2
	return len(word) >= len(prefix)+more*letterBytes && bytes.HasPrefix(word, []byte(prefix))
}
