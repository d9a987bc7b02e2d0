package effect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/internal/jsonx"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
)

// A Failure is a callback's refusal or error, after which nothing has changed.
type Failure struct {
	// Refusal is what the agent is told.
	Refusal *nilwire.Refusal

	// Cause is the redacted error, if the verb did not mean to refuse.
	Cause string
}

// NewUnavailable returns a retryable failure that no verb caused.
func NewUnavailable(format string, args ...any) *Failure {
	return &Failure{Refusal: nilwire.Refuse(nilwire.CodeUpstreamUnavailable, format, args...)}
}

// NewFailure classifies a callback's error, and logs it unless it is a refusal.
// It uses only the verb, ids, args and facts of p.
func (r *Runner) NewFailure(ctx context.Context, p *proposal.Proposal, err error) *Failure {
	refusal := extractRefusal(err)
	if refusal == nil {
		refusal = extractRefusal(r.mapError(err))
	}
	if refusal == nil {
		failure := NewUnavailable("the backend could not carry out %s, and nothing changed; try again later", p.Verb)
		failure.Cause = r.logError(ctx, slog.LevelError, "nilscript: a verb failed", p, err)
		return failure
	}
	if _, fromRecheck := errors.AsType[recheckError](err); fromRecheck && !refusal.Code.Retriable() {
		// Whatever code the verb gave, the records are no longer as they were previewed.
		refusal = &nilwire.Refusal{Code: nilwire.CodePreconditionFailed, Message: refusal.Message, Field: refusal.Field}
	}
	return &Failure{Refusal: refusal}
}

// mapError applies Config.MapError. If that panics, the result is not a refusal.
func (r *Runner) mapError(err error) (mapped error) {
	if r.MapError == nil {
		return nil
	}
	defer RecoverPanic("Config.MapError", &mapped)
	return r.MapError(err)
}

// logError logs err without the values of p, and returns that text.
func (r *Runner) logError(ctx context.Context, level slog.Level, message string, p *proposal.Proposal, err error) string {
	text := Redact(err, p.Args, p.Facts, p.Modification)
	r.Logger.Log(ctx, level, message, "verb", p.Verb, "proposal", p.ID, "trace", p.Trace, "error", text)
	return text
}

// extractRefusal returns the refusal in err, in a form that the wire allows, or nil.
func extractRefusal(err error) *nilwire.Refusal {
	original, _ := errors.AsType[*nilwire.Refusal](err)
	if original == nil {
		return nil
	}
	r := original.At(original.Field) // a copy
	r.Candidates = r.Candidates[:min(len(r.Candidates), nilwire.MaxCandidates)]
	switch r.Code {
	case nilwire.CodeInvalidArgs, nilwire.CodePolicyDenied, nilwire.CodeCapabilityDenied, nilwire.CodeUnresolved,
		nilwire.CodeUpstreamUnavailable, nilwire.CodeRateLimited:
	case nilwire.CodeAmbiguous:
		if len(r.Candidates) == 0 {
			r.Code = nilwire.CodeUnresolved
		}
	default: // the other codes are about the grant or the sentence, which a verb does not check
		r.Code = nilwire.CodePreconditionFailed
	}
	return r
}

// Redact returns the text of err without any value from documents, since drivers and
// gateways often quote their input.
func Redact(err error, documents ...json.RawMessage) string {
	var values []string
	for _, document := range documents {
		tree, _ := jsonx.Tree(document) // an absent document has no values
		values = appendValues(values, tree)
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range values {
		escaped := jsonx.Quote(value)
		pairs = append(pairs, value, "[redacted]", escaped[1:len(escaped)-1], "[redacted]")
	}
	return strings.NewReplacer(pairs...).Replace(fmt.Sprint(err)) // Sprint recovers from a nil pointer's Error method
}

func appendValues(values []string, tree any) []string {
	const minLength = 3 // a shorter value identifies nobody, and would match all over the message
	switch v := tree.(type) {
	case string:
		if len(v) >= minLength {
			return append(values, v)
		}
	case json.Number:
		return appendValues(values, string(v))
	case []any:
		for _, item := range v {
			values = appendValues(values, item)
		}
	case map[string]any:
		for _, member := range v {
			values = appendValues(values, member)
		}
	}
	return values
}
