package guard

import (
	"strconv"
	"strings"
)

// A Path selects one value inside another. It is written $.lines[0].item.
type Path []Step

// A Step of a path is a member's name or, if Name is empty, an item's index.
type Step struct {
	Name  string
	Index int
}

const maxIndexDigits = 9

// ScanPath reads the longest path at the start of text, and returns how many
// bytes it took. That is 0 if text does not start with one.
func ScanPath(text string) (path Path, length int) {
	if !strings.HasPrefix(text, "$.") {
		return nil, 0
	}
	path, length = make(Path, 0, 4), len("$")
	for {
		step, size := scanStep(text[length:])
		switch {
		case size > 0:
			path, length = append(path, step), length+size
		case len(path) == 0:
			return nil, 0
		default:
			return path, length
		}
	}
}

func scanStep(text string) (_ Step, length int) {
	if rest, ok := strings.CutPrefix(text, "."); ok {
		if name := scanName(rest); name != "" {
			return Step{Name: name}, 1 + len(name)
		}
	}
	if rest, ok := strings.CutPrefix(text, "["); ok {
		n := span(rest, isDigit)
		if n > 0 && n <= maxIndexDigits && strings.HasPrefix(rest[n:], "]") {
			index, _ := strconv.Atoi(rest[:n]) // a few digits
			return Step{Index: index}, n + 2
		}
	}
	return Step{}, 0
}

func scanName(text string) string {
	if text == "" || isDigit(text[0]) {
		return ""
	}
	return text[:span(text, isWordByte)]
}

func span(text string, in func(byte) bool) (n int) {
	for n < len(text) && in(text[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool { return c == '_' || isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }

// Find returns the value that the path selects inside root, if there is one.
func (p Path) Find(root any) (value any, found bool) {
	value = root
	for _, step := range p {
		switch container := value.(type) {
		case map[string]any:
			if value, found = container[step.Name]; !found || step.Name == "" {
				return nil, false
			}
		case []any:
			if step.Name != "" || step.Index >= len(container) {
				return nil, false
			}
			value = container[step.Index]
		default:
			return nil, false
		}
	}
	return value, true
}

func (p Path) String() string {
	text := []byte("$")
	for _, step := range p {
		if step.Name != "" {
			text = append(append(text, '.'), step.Name...)
		} else {
			text = append(strconv.AppendInt(append(text, '['), int64(step.Index), 10), ']')
		}
	}
	return string(text)
}
