package nilwire

import (
	"fmt"
	"slices"
)

// A Code says why a sentence was refused. Another server may send codes that
// are not listed here.
type Code string

// The refusal codes.
const (
	CodeMalformed           Code = "MALFORMED"            // the sentence is not NIL
	CodeUnknownPerformative Code = "UNKNOWN_PERFORMATIVE" // or is one that a speaker cannot send
	CodeUnknownVerb         Code = "UNKNOWN_VERB"         // the system has no such verb
	CodeScopeDenied         Code = "SCOPE_DENIED"         // wrong audience, grant or workspace
	CodeCapabilityDenied    Code = "CAPABILITY_DENIED"    // the workspace is not entitled to the verb
	CodePolicyDenied        Code = "POLICY_DENIED"        // the grant or a rule does not allow it
	CodeInvalidArgs         Code = "INVALID_ARGS"         // repair Field and try again
	CodeUnresolved          Code = "UNRESOLVED"           // a hint matches no record
	CodeAmbiguous           Code = "AMBIGUOUS"            // a hint matches several; see Candidates
	CodeBudgetExhausted     Code = "BUDGET_EXHAUSTED"     // no action or money budget has room
	CodeQuotaExhausted      Code = "QUOTA_EXHAUSTED"      // a named quota has no room
	CodeSuspended           Code = "SUSPENDED"            // the owner has suspended or revoked the grant
	CodeExpired             Code = "EXPIRED"              // the grant or the proposal is gone
	CodeRateLimited         Code = "RATE_LIMITED"         // try again later
	CodeUpstreamUnavailable Code = "UPSTREAM_UNAVAILABLE" // the backend failed and nothing changed
	CodeIrreversible        Code = "IRREVERSIBLE"         // the effect has no undo
	CodeCompensationExpired Code = "COMPENSATION_EXPIRED" // the token is unknown or too old
	CodePreconditionFailed  Code = "PRECONDITION_FAILED"  // the records do not allow it, or have changed
)

// Retriable reports whether the same sentence may succeed a little later.
func (c Code) Retriable() bool { return c == CodeRateLimited || c == CodeUpstreamUnavailable }

// MaxCandidates is the most candidates that a refusal offers.
const MaxCandidates = 8

// A Refusal is the system declining a sentence, with what the speaker needs to
// repair it or to ask a person.
//
// In an answer it is a value. It is also an error, so that a verb or a decoder
// can return one.
type Refusal struct {
	Code    Code   `json:"code"`
	Message string `json:"message,omitempty"`

	// Field is the arg at fault, as a path such as lines[17].item.
	Field string `json:"field,omitempty"`

	// Candidates are the records that a hint could mean.
	Candidates []Candidate `json:"candidates,omitempty"`
}

// A Candidate is a record that a speaker may choose by its id.
type Candidate struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Source string `json:"source,omitempty"`
}

// Refuse returns a refusal with a formatted message.
func Refuse(code Code, format string, args ...any) *Refusal {
	return &Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
}

// At returns a copy of the refusal that names the field at fault.
func (r *Refusal) At(field string) *Refusal {
	return &Refusal{Code: r.Code, Message: r.Message, Field: field, Candidates: slices.Clone(r.Candidates)}
}

func (r *Refusal) Error() string { return string(r.Code) + ": " + r.Message }
