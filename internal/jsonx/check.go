package jsonx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The limits on any JSON text that comes from outside.
const (
	MaxBytes       = 1 << 20
	MaxDepth       = 32
	MaxNumberChars = 64
	MaxExponent    = 64
	MaxKeyBytes    = 256
)

// A Fault is something wrong with a JSON text, and where.
type Fault struct {
	Path    string // such as lines[17].item; empty for the whole text
	Offset  int    // in bytes
	Problem string // reads on from the path: "must be a string"
}

func (f *Fault) Error() string {
	if f.Path == "" {
		return "the text " + f.Problem
	}
	return f.Path + " " + f.Problem
}

// Check reports the first way in which data is not exactly one JSON value,
// in UTF-8, with no duplicate key and within the limits.
// The value is taken to stand inside depth containers already.
func Check(data []byte, depth int) *Fault {
	if len(data) > MaxBytes {
		return &Fault{Problem: "is over the size limit of 1 MiB"}
	}
	dec := newDecoder(data)
	defer dec.free()
	for {
		problem, err := checkToken(&dec.Decoder, depth)
		if err != nil {
			return syntaxFault(err, len(data))
		}
		if problem != "" {
			return &Fault{Path: pathOf(dec.StackPointer()), Offset: int(dec.InputOffset()), Problem: problem}
		}
		if dec.StackDepth() == 0 {
			break
		}
	}
	if rest := bytes.TrimLeft(data[dec.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return &Fault{Offset: len(data) - len(rest), Problem: "goes on after the end of the JSON value"}
	}
	return nil
}

func checkToken(dec *jsontext.Decoder, depth int) (problem string, err error) {
	switch dec.PeekKind() {
	case jsontext.KindNumber:
		number, err := dec.ReadValue()
		return NumberProblem(string(number)), err
	case jsontext.KindString:
		quoted, err := dec.ReadValue()
		container, count := dec.StackIndex(dec.StackDepth())
		isKey := container == jsontext.KindBeginObject && count%2 == 1
		if isKey && len(quoted) > MaxKeyBytes && len(unquote(quoted)) > MaxKeyBytes {
			return fmt.Sprintf("is a key over the limit of %d bytes", MaxKeyBytes), err
		}
		return "", err
	default:
		_, err := dec.ReadToken()
		if depth+dec.StackDepth() > MaxDepth {
			return fmt.Sprintf("is nested past the limit of %d levels", MaxDepth), err
		}
		return "", err
	}
}

// NumberProblem says which limit a number breaks, or nothing.
// Past these limits, exact arithmetic on it could take unbounded time.
func NumberProblem(number string) string {
	if len(number) > MaxNumberChars {
		return fmt.Sprintf("is a number over the limit of %d characters", MaxNumberChars)
	}
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		if exponent, err := strconv.Atoi(number[e+1:]); err != nil || exponent > MaxExponent || exponent < -MaxExponent {
			return fmt.Sprintf("has an exponent past the limit of ±%d", MaxExponent)
		}
	}
	return ""
}

func syntaxFault(err error, size int) *Fault {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return &Fault{Problem: "is empty"}
	case !ok || errors.Is(err, io.ErrUnexpectedEOF):
		return &Fault{Offset: size, Problem: "is cut short: the JSON value does not end"}
	case errors.Is(err, jsontext.ErrDuplicateName):
		return &Fault{Path: pathOf(syntax.JSONPointer), Offset: int(syntax.ByteOffset), Problem: "is given twice"}
	default:
		return &Fault{Path: pathOf(syntax.JSONPointer), Offset: int(syntax.ByteOffset), Problem: "is not valid JSON: " + syntax.Err.Error()}
	}
}

func unquote(quoted []byte) string {
	text, _ := jsontext.AppendUnquote(nil, quoted) // callers pass what a decoder has accepted
	return string(text)
}
