package runner_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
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
)

// everything has each type of step, an approval, and an unwinding that parks.
var everything = runtest.Plan("compensate", `
	1 refund r >2
	2 await #1 'on_approved':'#3'
	3 query 'verb':'commerce.products' >4
	4 foreach 'items':'$.#3.output.products','as':'p','max_items':5,'body':'#5' >8
	5 parallel 'branches':['#6','#7']
	6 create $.item.name
	7 say $.item.id
	8 condition 'expression':'has($.#1.output.id)','on_true':'#9'
	9 sleep 30 >10
	10 action 'skill':'order_status','verb':'commerce.update_order_status','args':{'id':'$.#1.output.id'} >11
	11 create FAIL_WRITE`)

// A fuse counts the moments before and after each sentence and each update.
// From the one at which it blows, the runner can neither speak nor store.
type fuse struct {
	at     int64
	passed atomic.Int64
}

var errDead = errors.New("the process is dead")

func (f *fuse) around(_ string, do func()) error {
	if f.passed.Add(1) >= f.at {
		return errDead
	}
	if do(); f.passed.Add(1) >= f.at {
		return errDead
	}
	return nil
}

func (f *fuse) blown() bool { return f.passed.Load() >= f.at }

// essence is a run without what differs between any two: ids, times, and which branch was quicker.
func essence(r *rig, report run.Report) any {
	report.StartedAt, report.EndedAt = time.Time{}, time.Time{}
	for _, steps := range []*[]run.Step{&report.Steps, &report.Effects} {
		*steps = slices.Clone(*steps)
		for i := range *steps {
			(*steps)[i].Proposal = ""
		}
	}
	slices.SortStableFunc(report.Steps, func(a, b run.Step) int { return strings.Compare(a.Node, b.Node) })
	return []any{report, r.Writes(), r.Notices()}
}

// killed runs the plan on a runner that dies at one moment, and then on another.
func killed(t *testing.T, db testdb.DB, f *fuse) any {
	return newRig(t, db, tapped(f.around), storeTapped(f.around)).dieAndFinish(f, func() {})
}

func (r *rig) dieAndFinish(f *fuse, mend func()) any {
	t := r.t
	request := runtest.Request(runID, everything)
	_, _ = r.runner.Start(t.Context(), request)
	for !f.blown() {
		_ = r.runner.RunDue(t.Context())
		report, _ := r.runner.Report(t.Context(), workspace, runID)
		if report.Status.Final() {
			break
		}
		for _, wait := range report.Waiting {
			if wait.State == nilwire.StatePendingApproval && r.State(wait.Proposal) == wait.State {
				r.Approve(wait.Proposal)
			}
		}
		r.Advance(minute)
	}
	mend()
	r.restart()
	report, err := r.finish(request)
	require.NoError(t, err)
	return essence(r, report)
}

func TestKillingTheRunnerAtAnyMomentChangesNeitherEffectsNorReport(t *testing.T) {
	never := &fuse{at: 1 << 60}
	want := killed(t, testdb.Memory(t), never)
	require.Equal(t, []string{"refund r", "create Amal", "create Badr", "mark id_r", "delete id_r", "delete Badr", "delete Amal"}, want.([]any)[1])
	require.Greater(t, never.passed.Load(), int64(70))

	for name, open := range map[string]func(testing.TB) testdb.DB{"memory": testdb.Memory, "sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for at := range never.passed.Load() {
				t.Run(fmt.Sprint(at), func(t *testing.T) { assert.Equal(t, want, killed(t, open(t), &fuse{at: at + 1})) })
			}
		})
	}
}

func TestLosingAnyOneAnswerChangesNeitherEffectsNorReport(t *testing.T) {
	finished := func(at int64) (result any, calls int64) {
		var passed atomic.Int64
		lose := func(op string, do func()) error {
			if do(); passed.Add(1) != at {
				return nil
			}
			return fmt.Errorf("%s: \xff: %w", op, store.ErrInDoubt)
		}
		r := newRig(t, testdb.Memory(t), tapped(lose), storeTapped(lose))
		report, err := r.finish(runtest.Request(runID, everything))
		require.NoError(t, err)
		return essence(r, report), passed.Load()
	}
	want, calls := finished(0)
	for at := range calls {
		got, _ := finished(at + 1)
		assert.Equal(t, want, got, "answer %d", at+1)
	}
}

func TestARefusalAfterALostCommitIsNotTakenForAFailure(t *testing.T) {
	var r *rig
	r = newRig(t, testdb.Memory(t), tapped(func(op string, say func()) error {
		if say(); op == "commit" && len(r.Writes()) == 1 && r.Clock.Now().Second() == 0 {
			return errors.Join(errDead, r.Owner.Revoke(t.Context(), runtest.Grant))
		}
		return nil
	}))
	r.start("continue", "1 create a >2\n2 say on")
	report := r.after(time.Second)
	assert.Equal(t, run.Partial, report.Status)
	assert.Equal(t, "#1 unsettled SUSPENDED", brief(report.Steps))
}

func TestASystemThatStaysAwayFailsTheStepInTheEnd(t *testing.T) {
	r := newRig(t, testdb.Memory(t), tapped(func(string, func()) error { panic("no route") }))
	assert.Contains(t, r.start("halt", "1 create a").Waiting[0].Error.Message, "no route")
	report, err := r.finish(runtest.Request(runID, runtest.Plan("halt", "1 create a")))
	require.NoError(t, err)
	assert.Equal(t, "#1 failed UPSTREAM_UNAVAILABLE", brief(report.Steps))
}

// A stall holds a runner up at its first sentence of one kind, until it is released.
type stall struct {
	op               string
	reached, release chan struct{}
	once             sync.Once
	commits          atomic.Int64
}

func newStall(op string) *stall {
	return &stall{op: op, reached: make(chan struct{}), release: make(chan struct{})}
}

func (s *stall) around(op string, say func()) error {
	if op == "commit" {
		s.commits.Add(1)
	}
	if op == s.op {
		s.once.Do(func() {
			close(s.reached)
			<-s.release
		})
	}
	say()
	return nil
}

func TestARunnerThatHasLostItsRunAdvancesItNoFurther(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		stalled := newStall("commit")
		r := newIdleRig(t, db)
		frozenAt := r.Clock.Now()
		first := r.newRunner(tapped(stalled.around), func(c *runner.Config) { c.Now = func() time.Time { return frozenAt } })
		_, err := first.Start(t.Context(), runtest.Request(runID, runtest.Plan("halt", "1 create a >2\n2 create b >3\n3 say done")))
		require.NoError(t, err)
		<-stalled.reached

		r.store = db.Open(t)
		r.runner = r.newRunner()
		assert.Equal(t, run.Running, r.after(29*time.Second).Status, "the lease holds")
		finished := r.after(time.Second)
		assert.Equal(t, run.Completed, finished.Status)

		close(stalled.release)
		require.NoError(t, first.RunDue(t.Context()))
		assert.Equal(t, finished, r.after(0))
		assert.Equal(t, []string{"create a", "create b"}, r.Writes())
		assert.EqualValues(t, 1, stalled.commits.Load())
	})
}

func TestTwoRunnersOnOneStoreNeverBothAdvanceARun(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		const runs = 20
		counted := newStall("")
		r := newRig(t, db, tapped(counted.around))
		r.store = db.Open(t)
		runners := []*runner.Runner{r.runner, r.newRunner(tapped(counted.around))}
		both := func(do func(*runner.Runner)) {
			var racing sync.WaitGroup
			for _, each := range append(runners, runners...) {
				racing.Go(func() { do(each) })
			}
			racing.Wait()
		}
		both(func(each *runner.Runner) {
			for i := range runs {
				_, err := each.Start(t.Context(), runtest.Request(fmt.Sprint("r", i), runtest.Plan("halt", "1 create a >2\n2 sleep 5 >3\n3 create b")))
				assert.NoError(t, err)
			}
		})
		for range 2 {
			both(func(each *runner.Runner) { assert.NoError(t, each.RunDue(t.Context())) })
			r.Advance(5 * time.Second)
		}
		for i := range runs {
			assert.Equal(t, "#1, #2, #3", brief(r.report(fmt.Sprint("r", i)).Steps))
		}
		assert.EqualValues(t, 2*runs, counted.commits.Load())
		assert.Len(t, r.Writes(), 2*runs)
	})
}
