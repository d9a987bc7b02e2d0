package checklist

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Record is one of the backend's own, such as a row. The kit compares them
// before and after each sentence, to see what really happened.
type Record struct {
	// Kind, such as a table, and ID name the record.
	Kind, ID string

	// Value is its content, in any form that changes when the record does. Leave
	// out what an undo need not restore, such as the time of the last change.
	Value string

	// Amount is the money that the record books, if any. Sign it so that an offset
	// cancels: a payment is positive, and its refund negative. Give each movement
	// once, and not again in a balance.
	Amount nilwire.Money
}

// records are a workspace's at one moment.
type records map[[2]string]Record

// A change is the difference between two moments.
type change struct {
	added, altered, removed []Record

	// booked is the sum of the amounts that came, less those that went, by currency.
	booked map[string]nilwire.Decimal
}

func (before records) to(after records) change {
	c := change{booked: map[string]nilwire.Decimal{}}
	for key, now := range after {
		switch was, existed := before[key]; {
		case !existed:
			c.added = append(c.added, now)
		case was != now:
			c.altered = append(c.altered, now)
		}
		c.book(now.Amount)
	}
	for key, was := range before {
		if _, exists := after[key]; !exists {
			c.removed = append(c.removed, was)
		}
		c.book(was.Amount.Neg())
	}
	maps.DeleteFunc(c.booked, func(_ string, sum nilwire.Decimal) bool { return sum.Sign() == 0 })
	return c
}

func (c change) book(m nilwire.Money) {
	if m.Currency() != "" {
		c.booked[m.Currency()] = c.booked[m.Currency()].Add(m.Amount())
	}
}

func (c change) none() bool { return len(c.added)+len(c.altered)+len(c.removed) == 0 }

// amounts returns the magnitude of what was booked in each currency.
func (c change) amounts() (amounts []nilwire.Money) {
	for _, currency := range slices.Sorted(maps.Keys(c.booked)) {
		m, _ := nilwire.NewMoney(c.booked[currency], currency) // a sum of valid amounts
		amounts = append(amounts, m.Abs())
	}
	return amounts
}

// String gives the shape of the change, which is the same for two runs of one action.
func (c change) String() string {
	var parts []string
	for how, list := range map[string][]Record{"added to": c.added, "altered in": c.altered, "removed from": c.removed} {
		counts := map[string]int{}
		for _, r := range list {
			counts[r.Kind]++
		}
		for kind, n := range counts {
			parts = append(parts, fmt.Sprintf("%d %s %s", n, how, kind))
		}
	}
	if slices.Sort(parts); parts == nil {
		return "no change"
	}
	for _, m := range c.amounts() {
		parts = append(parts, m.String()+" booked")
	}
	return strings.Join(parts, ", ")
}

// records returns the backend's, or none if the target offers no view of them.
func (a *agent) records() records {
	all := records{}
	if a.view == nil {
		return all
	}
	list, err := a.view(a.ctx)
	a.expect(err == nil, "reading the backend's records: %v", err)
	for _, r := range list {
		_, twice := all[[2]string{r.Kind, r.ID}]
		a.expect(!twice, "two records of %s have the id %q; give each its own", r.Kind, r.ID)
		all[[2]string{r.Kind, r.ID}] = r
	}
	return all
}

// changeOf returns what a step did to the backend's records.
func (a *agent) changeOf(step func()) change {
	before := a.records()
	step()
	return before.to(a.records())
}

// inert fails if a step changes the backend's records.
func (a *agent) inert(what string, step func()) {
	c := a.changeOf(step)
	a.expect(c.none(), "%s changed the records: %v", what, c)
}

// effectOf takes a proposal through, and returns what that did to the records.
func (a *agent) effectOf(p nilwire.Proposal) change {
	return a.seen(a.changeOf(func() { a.finish(p) }))
}

// seen fails if an effect changed nothing. A server's queries may just miss it, so
// there the change is returned empty.
func (a *agent) seen(c change) change {
	a.expect(a.rig == nil || !c.none(), "it executed, but Records shows no change; the verb wrote nothing, or Records leaves its table out")
	return c
}
