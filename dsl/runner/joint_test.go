package runner_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/internal/runtest"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/dsl/runner"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// A sharedStore is both the engine's and the runner's. It passes the updates of
// agents and runners through a function, but not those of the owner or of the engine itself.
type sharedStore struct {
	store.Store
	around func(op string, update func()) error
}

func (s *sharedStore) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	if !readsKind(scope, "ledger") && !readsKind(scope, "run") {
		return s.Store.Update(ctx, scope, fn)
	}
	return tappedStore(*s).Update(ctx, scope, fn)
}

// readsKind reports whether scope prefetches a record of kind. An agent's update
// prefetches its "ledger", and a runner's its "run".
func readsKind(scope store.Scope, kind string) bool {
	return slices.ContainsFunc(scope.Reads, func(k store.Key) bool { return k.Kind == kind })
}

// A booth has one verb, which tips.
type booth struct {
	*systemtest.Engine
	t     *testing.T
	store store.Store

	// onResolve is called when a tip is first looked at.
	onResolve func(amount string)
}

type tip struct {
	Amount nilwire.Money `json:"amount"`
}

const tipLimit, unluckyTip = "100", "13"

func takeTip(_ context.Context, _ verb.Call, f tip) (verb.Outcome, error) {
	if f.Amount == nilwire.MustMoney(unluckyTip, "SAR") {
		return verb.Outcome{}, errors.New("the drawer is stuck")
	}
	return verb.Outcome{}, nil
}

func newBooth(t *testing.T, s store.Store) *booth { return newBoothWith(t, s, verb.InTx(takeTip)) }

func newBoothWith(t *testing.T, s store.Store, effect verb.Effect[tip]) *booth {
	b := &booth{t: t, store: s, onResolve: func(string) {}}
	type args struct {
		Amount string `json:"amount"`
	}
	b.Engine = systemtest.New(t, system.Config{Store: b.store, Logger: slog.New(slog.DiscardHandler), Verbs: []verb.Verb{verb.Write[args, tip]{
		Name: "till.tip", Floor: tier.Low, Preview: preview.Templates{"en": "Tip {amount}"},
		Exposure: func(f tip) nilwire.Money { return f.Amount },
		Resolve: func(_ context.Context, call verb.Call, a args) (tip, error) {
			if !call.InTx {
				b.onResolve(a.Amount)
			}
			return tip{nilwire.MustMoney(a.Amount, "SAR")}, nil
		},
		Execute: effect,
	}}}).In(workspace)
	b.Grant(grant.Grant{ID: runtest.Grant, Scopes: []string{"till.*"}, Budgets: []grant.Budget{
		grant.Actions(100, grant.Day), grant.Money(nilwire.MustMoney(tipLimit, "SAR"), grant.Day),
	}})
	return b
}

func (b *booth) runner(adjust ...func(*runner.Config)) *runner.Runner {
	return (&rig{World: &runtest.World{Engine: b.Engine}, t: b.t, store: b.store}).newRunner(adjust...)
}

// tip takes a plan of tips as far as it goes.
func (b *booth) tip(r *runner.Runner, amounts ...string) run.Report {
	var steps []string
	for i, amount := range amounts {
		steps = append(steps, fmt.Sprintf("%d action 'skill':'till','verb':'till.tip','args':{'amount':'%s'} >%d", i+1, amount, i+2))
	}
	plan, _ := strings.CutSuffix(strings.Join(steps, "\n"), fmt.Sprint(" >", len(amounts)+1))
	_, err := r.Start(b.t.Context(), runtest.Request(runID, runtest.Plan("continue", plan)))
	require.NoError(b.t, err)
	require.NoError(b.t, r.RunDue(b.t.Context()))
	report, err := r.Report(b.t.Context(), workspace, runID)
	require.NoError(b.t, err)
	return report
}

// story is what the trail and the report say, but for ids.
func (b *booth) story(report run.Report) (lines []string) {
	entries, err := b.Owner.Trail(b.t.Context(), 0, 500)
	require.NoError(b.t, err)
	sentences := map[string]int{}
	for _, e := range entries {
		r := e.Record
		sentences[r.Sentence] = len(lines) + 1
		lines = append(lines, fmt.Sprintln(r.Performative, r.Verb, r.Tier, r.Revision, r.From, r.State, r.Code, r.Events, r.Key, sentences[r.Cause], e.Detail != nil))
	}
	require.Len(b.t, sentences, len(entries))
	for _, step := range report.Steps {
		lines = append(lines, fmt.Sprintln(step.Node, step.Outcome, step.Tier, step.Text, step.Error, step.Proposal != ""))
	}
	for _, wait := range report.Waiting {
		lines = append(lines, fmt.Sprintln(wait.Node, wait.Tier, wait.Text, b.State(wait.Proposal)))
	}
	return append(lines, string(report.Status))
}

func passThrough(_ string, say func()) error { say(); return nil }

func TestAStepIsOneTransactionOnTheEnginesStore(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		var updates atomic.Int64
		b := newBooth(t, &sharedStore{db.Open(t), func(op string, update func()) error { updates.Add(1); return passThrough(op, update) }})
		assert.Equal(t, run.Completed, b.tip(b.runner(), "1", "2", "3").Status)
		assert.EqualValues(t, 1+3+1, updates.Load(), "the catalog, the steps and the end")
	})
}

func TestAWrappedSpeakerSeesEveryCommit(t *testing.T) {
	b, counted := newBooth(t, memstore.New()), newStall("")
	assert.Equal(t, run.Completed, b.tip(b.runner(tapped(counted.around)), "1", "2", "3").Status)
	assert.EqualValues(t, 3, counted.commits.Load())
}

func TestARunnerOnAnotherStoreKeepsItsRunsThere(t *testing.T) {
	b := newBooth(t, memstore.New())
	assert.Equal(t, run.Completed, b.tip(b.runner(func(c *runner.Config) { c.Store = memstore.New() }), "1", "2").Status)
	_, err := b.runner().Report(t.Context(), workspace, runID)
	assert.ErrorIs(t, err, run.ErrNotFound)
}

func TestOneTransactionTellsTheSameStoryAsThree(t *testing.T) {
	const sum = `{"rules": [{"name": "tips", "above": [{"amount": 50, "currency": "SAR"}], "sum": {"per": "grant", "seconds": 3600}, "tier": "HIGH"}]}`
	setPolicy := func(b *booth, text string) {
		policy, err := tier.ParsePolicy([]byte(text))
		assert.NoError(b.t, errors.Join(err, b.Owner.SetPolicy(b.t.Context(), policy)))
	}
	for name, c := range map[string]struct {
		second string
		amid   func(*booth) // while the second tip is being resolved
		trace  string
	}{
		"all goes well":             {"30", func(*booth) {}, "#1, #2, #3"},
		"the verb fails":            {unluckyTip, func(*booth) {}, "#1, #2 failed UPSTREAM_UNAVAILABLE, #3"},
		"the budget is short":       {tipLimit, func(*booth) {}, "#1, #2 failed BUDGET_EXHAUSTED, #3"},
		"a sum raises the tier":     {"30", nil, "#1"},
		"the policy has changed":    {"30", func(b *booth) { setPolicy(b, `{"rules": [{"name": "all", "verbs": ["till.tip"], "tier": "MEDIUM"}]}`) }, "#1, #2, #3"},
		"the grant is revoked":      {"30", func(b *booth) { assert.NoError(b.t, b.Owner.Revoke(b.t.Context(), runtest.Grant)) }, "#1, #2 failed SUSPENDED, #3 failed SUSPENDED"},
		"another runner cancels it": {"30", func(b *booth) { assert.NoError(b.t, b.runner().Cancel(b.t.Context(), workspace, runID)) }, "#1"},
	} {
		t.Run(name, func(t *testing.T) {
			tell := func(adjust ...func(*runner.Config)) []string {
				b := newBooth(t, memstore.New())
				if c.amid == nil {
					setPolicy(b, sum)
				}
				var done atomic.Bool
				b.onResolve = func(amount string) {
					if amount == c.second && c.amid != nil && !done.Swap(true) {
						c.amid(b)
					}
				}
				report := b.tip(b.runner(adjust...), "25", c.second, "1")
				assert.Equal(t, c.trace, brief(report.Steps))
				return b.story(report)
			}
			assert.Equal(t, tell(tapped(passThrough)), tell())
		})
	}
}

func TestAnEffectThatMustWaitOrBeAloneIsCommittedApart(t *testing.T) {
	for _, effect := range []verb.Effect[tip]{verb.InTx(takeTip).Alone(), verb.External(takeTip)} {
		tell := func(adjust ...func(*runner.Config)) []string {
			b := newBoothWith(t, memstore.New(), effect)
			report := b.tip(b.runner(adjust...), "5", "5") // external effects on the same facts take turns
			assert.Equal(t, run.Completed, report.Status)
			return b.story(report)
		}
		assert.Equal(t, tell(tapped(passThrough)), tell())
	}
}

func TestAPromiseIsNotCommittedAfterACancelOrAClose(t *testing.T) {
	for name, stop := range map[string]func(*runner.Runner){
		"cancel": func(r *runner.Runner) { assert.NoError(t, r.Cancel(t.Context(), workspace, runID)) },
		"close": func(r *runner.Runner) {
			go func() { assert.NoError(t, r.Close(context.WithoutCancel(t.Context()))) }()
			assert.Eventually(t, func() bool { return errors.Is(r.Resume(t.Context(), workspace, "none"), runner.ErrClosed) }, time.Minute, time.Millisecond)
		},
	} {
		b := newBooth(t, memstore.New())
		r, stopped := b.runner(), make(chan struct{})
		b.onResolve = func(amount string) {
			if amount == "2" {
				stop(r)
				close(stopped)
			}
		}
		const step = "action 'skill':'till','verb':'till.tip','args':"
		_, err := r.Start(t.Context(), runtest.Request(runID, runtest.Plan("halt", "1 "+step+"{'amount':'1'} >2\n2 "+step+"{'amount':'2'}")))
		require.NoError(t, err)
		<-stopped
		require.NoError(t, r.Close(t.Context()))
		report, err := r.Report(t.Context(), workspace, runID)
		require.NoError(t, err)
		assert.Equal(t, "#1", brief(report.Effects), name)
		assert.Equal(t, 1, strings.Count(strings.Join(b.story(report), ""), "COMMIT"), name)
	}
}

// The store fails from one moment on, until the runner has been replaced.
func TestLosingTheSharedStoreAtAnyMomentChangesNeitherEffectsNorReport(t *testing.T) {
	failing := func(t *testing.T, db testdb.DB, f *fuse) any {
		var mended atomic.Bool
		s := &sharedStore{db.Open(t), func(op string, update func()) error {
			if mended.Load() {
				return passThrough(op, update)
			}
			if err := f.around(op, update); err != nil {
				return errors.Join(err, store.ErrInDoubt)
			}
			return nil
		}}
		r := &rig{World: runtest.NewWorld(t, s), t: t, store: s}
		r.runner = r.newRunner()
		return r.dieAndFinish(f, func() { mended.Store(true) })
	}
	never := &fuse{at: 1 << 60}
	want := failing(t, testdb.Memory(t), never)
	require.Equal(t, want, killed(t, testdb.Memory(t), &fuse{at: 1 << 60}))
	for at := range never.passed.Load() {
		t.Run(fmt.Sprint(at), func(t *testing.T) { assert.Equal(t, want, failing(t, testdb.Memory(t), &fuse{at: at + 1})) })
	}
}

// A blindStore loses the answer to one step's commit, and to the engine's look for it.
type blindStore struct {
	store.Store
	steps, blind atomic.Int64
}

func (s *blindStore) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	err := s.Store.Update(ctx, scope, fn)
	isStep := readsKind(scope, "ledger") && readsKind(scope, "run")
	if isStep && s.steps.Add(1) == 2 || scope.Reads == nil && s.steps.Load() == 2 && s.blind.Add(1) == 1 {
		return store.ErrInDoubt
	}
	return err
}

func TestAStepThatStaysInDoubtIsTakenUpFromTheStore(t *testing.T) {
	b := newBooth(t, &blindStore{Store: memstore.New()})
	r := b.runner()
	assert.Equal(t, run.Running, b.tip(r, "1", "2", "3").Status)
	b.Advance(time.Minute)
	report := b.tip(r, "1", "2", "3")
	assert.Equal(t, run.Completed, report.Status)
	assert.Equal(t, 3, strings.Count(strings.Join(b.story(report), ""), "PROPOSE"))
}
