package runner_test

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

const minute = time.Minute

// gated parks step 1, says so, and waits an hour for the owner.
const gated = `1 %s x >2
	2 say $.#1.output.state >3
	3 await #1 'timeout_seconds':3600,'on_approved':'#4','on_rejected':'#5','on_timeout':'#5'
	4 say $.#1.output.id
	5 say $.#1.output.state`

func awaited(t *testing.T, report run.Report) string {
	require.Equal(t, run.Waiting, report.Status)
	require.Len(t, report.Waiting, 1)
	return report.Waiting[0].Proposal
}

func TestAParkedActionHoldsItsBranchThroughARestart(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newRig(t, db)
		proposal := awaited(t, r.start("halt", "1 invoice a >2\n2 refund b >3\n3 say done"))
		r.restart()
		assert.Equal(t, proposal, awaited(t, r.after(time.Hour)))
		assert.Empty(t, r.Notices())

		r.Approve(proposal)
		_, _ = r.Owner.Decide(t.Context(), nilwire.Decide{Proposal: proposal, Approved: true}) // it arrives twice
		report := r.after(10 * minute)
		assert.Equal(t, run.Completed, report.Status)
		assert.Equal(t, []string{"invoice a", "refund b"}, r.Writes())
		assert.Contains(t, report.Effects[1].Text, "for SAR")
	})
}

func TestAParkedActionFailsWhenItIsRejectedOrExpires(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	r.Reject(awaited(t, r.start("compensate", "1 create a >2\n2 refund b")))
	assert.Equal(t, "#1, #2 failed REJECTED, #1 undo", brief(r.after(minute).Steps))

	r = newRig(t, testdb.Memory(t))
	r.start("halt", "1 refund b")
	report := r.after(25 * time.Hour)
	assert.Equal(t, run.Failed, report.Status)
	assert.Equal(t, nilwire.CodeExpired, report.Error.Code)
}

func TestAGateRoutesByTheOwnersDecision(t *testing.T) {
	for name, c := range map[string]struct {
		decide            func(r *rig, proposal string)
		status            run.Status
		notice, unsettled string
	}{
		"approved": {func(r *rig, p string) { r.Approve(p) }, run.Completed, "id_x", ""},
		"rejected": {func(r *rig, p string) { r.Reject(p) }, run.Completed, "rejected", ""},
		"ignored":  {func(*rig, string) {}, run.Partial, "pending_approval", "#1 unsettled"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, testdb.Memory(t))
			c.decide(r, awaited(t, r.start("halt", fmt.Sprintf(gated, "refund"))))
			report := r.after(time.Hour)
			assert.Equal(t, c.status, report.Status)
			assert.Equal(t, []string{"pending_approval", c.notice}, r.Notices())
			assert.Equal(t, c.unsettled, brief(report.Unsettled))
		})
	}
}

func TestAGatesTimeoutStopsAtTheApprovalAndItOpensAfterCooling(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	r.start("halt", fmt.Sprintf(gated, "wipe"))
	r.Approve(awaited(t, r.after(59*minute)))
	assert.Equal(t, nilwire.StateApproved, r.after(4 * minute).Waiting[0].State)
	assert.Empty(t, r.Writes())
	assert.Equal(t, "#2, #1, #3 on_approved, #4", brief(r.after(10*minute).Steps))
}

func TestAProposalThatExecutesAfterItsGateHasTimedOutIsReportedAndUnwound(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	proposal := awaited(t, r.start("compensate", "1 refund x >2\n2 await #1 'timeout_seconds':60,'on_approved':'#4','on_timeout':'#3'\n3 sleep 60 >4\n4 coupon"))
	r.after(minute)
	r.Approve(proposal)
	report := r.after(minute)
	assert.Equal(t, run.Partial, report.Status)
	assert.Equal(t, "#2 on_timeout, #3, #4 failed POLICY_DENIED, #1, #1 undo failed IRREVERSIBLE", brief(report.Steps))
	assert.Equal(t, "#1", brief(report.Effects))
}

func TestALosingBranchsParkedProposalIsReported(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	r.start("halt", "1 parallel 'branches':['#2','#4'],'join':'any'\n2 refund x >3\n3 create never\n4 sleep 60")
	report := r.after(minute)
	assert.Equal(t, run.Partial, report.Status)
	require.Len(t, report.Unsettled, 1)
	assert.Equal(t, nilwire.StatePendingApproval, report.Unsettled[0].State)
}

func TestAnUnknownOutcomeHoldsItsBranchAndNeverTakesAFallback(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	r.start("halt", "1 create SILENT 'on_error':{'action':'route','to':'#3'} >2\n2 await #1 'timeout_seconds':1,'on_approved':'#3'\n3 create again")
	assert.Equal(t, nilwire.StateExecuting, r.after(48 * time.Hour).Waiting[0].State)

	require.NoError(t, r.Owner.Revoke(t.Context(), runtest.Grant))
	report := r.after(time.Hour)
	assert.Equal(t, run.Partial, report.Status)
	assert.Equal(t, "#1 unsettled SUSPENDED", brief(report.Unsettled))
	assert.Empty(t, r.Writes())
}

func TestAWaitLastsItsTimeAndResumeDoesNotCutItShort(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	assert.Equal(t, r.Clock.Now().Add(time.Hour), r.start("halt", "1 sleep 3600 >2\n2 create a").Waiting[0].Until)
	require.NoError(t, r.runner.Resume(t.Context(), workspace, runID))
	assert.Equal(t, run.Waiting, r.after(time.Hour-time.Nanosecond).Status)
	assert.Equal(t, run.Completed, r.after(time.Nanosecond).Status)
}

func TestResumeSeesADecisionAtOnce(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	r.Approve(awaited(t, r.start("halt", "1 refund x")))
	assert.Equal(t, run.Waiting, r.after(0).Status)
	require.NoError(t, r.runner.Resume(t.Context(), workspace, runID))
	assert.Equal(t, run.Completed, r.after(0).Status)
}

func TestAParkedProposalIsAskedAboutEverMoreSeldom(t *testing.T) {
	var polls atomic.Int64
	r := newRig(t, testdb.Memory(t), tapped(func(op string, say func()) error {
		if say(); op == "status" {
			polls.Add(1)
		}
		return nil
	}))
	for report := r.start("halt", "1 refund x"); !report.Status.Final(); {
		report = r.after(report.Waiting[0].Until.Sub(r.Clock.Now()))
	}
	assert.Less(t, polls.Load(), int64(220), "over a whole day")
}

func TestWaitingRunsHoldNoGoroutine(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	for i := range 200 {
		_, err := r.runner.Start(t.Context(), runtest.Request(fmt.Sprint("r", i), runtest.Plan("halt", "1 parallel 'branches':['#2','#3']\n2 refund x\n3 sleep 60")))
		require.NoError(t, err)
	}
	assert.Len(t, r.after(0).Waiting, 2)
	stacks := make([]byte, 1<<22)
	// A few may still be on their way out.
	assert.Less(t, strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "created by github.com/nilscript-go/nilscript/dsl/runner."), 10)
}
