package checklist

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/preview"
)

// A Status is the verdict on an assertion.
type Status string

// The statuses, as the standard spells them.
const (
	Pass         Status = "pass"
	Fail         Status = "fail"
	NotExercised Status = "n/a"
)

// A Result is what came of trying an assertion.
type Result struct {
	Assertion
	Status Status `json:"status"`

	// Reason says what failed, or why not all of the assertion was exercised.
	Reason string `json:"reason,omitempty"`

	// Evidence is what was seen to hold, whatever the status. It was seen on the
	// vendor's Verbs, on the kit's Probes, or on both.
	Evidence []string `json:"evidence,omitempty"`
	Verbs    []string `json:"verbs,omitempty"`
	Probes   bool     `json:"probes,omitempty"`

	// Operator is what whoever runs the system must publish, since no test can see it.
	Operator string `json:"operator,omitempty"`
}

// Account gives the reason and the evidence as one line, in which a system's own words stay text.
func (r Result) Account() string {
	evidence := strings.Join(r.Evidence, " ")
	switch {
	case r.Status == Fail:
		evidence = ""
	case r.Status == NotExercised && evidence != "":
		evidence = "So far: " + evidence
	}
	return visible(strings.TrimSpace(r.Reason + " " + evidence))
}

// visible keeps text on one line, with what is invisible spelt out. It is not
// being quoted, so its quotation marks need no escape.
func visible(text string) string { return unescape(preview.Visible(text)) }

var unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\“`, `“`, `\”`, `”`, `\«`, `«`, `\»`, `»`).Replace

// A Report is the standard's implementation report. Package encoding/json writes its JSON form.
type Report struct {
	// Implementation is a name and a version.
	Implementation string    `json:"implementation"`
	Contact        string    `json:"contact,omitempty"`
	Date           time.Time `json:"date"`
	Spec           string    `json:"spec"`
	Bindings       []Binding `json:"bindings"`

	// Unsampled are the write verbs that no check tried.
	Unsampled []string `json:"unsampled,omitempty"`

	Results []Result `json:"results"`
}

// NewReport returns a report with no results yet, dated now.
func NewReport(implementation string, bindings ...Binding) *Report {
	return &Report{Implementation: implementation, Date: time.Now().UTC().Truncate(time.Second), Spec: "NIL 0.1.0", Bindings: bindings}
}

// Add records a result. Of several for one assertion, as over several bindings, the worst stands.
func (r *Report) Add(result Result) {
	order := []Status{Pass, NotExercised, Fail}
	switch i := slices.IndexFunc(r.Results, func(had Result) bool { return had.ID == result.ID }); {
	case i < 0:
		r.Results = append(r.Results, result)
	case slices.Index(order, result.Status) > slices.Index(order, r.Results[i].Status):
		r.Results[i] = result
	}
}

// With returns the ids of the assertions that have a status.
func (r *Report) With(s Status) (ids []string) {
	for _, result := range r.Results {
		if result.Status == s {
			ids = append(ids, result.ID)
		}
	}
	return ids
}

// Summary counts the results, as in "67 pass, 0 fail, 2 n/a".
func (r *Report) Summary() string {
	return fmt.Sprintf("%d pass, %d fail, %d n/a", len(r.With(Pass)), len(r.With(Fail)), len(r.With(NotExercised)))
}

// Markdown returns the report for people to read.
func (r *Report) Markdown() string {
	var core, hosted Report
	for _, result := range r.Results {
		if result.Hosted() {
			hosted.Add(result)
		} else {
			core.Add(result)
		}
	}
	var b strings.Builder
	fmt.Fprintf(&b, "# NIL implementation report\n\n| | |\n|---|---|\n")
	for _, row := range [][2]string{
		{"Implementation", r.Implementation},
		{"Contact", cmp.Or(r.Contact, "none given")},
		{"Date", r.Date.Format(time.RFC3339)},
		{"Specification", r.Spec},
		{"Bindings", strings.ReplaceAll(strings.Trim(fmt.Sprint(r.Bindings), "[]"), " ", ", ")},
		{"Core", core.Summary()},
		{"Hosted (NIL-H)", hosted.Summary()},
		{"Writes with no sample", cmp.Or(strings.Join(r.Unsampled, ", "), "none in the catalog")},
		{"Examples executed", "none of the standard's six; each check makes its own exchanges"},
	} {
		fmt.Fprintf(&b, "| %s | %s |\n", row[0], cell(row[1]))
	}
	b.WriteString("\nAn assertion passes only if the kit exercised it. Methods: N tries what is forbidden, F tries what must work,\n" +
		"and I inspects. Probes are the kit's own verbs, run beside the vendor's for what is the engine's work alone.\n")
	core.table(&b, "Core")
	hosted.table(&b, "Hosted")

	b.WriteString("\n## What the operator must publish\n\n")
	for _, result := range r.Results {
		if result.Operator != "" {
			fmt.Fprintf(&b, "- **%s.** %s\n", result.ID, result.Operator)
		}
	}
	return b.String()
}

func (r *Report) table(b *strings.Builder, title string) {
	if len(r.Results) == 0 {
		return
	}
	fmt.Fprintf(b, "\n## %s\n\n| Id | Assertion | Status | Method | Evidence | Shown on |\n|---|---|---|---|---|---|\n", title)
	for _, result := range r.Results {
		on := result.Verbs
		if result.Probes {
			on = append(slices.Clip(on), "probes")
		}
		fmt.Fprintf(b, "| %s | %s (%s) | **%s** | %s | %s | %s |\n",
			result.ID, result.Claim, result.Clause, result.Status, result.Method, cell(result.Account()), cell(strings.Join(on, ", ")))
	}
}

var markdownEscapes = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "[", `\[`, "*", `\*`, "`", "\\`", "&", `\&`)

// cell keeps outside text from becoming markup, or leaving its cell.
func cell(text string) string { return markdownEscapes.Replace(visible(text)) }
