//go:build unix

package crash

import (
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

var kills = flag.Int("kills", 15, "how many times to kill the engine on each store; the full run is 200")

// leaseLapse is longer than any lease.
const leaseLapse = 2 * time.Minute

// killMoments are taken in turn. After an answer, the other callers are wherever
// they happen to be, in a commit too.
var killMoments = []moment{
	afterCharge(lookedUp), afterCharge(repeated), afterCharge(blind), afterAnswer, afterEvent,
	beforeCharge(lookedUp), beforeCharge(repeated), beforeCharge(blind), afterAnswer, afterAnswer,
	insideVerb, afterSuspend,
}

// postgresKillMoments exist only where an InTx effect has its own transaction.
var postgresKillMoments = []moment{beforeReserve, duringCommit, beforeRecord}

func TestAKilledEngineLosesNothingAndDoublesNothing(t *testing.T) {
	for name, database := range map[string]func(testing.TB) testdb.DB{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		t.Run(name, func(t *testing.T) {
			db, moments := database(t), killMoments
			r := newRig(t, db, 2000*int64(*kills))
			expectedCases := []string{
				"executed LOW", "executed HIGH", "executed CRITICAL", "rejections", "rollbacks", "replays", "BUDGET_EXHAUSTED",
				"killed: " + string(insideVerb), "suspended before an attempt",
				"suspensions of a grant", "suspensions of a workspace", "suspensions across a kill",
			}
			if name == "postgres" {
				r.barrierPool, moments = installCommitBarrier(t, db), slices.Concat(moments, postgresKillMoments)
				expectedCases = append(expectedCases, actAbortAttempt, "suspended after a fence")
				for _, m := range postgresKillMoments {
					expectedCases = append(expectedCases, "killed: "+string(m))
				}
			}
			l := r.killUnderLoad(*kills, moments)
			e := l.gather()
			assert.Empty(t, e.check())
			assert.Empty(t, l.errors, "a living node answers every call")

			tally := e.tally()
			t.Logf("%d kills cut %d calls short; %v", *kills, l.cutShort, tally)
			assert.GreaterOrEqual(t, l.cutShort, *kills)
			for _, met := range expectedCases {
				assert.Positive(t, tally[met], met)
			}
			for _, recovery := range []string{"recover " + lookedUp, "recover " + repeated, "settle " + blind} {
				assert.Positive(t, tally[recovery]+tally[recovery+"_back"], recovery)
			}
		})
	}
}

func (r *rig) killUnderLoad(times int, moments []moment) *load {
	random := rand.New(rand.NewPCG(2, 0))
	r.start(0)
	l := r.startLoad()
	l.startSuspensions()
	for i := range times {
		r.await(afterAnswer, 1+random.IntN(120)) // a low number strikes during recovery
		m := moments[i%len(moments)]
		if m == duringCommit {
			r.killDuringCommit()
			continue
		}
		r.strike(m, 1, r.kill)
		if random.IntN(4) == 0 {
			r.start(0) // the dead node's leases still stand
		} else {
			r.start(leaseLapse)
		}
	}
	return l
}

func TestTheCheckFindsAGatewayThatChargesTwice(t *testing.T) {
	r := newRig(t, testdb.SQLite(t), 10_000)
	r.gateway.forgetful = true
	found := r.killUnderLoad(1, []moment{afterCharge(repeated)}).gather().check()
	assert.Contains(t, found, nothingDoubled)
	assert.Contains(t, found, trailAgrees)
}

func TestTheCheckFindsEachBrokenPromise(t *testing.T) {
	honest := newRig(t, testdb.SQLite(t), 10_000).killUnderLoad(2, killMoments).gather()
	require.Empty(t, honest.check())
	paid := honest.answers[slices.IndexFunc(honest.answers, func(a answer) bool { return a.State == nilwire.StateExecuted })]
	row := slices.IndexFunc(honest.effects, func(e effect) bool { return e.ID == paid.Effect })

	for name, c := range map[string]struct {
		broken promise
		doctor func(e *evidence)
	}{
		"an unrecorded answer": {nothingLost, func(e *evidence) { e.answers[0].Sentence = "unheard of" }},
		"a lost proposal":      {nothingLost, func(e *evidence) { delete(e.proposals, paid.Proposal) }},
		"a lost effect":        {nothingLost, func(e *evidence) { e.effects = slices.Delete(e.effects, row, row+1) }},
		"a second effect":      {nothingDoubled, func(e *evidence) { e.effects = append(e.effects, e.effects[row]) }},
		"a leaked hold": {budgetsExact, func(e *evidence) {
			e.books[0].budgets[0].Used = e.books[0].budgets[0].Used.Add(nilwire.NewDecimal(1))
		}},
		"lost events":         {eventsInOrder, func(e *evidence) { e.events = e.events[:len(e.events)/2] }},
		"reordered events":    {eventsInOrder, func(e *evidence) { slices.Reverse(e.events) }},
		"another amount":      {trailAgrees, func(e *evidence) { e.effects[row].Minor++ }},
		"an unaudited effect": {trailAgrees, func(e *evidence) { e.effects = append(e.effects, effect{ID: "stray"}) }},
		"a broken trail":      {trailAgrees, func(e *evidence) { e.books[0].tampering = errors.New("record 7 has changed") }},
	} {
		e := honest.clone()
		c.doctor(e)
		assert.Contains(t, e.check(), c.broken, name)
	}
}

func TestCheck_DetectsTransactionalViolations(t *testing.T) {
	db := testdb.Postgres(t)
	r := newRig(t, db, 10_000)
	r.barrierPool = installCommitBarrier(t, db)
	valid := r.killUnderLoad(4, append([]moment{insideVerb}, postgresKillMoments...)).gather()
	require.Empty(t, valid.check())

	findProbe := func(e *evidence, point moment) *probe {
		return &e.killedProbes[slices.IndexFunc(e.killedProbes, func(p probe) bool { return p.Point == point })]
	}
	editRecords := func(e *evidence, edit func(*audit.Record)) {
		for _, b := range e.books {
			for i := range b.trail {
				edit(&b.trail[i].Record)
			}
		}
	}
	for name, c := range map[string]struct {
		expected promise
		corrupt  func(*evidence)
	}{
		"uncommitted reservation is audited": {killsRecovered, func(e *evidence) { findProbe(e, beforeReserve).Lease = findProbe(e, beforeRecord).Lease }},
		"uncommitted row exists":             {killsRecovered, func(e *evidence) { findProbe(e, insideVerb).EffectID = e.effects[0].ID }},
		"abort is not audited":               {killsRecovered, func(e *evidence) { editRecords(e, func(r *audit.Record) { r.Act = "" }) }},
		"committed attempt is repeated":      {killsRecovered, func(e *evidence) { findProbe(e, duringCommit).Lease = "earlier" }},
		"outcome precedes the kill":          {killsRecovered, func(e *evidence) { findProbe(e, beforeRecord).Time = r.gateway.now() }},
		"attempt record remains":             {outcomesKnown, func(e *evidence) { e.attemptIDs = []string{"proposal/lease"} }},
		"outcome is escalated": {outcomesKnown, func(e *evidence) {
			editRecords(e, func(r *audit.Record) {
				if isTransactional(*r) {
					r.Events = []nilwire.EventKind{nilwire.EventHandoffHuman}
				}
			})
		}},
		"proposal stays executing":    {outcomesKnown, func(e *evidence) { e.replaceState(nilwire.StateExecuted, nilwire.StateExecuting) }},
		"proposal stays suspended":    {suspensionsHold, func(e *evidence) { e.replaceState(nilwire.StateExecuted, nilwire.StateSuspended) }},
		"row commits while suspended": {suspensionsHold, func(e *evidence) { e.suspensions[0].RowsBeforeResume++ }},
	} {
		e := valid.clone()
		c.corrupt(e)
		assert.Contains(t, e.check(), c.expected, name)
	}
}

func (e *evidence) replaceState(from, to nilwire.State) {
	for id, p := range e.proposals {
		if p.State == from {
			p.State = to
			e.proposals[id] = p
		}
	}
}
