package runtest

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/standard"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/validate"
)

// A Run takes a request to its end. It approves whatever the run waits for.
type Run func(run.Request) (run.Report, error)

// An outcome is what a plan must come to. The order of writes is checked by each runner's own tests.
type outcome struct {
	status  run.Status
	writes  string
	notices []string
	effects int
}

const third = "create $.step_1.output.clients[0].name" // a client's name, which is data

var outcomes = map[string]outcome{
	"cases/plans/r01": {run.Completed, "create Amal, create Badr, " + third, nil, 3},
	"cases/plans/r02": {run.Failed, "", nil, 0},
	"cases/plans/r03": {run.Compensated, "create item1, create item3, delete item3, delete item1", nil, 0},
	"cases/plans/r04": {run.Completed, "", []string{"handled"}, 0},
	"cases/plans/r05": {run.Compensated, "create item1, delete item1", nil, 0},
	"cases/plans/r06": {run.Compensated, "create item1, delete item1", nil, 0},
	"cases/plans/r07": {run.Completed, "create item1", []string{"state is executed now"}, 1},
	"cases/plans/r08": {run.Completed, "", []string{"none"}, 0},
	"cases/plans/r09": {run.Completed, "create Amal, create Amal, create Badr, create Badr, " + third + ", " + third, nil, 6},
	"cases/plans/r10": {run.Completed, "create item1", []string{"done"}, 1},
	"cases/plans/v19": {run.Completed, "", []string{"done"}, 0},

	"standard/dsl/valid/01": {run.Completed, "create قميص قطن", nil, 1},
	"standard/dsl/valid/02": {run.Failed, "create بنطلون", nil, 1},
	"standard/dsl/valid/03": {run.Failed, "", nil, 0},
	"standard/dsl/valid/04": {run.Completed, "refund 123", []string{"تم تنفيذ الاسترجاع."}, 1},
	"standard/dsl/valid/05": {run.Completed, "mark c1, mark c2", []string{"خلصت التحديث."}, 2},
	"standard/dsl/valid/06": {run.Completed, "invoice c1", nil, 1},
	"standard/dsl/valid/07": {run.Completed, "mark 1024", nil, 1},
	"standard/dsl/valid/08": {run.Completed, "create قميص قطن", nil, 1},
}

func sharedPlans(t *testing.T) (names []string) {
	for _, folder := range []string{"cases/plans", "standard/dsl/valid", "standard/dsl/invalid"} {
		files, err := filepath.Glob(standard.Path(t, folder+"/*.json"))
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range files {
			names = append(names, folder+"/"+filepath.Base(file))
		}
	}
	return names
}

func outcomeOf(name string) (outcome, bool) {
	key, _, _ := strings.Cut(name, "-")
	want, runs := outcomes[key]
	return want, runs
}

// Outcomes runs each shared plan that is admitted, in a world of its own.
func Outcomes(t *testing.T, setUp func(*testing.T) (*World, Run)) {
	for _, name := range sharedPlans(t) {
		want, runs := outcomeOf(name)
		if !runs {
			continue
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			w, finish := setUp(t)
			report, err := finish(Request("", standard.Read(t, name)))
			require.NoError(t, err)
			assert.Equal(t, want.status, report.Status, Trace(report.Steps))
			assert.ElementsMatch(t, slices.DeleteFunc(strings.Split(want.writes, ", "), func(s string) bool { return s == "" }), w.Writes())
			assert.Equal(t, want.notices, w.Notices())
			assert.Len(t, report.Effects, want.effects)
			assert.Empty(t, report.Unsettled)
		})
	}
}

// described is a speaker that has a catalog and nothing else: any sentence panics.
type described struct {
	nilwire.Speaker
	catalog nilwire.Catalog
}

func (d described) Catalog(context.Context) (nilwire.Catalog, error) { return d.catalog, nil }

// Rejections starts each shared plan that has a fault, with the standard's own
// catalogs, and wants the validator's verdict back in place of a run.
func Rejections(t *testing.T, setUp func(*testing.T, run.Speakers) Run) {
	catalogs, err := validate.ReadCatalogs(standard.Read(t, "standard/dsl/context.json"))
	require.NoError(t, err)
	finish := setUp(t, func(_ context.Context, workspace, _ string) (nilwire.Speaker, error) {
		return described{catalog: catalogs[slices.IndexFunc(catalogs, func(c nilwire.Catalog) bool { return c.Workspace == workspace })]}, nil
	})
	for _, name := range sharedPlans(t) {
		if _, runs := outcomeOf(name); runs {
			continue
		}
		request := Request("", standard.Read(t, name))
		var named struct{ Workspace string }
		require.NoError(t, json.Unmarshal(request.Plan, &named))
		request.Workspace = named.Workspace

		_, err := finish(request)
		rejected, ok := errors.AsType[*validate.RejectedError](err)
		require.True(t, ok, "%s: %v", name, err)
		assert.Equal(t, new(validate.Plans).Check(request.Plan, nil, catalogs...).Diagnostics, rejected.Diagnostics, name)
	}
}
