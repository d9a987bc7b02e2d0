package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/dsl/runner"
	"github.com/nilscript-go/nilscript/internal/testdb"
)

func TestTheSharedPlansHaveTheirOutcomes(t *testing.T) {
	for name, open := range map[string]func(testing.TB) testdb.DB{"memory": testdb.Memory, "sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		t.Run(name, func(t *testing.T) {
			runtest.Outcomes(t, func(t *testing.T) (*runtest.World, runtest.Run) {
				r := newRig(t, open(t))
				return r.World, r.finish
			})
		})
	}
}

func TestTheSharedPlansWithFaultsNeverStart(t *testing.T) {
	runtest.Rejections(t, func(t *testing.T, speakers run.Speakers) runtest.Run {
		return newRig(t, testdb.Memory(t), func(c *runner.Config) { c.Speakers = speakers }).finish
	})
}

func TestARunSaysWhatHappened(t *testing.T) {
	const (
		each   = "1 clients >2\n2 foreach 'items':'$.#1.output.clients','as':'c','body':'#3',"
		mark   = "action 'skill':'order_status','verb':'commerce.update_order_status','args':"
		offset = "'compensate_with':{'verb':'commerce.delete_product','args':{'product_id':'$.#%d.output.id'}}"
	)
	for _, c := range []struct {
		name, onError, steps string
		status               run.Status
		trace, writes, stand string
	}{
		{
			"a halt keeps its effects", "halt", "1 create a >2\n2 coupon >3\n3 create b",
			run.Failed, "#1, #2 failed POLICY_DENIED", "create a", "#1",
		},
		{
			"a skipped step", "continue", "1 coupon >2\n2 create a",
			run.Partial, "#1 failed POLICY_DENIED, #2", "create a", "#2",
		},
		{
			"a step's policy over the plan's", "continue", "1 create a >2\n2 coupon 'on_error':{'action':'compensate'} >3\n3 create b",
			run.Compensated, "#1, #2 failed POLICY_DENIED, #1 undo", "create a, delete a", "",
		},
		{
			"nothing to undo", "compensate", "1 coupon",
			run.Failed, "#1 failed POLICY_DENIED", "", "",
		},
		{
			"retries", "halt", "1 create FLAKY 'retry_policy':{'max_attempts':3}",
			run.Completed, "#1", "create FLAKY", "#1",
		},
		{
			"too few retries", "halt", "1 create FLAKY 'retry_policy':{'max_attempts':2}",
			run.Failed, "#1 failed UPSTREAM_UNAVAILABLE", "", "",
		},
		{
			"retries after an approval", "halt", "1 refund FLAKY 'retry_policy':{'max_attempts':3} >2\n2 await #1 'on_approved':'#3'\n3 create $.#1.output.id",
			run.Completed, "#1, #2 on_approved, #3", "refund FLAKY, create id_FLAKY", "#1, #3",
		},
		{
			"a failure after an approval", "halt", "1 refund FAIL_WRITE 'on_error':{'action':'route','to':'#4'} >2\n2 await #1 'on_approved':'#3'\n3 create a\n4 create b",
			run.Completed, "#1 failed UPSTREAM_UNAVAILABLE, #2 failed UPSTREAM_UNAVAILABLE, #4", "create b", "#4",
		},
		{
			"items past the limit", "halt", each + "'max_items':2\n3 create $.item.name",
			run.Partial, "#1, #3[0], #3[1], #2", "create Amal, create Badr", "#3[0], #3[1]",
		},
		{
			"nested loops", "halt", each + "'max_items':1\n3 foreach 'items':'$.#1.output.clients','as':'d','body':'#4','max_items':2\n4 create $.item.d.id >5\n5 invoice $.item.c.id",
			run.Partial, "#1, #4[0 0], #5[0 0], #4[0 1], #5[0 1], #3[0], #2", "create c1, invoice c1, create c2, invoice c1", "#4[0 0], #5[0 0], #4[0 1], #5[0 1]",
		},
		{
			"an earlier item's output is gone", "halt", each + "'max_items':2\n" +
				`3 condition 'expression':'$.item.id == \'c1\'','on_true':'#4','next':'#5'` + "\n4 create a >5\n5 condition 'expression':'has($.#4.output.id)','on_true':'#6'\n6 invoice $.#4.output.id",
			run.Partial, "#1, #3[0] on_true, #4[0], #5[0] on_true, #6[0], #3[1] on_false, #5[1] on_false, #2", "create a, invoice id_a", "#4[0], #6[0]",
		},
		{
			"a value that is not there", "halt", "1 clients >2\n2 create $.#1.output.clients[7].id",
			run.Failed, "#1, #2 failed INVALID_ARGS", "", "",
		},
		{
			"unlike types", "halt", "1 clients >2\n2 condition 'expression':'$.#1.output.clients[0].name > 1','on_true':'#3','on_false':'#3'\n3 create a",
			run.Failed, "#1, #2 failed INVALID_ARGS", "", "",
		},
		{
			"hints", "halt", "1 " + mark + "{'qty':'١٠٠'} >2\n2 create $.#1.output.word >3\n3 create $.#1.output.state >4\n4 " + mark + "{'qty':'$.#1.output.word'}",
			run.Failed, "#1, #2, #3, #4 failed INVALID_ARGS", "mark 100, create mark, create executed", "#1, #2, #3",
		},
		{
			"unwinding a loop", "compensate", each + "'max_items':2 >4\n3 create $.item.name\n4 coupon",
			run.Compensated, "#1, #3[0], #3[1], #2, #4 failed POLICY_DENIED, #3[1] undo, #3[0] undo", "create Amal, create Badr, delete Badr, delete Amal", "",
		},
		{
			"unwinding stops at what cannot be undone", "compensate", "1 create a >2\n2 invoice x >3\n3 create b >4\n4 coupon",
			run.Partial, "#1, #2, #3, #4 failed POLICY_DENIED, #3 undo, #2 undo failed IRREVERSIBLE", "create a, invoice x, create b, delete b", "#1, #2",
		},
		{
			"a reversal that parks", "compensate", "1 create a >2\n2 " + mark + "{'id':'m'} >3\n3 coupon",
			run.Compensated, "#1, #2, #3 failed POLICY_DENIED, #2 undo, #1 undo", "create a, mark m, delete m, delete a", "",
		},
		{
			"a compensate_with is not vouched for", "compensate", "1 create a >2\n2 invoice x " + fmt.Sprintf(offset, 2) + " >3\n3 invoice y " + fmt.Sprintf(offset, 1) + " >4\n4 coupon",
			run.Partial, "#1, #2, #3, #4 failed POLICY_DENIED, #3 undo, #2 undo, #1 undo",
			"create a, invoice x, invoice y, delete id_a, delete id_x, delete a", "#2, #3, #3 undo, #2 undo",
		},
		{
			"a compensate_with outside auto_compensate", "compensate", "1 refund x " + fmt.Sprintf(offset, 1) + " >2\n2 coupon",
			run.Partial, "#1, #2 failed POLICY_DENIED, #1 undo failed IRREVERSIBLE", "refund x", "#1",
		},
		{
			"a failed branch lets its sibling finish", "halt", "1 parallel 'branches':['#2','#3'] >5\n2 coupon\n3 sleep 5 >4\n4 create a\n5 create b",
			run.Failed, "#2 failed POLICY_DENIED, #3, #4, #1 failed", "create a", "#4",
		},
		{
			"the first success goes on", "halt", "1 parallel 'branches':['#2','#3','#4'],'join':'any' >7\n2 coupon\n3 sleep 1\n4 sleep 3600 >5\n5 create never\n7 create b",
			run.Completed, "#2 failed POLICY_DENIED, #3, #1, #7", "create b", "#7",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, testdb.Memory(t))
			report, err := r.finish(runtest.Request(runID, runtest.Plan(c.onError, c.steps)))
			require.NoError(t, err)
			assert.Equal(t, c.status, report.Status)
			assert.Equal(t, c.trace, brief(report.Steps))
			assert.Equal(t, c.writes, strings.Join(r.Writes(), ", "))
			assert.Equal(t, c.stand, brief(report.Effects))
		})
	}
}

func brief(steps []run.Step) string {
	return strings.ReplaceAll(strings.Join(runtest.Trace(steps), ", "), "step_", "#")
}

func TestAQueryWhoseAnswerIsCutShortSaysSo(t *testing.T) {
	steps := newRig(t, testdb.Memory(t)).start("halt", "1 clients >2\n2 query 'verb':'commerce.products'").Steps
	assert.Empty(t, steps[0].Claim)
	assert.EqualValues(t, "partial", steps[1].Claim)
}

func TestALargeIDKeepsItsDigitsAcrossARestart(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newRig(t, db)
		r.start("halt", `1 query 'verb':'commerce.product' >2
			2 sleep 60 >3
			3 action 'skill':'product','verb':'commerce.create_product','args':{'qty':'$.#1.output.id'} >4
			4 invoice $.#1.output.id >5
			5 say $.#1.output`)
		r.restart()
		assert.Equal(t, run.Completed, r.after(minute).Status)
		assert.Equal(t, []string{"create 9007199254740995", "invoice 9007199254740995"}, r.Writes())
		assert.Equal(t, []string{`{"id":9007199254740995,"stock":4}`}, r.Notices())
	})
}
