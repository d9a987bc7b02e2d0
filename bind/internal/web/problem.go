package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
)

// ProblemType is the media type of a [Problem].
const ProblemType = "application/problem+json"

// A Problem is a fault of the transport, as RFC 9457 writes it.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail,omitempty"`

	// Code and Field are those of the refusal, if the problem stands for one.
	Code  nilwire.Code `json:"code,omitempty"`
	Field string       `json:"field,omitempty"`

	// Cause tells the reasons for a 503 apart.
	Cause string `json:"cause,omitempty"`
}

const (
	causeClosed = "closed"
	causeClock  = "clock"
)

// Fail returns a problem with a formatted detail.
func Fail(status int, format string, args ...any) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)}
}

// Refused returns the problem that carries a refusal.
func Refused(status int, r *nilwire.Refusal) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Detail: r.Message, Code: r.Code, Field: r.Field}
}

// Malformed returns the problem of a request that cannot be understood.
func Malformed(field, format string, args ...any) *Problem {
	return Refused(http.StatusBadRequest, nilwire.Refuse(nilwire.CodeMalformed, format, args...).At(field))
}

// Refusal returns the refusal that the problem carries, or nil.
func (p *Problem) Refusal() *nilwire.Refusal {
	if p.Code == "" {
		return nil
	}
	return &nilwire.Refusal{Code: p.Code, Message: p.Detail, Field: p.Field}
}

// Error quotes the detail, which may be another server's.
func (p *Problem) Error() string {
	status := fmt.Sprintf("HTTP %d %s", p.Status, http.StatusText(p.Status))
	if p.Detail == "" {
		return status
	}
	return fmt.Sprintf("%s: %.300q", status, p.Detail)
}

// Unwrap returns the engine's error that the problem stands for, if any.
func (p *Problem) Unwrap() error {
	switch {
	case p.Status == http.StatusUnauthorized:
		return system.ErrUnauthenticated
	case p.Status == http.StatusServiceUnavailable && p.Cause == causeClosed:
		return system.ErrClosed
	case p.Status == http.StatusServiceUnavailable && p.Cause == causeClock:
		return system.ErrClock
	default:
		return nil
	}
}

// Explain returns what a caller may be told of an error. The text of a failure
// of the infrastructure goes to the log, and no further.
func Explain(ctx context.Context, log *slog.Logger, route string, err error) *Problem {
	switch {
	case errors.Is(err, system.ErrUnauthenticated):
		return Fail(http.StatusUnauthorized, "the credential is missing or not valid")
	case errors.Is(err, system.ErrClosed):
		return unavailable(causeClosed, "the system is shutting down")
	case errors.Is(err, system.ErrClock):
		return unavailable(causeClock, "the system cannot trust its clock")
	case ctx.Err() == nil: // or else the caller has hung up, which is no fault of ours
		log.ErrorContext(ctx, "nilscript: a request failed", "route", route, "error", err)
	}
	return Fail(http.StatusInternalServerError, "the system failed; a commit is safe to repeat with the same key")
}

func unavailable(cause, why string) *Problem {
	p := Fail(http.StatusServiceUnavailable, "%s, and nothing was done; try again", why)
	p.Cause = cause
	return p
}
