package runner_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/dsl/runner"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/validate"
)

func TestTheSameRequestRepeatsItsReportAndAnotherIsAConflict(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newRig(t, db)
		request := runtest.Request(runID, runtest.Plan("halt", "1 create $.input.name"))
		request.Input = []byte(`{"name":"a","n":1}`)
		first, err := r.runner.Run(t.Context(), request)
		require.NoError(t, err)
		require.NoError(t, r.Owner.Revoke(t.Context(), runtest.Grant))

		request.Plan, request.Input = []byte("\ufeff```json\n"+string(request.Plan)+"\n```"), []byte(`{ "n": 1, "name": "a" }`)
		again, err := r.runner.Run(t.Context(), request)
		require.NoError(t, err)
		assert.Equal(t, first, again)
		assert.Equal(t, []string{"create a"}, r.Writes())

		for _, change := range []func(*run.Request){
			func(r *run.Request) { r.Input = []byte(`{"name":"b","n":1}`) },
			func(r *run.Request) { r.Plan = runtest.Plan("continue", "1 create $.input.name") },
			func(r *run.Request) { r.Grant = "another" },
		} {
			other := request
			change(&other)
			_, err = r.runner.Start(t.Context(), other)
			assert.ErrorIs(t, err, run.ErrConflict)
		}
	})
}

func TestARequestThatCannotRunLeavesNothingBehind(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	plan := runtest.Plan("halt", "1 create a >2\n2 create $.input.name")
	_, err := r.runner.Start(t.Context(), runtest.Request(runID, plan))
	assert.ErrorAs(t, err, new(*validate.RejectedError))
	_, err = r.runner.Start(t.Context(), runtest.Request("a/b", plan))
	assert.ErrorIs(t, err, run.ErrBadID)
	_, err = r.runner.Start(t.Context(), run.Request{Workspace: workspace, Grant: "nobody", Plan: plan})
	assert.ErrorAs(t, err, new(*nilwire.Refusal))

	assert.Empty(t, r.Writes())
	_, err = r.runner.Wait(t.Context(), workspace, runID)
	assert.ErrorIs(t, err, run.ErrNotFound)
	assert.ErrorIs(t, r.runner.Resume(t.Context(), workspace, runID), run.ErrNotFound)
	assert.ErrorIs(t, r.runner.Cancel(t.Context(), workspace, runID), run.ErrNotFound)
}

func TestAdmissionFollowsTheGrant(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	start := func(scopes ...string) error {
		r.Authority.Scopes = scopes
		r.Grant(r.Authority)
		_, err := r.runner.Run(t.Context(), runtest.Request("", runtest.Plan("halt", "1 clients")))
		return err
	}
	assert.ErrorContains(t, start("commerce.*", "services.create_invoice"), "V4_SCOPE_DENIED")
	assert.NoError(t, start("commerce.*", "services.*"))
	r.Advance(time.Second)
	assert.ErrorContains(t, start("commerce.*", "services.create_invoice"), "V4_SCOPE_DENIED")
}

func TestCancellingAWaitingRunEndsItAndNamesWhatIsParked(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newRig(t, db)
		r.start("compensate", "1 create a >2\n2 parallel 'branches':['#3','#4'] >5\n3 refund x\n4 sleep 60\n5 create never")
		require.NoError(t, r.runner.Cancel(t.Context(), workspace, runID))
		report := r.after(0)
		assert.Equal(t, run.Partial, report.Status)
		assert.Equal(t, run.CodeCancelled, report.Error.Code)
		assert.Equal(t, "#1", brief(report.Effects))
		assert.Equal(t, "#3 unsettled", brief(report.Unsettled))

		require.NoError(t, r.runner.Cancel(t.Context(), workspace, runID))
		assert.Equal(t, report, r.after(time.Hour))
	})
}

func TestNothingIsCommittedAfterACancelFromAnyRunner(t *testing.T) {
	for _, op := range []string{"query", "commit"} {
		for _, elsewhere := range []bool{false, true} {
			stalled := newStall(op)
			r := newRig(t, testdb.Memory(t), tapped(stalled.around))
			_, err := r.runner.Start(t.Context(), runtest.Request(runID, runtest.Plan("halt", "1 create a >2\n2 clients >3\n3 create never")))
			require.NoError(t, err)
			<-stalled.reached
			canceller := r.runner
			if elsewhere {
				canceller = r.newRunner()
			}
			require.NoError(t, canceller.Cancel(t.Context(), workspace, runID))
			close(stalled.release)

			report := r.after(0)
			assert.Equal(t, run.Failed, report.Status)
			assert.Equal(t, "#1", brief(report.Effects))
			assert.Equal(t, []string{"create a"}, r.Writes())
		}
	}
}

func TestCloseHandsARunOverWithoutWaitingForItsLease(t *testing.T) {
	stalled := newStall("commit")
	r := newRig(t, testdb.Memory(t), tapped(stalled.around))
	_, err := r.runner.Start(t.Context(), runtest.Request(runID, runtest.Plan("halt", "1 create a >2\n2 create b")))
	require.NoError(t, err)
	<-stalled.reached

	expired, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, r.runner.Close(expired), context.Canceled)
	_, err = r.runner.Start(t.Context(), runtest.Request("", runtest.Plan("halt", "1 create c")))
	assert.ErrorIs(t, err, runner.ErrClosed)

	r.restart()
	assert.Equal(t, run.Completed, r.after(0).Status)
	close(stalled.release)
	assert.Equal(t, []string{"create a", "create b"}, r.Writes())
}

func TestWatchShowsEachChangeUntilTheEnd(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	r.start("halt", "1 sleep 1 >2\n2 sleep 1 >3\n3 sleep 1")
	var seen []string
	for report, err := range r.runner.Watch(t.Context(), workspace, runID) {
		require.NoError(t, err)
		seen = append(seen, fmt.Sprint(report.Status, " ", len(report.Steps)))
		r.after(time.Second)
	}
	assert.Equal(t, []string{"waiting 0", "waiting 1", "waiting 2", "completed 3"}, seen)
}

func TestANoticeIsDeliveredAtLeastOnce(t *testing.T) {
	var got []run.Notice
	r := newRig(t, testdb.Memory(t), func(c *runner.Config) {
		c.Notify = func(_ context.Context, n run.Notice) error {
			if got = append(got, n); len(got) < 20 {
				return errors.New("the line is busy")
			}
			return nil
		}
	})
	report, err := r.finish(runtest.Request(runID, runtest.Plan("halt", "1 say hello")))
	require.NoError(t, err)
	assert.Equal(t, run.Completed, report.Status)
	require.Len(t, got, 20)
	assert.Equal(t, run.Notice{
		Workspace: workspace, Grant: runtest.Grant, Run: runID, Key: "r1:step_1", Text: "hello", Messages: map[string]string{"ar": "-", "en": "hello"},
	}, got[19])
}

func TestRunsAreListedByPageAndForgottenAfterTheirRetention(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		r := newRig(t, db, func(c *runner.Config) { c.Retention = time.Hour })
		r.start("halt", "1 sleep 86400")
		long := loopOver(1000, "2 condition 'expression':'false','on_true':'#3'\n3 sleep 1")
		report, err := r.runner.Run(t.Context(), long)
		require.NoError(t, err)
		assert.Equal(t, report, r.report(long.ID))

		list := func(after string) (got []string) {
			page, err := r.runner.List(t.Context(), workspace, after, 1)
			require.NoError(t, err)
			for _, s := range page {
				got = append(got, s.ID+" "+string(s.Status))
			}
			return got
		}
		assert.Equal(t, []string{"long completed", "r1 waiting"}, append(list(""), list("long")...))
		r.after(time.Hour)
		assert.Equal(t, []string{"r1 waiting"}, list(""))
		left, err := r.store.Read(workspace).List(t.Context(), store.Range{Kind: "runstep", Limit: 1})
		require.NoError(t, err)
		assert.Empty(t, left)
	})
}

func loopOver(items int, body string) run.Request {
	request := runtest.Request("long", runtest.Plan("halt", "1 foreach 'items':'$.input.all','as':'n','max_items':1000,'body':'#2'\n"+body))
	request.Input = []byte(`{"all":[` + strings.Repeat(`"a",`, items-1) + `"a"]}`)
	return request
}

func TestARunnerOfItsOwnRunsLeavesOthersAlone(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	r.start("halt", "1 sleep 1 >2\n2 sleep 1")
	require.NoError(t, r.runner.Close(t.Context()))
	r.runner = r.newRunner(func(c *runner.Config) { c.OwnRunsOnly = true })
	assert.Empty(t, r.after(minute).Steps)
	require.NoError(t, r.runner.Resume(t.Context(), workspace, runID))
	r.after(0)
	assert.Equal(t, run.Completed, r.after(minute).Status)
}

func TestRepeatingALargeValueCannotGrowAStepWithoutBound(t *testing.T) {
	r := newRig(t, testdb.Memory(t))
	request := runtest.Request(runID, runtest.Plan("halt", "1 say "+strings.Repeat("$.input.big,", 10_000)))
	request.Input = []byte(`{"big":"` + strings.Repeat("a", 500_000) + `"}`)
	report, err := r.runner.Run(t.Context(), request)
	require.NoError(t, err)
	assert.Contains(t, report.Error.Message, "size limit of 1 MiB")
}

// A meter counts a runner's updates, and the bytes that they write.
type meter struct {
	store.Store
	updates, bytes atomic.Int64
}

type meteredTx struct {
	store.Tx
	*meter
}

func (m *meter) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	m.updates.Add(1)
	return m.Store.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error { return fn(ctx, meteredTx{tx, m}) })
}

func (tx meteredTx) Put(r store.Record) {
	tx.bytes.Add(int64(len(r.Value)))
	tx.Tx.Put(r)
}

func metered(t *testing.T, request run.Request) *meter {
	m := &meter{}
	r := newRig(t, testdb.Memory(t), func(c *runner.Config) { m.Store, c.Store = c.Store, m })
	report, err := r.runner.Run(t.Context(), request)
	require.NoError(t, err)
	require.Equal(t, run.Completed, report.Status)
	return m
}

var threeActions = runtest.Plan("halt", "1 create a >2\n2 create b >3\n3 create $.#1.output.id")

func TestThreeActionsTakeFourUpdatesAndALoopStoresLinearly(t *testing.T) {
	// A slow machine may add one, to store progress while an answer is awaited.
	assert.InDelta(t, 4, metered(t, runtest.Request("", threeActions)).updates.Load(), 1)
	assert.Less(t, metered(t, loopOver(1000, "2 create $.item")).bytes.Load(), 11*metered(t, loopOver(100, "2 create $.item")).bytes.Load())
}

func BenchmarkRun(b *testing.B) {
	loop := loopOver(1000, "2 create $.item")
	loop.ID = ""
	for name, request := range map[string]run.Request{"three-actions": runtest.Request("", threeActions), "loop-1000": loop} {
		b.Run(name, func(b *testing.B) {
			r := newRig(b, testdb.Memory(b))
			b.ReportAllocs()
			for b.Loop() {
				if report, err := r.runner.Run(b.Context(), request); report.Status != run.Completed {
					b.Fatal(report, err)
				}
			}
		})
	}
}
