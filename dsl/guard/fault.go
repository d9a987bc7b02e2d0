package guard

import "fmt"

// A Cause is the sort of a [Fault].
type Cause uint8

// The causes.
const (
	Syntax        Cause = iota + 1 // the text is outside the grammar
	UnknownMember                  // a path names a member that the type lacks
	WrongShape                     // a path takes a list for an object, or the like
	WrongType                      // an operand is of a type that its operator does not take
	Missing                        // at run time, a path selects nothing
)

// A Fault is why a guard cannot be read or has no answer.
type Fault struct {
	Cause Cause

	// Offset is where the fault is in the guard's text, in bytes.
	Offset int

	Message string

	// Written is a name that is not known, and Known those that could stand there.
	Written string
	Known   []string
}

func (f *Fault) Error() string { return f.Message }

func faultf(cause Cause, offset int, format string, args ...any) *Fault {
	return &Fault{Cause: cause, Offset: offset, Message: fmt.Sprintf(format, args...)}
}
