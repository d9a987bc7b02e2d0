package match

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold returns the form in which names are compared: words parted by single
// spaces. A backend can keep it in a search column.
//
// It folds case (Turkish i too), Unicode forms, digits of any script, spacing
// and punctuation; the accents of Latin and Greek; the vowel marks of Arabic and
// Hebrew; and Arabic letter variants, the tatweel and the article.
//
// It keeps what tells names apart: the marks of scripts such as Devanagari, Thai
// and kana, symbols as in C++, and the sign and separators of a number.
func Fold(text string) string {
	var f folder
	return string(bytes.TrimSpace(f.fold(text)))
}

// A folder folds one text after another in the same memory.
type folder struct {
	out     []byte
	word    int  // where the current word starts in out
	base    rune // the last letter, digit or symbol of the current word, or 0
	pending rune // punctuation that stays only if a digit follows
	alone   bool // base is a word by itself
	compose bool // out has marks or jamo to put together again
}

// fold returns the words of text with a space before and after each.
// The result is good until the next call.
func (f *folder) fold(text string) []byte {
	*f = folder{out: append(f.out[:0], ' '), word: 1}
	for i, r := range text {
		switch {
		case 'a' <= r && r <= 'z':
			f.letter(r)
		case 'A' <= r && r <= 'Z':
			f.letter(r + 'a' - 'A')
		case isDigit(r):
			f.digit(r)
		case r == ' ':
			f.endWord()
		case isPlainArabic(r):
			f.letter(r)
		default:
			f.decompose(r, text[i:])
		}
	}
	f.endWord()
	if f.compose {
		return norm.NFC.Bytes(f.out)
	}
	return f.out
}

// decompose adds r, which starts text, in its compatibility decomposition.
func (f *folder) decompose(r rune, text string) {
	if r < utf8.RuneSelf || isIgnored(r) {
		f.add(r)
		return
	}
	parts := norm.NFKD.PropertiesString(text).Decomposition()
	if parts == nil {
		f.add(r)
		return
	}
	if unicode.Is(unicode.No, r) && isDigit(f.base) {
		f.endWord() // 10² is not 102
	}
	for _, part := range string(parts) {
		f.add(part)
	}
}

func (f *folder) add(r rune) {
	switch {
	case unicode.IsDigit(r):
		f.digit(r)
	case isIgnored(r):
	case unicode.IsLetter(r) || unicode.IsNumber(r):
		f.spell(unicode.ToLower(unicode.ToUpper(r))) // by way of upper case, ı is i and ς is σ
	case unicode.IsMark(r):
		if marksMatter(f.base, r) {
			f.out, f.compose = utf8.AppendRune(f.out, r), true
		}
	case numberMark(r) != 0:
		f.punctuate(numberMark(r))
	case unicode.IsSymbol(r) && r != utf8.RuneError || strings.ContainsRune("#%&@*٪", r):
		f.single(r)
	default:
		f.endWord()
	}
}

// firstEastAsian is below all of Han and Hangul.
const firstEastAsian = '\u1100'

func (f *folder) spell(r rune) {
	switch plain := plainLetters(r); {
	case plain != "":
		for _, r := range plain {
			f.letter(r)
		}
	case r < firstEastAsian:
		f.letter(r)
	case unicode.Is(unicode.Han, r):
		f.single(r) // Han is written with or without spaces
	default:
		f.compose = f.compose || unicode.Is(unicode.Hangul, r)
		f.letter(r)
	}
}

func (f *folder) letter(r rune) {
	if f.alone || f.pending != 0 {
		f.endWord()
	}
	f.out, f.base = utf8.AppendRune(f.out, r), r
}

func (f *folder) single(r rune) {
	f.endWord()
	f.letter(r)
	f.alone = true
}

func (f *folder) digit(r rune) {
	if f.pending != 0 {
		f.out, f.pending = append(f.out, byte(f.pending)), 0
	}
	f.letter(asciiDigit(r))
}

// punctuate holds back a mark that may belong to a number: 1.5 is not 1/5, nor -18 18.
func (f *folder) punctuate(mark rune) {
	sign := mark == '-' && f.base == 0
	separator := mark != '-' && isDigit(f.base)
	if f.pending == 0 && (sign || separator) {
		f.pending = mark
	} else {
		f.endWord()
	}
}

func (f *folder) endWord() {
	if len(f.out) > f.word {
		f.out = append(foldArabicWord(f.out, f.word), ' ')
	}
	f.word, f.base, f.pending, f.alone = len(f.out), 0, 0, false
}
