// Package match reads the mch, exc and typ modifiers, for lines and for file names alike.
package match

import (
	"regexp"
	"strings"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// A Filter keeps what mch matches and exc does not.
type Filter struct{ mch, exc *regexp.Regexp }

// Compile reads a step's patterns. One is a regular expression if typ=regex, or if
// it opens with ^ or closes with $. Otherwise it is a glob for the whole text.
// In paths, only ** crosses a slash.
func Compile(m ilang.Modifiers, paths bool) (f Filter, err error) {
	if typ := m["typ"]; typ != "" && typ != "regex" && typ != "glob" {
		return f, ilang.Errorf(ilang.InvalidValue, "typ=%q is not a kind of pattern; write regex or glob", typ)
	}
	if f.mch, err = compile(m, "mch", paths); err == nil {
		f.exc, err = compile(m, "exc", paths)
	}
	return f, err
}

// Keeps reports whether the texts, which are spellings or parts of one thing, pass.
func (f Filter) Keeps(texts ...string) bool {
	matched := f.mch == nil
	for _, text := range texts {
		if f.exc != nil && f.exc.MatchString(text) {
			return false
		}
		matched = matched || f.mch.MatchString(text)
	}
	return matched
}

func compile(m ilang.Modifiers, name string, paths bool) (*regexp.Regexp, error) {
	pattern, given := m[name]
	if !given {
		return nil, nil
	}
	anchored := strings.HasPrefix(pattern, "^") || strings.HasSuffix(pattern, "$")
	if m["typ"] == "glob" || m["typ"] == "" && !anchored {
		pattern = fromGlob(pattern, paths)
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, ilang.Errorf(ilang.InvalidValue, "%s=%q is not a pattern: %v", name, m[name], err)
	}
	return re, nil
}

var globToken = regexp.MustCompile(`(?s)\*\*/|\*+|\[[^\]]+\]|\\?.`)

func fromGlob(glob string, paths bool) string {
	char := "."
	if paths {
		char = "[^/]"
	}
	re := `\A` + globToken.ReplaceAllStringFunc(glob, func(token string) string {
		switch {
		case token == "**/":
			return "(?:.*/)?"
		case token == "*":
			return char + "*"
		case token == "?":
			return char
		case token[0] == '*':
			return ".*"
		case token[0] == '[' && len(token) > 1:
			return strings.Replace(token, "[!", "[^", 1)
		case len(token) > 1:
			token = strings.TrimPrefix(token, `\`)
		}
		return regexp.QuoteMeta(token)
	}) + `\z`
	// Without the idle ends, *word* is a search for a literal, which is many times faster.
	re = strings.TrimPrefix(re, `\A.*`)
	if !strings.HasSuffix(re, `\.*\z`) {
		re = strings.TrimSuffix(re, `.*\z`)
	}
	return "(?s)" + re
}
