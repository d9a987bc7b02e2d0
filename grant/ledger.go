package grant

import (
	"math"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Ledger is what one grant has spent. Its size does not grow with history.
// The zero value has spent nothing; store it as JSON, or by [Ledger.MarshalBinary].
//
// It counts in every window, whichever the budgets use, so changing a budget
// forgets no spending. Its methods take now in the workspace's time zone.
// A window ends only when the clock passes its end, so a clock that steps back
// frees nothing.
type Ledger struct {
	tallies []tally
}

type tally struct {
	meter
	Used  [windowCount]int64 `json:"used"`
	Until [windowCount]int64 `json:"until"` // Unix times at which the windows end
}

func (t *tally) used(w Window, now time.Time) int64 {
	if t == nil || now.Unix() >= t.Until[w-Hour] {
		return 0
	}
	return t.Used[w-Hour]
}

// A Hold is one reservation, with the windows that it came from. Store it as JSON.
type Hold struct {
	parts []tally
}

// Fits returns a refusal unless the grant's budgets cover the cost and have
// room for it. It charges nothing.
func (l *Ledger) Fits(g *Grant, cost Cost, now time.Time) *nilwire.Refusal {
	for c := range cost.charges {
		b := g.budget(c.meter)
		if b == nil && c.required {
			return nilwire.Refuse(c.meter.code(), "grant %q has no %v, and this needs one; ask the owner to add it", g.ID, c.meter)
		}
		if b != nil && c.amount > max(b.limit-l.find(c.meter).used(b.window, now), 0) {
			return l.exhausted(g, *b, c.amount, now)
		}
	}
	return nil
}

func (l *Ledger) exhausted(g *Grant, b Budget, needed int64, now time.Time) *nilwire.Refusal {
	balance := l.balance(b, now)
	remedy := "ask the owner to raise it"
	if b.window != Lifetime {
		remedy = "it resets at " + balance.ResetsAt.Format(time.RFC3339)
	}
	return nilwire.Refuse(b.meter.code(), "the %v of grant %q has %v left of %v for the %v, and this needs %v; %s",
		b.meter, g.ID, balance.Left, balance.Limit, b.window, b.meter.decimal(needed), remedy)
}

// Reserve holds the cost against the windows that contain now, if it fits.
// A parked proposal keeps its hold, so approvals cannot add up past the limit.
func (l *Ledger) Reserve(g *Grant, cost Cost, now time.Time) (Hold, *nilwire.Refusal) {
	if refusal := l.Fits(g, cost, now); refusal != nil {
		return Hold{}, refusal
	}
	var hold Hold
	for c := range cost.charges {
		t := l.current(c.meter, now)
		part := tally{meter: c.meter, Until: t.Until}
		for w := range t.Used {
			part.Used[w] = min(c.amount, math.MaxInt64-t.Used[w]) // only a window with no budget can fill up
			t.Used[w] += part.Used[w]
		}
		hold.parts = append(hold.parts, part)
	}
	return hold, nil
}

// Release gives a hold back to the windows that it came from. One that has
// ended since gets nothing, and neither does its successor.
func (l *Ledger) Release(h Hold) {
	for _, part := range h.parts {
		t := l.find(part.meter)
		for w, amount := range part.Used {
			if t != nil && t.Until[w] == part.Until[w] {
				t.Used[w] -= min(amount, t.Used[w])
			}
		}
	}
}

// Open counts what the grant says was spent before it was loaded.
// It never lowers what the ledger has, so it is safe to call at every load.
func (l *Ledger) Open(g *Grant, now time.Time) {
	for _, b := range g.Budgets {
		if b.spent > 0 {
			used := &l.current(b.meter, now).Used[Lifetime-Hour]
			*used = max(*used, b.spent)
		}
	}
}

// Rewind is for a clock that ran far ahead and has been put right. It moves
// spending from windows in the future into those that contain now.
func (l *Ledger) Rewind(now time.Time) {
	for i := range l.tallies {
		for w := Hour; w <= Lifetime; w++ {
			until := &l.tallies[i].Until[w-Hour]
			*until = min(*until, w.end(now))
		}
	}
}

// Balances returns how much of each of the grant's budgets is used and left.
func (l *Ledger) Balances(g *Grant, now time.Time) []nilwire.Balance {
	balances := make([]nilwire.Balance, len(g.Budgets))
	for i, b := range g.Budgets {
		balances[i] = l.balance(b, now)
	}
	return balances
}

func (l *Ledger) balance(b Budget, now time.Time) nilwire.Balance {
	t := l.find(b.meter)
	used := t.used(b.window, now)
	balance := nilwire.Balance{
		Class:  string(b.meter.Class),
		Name:   b.meter.Name,
		Window: b.window.String(),
		Limit:  b.meter.decimal(b.limit),
		Used:   b.meter.decimal(used),
		Left:   b.meter.decimal(max(b.limit-used, 0)),
	}
	if b.window != Lifetime {
		end := b.window.end(now)
		if used > 0 {
			end = t.Until[b.window-Hour]
		}
		balance.ResetsAt = time.Unix(end, 0).In(now.Location())
	}
	return balance
}

func (l *Ledger) find(m meter) *tally {
	for i := range l.tallies {
		if l.tallies[i].meter == m {
			return &l.tallies[i]
		}
	}
	return nil
}

// current returns the meter's tally, with a new window for each that has ended.
func (l *Ledger) current(m meter, now time.Time) *tally {
	t := l.find(m)
	if t == nil {
		l.tallies = append(l.tallies, tally{meter: m})
		t = &l.tallies[len(l.tallies)-1]
	}
	for w := Hour; w <= Lifetime; w++ {
		if now.Unix() >= t.Until[w-Hour] {
			t.Used[w-Hour], t.Until[w-Hour] = 0, w.end(now)
		}
	}
	return t
}
