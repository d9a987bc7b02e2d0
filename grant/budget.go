package grant

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nilscript-go/nilscript/internal/identifier"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

// A Budget limits one thing in one window. Make one with [Actions], [Money] or
// [Quota]. A grant has at most one for actions, for each currency and for each
// quota.
type Budget struct {
	meter  meter
	limit  int64 // a count, or minor units
	spent  int64 // before the grant was loaded
	window Window
}

// Actions allows so many writes in each window. It is charged for every write.
func Actions(limit int64, w Window) Budget {
	return Budget{meter: meter{Class: actions}, limit: limit, window: w}
}

// Money allows writes that move up to limit, in its currency, in each window.
func Money(limit nilwire.Money, w Window) Budget {
	return Budget{meter: meter{Class: money, Name: limit.Currency()}, limit: limit.Minor(), window: w}
}

// Quota allows so many uses, in each window, of the verbs in a named class.
func Quota(class string, limit int64, w Window) Budget {
	return Budget{meter: meter{Class: quota, Name: class}, limit: limit, window: w}
}

func (b Budget) validateAfter(earlier []Budget) error {
	switch {
	case b.meter.Class == "":
		return errors.New("a budget is empty; make one with Actions, Money or Quota")
	case b.meter.Class == money && b.meter.Name == "":
		return errors.New("a money budget has no currency")
	case b.limit < 0 || b.spent < 0:
		return fmt.Errorf("the %v has a negative amount", b.meter)
	case !b.window.valid():
		return fmt.Errorf("the %v has no window; give hour, day, month or lifetime", b.meter)
	case slices.ContainsFunc(earlier, func(e Budget) bool { return e.meter == b.meter }):
		return fmt.Errorf("the %v is given twice; keep one", b.meter)
	case b.meter.Class == quota:
		return identifier.Validate("a quota's name", b.meter.Name)
	}
	return nil
}

// A meter is one thing that is counted.
type meter struct {
	Class class  `json:"class"`
	Name  string `json:"name,omitempty"` // the currency or the quota
}

type class string

const (
	actions class = "actions"
	money   class = "money"
	quota   class = "quota"
)

func (m meter) String() string {
	switch m.Class {
	case actions:
		return "action budget"
	case money:
		return m.Name + " budget"
	default:
		return fmt.Sprintf("quota %q", m.Name)
	}
}

// decimal returns a count on this meter as people write it.
func (m meter) decimal(count int64) nilwire.Decimal {
	if m.Class != money {
		return nilwire.NewDecimal(count)
	}
	amount, _ := nilwire.MinorUnits(count, m.Name) // the currency came from a Money
	return amount.Amount()
}

func (m meter) code() nilwire.Code {
	if m.Class == quota {
		return nilwire.CodeQuotaExhausted
	}
	return nilwire.CodeBudgetExhausted
}

// A Cost is what one use of a verb takes from a grant.
type Cost struct {
	// Exposure is the money that it moves, if any. Only its magnitude counts,
	// so a negative amount gives nothing back.
	Exposure nilwire.Money

	// Quota is the verb's quota class, if it has one.
	Quota string

	// Read marks a query, which is not an action.
	Read bool
}

// A charge is the part of a cost that falls on one meter.
type charge struct {
	meter    meter
	amount   int64
	required bool // the grant must have a budget for it
}

func (c Cost) charges(yield func(charge) bool) {
	currency := c.Exposure.Currency()
	if currency != "" && !yield(charge{meter{money, currency}, c.Exposure.Abs().Minor(), true}) {
		return
	}
	if c.Quota != "" && !yield(charge{meter{quota, c.Quota}, 1, true}) {
		return
	}
	if !c.Read {
		yield(charge{meter{Class: actions}, 1, currency == "" && c.Quota == ""})
	}
}

func (g *Grant) budget(m meter) *Budget {
	for i := range g.Budgets {
		if g.Budgets[i].meter == m {
			return &g.Budgets[i]
		}
	}
	return nil
}
