package validate_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl"
	"github.com/nilscript-go/nilscript/internal/standard"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/validate"
)

func standardCatalogs(t testing.TB) []nilwire.Catalog {
	catalogs, err := validate.ReadCatalogs(standard.Read(t, "standard/dsl/context.json"))
	require.NoError(t, err)
	return catalogs
}

func codesOf(v validate.Verdict) (codes []dsl.Code) {
	for _, d := range v.Diagnostics {
		codes = append(codes, d.Code)
	}
	return codes
}

func TestTheStandardsCorpusGetsItsVerdictsAndCodes(t *testing.T) {
	var manifest struct {
		Cases map[string]struct {
			Result string
			Codes  []dsl.Code
		}
	}
	require.NoError(t, json.Unmarshal(standard.Read(t, "standard/dsl/manifest.json"), &manifest))
	files, err := filepath.Glob(standard.Path(t, "standard/dsl/*valid/*.json"))
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(files), len(manifest.Cases))

	var plans validate.Plans
	catalogs := standardCatalogs(t)
	for _, file := range files {
		name := filepath.Base(filepath.Dir(file)) + "/" + filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			want, listed := manifest.Cases[name]
			if !listed {
				require.True(t, strings.HasPrefix(name, "valid/"))
				want.Result = "OK"
			}
			verdict := plans.Check(standard.Read(t, "standard/dsl/"+name), nil, catalogs...)
			assert.Equal(t, want.Result, verdict.Result, verdict.Diagnostics)
			assert.Subset(t, codesOf(verdict), want.Codes, verdict.Diagnostics)
		})
	}
}

func TestPlansThatBreakACarelessValidatorGetTheirOneFault(t *testing.T) {
	want := map[string]dsl.Code{
		"v01": dsl.CodeForwardRef, "v02": dsl.CodeForwardRef, "v04": dsl.CodeDanglingRef, "v05": dsl.CodeSchema,
		"v07": dsl.CodeScopeDenied, "v09": dsl.CodeForwardRef, "v10": dsl.CodeOutputFieldUnknown, "v12": dsl.CodeDanglingRef,
		"v14": dsl.CodeNestDepth, "v15": dsl.CodeSchema, "v18": dsl.CodeSchema,
	}
	files, err := filepath.Glob(standard.Path(t, "cases/plans/*.json"))
	require.NoError(t, err)
	require.Greater(t, len(files), len(want))

	var plans validate.Plans
	catalogs := standardCatalogs(t)
	for _, file := range files {
		name := filepath.Base(file)
		t.Run(name, func(t *testing.T) {
			verdict := plans.Check(standard.Read(t, "cases/plans/"+name), nil, catalogs...)
			if code, fails := want[name[:3]]; fails {
				assert.Equal(t, []dsl.Code{code}, codesOf(verdict), verdict.Diagnostics)
				assert.Nil(t, verdict.Plan)
			} else {
				assert.Empty(t, verdict.Diagnostics)
				assert.NoError(t, verdict.Err())
			}
		})
	}
}

func TestTheOverviewsExcerptLacksOnlyItsLastStep(t *testing.T) {
	overview := string(standard.Read(t, "seeds/001_0fb19352a8b03379.txt"))
	excerpt := overview[strings.Index(overview, "{\n\"wosool\"") : strings.Index(overview, "}eval")+1]
	verdict := new(validate.Plans).Check([]byte(excerpt), nil, nilwire.Catalog{Workspace: "ws_demo", Verbs: []nilwire.VerbInfo{
		{Name: "commerce.create_purchase_order", Skill: "product", Granted: true},
		{Name: "commerce.product", Read: true, Granted: true},
	}})
	assert.Equal(t, []dsl.Code{dsl.CodeDanglingRef, dsl.CodeDanglingRef}, codesOf(verdict))
}
