//go:build unix

package crash

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A promise is one of the things that must hold whatever died.
type promise string

const (
	nothingLost    promise = "nothing acknowledged is lost"
	nothingDoubled promise = "nothing is doubled"
	budgetsExact   promise = "budgets are exact"
	eventsInOrder  promise = "every event is delivered in order"
	trailAgrees    promise = "the trail is whole and agrees with the backend"
)

// Breaches has the first few ways in which each promise was broken.
type breaches map[promise][]string

func (b breaches) add(p promise, format string, args ...any) {
	if len(b[p]) < 5 {
		b[p] = append(b[p], fmt.Sprintf(format, args...))
	}
}

func (e *evidence) check() breaches {
	b := breaches{}
	e.checkAnswers(b)
	e.checkEffects(b)
	e.checkBudgets(b)
	e.checkEvents(b)
	e.checkTrail(b)
	e.checkOutcomesKnown(b)
	e.checkKillPoints(b)
	e.checkSuspensions(b)
	return b
}

func (e *evidence) records(yield func(audit.Record) bool) {
	for _, books := range e.books {
		for _, entry := range books.trail {
			if !yield(entry.Record) {
				return
			}
		}
	}
}

// checkAnswers looks for each answered sentence itself, since a retry would make
// up for a lost one and hide the loss.
func (e *evidence) checkAnswers(b breaches) {
	recorded, made := map[string]bool{}, map[string]bool{}
	for r := range e.records {
		recorded[r.Sentence] = true
	}
	for _, effect := range e.effects {
		made[effect.ID] = true
	}
	for _, a := range e.answers {
		switch p, kept := e.proposals[a.Proposal]; {
		case !recorded[a.Sentence]:
			b.add(nothingLost, "%+v is not in the trail", a)
		case a.Proposal != "" && !kept:
			b.add(nothingLost, "the proposal of %+v is gone", a)
		case a.State.Final() && (p.State != a.State || entityOf(p.Result) != a.Effect):
			b.add(nothingLost, "%+v is now %s, with effect %q", a, p.State, entityOf(p.Result))
		case a.State == nilwire.StateExecuted && !made[a.Effect]:
			b.add(nothingLost, "the backend lacks the effect of %+v", a)
		}
	}
}

// checkEffects allows each purchase one payment and one undo, whatever their keys.
func (e *evidence) checkEffects(b breaches) {
	type movement struct {
		purchase string
		undo     bool
	}
	seen := map[movement]effect{}
	for _, effect := range e.effects {
		m := movement{effect.Purchase, effect.Minor < 0}
		if first, twice := seen[m]; twice {
			b.add(nothingDoubled, "%+v repeats %+v", effect, first)
		}
		seen[m] = effect
	}
}

// checkBudgets compares with the backend. At rest nothing is held, and an undo
// neither costs nor gives back.
func (e *evidence) checkBudgets(b breaches) {
	for _, books := range e.books {
		ours := map[string]bool{}
		for _, entry := range books.trail {
			ours[entry.Record.Proposal] = true
		}
		spent := map[string]int64{}
		for _, effect := range e.effects {
			if ours[effect.Key] && effect.Minor > 0 {
				spent["actions"]++
				spent["money"] += effect.Minor / 100
			}
		}
		for _, budget := range books.budgets {
			if want := nilwire.NewDecimal(spent[budget.Class]); budget.Used.Cmp(want) != 0 || want.Cmp(budget.Limit) > 0 {
				b.add(budgetsExact, "%s has used %v of %v %s, and the backend says %v", books.workspace, budget.Used, budget.Limit, budget.Class, want)
			}
		}
	}
}

// checkEvents allows a redelivery, which has the same id. Events of no proposal
// have no order.
func (e *evidence) checkEvents(b breaches) {
	want, got, seen := map[string][]nilwire.EventKind{}, map[string][]nilwire.EventKind{}, map[string]bool{}
	for r := range e.records {
		want[r.Proposal] = append(want[r.Proposal], r.Events...)
	}
	for _, event := range e.events {
		if !seen[event.ID] {
			seen[event.ID], got[event.Proposal] = true, append(got[event.Proposal], event.Kind)
		}
	}
	slices.Sort(want[""])
	slices.Sort(got[""])
	for _, proposal := range slices.Concat(slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got))) {
		if !slices.Equal(got[proposal], want[proposal]) {
			b.add(eventsInOrder, "for %q the trail has %v, and the receiver %v", proposal, want[proposal], got[proposal])
		}
	}
}

// checkTrail matches executions in the trail with effects in the backend, one to one.
func (e *evidence) checkTrail(b breaches) {
	for _, books := range e.books {
		if books.tampering != nil {
			b.add(trailAgrees, "%s: %v", books.workspace, books.tampering)
		}
	}
	unmatched := map[string]effect{}
	for _, effect := range e.effects {
		unmatched[effect.ID] = effect
	}
	approved, last := map[string]bool{}, map[string]nilwire.State{}
	for r := range e.records {
		last[r.Proposal] = cmp.Or(r.State, last[r.Proposal])
		approved[r.Proposal] = approved[r.Proposal] || len(r.Decisions) > 0 && r.Decisions[0].Approved
		if r.State != nilwire.StateExecuted || r.From == r.State {
			continue
		}
		switch effect := unmatched[r.Outcome.EntityID]; {
		case effect.Key != r.Proposal || effect.Minor != e.proposals[r.Proposal].Exposure.Minor():
			b.add(trailAgrees, "record %d executes %s, and the backend has %+v", r.Index, r.Proposal, effect)
		case r.Tier.NeedsApproval() && !approved[r.Proposal]:
			b.add(trailAgrees, "record %d executes %s with no approval", r.Index, r.Proposal)
		}
		delete(unmatched, r.Outcome.EntityID)
	}
	for _, effect := range unmatched {
		b.add(trailAgrees, "no record accounts for %+v", effect)
	}
	for id, p := range e.proposals {
		if last[id] != p.State {
			b.add(trailAgrees, "%s is %s, and the trail leaves it %s", id, p.State, last[id])
		}
	}
}
