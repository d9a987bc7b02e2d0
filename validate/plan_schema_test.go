package validate_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/standard"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/validate"
)

func fitsPlanSchema(t *testing.T, catalog nilwire.Catalog) func(plan []byte) error {
	read := func(text []byte) any {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		require.NoError(t, err)
		return value
	}
	text, err := validate.PlanSchema(catalog)
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("nil:///plan.json", read(text)))
	schema, err := compiler.Compile("nil:///plan.json")
	require.NoError(t, err)
	return func(plan []byte) error { return schema.Validate(read(plan)) }
}

func TestThePlanSchemaOffersWhatTheGrantCanUse(t *testing.T) {
	fits := fitsPlanSchema(t, planCatalog)
	for steps, want := range map[string]bool{
		"1 order 'args':{'sku':'$.input.long_name','qty':2,'lines':[{'qty':'$.input.n'},'$.input.line']}": true,
		"1 mail 'compensate_with':{'verb':'shop.order','args':{'sku':'ab'}}":                              true,
		"1 list": true,

		"1 order 'args':{'sku':'ab','lines':[{}]}":               false,
		"1 order 'args':{'qty':2}":                               false,
		"1 action 'skill':'admin','verb':'shop.close','args':{}": false,
		"1 action 'skill':'stock','verb':'shop.mail','args':{}":  false,
		"1 query 'verb':'shop.mail'":                             false,
	} {
		assert.Equal(t, want, fits(terse(steps)) == nil, steps)
	}
	assert.NoError(t, fitsPlanSchema(t, nilwire.Catalog{Workspace: "ws_demo"})(terse("1 rest")))
}

func TestThePlanSchemaAgreesWithTheStandardsCorpus(t *testing.T) {
	fits := fitsPlanSchema(t, standardCatalogs(t)[0])
	for _, name := range []string{"01-single-action", "02-parallel-batch", "03-condition-dataflow", "04-approval-gate", "05-foreach-bounded", "06-query-output-ref"} {
		assert.NoError(t, fits(standard.Read(t, "standard/dsl/valid/"+name+".json")), name)
	}
	for _, name := range []string{"05-unknown-type", "06-missing-required-arg", "08-unknown-skill"} {
		assert.Error(t, fits(standard.Read(t, "standard/dsl/invalid/"+name+".json")), name)
	}
}

func TestThePlanBriefHasALineForEachGrantedVerb(t *testing.T) {
	assert.Equal(t, `Plans for the workspace "ws_demo" may use only these verbs. A member marked ? may be absent, and money is {"amount": "12.50", "currency": "SAR"}.

Queries, each with what $.step_N.output holds:
- shop.list {…} → {items: [{added?: date, sku?: string, stock?: integer, tags?: [string]}], extra?: {}, open?: boolean}. Lists the stock.

Actions. The output has proposal_id, state, id and the result's data. HIGH and CRITICAL wait for the owner, and a large amount may raise a tier:
- shop.mail {}, skill "shop", HIGH, IRREVERSIBLE
- shop.order {sku: string, lines?: [{qty: integer}], price?: number|string, qty?: integer (units), rush?: boolean, speed?: "slow"|"fast"}, skill "stock", LOW, REVERSIBLE
`, validate.PlanBrief(planCatalog))
}

func TestASavedCatalogIsReadBack(t *testing.T) {
	file, err := json.Marshal(planCatalog)
	require.NoError(t, err)
	catalogs, err := validate.ReadCatalogs(append([]byte("\ufeff"), file...))
	require.NoError(t, err)
	assert.Equal(t, validate.PlanBrief(planCatalog), validate.PlanBrief(catalogs[0]))
}

func TestAMistakeInAContextNamesItsLine(t *testing.T) {
	for file, want := range map[string]string{
		`{"skills":{}}`: "workspaces is missing (line 1)",
		"\n{\"verbs\":[\n{\"name\":\"a.b\"},\n{\"remarks\":1}]}":                             "verbs[1].remarks cannot be used: unknown object member name (line 4)",
		"{\"workspaces\":{\n\"a\":{\"scopes\":[\"*\"]}}}":                                    `workspaces.a.scopes[0] "*" is neither a verb nor a profile`,
		"{\"skills\":{\"a\":{\"required_verbs\":[\"a.b\"],\n\"hint_schema\":{\"type\":1}}}}": "skills.a.hint_schema is not a usable JSON Schema",
	} {
		_, err := validate.ReadCatalogs([]byte(file))
		assert.ErrorContains(t, err, want)
	}
}
