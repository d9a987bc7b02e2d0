package verb

import (
	"errors"
	"fmt"
	"runtime/debug"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// Precondition refuses because the records do not allow the action, as when an
// order has shipped. The field is the arg concerned, such as lines[17].item, or
// empty. The agent reads the message.
func Precondition(field, format string, args ...any) error {
	return nilwire.Refuse(nilwire.CodePreconditionFailed, format, args...).At(field)
}

// Invalid refuses an arg that the agent can repair.
func Invalid(field, format string, args ...any) error {
	return nilwire.Refuse(nilwire.CodeInvalidArgs, format, args...).At(field)
}

// Denied refuses by a rule of the business, as when a client has not consented.
func Denied(field, format string, args ...any) error {
	return nilwire.Refuse(nilwire.CodePolicyDenied, format, args...).At(field)
}

// Unresolved refuses a hint that matches no record.
func Unresolved(field, format string, args ...any) error {
	return nilwire.Refuse(nilwire.CodeUnresolved, format, args...).At(field)
}

// ErrNothingChanged marks the error of an [External] effect that certainly did
// not happen, such as a refused connection. Wrap it:
//
//	return verb.Outcome{}, fmt.Errorf("%w: %w", verb.ErrNothingChanged, err)
//
// The proposal then fails and may be committed again. A refusal says the same.
// After any other error the outcome is unknown.
var ErrNothingChanged = errors.New("nothing changed")

// ErrNotFound says that there is no such record or, from [Effect.LookUp], no trace
// of the effect. From a verb's Resolve or Run it is an UNRESOLVED refusal that
// names no field, which [Unresolved] can.
var ErrNotFound = errors.New("not found")

func refuseMissing(err error) error {
	if _, refused := errors.AsType[*nilwire.Refusal](err); !refused && errors.Is(err, ErrNotFound) {
		return errNoMatch()
	}
	return err
}

// errNoMatch is the same for a record that is missing and one that is out of reach.
func errNoMatch() error { return Unresolved("", "no record matches") }

// contain, deferred, keeps a verb's panic from the host and makes it an error.
func contain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the verb panicked: %v\n%s", cause, debug.Stack())
	}
}
