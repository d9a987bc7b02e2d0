package dsl

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/nilscript-go/nilscript/dsl/guard"
	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A Code is the standard's name for a sort of fault. It starts with the pass that finds it.
type Code string

// The codes.
const (
	CodeSchema             Code = "V1_SCHEMA"               // the text is outside the language, or past a limit
	CodeDanglingRef        Code = "V2_DANGLING_REF"         // a step is named that is not there, or is in another flow
	CodeCycle              Code = "V3_CYCLE"                // a step leads back to itself
	CodeUnknownSkill       Code = "V4_UNKNOWN_SKILL"        // there is no such skill, or it is not the verb's
	CodeUnknownVerb        Code = "V4_UNKNOWN_VERB"         // there is no such verb for this type of step
	CodeScopeDenied        Code = "V4_SCOPE_DENIED"         // the grant does not cover the verb or the workspace
	CodeDeprecatedVerb     Code = "V4_DEPRECATED_VERB"      // only a warning
	CodeArgMissing         Code = "V5_ARG_MISSING"          // a required arg, or a part of the input, is absent
	CodeArgType            Code = "V5_ARG_TYPE"             // an arg or an operand does not fit
	CodeNestDepth          Code = "V5_NEST_DEPTH"           // an arg or a reference goes too deep
	CodeOutputFieldUnknown Code = "V5_OUTPUT_FIELD_UNKNOWN" // a reference names what the output lacks
	CodePathShapeMismatch  Code = "V5_PATH_SHAPE_MISMATCH"  // a reference takes a list for an object, or the like
	CodeForwardRef         Code = "V6_FORWARD_REF"          // a reference reads what may not be there yet
	CodeUnreachable        Code = "V6_UNREACHABLE"          // nothing leads to a step
)

// A Fault is something wrong with a plan.
type Fault struct {
	Code    Code
	Message string

	// At is the offset in the file of what is at fault. If that is a string, Into
	// is how many bytes into its content.
	At, Into int

	// Written is a name that is not known, and Known those that could stand there.
	Written string
	Known   []string
}

// Faultf returns a fault with a formatted message.
func Faultf(code Code, at int, format string, args ...any) *Fault {
	return &Fault{Code: code, At: at, Message: fmt.Sprintf(format, args...)}
}

// Among notes the name that is not known, and those that are. It returns f.
func (f *Fault) Among(written string, known []string) *Fault {
	f.Written, f.Known = written, known
	return f
}

func (f *Fault) String() string { return string(f.Code) + ": " + f.Message }

// A Position is where a fault is, for a person and for a program.
type Position struct {
	// Line and Column count from 1, the column in characters.
	Line, Column int

	// Path is such as pipeline[2].args.name, and Node the id of the step there, if any.
	Path, Node string
}

// Locate sorts the faults into the order of the text, and returns their positions.
func (p *Plan) Locate(faults []*Fault) []Position {
	slices.SortStableFunc(faults, func(a, b *Fault) int { return cmp.Or(a.At-b.At, a.Into-b.Into) })
	positions := make([]Position, len(faults))
	line, column, passed := 1, 1, 0
	for i, fault := range faults {
		offset := max(passed, p.offsetOf(fault))
		between := p.file[passed:offset]
		if last := strings.LastIndexByte(between, '\n'); last >= 0 {
			line, column, between = line+strings.Count(between, "\n"), 1, between[last+1:]
		}
		column, passed = column+utf8.RuneCountInString(between), offset
		positions[i] = Position{Line: line, Column: column}
		positions[i].Path, positions[i].Node = p.pathTo(fault.At)
	}
	return positions
}

// offsetOf follows Into through the escapes of a string as it was written.
func (p *Plan) offsetOf(f *Fault) int {
	if f.Into == 0 {
		return f.At
	}
	offset := f.At + len(`"`)
	for left := f.Into; left > 0; {
		written, meant := 1, 1
		if strings.HasPrefix(p.file[offset:], `\u`) {
			code, _ := strconv.ParseUint(p.file[offset+2:offset+6], 16, 16) // the decoder has accepted it
			if written, meant = 6, utf8.RuneLen(rune(code)); utf16.IsSurrogate(rune(code)) {
				meant = 2 // half of four bytes
			}
		} else if p.file[offset] == '\\' {
			written = 2
		}
		offset, left = offset+written, left-meant
	}
	return offset
}

func (p *Plan) pathTo(offset int) (path, node string) {
	for v := &p.root; offset > v.At; {
		i, exact := slices.BinarySearchFunc(v.Inside, offset, func(v Value, offset int) int { return cmp.Or(v.NameAt, v.At) - offset })
		if !exact {
			i--
		}
		switch {
		case i < 0:
			return path, node
		case v.Kind == guard.List:
			path = jsonx.Item(path, i)
		default:
			path = jsonx.Member(path, v.Inside[i].Name)
		}
		v = &v.Inside[i]
		if id := v.Member("id"); id != nil && slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.At == id.At }) {
			node = id.Text
		}
	}
	return path, node
}
