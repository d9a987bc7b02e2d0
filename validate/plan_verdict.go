package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/internal/jsonx"
)

// A Verdict says whether a plan is admitted, and all that is wrong with it.
// Its JSON is the standard's, and is what a model needs to repair its plan.
type Verdict struct {
	// Result is "OK" or "FAIL".
	Result string `json:"result"`

	// Diagnostics are in the order of the text. There are at most [MaxDiagnostics].
	Diagnostics []Diagnostic `json:"diagnostics"`

	// Plan is nil unless the plan is admitted.
	Plan *dsl.Plan `json:"-"`

	// File is the text that the lines and columns are counted in.
	File string `json:"-"`
}

// MaxDiagnostics is the most that a verdict lists. If there were more, the last says so.
const MaxDiagnostics = 500

// A Diagnostic is one fault of a plan.
type Diagnostic struct {
	Code dsl.Code `json:"code"`

	// Severity is "ERROR", which rejects the plan, or "WARNING".
	Severity string `json:"severity"`

	// Location is a path such as pipeline[2].args.name, and Node the step there, if any.
	Location string `json:"location"`
	Node     string `json:"node"`

	Message string `json:"message"`

	// Line and Column count from 1, the column in characters.
	Line   int `json:"line"`
	Column int `json:"column"`
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%d:%d: %s %s: %s", d.Line, d.Column, strings.ToLower(d.Severity), d.Code, d.Message)
}

// Err returns nil if the plan is admitted, and else a [*RejectedError].
func (v Verdict) Err() error {
	if v.Result == "OK" {
		return nil
	}
	return &RejectedError{v}
}

// A RejectedError means that a plan was not admitted, and so none of it ran.
// Give its diagnostics to whoever wrote the plan.
type RejectedError struct{ Verdict }

func (e *RejectedError) Error() string {
	lines := make([]string, len(e.Diagnostics))
	for i, d := range e.Diagnostics {
		lines[i] = d.String()
	}
	return "the plan is rejected: " + some(lines, "; ")
}

func isError(f *dsl.Fault) bool { return f.Code != dsl.CodeDeprecatedVerb }

func verdictOf(plan *dsl.Plan, faults []*dsl.Fault) Verdict {
	v := Verdict{Result: "OK", Diagnostics: []Diagnostic{}, Plan: plan, File: plan.File()}
	if slices.ContainsFunc(faults, isError) {
		v.Result, v.Plan = "FAIL", nil
	}
	if len(faults) > MaxDiagnostics {
		faults = append(faults[:MaxDiagnostics-1], dsl.Faultf(faults[len(faults)-1].Code, len(v.File), "there are more faults, which are not listed"))
	}
	for i, at := range plan.Locate(faults) {
		d := Diagnostic{faults[i].Code, "WARNING", at.Path, at.Node, faults[i].Message + advice(faults[i]), at.Line, at.Column}
		if isError(faults[i]) {
			d.Severity = "ERROR"
		}
		v.Diagnostics = append(v.Diagnostics, d)
	}
	return v
}

// advice names what was probably meant, or else what could stand there.
func advice(f *dsl.Fault) string {
	if len(f.Known) == 0 {
		return ""
	}
	if meant, ok := nearest(f.Written, f.Known); ok && !differInNumber(f.Written, meant) {
		return fmt.Sprintf("; did you mean %s?", jsonx.Quote(meant))
	}
	quoted := make([]string, len(f.Known))
	for i, name := range f.Known[:min(len(f.Known), maxListed)] {
		quoted[i] = jsonx.Quote(name)
	}
	return "; use one of " + some(quoted, ", ")
}

// differInNumber reports whether two names are like step_4 and step_5: near, and no hint.
func differInNumber(a, b string) bool {
	const digits = "0123456789"
	return strings.TrimRight(a, digits) == strings.TrimRight(b, digits)
}
