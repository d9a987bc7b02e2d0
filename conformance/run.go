package conformance

import (
	"cmp"
	"context"
	"testing"

	"github.com/nilscript-go/nilscript/conformance/checklist"
)

type (
	// A Backend is a vendor's store and verbs, with samples and a view of its records.
	Backend = checklist.Backend

	// A Sample is a write that the backend accepts.
	Sample = checklist.Sample

	// A Record is one of the backend's own, such as a row.
	Record = checklist.Record

	// A Report is the standard's implementation report.
	Report = checklist.Report
)

// Run tries each assertion as a subtest, such as http/ENV-1. One that fails
// fails the test, and one that could not be exercised is skipped with the reason.
//
// In the report an assertion passes only if it did over both bindings. The
// report's Implementation is the name in the backend's Config.
func Run(t *testing.T, b Backend) *Report {
	t.Helper()
	report := checklist.NewReport(cmp.Or(b.Config.Name, "unnamed"), checklist.InProcess, checklist.HTTP)
	for _, binding := range report.Bindings {
		results := map[string]checklist.Result{}
		t.Run(string(binding), func(t *testing.T) { report.Unsampled = runOver(t, b, binding, results) })
		for _, a := range checklist.Assertions() {
			result, ran := results[a.ID]
			if !ran {
				result = checklist.Result{Assertion: a, Status: checklist.NotExercised, Reason: "Its subtest was not run."}
			}
			report.Add(result)
		}
	}
	return report
}

func runOver(t *testing.T, b Backend, binding checklist.Binding, results map[string]checklist.Result) (unsampled []string) {
	target, err := checklist.Start(t.Context(), b, binding)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := target.Close(context.WithoutCancel(t.Context())); err != nil {
			t.Error(err)
		}
	})
	for _, a := range checklist.Assertions() {
		t.Run(a.ID, func(t *testing.T) {
			r := target.Check(t.Context(), a)
			switch results[a.ID] = r; r.Status {
			case checklist.Fail:
				t.Errorf("%s.\n%s", a.Claim, r.Account())
			case checklist.NotExercised:
				t.Skipf("n/a: %s", r.Account())
			default:
				t.Log(r.Account())
			}
		})
	}
	return target.Unsampled()
}
