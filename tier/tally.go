package tier

import (
	"maps"
	"math"
	"slices"
	"time"
)

// slots is how many parts a tally cuts its window into.
const slots = 24

// A Tally is one running total: amounts, by the Unix time at which they stop
// counting. That time is rounded up to a 24th of the window, so a tally stays
// small however many actions it holds, and never counts too little.
type Tally map[int64]int64

// with returns the tally with a share, and the share as it was added.
func (t Tally) with(s Share, now time.Time) (Tally, Share) {
	slot := (s.Seconds + slots - 1) / slots
	s.Until = (now.Unix()+s.Seconds)/slot*slot + slot
	next := Tally{s.Until: s.Amount}
	for until, amount := range t {
		if now.Unix() < until {
			next[until] = add(next[until], amount)
		}
	}
	return next, s
}

// without returns the tally without a share that was added to it.
func (t Tally) without(s Share) Tally {
	amount, counted := t[s.Until]
	if !counted || amount == math.MaxInt64 { // a full slot no longer knows what it holds
		return t
	}
	t = maps.Clone(t)
	t[s.Until] = max(amount-s.Amount, 0)
	return t
}

// End is when the last of its amounts stops counting.
func (t Tally) End() time.Time {
	var last int64
	for until := range t {
		last = max(last, until)
	}
	return time.Unix(last, 0).UTC()
}

func (t Tally) total(now time.Time) (sum int64) {
	for until, amount := range t {
		if now.Unix() < until {
			sum = add(sum, amount)
		}
	}
	return sum
}

func add(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// A Book is where tallies are kept, by account.
type Book interface {
	Tally(account string) (Tally, error)
	SetTally(account string, t Tally) error
}

// Post makes a book count an action's new shares in place of those that it held,
// and returns what it then holds. With no new shares it gives all of them back.
func Post(b Book, held, shares []Share, now time.Time) ([]Share, error) {
	for _, s := range held {
		if slices.Contains(shares, s) {
			continue
		}
		t, err := b.Tally(s.Account)
		if err == nil && len(t) > 0 {
			err = b.SetTally(s.Account, t.without(s))
		}
		if err != nil {
			return nil, err
		}
	}
	shares = slices.Clone(shares)
	for i, s := range shares {
		if s.Until != 0 {
			continue
		}
		t, err := b.Tally(s.Account)
		if err == nil {
			t, shares[i] = t.with(s, now)
			err = b.SetTally(s.Account, t)
		}
		if err != nil {
			return nil, err
		}
	}
	return shares, nil
}
