package guard

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A token is a symbol or a word, or else a reference or a literal.
// At the end of the text it is empty.
type token struct {
	text    string
	offset  int
	operand *expr // set for a reference or a literal
}

// symbols has the longer ones first.
var symbols = []string{"==", "!=", "<=", ">=", "&&", "||", "<", ">", "!", "(", ")", "[", "]", ","}

// habits are how other languages write what a guard writes otherwise.
var habits = map[string]string{
	"=": "==", "&": "&&", "|": "||", "and": "&&", "or": "||", "not": "!",
	"True": "true", "False": "false", "None": "null", "nil": "null", "len": "size", "length": "size", "exists": "has",
}

var constants = map[string]any{"true": true, "false": false, "null": nil}

// scan reads the token that follows offset.
func scan(text string, offset int) (token, *Fault) {
	rest := strings.TrimLeft(text[offset:], " \t\r\n")
	offset = len(text) - len(rest)
	switch {
	case rest == "":
		return token{offset: offset}, nil
	case rest[0] == '$':
		return scanReference(rest, offset)
	case rest[0] == '"' || rest[0] == '\'':
		return scanString(rest, offset)
	case isDigit(rest[0]) || rest[0] == '-' && len(rest) > 1 && isDigit(rest[1]):
		return scanNumber(rest, offset)
	case isWordByte(rest[0]):
		word := scanName(rest)
		if value, ok := constants[word]; ok {
			return literal(word, offset, value), nil
		}
		return token{text: word, offset: offset}, nil
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			return token{text: symbol, offset: offset}, nil
		}
	}
	_, size := utf8.DecodeRuneInString(rest)
	return token{text: rest[:size], offset: offset}, nil
}

func literal(text string, offset int, value any) token {
	return token{text, offset, &expr{op: opLiteral, text: text, offset: offset, value: value}}
}

func scanReference(text string, offset int) (token, *Fault) {
	path, n := ScanPath(text)
	if n == 0 || strings.HasPrefix(text[n:], ".") || strings.HasPrefix(text[n:], "[") {
		return token{}, faultf(Syntax, offset+n, "a reference has only names and indexes, as in $.lines[0].item")
	}
	return token{text[:n], offset, &expr{op: opReference, text: text[:n], offset: offset, path: path}}, nil
}

func scanNumber(text string, offset int) (token, *Fault) {
	n := 1
	for n < len(text) && (isWordByte(text[n]) || text[n] == '.' || text[n-1]|0x20 == 'e' && (text[n] == '-' || text[n] == '+')) {
		n++
	}
	digits := text[:n]
	if problem := jsonx.NumberProblem(digits); problem != "" && json.Valid([]byte(digits)) {
		return token{}, faultf(Syntax, offset, "%s %s", jsonx.Quote(digits), problem)
	}
	if !json.Valid([]byte(digits)) {
		return token{}, faultf(Syntax, offset, "%s is not a number; write one such as 10 or -3.5, or put it in quotes", jsonx.Quote(digits))
	}
	return literal(digits, offset, json.Number(digits)), nil
}

func scanString(text string, offset int) (token, *Fault) {
	var value []byte
	quote, rest := text[0], text[1:]
	for rest != "" && rest[0] != quote {
		if strings.HasPrefix(rest, `\'`) || strings.HasPrefix(rest, `\"`) {
			value, rest = append(value, rest[1]), rest[2:]
			continue
		}
		r, _, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			return token{}, faultf(Syntax, offset+len(text)-len(rest), `this escape is not known; write \\ for a backslash`)
		}
		value, rest = utf8.AppendRune(value, r), tail
	}
	if rest == "" {
		return token{}, faultf(Syntax, offset, "this string has no closing %c", quote)
	}
	return literal(text[:len(text)-len(rest)+1], offset, string(value)), nil
}
