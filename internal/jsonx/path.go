package jsonx

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// Member extends a path such as lines[17] by the name of a member.
// A name that is not a plain word is quoted, so that it stays text.
func Member(path, name string) string {
	if name == "" || len(name) > maxQuoted || strings.ContainsFunc(name, notInWord) {
		return path + "[" + Quote(name) + "]"
	}
	if path == "" {
		return name
	}
	return path + "." + name
}

// Item extends a path by the index of an item.
func Item(path string, index int) string { return path + "[" + strconv.Itoa(index) + "]" }

// maxQuoted is how many characters of outside text a message repeats.
const maxQuoted = 64

// Quote makes outside text safe to repeat in a message: quoted, with controls
// and invisible characters escaped, and short.
func Quote(text string) string {
	count := 0
	for i := range text {
		if count++; count > maxQuoted {
			return strconv.Quote(text[:i] + "…")
		}
	}
	return strconv.Quote(text)
}

// SwapText replaces the string at a path in a [Tree] with what swap makes of it.
// If the path leads to no string, swap is not called.
func SwapText(tree any, path string, swap func(string) string) {
	var walk func(value any, at string) any
	walk = func(value any, at string) any {
		switch v := value.(type) {
		case string:
			if at == path {
				return swap(v)
			}
		case []any:
			for i, item := range v {
				v[i] = walk(item, Item(at, i))
			}
		case map[string]any:
			for name, member := range v {
				v[name] = walk(member, Member(at, name))
			}
		}
		return value
	}
	walk(tree, "")
}

func notInWord(r rune) bool {
	return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

func pathOf(pointer jsontext.Pointer) (path string) {
	for token := range pointer.Tokens() {
		if index, err := strconv.Atoi(token); err == nil {
			path = Item(path, index)
		} else {
			path = Member(path, token)
		}
	}
	return path
}
