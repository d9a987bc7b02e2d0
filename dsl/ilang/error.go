package ilang

import (
	"errors"
	"fmt"
	"strings"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Code is one of the specification's errors. I-Lang has none for the gate, so a
// step that the engine stops has the engine's refusal code, such as
// POLICY_DENIED, or one of the last three here.
type Code string

// The codes.
const (
	EntityNotFound    Code = "E200"
	UnsupportedEntity Code = "E201"
	Syntax            Code = "E300"
	TypeMismatch      Code = "E301"
	InvalidModifier   Code = "E302"
	InvalidValue      Code = "E303"
	UnknownVerb       Code = "E304"
	UnknownAlias      Code = "E305"
	CapacityExceeded  Code = "E401"
	Timeout           Code = "E402"
	Unavailable       Code = "E500"
	Ambiguous         Code = "E501"
	UnsupportedFormat Code = "E502"

	Rejected Code = "REJECTED" // the owner said no
	Expired  Code = "EXPIRED"  // nobody decided in time
	Failed   Code = "FAILED"   // the effect ran and did not succeed
)

// An Error says why a chain cannot be read, may not run, or stopped.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`

	// Line and Column count from 1, the column in characters.
	Line   int `json:"line,omitzero"`
	Column int `json:"column,omitzero"`
}

// Errorf returns an error with no position. A runner adds that of the step.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s", e.Code, e.Message)
	}
	return fmt.Sprintf("line %d, column %d: %s: %s", e.Line, e.Column, e.Code, e.Message)
}

// blame gives an error the step's position, unless it has one.
func (s Step) blame(err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Line == 0 {
		return &Error{e.Code, e.Message, s.Line, s.Column}
	}
	return err
}

// codeField marks a refusal that carries an Error through the engine.
const codeField = "step."

func toRefusal(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return nilwire.Refuse(nilwire.CodePreconditionFailed, "%s", e.Message).At(codeField + string(e.Code))
	}
	return err
}

// fromEngine joins the two ways in which a sentence can fail.
func fromEngine(r *nilwire.Refusal, err error) error {
	if err != nil || r == nil {
		return err
	}
	if code, ok := strings.CutPrefix(r.Field, codeField); ok {
		return Errorf(Code(code), "%s", r.Message)
	}
	return Errorf(Code(r.Code), "%s", r.Message)
}
