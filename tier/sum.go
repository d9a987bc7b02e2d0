package tier

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/internal/digest"
)

// MaxWindow is the longest time that a policy looks back over.
const MaxWindow = 366 * 24 * time.Hour

// A Sum makes a rule's Above apply to a running total: that of the committed
// actions which meet the rule's other conditions, the parked ones too.
type Sum struct {
	Per Party `json:"per"`

	// Seconds is the length of the window, which ends now.
	Seconds int64 `json:"seconds"`
}

// A Party is whose actions are added up.
type Party string

// The parties.
const (
	// PerGrant adds up a grant that has no parent with all of its descendants.
	PerGrant Party = "grant"

	// PerCounterparty adds up the actions that concern one customer, by any grant.
	// Those that concern nobody are added up together.
	PerCounterparty Party = "counterparty"
)

func (s Sum) validate() error {
	switch {
	case s.Per != PerGrant && s.Per != PerCounterparty:
		return errors.New("a sum is per grant or per counterparty")
	case s.Seconds < 1 || s.Seconds > int64(MaxWindow/time.Second):
		return errors.New("a sum's window is from one second to 366 days")
	}
	return nil
}

// sumID names what a rule adds up. It leaves out the rule's name, limit and
// tier, so that changing those forgets nothing.
func (r *Rule) sumID() string {
	sorted := func(list []string) []string { return slices.Sorted(slices.Values(list)) }
	return digest.Of(fmt.Appendf(nil, "%q %q %q %v", sorted(r.Verbs), sorted(r.Origins), r.When, r.Sum))
}

// Parties are those to whose sums an action adds.
type Parties struct {
	Grant          string // the root of its grant's tree
	Counterparties []string
}

func (p Parties) per(party Party) []string {
	switch {
	case party == PerGrant:
		return []string{p.Grant}
	case len(p.Counterparties) == 0:
		return []string{""}
	default:
		return p.Counterparties
	}
}

// A Share is one action's part of one running total.
type Share struct {
	// Account names the total. It is a hash, so it names no customer.
	Account string `json:"account"`
	Seconds int64  `json:"seconds"`

	// Amount is the action's own, and Total the sum with it, in minor units.
	Amount int64 `json:"amount"`
	Total  int64 `json:"total"`

	// Until is when it stops counting, in Unix time. It is zero until it is added.
	Until int64 `json:"until,omitzero"`
}

// Weigh fills in an action's Sums, and returns its shares. Those that it holds
// already keep their totals, so that later actions do not raise its tier.
func (p *Policy) Weigh(a *Action, parties Parties, held []Share, now time.Time, b Book) (shares []Share, err error) {
	for i := range p.Rules {
		r := &p.Rules[i]
		if r.Sum == (Sum{}) || a.Exposure.Currency() == "" {
			continue
		}
		id := r.sumID()
		_, done := a.Sums[id]
		if selected, _ := r.selects(a); !selected || done { // if it cannot tell, Evaluate denies
			continue
		}
		if a.Sums == nil {
			a.Sums = map[string]int64{}
		}
		for _, party := range parties.per(r.Sum.Per) {
			account := digest.Of([]byte(id + "\x00" + a.Exposure.Currency() + "\x00" + party))
			share, err := Share{Account: account, Seconds: r.Sum.Seconds, Amount: a.Exposure.Abs().Minor()}.weigh(held, now, b)
			if err != nil {
				return nil, err
			}
			a.Sums[id], shares = max(a.Sums[id], share.Total), append(shares, share)
		}
	}
	return shares, nil
}

func (s Share) weigh(held []Share, now time.Time, b Book) (Share, error) {
	var old Share
	if i := slices.IndexFunc(held, func(h Share) bool { return h.Account == s.Account }); i >= 0 {
		if old = held[i]; old.Amount == s.Amount {
			return old, nil
		}
	}
	tally, err := b.Tally(s.Account)
	s.Total = add(tally.without(old).total(now), s.Amount)
	return s, err
}
