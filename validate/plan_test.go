package validate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/nilscript-go/nilscript/dsl"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/validate"
)

var planCatalog = nilwire.Catalog{Workspace: "ws_demo", AutoCompensate: []string{"shop.mail"}, Verbs: []nilwire.VerbInfo{
	{Name: "shop.close", Skill: "admin"},
	{
		Name: "shop.list", Read: true, Granted: true, Description: "Lists the\nstock.",
		Answer: []byte(`{"type":"object","required":["items"],"properties":{"open":{"type":"boolean"},"extra":{"type":"object"},
			"items":{"type":"array","items":{"$ref":"#/$defs/item"}}},
			"$defs":{"item":{"type":"object","properties":{"sku":{"type":"string"},"stock":{"type":"integer"},
				"added":{"type":"string","format":"date"},"tags":{"type":"array","items":{"type":"string"}}}}}}`),
	},
	{Name: "shop.mail", Granted: true, Tier: nilwire.High, Reversibility: nilwire.Irreversible, Args: []byte(`{"type":"object"}`)},
	{
		Name: "shop.order", Skill: "stock", Granted: true, Tier: nilwire.Low, Reversibility: nilwire.Reversible,
		Aliases: map[string]string{"quantity": "qty"},
		Args: []byte(`{"type":"object","required":["sku"],"properties":{"sku":{"type":"string","minLength":2,"maxLength":8},
			"qty":{"type":"integer","minimum":1,"description":"units"},"rush":{"type":"boolean"},"speed":{"enum":["slow","fast"]},
			"price":{"type":["number","string"]},"lines":{"type":"array","items":{"$ref":"#/$defs/line"}}},
			"$defs":{"line":{"type":"object","required":["qty"],"additionalProperties":false,"properties":{"qty":{"type":"integer"}}}}}`),
	},
}}

// terse expands a plan that is written one step a line, as "ID TYPE MEMBERS".
// In it, 'x' stands for "x", `x` for 'x', and #2 for step_2.
func terse(steps string) []byte {
	var nodes []string
	for line := range strings.Lines(strings.TrimSpace(steps)) {
		parts := strings.SplitN(strings.TrimSpace(line)+" ", " ", 3)
		start := map[string]string{
			"list": `'query','verb':'shop.list'`, "order": `'action','skill':'stock','verb':'shop.order'`,
			"mail": `'action','skill':'shop','verb':'shop.mail','args':{}`, "rest": `'wait','seconds':1`,
		}[parts[1]]
		if start == "" {
			start = "'" + parts[1] + "'"
		}
		nodes = append(nodes, strings.TrimSuffix(fmt.Sprintf("{'id':'#%s','type':%s,%s", parts[0], start, strings.TrimSpace(parts[2])), ",")+"}")
	}
	return []byte(strings.NewReplacer("'", `"`, "`", "'", "#", "step_").Replace(string(planOf(nodes...))))
}

type planCase struct {
	name, steps string
	code        dsl.Code // of the one fault, or none
	says        string
}

func judge(t *testing.T, cases []planCase) {
	var plans validate.Plans
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			verdict := plans.Check(terse(c.steps), nil, planCatalog)
			if c.code == "" {
				assert.Empty(t, verdict.Diagnostics)
				return
			}
			require.Equal(t, []dsl.Code{c.code}, codesOf(verdict), verdict.Diagnostics)
			assert.Contains(t, verdict.Diagnostics[0].Message, c.says)
		})
	}
}

func TestAReferenceMustNameAStepThatHasCertainlySucceeded(t *testing.T) {
	const (
		readsTwo = "\n9 order 'args':{'sku':'$.#2.output.id'}"
		maybeTwo = "1 condition 'expression':'true','on_true':'#2','next':'#3'\n2 mail 'next':'#3'\n"
		awaited  = "1 rest 'next':'#2'\n2 mail 'next':'#3'\n3 await_approval 'proposal':'$.#2.output.proposal_id',"
	)
	judge(t, []planCase{
		{"itself", "1 order 'args':{'sku':'$.#1.output.id'}", dsl.CodeForwardRef, "has not succeeded on any path"},
		{"skipped", maybeTwo + "3 rest 'next':'#9'" + readsTwo, dsl.CodeForwardRef, "has($.step_2.output.id)"},
		{"under has", maybeTwo + "3 condition 'expression':'has($.#2.output.id)','on_true':'#9'" + readsTwo, "", ""},
		{"under not has", maybeTwo + "3 condition 'expression':'!has($.#2.output.id)','on_true':'#4','on_false':'#9'\n4 rest" + readsTwo, "", ""},
		{"on the wrong side of has", maybeTwo + "3 condition 'expression':'!has($.#2.output.id)','on_true':'#9'" + readsTwo, dsl.CodeForwardRef, "skipped"},
		{"after has and", maybeTwo + "3 condition 'expression':'has($.#2.output.id) && $.#2.output.id == `x`','on_true':'#4'\n4 rest", "", ""},
		{"after has or", maybeTwo + "3 condition 'expression':'has($.#2.output.id) || $.#2.output.id == `x`','on_true':'#4'\n4 rest", dsl.CodeForwardRef, ""},
		{"has of a later step", "1 condition 'expression':'has($.#2.output.id)','on_true':'#2'\n2 mail", dsl.CodeForwardRef, "any path"},
		{"continued past", "1 rest 'next':'#2'\n2 mail 'next':'#9','on_error':{'action':'continue'}" + readsTwo, dsl.CodeForwardRef, "have failed"},
		{"in its own handler", "1 rest 'next':'#2'\n2 mail 'on_error':{'action':'route','to':'#9'}" + readsTwo, dsl.CodeForwardRef, "any path"},
		{"a sibling", "1 parallel 'branches':['#2','#9']\n2 mail" + readsTwo, dsl.CodeForwardRef, "another branch"},
		{"after joining all", "1 parallel 'branches':['#2','#3'],'next':'#9'\n2 mail\n3 mail" + readsTwo, "", ""},
		{"after joining any", "1 parallel 'branches':['#2','#3'],'join':'any','next':'#9'\n2 mail\n3 mail" + readsTwo, dsl.CodeForwardRef, "skipped"},
		{"a body from outside", "1 foreach 'items':'$.input.x','as':'x','max_items':2,'body':'#2','next':'#9'\n2 mail" + readsTwo, dsl.CodeForwardRef, "body of step_1"},
		{"once approved", awaited + "'on_approved':'#9'" + readsTwo, "", ""},
		{"once rejected", awaited + "'on_approved':'#4','on_rejected':'#9'\n4 rest" + readsTwo, dsl.CodeForwardRef, "only its proposal_id and state"},
		{"its state, once rejected", awaited + "'on_approved':'#4','on_rejected':'#4'\n4 notify 'message':{'ar':'$.#2.output.state.'}", "", ""},
		{"in a message", "1 notify 'message':{'ar':'5$. x','en':'see $.#2.output.id'},'next':'#2'\n2 mail", dsl.CodeForwardRef, ""},
		{"in a compensation", "1 mail 'next':'#2','compensate_with':{'verb':'shop.order','args':{'sku':'$.#2.output.id'}}\n2 mail", dsl.CodeForwardRef, ""},
		{"its own, in a compensation", "1 mail 'compensate_with':{'verb':'shop.order','args':{'sku':'$.#1.output.id'}}", "", ""},
		{"a step with no output", "1 rest 'next':'#2'\n2 rest 'next':'#9'" + readsTwo, dsl.CodeOutputFieldUnknown, "only an action or a query"},
	})
}

func TestPathsAndOperandsAreTyped(t *testing.T) {
	const (
		listed = "1 list 'next':'#2'\n2 "
		each   = listed + "foreach 'items':'$.#1.output.items','max_items':5,'body':'#3',"
	)
	guard := func(expression string) string {
		return listed + "condition 'expression':'" + expression + "','on_true':'#3'\n3 rest"
	}
	judge(t, []planCase{
		{"a near miss", guard("$.#1.output.items[0].stok > 1"), dsl.CodeOutputFieldUnknown, `did you mean "stock"?`},
		{"no output", guard("$.#1.open"), dsl.CodeOutputFieldUnknown, "write $.step_1.output.open"},
		{"an open object", guard("$.#1.output.extra.any[0].thing == 1"), "", ""},
		{"unlike types", guard("$.#1.output.open == 1"), dsl.CodeArgType, "compares true or false with a number"},
		{"a date and a number", guard("$.#1.output.items[0].added > 2027"), dsl.CodeArgType, "compares a string with a number"},
		{"no outcome", guard("size($.#1.output.items)"), dsl.CodeArgType, "a guard needs true or false"},
		{"an item, by name", each + "'as':'p'\n3 order 'args':{'sku':'$.item.p.skew'}", dsl.CodeOutputFieldUnknown, `no member "skew"`},
		{"an item, directly", each + "'as':'p'\n3 order 'args':{'sku':'$.item.sku','qty':'$.item.p.stock'}", "", ""},
		{"an item or its member", each + "'as':'sku'\n3 order 'args':{'sku':'$.item.sku'}", dsl.CodePathShapeMismatch, "another name"},
		{"an outer item", each + "'as':'p'\n3 foreach 'items':'$.item.tags','as':'t','max_items':2,'body':'#4'\n" +
			"4 order 'args':{'sku':'$.item.t','qty':'$.item.p.stock'}", "", ""},
		{"items that are no list", listed + "foreach 'items':'$.#1.output.open','as':'p','max_items':5,'body':'#3'\n3 rest", dsl.CodePathShapeMismatch, "needs a list"},
		{"a list for a string", listed + "order 'args':{'sku':'$.#1.output.items'}", dsl.CodeArgType, "sku takes a string"},
		{"a date for a number", listed + "order 'args':{'sku':'ab','quantity':'$.#1.output.items[0].added'}", dsl.CodeArgType, "takes a number"},
		{"an id for a proposal", "1 mail 'next':'#2'\n2 await_approval 'proposal':'$.#1.output.id','on_approved':'#3'\n3 rest", dsl.CodeArgType, "proposal_id"},
	})
}

func TestArgsAreCheckedAsTheyWillBeSent(t *testing.T) {
	order := func(args string) string { return "1 order 'args':{" + args + "}" }
	judge(t, []planCase{
		{"hints", order("'sku':'ab','qty':'١٠٠','rush':'true','lines':[{'qty':'2'}]"), "", ""},
		{"a lossy hint", order("'sku':'ab','qty':'1,000'"), dsl.CodeArgType, "qty must be an integer"},
		{"a fraction", order("'sku':'ab','quantity':'1.5'"), dsl.CodeArgType, "qty must be an integer"},
		{"a bound", order("'sku':'$.input.sku','qty':'0'"), dsl.CodeArgType, "at least 1"},
		{"past an int64", order("'sku':'ab','qty':99999999999999999999"), dsl.CodeArgType, "at most"},
		{"a number for a string", order("'sku':12"), dsl.CodeArgType, "put it in quotes"},
		{"references pass any bound", order("'sku':'$.input.a','qty':'$.input.b','speed':'$.input.c','lines':['$.input.d',{'qty':'$.input.e'}]"), "", ""},
		{"missing beside a reference", order("'qty':'$.input.qty'"), dsl.CodeArgMissing, "sku is missing"},
		{"missing inside", order("'sku':'ab','lines':['$.input.a',{}]"), dsl.CodeArgMissing, "lines[1].qty is missing"},
		{"unknown", order("'sku':'ab','rsuh':'$.input.a'"), dsl.CodeArgType, `did you mean "rush"`},
		{"a broken reference", order("'sku':'$.a[*]'"), dsl.CodeSchema, "is not a reference"},
		{"a reference in text", "1 mail 'next':'#2'\n2 mail 'compensate_with':{'verb':'shop.order','args':{'sku':'a $.item'}}", dsl.CodeSchema, "whole string"},
		{"two levels", "1 list 'args':{'a':[{'b':[{'c':[1]}]}]}", "", ""},
		{"three levels", "1 list 'args':{'a':[{'b':[{'c':{}}]}]}", dsl.CodeNestDepth, "limit of 2 levels"},
	})
}

func TestOnlyGrantedVerbsAreAdmitted(t *testing.T) {
	action := func(skill, verb string) string {
		return fmt.Sprintf("1 action 'skill':'%s','verb':'%s','args':{'sku':'ab'}", skill, verb)
	}
	judge(t, []planCase{
		{"not granted", action("admin", "shop.close"), dsl.CodeScopeDenied, "does not cover shop.close"},
		{"a near miss", action("stock", "shop.ordr"), dsl.CodeUnknownVerb, `did you mean "shop.order"?`},
		{"another's skill", action("admin", "shop.order"), dsl.CodeUnknownSkill, `write "stock"`},
		{"a read as an action", action("shop", "shop.list"), dsl.CodeUnknownVerb, "only reads"},
		{"a write as a query", "1 query 'verb':'shop.mail'", dsl.CodeUnknownVerb, "writes"},
		{"a compensation", "1 mail 'compensate_with':{'verb':'shop.close'}", dsl.CodeScopeDenied, ""},
		{"a compensation's args", "1 mail 'compensate_with':{'verb':'shop.order'}", dsl.CodeArgMissing, ""},
		{"an unknown compensation", "1 mail 'compensate_with':{'verb':'shop.unmail'}", dsl.CodeUnknownVerb, ""},
		{"one that is never needed", action("stock", "shop.order") + ",'compensate_with':{'verb':'shop.close'}", "", ""},
	})
	other := planCatalog
	other.Workspace = "ws_other"
	assert.Equal(t, []dsl.Code{dsl.CodeScopeDenied}, codesOf(new(validate.Plans).Check(terse("1 rest"), nil, other)))
	assert.Equal(t, []dsl.Code{dsl.CodeScopeDenied}, codesOf(new(validate.Plans).Check(terse("1 mail"), nil)))
}

func TestACatalogOfScopesAloneStillHoldsAPlanToThem(t *testing.T) {
	bare := nilwire.Catalog{Workspace: "ws_demo", Scopes: []string{"shop.mail"}}
	assert.Empty(t, new(validate.Plans).Check(terse("1 mail"), nil, bare).Diagnostics)
	assert.Equal(t, []dsl.Code{dsl.CodeScopeDenied}, codesOf(new(validate.Plans).Check(terse("1 list"), nil, bare)))
}

func TestAChangedSchemaIsCompiledAgain(t *testing.T) {
	var plans validate.Plans
	stricter := nilwire.Catalog{Workspace: "ws_demo", Verbs: []nilwire.VerbInfo{{Name: "shop.mail", Granted: true, Args: []byte(`{"required":["to"]}`)}}}
	require.NoError(t, plans.Check(terse("1 mail"), nil, planCatalog).Err())
	assert.ErrorContains(t, plans.Check(terse("1 mail"), nil, stricter).Err(), "to is missing")
}

func TestAKnownInputIsCheckedBeforeTheRun(t *testing.T) {
	plan := terse(`1 order 'args':{'sku':'$.input.sku','qty':'$.input.qty'},'next':'#2'
		2 condition 'expression':'has($.input.note)','on_true':'#3'
		3 notify 'message':{'ar':'$.input.note'}`)
	for input, says := range map[string]string{
		`{"sku":1234,"qty":"5"}`:  "",
		`{"sku":"ab","qtty":5}`:   `the input has nothing at $.input.qty; did you mean "qtty"?`,
		`{"sku":"ab","qty":0}`:    "qty must be at least 1",
		`{"sku":"ab","qty":null}`: "qty cannot be null",
		`[]`:                      "must be a JSON object",
		`{"sku":"ab","sku":"ab"}`: "sku is given twice",
	} {
		if err := new(validate.Plans).Check(plan, []byte(input), planCatalog).Err(); says == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, says, input)
		}
	}
}

func TestEveryFaultIsReportedAtOnceWithItsPlace(t *testing.T) {
	verdict := new(validate.Plans).Check(terse(`
		1 list 'next':'#2','nxet':1
		2 condition 'expression':'\"قميص\\n\" == \"\u0627\" && $.#1.output.opn','on_true':'#3','on_false':'#8'
		3 action 'skill':'admin','verb':'shop.close','args':{},'next':'#4'
		4 order 'args':{'sku':'$.#5.output.id','qty':'x'},'next':'#5'
		5 mail 'next':'#4'
		6 rest 'next':'#7'
		7 rest`), nil, planCatalog)

	var got []string
	for _, d := range verdict.Diagnostics {
		at := []rune(strings.Split(verdict.File, "\n")[d.Line-1])[d.Column-1:]
		got = append(got, fmt.Sprint(d.Code, " ", d.Node, " ", d.Location, " ", string(at[:min(8, len(at))])))
	}
	assert.Equal(t, []string{
		`V1_SCHEMA step_1 pipeline[0].nxet "nxet":1`,
		`V5_OUTPUT_FIELD_UNKNOWN step_2 pipeline[1].expression $.step_1`,
		`V2_DANGLING_REF step_2 pipeline[1].on_false "step_8"`,
		`V4_SCOPE_DENIED step_3 pipeline[2].verb "shop.cl`,
		`V6_FORWARD_REF step_4 pipeline[3].args.sku "$.step_`,
		`V5_ARG_TYPE step_4 pipeline[3].args.qty "x"},"ne`,
		`V3_CYCLE step_5 pipeline[4].next "step_4"`,
		`V6_UNREACHABLE step_6 pipeline[5].id "step_6"`,
	}, got)

	text, err := json.Marshal(verdict)
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(string(text), `{"result":"FAIL","diagnostics":[{"code":"V1_SCHEMA","severity":"ERROR",`+
		`"location":"pipeline[0].nxet","node":"step_1","message":"a query has no member \"nxet\"; did you mean \"next\"?","line":1,`), string(text))
}

func TestAFloodOfFaultsIsCutShortAndSaysSo(t *testing.T) {
	var members strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&members, "'m%d':0,", i)
	}
	verdict := new(validate.Plans).Check(terse("1 rest "+members.String()), nil, planCatalog)
	require.Len(t, verdict.Diagnostics, validate.MaxDiagnostics)
	assert.Contains(t, verdict.Diagnostics[validate.MaxDiagnostics-1].Message, "more faults")
}

func TestAPlanIsReadAsPeopleAndModelsSaveIt(t *testing.T) {
	clean := string(terse("1 rest 'next':'#2'\n2 order 'args':{'sku':'قميص','qty':0}"))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	want := new(validate.Plans).Check([]byte(clean), nil, planCatalog).Diagnostics
	require.Len(t, want, 1)
	for file, linesAbove := range map[string]int{
		"\ufeff" + clean: 0, wide: 0, strings.ReplaceAll(clean, "\n", "\r\n"): 0,
		"```json\n" + clean + "\n```\n": 1, "\ufeff\r\n~~~~\r\n" + clean + "\r\n~~~~": 2,
	} {
		moved := want[0]
		moved.Line += linesAbove
		assert.Equal(t, []validate.Diagnostic{moved}, new(validate.Plans).Check([]byte(file), nil, planCatalog).Diagnostics)
	}
}

func TestHintsAreCoercedOnlyWhenNothingIsLost(t *testing.T) {
	order, _ := planCatalog.Verb("shop.order")
	for _, c := range []struct {
		arg        string
		hint, want any
	}{
		{"qty", "100", json.Number("100")},
		{"quantity", "۱۲", json.Number("12")},
		{"qty", "9007199254740995", json.Number("9007199254740995")},
		{"qty", "007", "007"},
		{"qty", " 7", " 7"},
		{"qty", "١٬٠٠٠", "١٬٠٠٠"},
		{"price", "85.00", "85.00"},
		{"price", "٨٥٫٥٠", json.Number("85.50")},
		{"rush", "false", false},
		{"rush", "yes", "yes"},
		{"sku", json.Number("9007199254740995"), "9007199254740995"},
		{"sku", "١٢", "١٢"},
		{"other", "12", "12"},
	} {
		assert.Equal(t, map[string]any{c.arg: c.want}, new(validate.Plans).Coerce(order, map[string]any{c.arg: c.hint}))
	}
}

func FuzzPlan(f *testing.F) {
	f.Add(terse(`1 list 'next':'#2','retry_policy':{'max_attempts':2,'initial_seconds':0.5},'on_error':{'action':'route','to':'#7'}
		2 foreach 'items':'$.#1.output.items','as':'p','max_items':9,'body':'#3','next':'#7'
		3 parallel 'branches':['#4','#6'],'join':'any'
		4 order 'args':{'sku':'$.item.sku','lines':[{'qty':'$.input.n'}]},'next':'#5','compensate_with':{'verb':'shop.mail'}
		5 await_approval 'proposal':'$.#4.output.proposal_id','on_approved':'#9'
		6 condition 'expression':'has($.input.a) && \"\u0627\" in $.item.tags','on_true':[{'id':'#8','type':'wait','seconds':1}]
		7 notify 'message':{'ar':'\n$.input.n'}
		9 rest`))
	f.Add([]byte("```json\n{}\n```"))
	var plans validate.Plans
	f.Fuzz(func(t *testing.T, file []byte) {
		verdict := plans.Check(file, []byte(`{"n":1}`), planCatalog)
		require.Equal(t, verdict.Result == "OK", verdict.Plan != nil)
		require.True(t, verdict.Plan != nil || len(verdict.Diagnostics) > 0)
		for _, d := range verdict.Diagnostics {
			require.LessOrEqual(t, d.Line, 1+strings.Count(verdict.File, "\n"))
		}
	})
}
