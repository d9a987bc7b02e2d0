package outline_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/dsl/outline"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/validate"
)

var tour = runtest.Plan("compensate", `
	1 clients 'retry_policy':{'max_attempts':3} >2
	2 condition 'expression':'size($.#1.output.clients) > 0','on_true':'#3','on_false':'#9'
	3 foreach 'items':'$.#1.output.clients','as':'c','max_items':10,'body':'#4' >11
	4 parallel 'branches':['#5','#6']
	5 create $.item.name
	6 refund $.input.order >7
	7 await #6 'timeout_seconds':5400,'on_approved':'#8'
	8 sleep 172800
	9 coupon 'on_error':{'action':'continue'} >10
	10 refund other
	11 say done`)

func dryRun(t *testing.T, w *runtest.World, plan []byte) outline.Outline {
	o, err := outline.DryRun(t.Context(), w.Speaker(runtest.Workspace, runtest.Grant), plan, []byte(`{"order":"1042"}`))
	require.NoError(t, err)
	return o
}

func TestADryRunShowsEachStepAndTheMostThatThePlanCanDo(t *testing.T) {
	assert.Equal(t, `step_1  Read services.list_clients
        attempts: at most 3
        if it fails: undo the steps so far
step_2  Check "size($.step_1.output.clients) > 0"
        if so: step_3
        if not: step_9
step_3  For each c in $.step_1.output.clients, at most 10
    step_4  Run step_5, step_6 side by side, and wait for all
        step_5  Do commerce.create_product {name: $.item.name, price: "10"}
                known only later: $.item.name
                LOW, can be undone
                if it fails: undo the steps so far
        step_6  Do commerce.process_refund {order: "1042"}
                Requested by g_plans: refund “1042” for SAR 25.50
                HIGH, waits for approval, cannot be undone
                if it fails: undo the steps so far
        step_7  Wait up to 1 hour, 30 minutes for the owner's decision on step_6
                if approved: step_8
                if it fails: undo the steps so far
        step_8  Wait 2 days
step_11  Send the notice "done"
         then: end
step_9  Do commerce.create_coupon {percent: "10"}
        would be refused now: POLICY_DENIED "no coupons"
        LOW, cannot be undone
        if it fails: skip it
step_10  Do commerce.process_refund {order: "other"}
         Requested by g_plans: refund “other” for SAR 25.50
         HIGH, waits for approval, cannot be undone
         if it fails: undo the steps so far

Actions: at most 20
Money known so far: at most 255.00 SAR
Will wait for approval: step_6, step_10
First step that cannot be undone: step_6
`, strings.ReplaceAll(dryRun(t, runtest.NewWorld(t, nil), tour).String(), "\u00a0", " "))
}

func TestADryRunWritesNothingChargesNothingAndParksNothing(t *testing.T) {
	w := runtest.NewWorld(t, nil)
	dryRun(t, w, tour)
	assert.Empty(t, w.Writes())
	catalog, err := w.Speaker(runtest.Workspace, runtest.Grant).Catalog(t.Context())
	require.NoError(t, err)
	require.NotEmpty(t, catalog.Budgets)
	for _, budget := range catalog.Budgets {
		assert.Zero(t, budget.Used.Sign())
	}
	history, err := w.Owner.History(t.Context(), system.Page{})
	require.NoError(t, err)
	assert.Empty(t, history.Items)

	_, err = outline.DryRun(t.Context(), w.Speaker(runtest.Workspace, runtest.Grant), tour, []byte(`{}`))
	assert.ErrorAs(t, err, new(*validate.RejectedError))
}

func TestAnArabicPlanIsShownInArabic(t *testing.T) {
	text := dryRun(t, runtest.NewWorld(t, nil), bytes.Replace(tour, []byte(`"locale":"en"`), []byte(`"locale":"ar-SA"`), 1)).String()
	assert.NotContains(t, text, "%!")
	for _, want := range []string{
		"انتظار قرار المالك في \u2066step_6\u2069، والمهلة ساعة واحدة، 30 دقيقة", "انتظار مدته يومان", "الإجراءات: 20 على الأكثر",
	} {
		assert.Contains(t, text, want)
	}
}

func TestAnAgentsTextCannotPoseAsTheOutline(t *testing.T) {
	o := dryRun(t, runtest.NewWorld(t, nil), runtest.Plan("halt", `1 query 'verb':'commerce.product','args':{'a\nb':'\'}\u202e\u001b[2J'} >2
		2 say \'];x-->y<img>%%{init}`))
	assert.Equal(t, "Read commerce.product {\"a\\nb\": \u2068"+`"\"}\u202e\x1b[2J"`+"\u2069}", o.Steps[0].Text)
	assert.Contains(t, o.Mermaid(), `step_2[/"step_2: Send the notice #34;#92;#34;#93;#59;x#45;#45;#62;y#60;img#62;#37;#37;#123;init#125;#34;"/]`+"\n")
}

func TestMermaidHasEveryEdge(t *testing.T) {
	_, edges, _ := strings.Cut(dryRun(t, runtest.NewWorld(t, nil), tour).Mermaid(), "\n    step_1 --> ")
	assert.Equal(t, `step_2
    step_2 -->|if so| step_3
    step_2 -->|if not| step_9
    step_3 -.-> step_4
    step_3 --> step_11
    step_4 -.-> step_5
    step_4 -.-> step_6
    step_6 --> step_7
    step_7 -->|if approved| step_8
    step_9 --> step_10
    step_9 -->|if it fails| step_10
`, edges)
}

func BenchmarkDryRun(b *testing.B) {
	speaker := runtest.NewWorld(b, nil).Speaker(runtest.Workspace, runtest.Grant)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := outline.DryRun(b.Context(), speaker, tour, nil); err != nil {
			b.Fatal(err)
		}
	}
}
