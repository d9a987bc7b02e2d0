package testdesk

import (
	"context"
	"errors"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// A Refund is both what the agent asks for and what the records say. The owner may
// change all but the order, so it has a fact of each kind that a form can hold.
type Refund struct {
	Order   string        `json:"order" nil:"id"`
	Amount  nilwire.Money `json:"amount"`
	Items   int64         `json:"items"`
	Due     preview.Date  `json:"due"`
	Restock bool          `json:"restock"`
	Note    string        `json:"note"`
}

var labels = map[string]map[string]string{
	"amount":  {"en": "Amount", "ar": "المبلغ"},
	"items":   {"en": "Items", "ar": "عدد الأصناف"},
	"due":     {"en": "Pay on", "ar": "تاريخ الدفع"},
	"restock": {"en": "Put back in stock", "ar": "الإعادة إلى المخزون"},
}

// RefundOf returns an ordinary refund of so many riyals.
func RefundOf(amount string) Refund {
	return Refund{
		Order: "ORD-1042", Amount: nilwire.MustMoney(amount, "SAR"), Items: 2,
		Due: preview.Date{Year: 2026, Month: 1, Day: 18}, Restock: true, Note: "Wrong size",
	}
}

func asGiven[T any](_ context.Context, _ verb.Call, args T) (T, error) { return args, nil }

func amountOf(r Refund) nilwire.Money { return r.Amount }

func (d *Desk) refund() verb.Verb {
	return verb.Write[Refund, Refund]{
		Name:       "shop.refund",
		Floor:      tier.High,
		Thresholds: []tier.Threshold{{Above: nilwire.MustMoney("5000", "SAR"), Tier: tier.Critical}},
		Resolve:    asGiven[Refund],
		Exposure:   amountOf,
		Preview: preview.Templates{
			"en": "Refund {amount} for {items} items of order {order} on {due}. Restock: {restock}. Note: {note}",
			"ar": "رد {amount} عن {items} من أصناف الطلب {order} في {due}. الإعادة إلى المخزون: {restock}. ملاحظة: {note}",
		},
		Modifiable: []string{"amount", "items", "due", "restock", "note"},
		Modify: func(_ context.Context, _ verb.Call, _, wanted Refund) (Refund, error) {
			if wanted.Items > 5 {
				return wanted, verb.Invalid("items", "the order has only 5 items, whatever %s says", wanted.Note)
			}
			return wanted, nil
		},
		Execute: verb.External(func(_ context.Context, _ verb.Call, r Refund) (verb.Outcome, error) {
			if r.Items == 0 {
				return verb.Outcome{}, verb.Precondition("items", "nothing came back: %s", r.Note)
			}
			d.mu.Lock()
			defer d.mu.Unlock()
			d.paid = append(d.paid, r)
			return verb.Outcome{Entity: nilwire.Entity{Type: "refund", ID: r.Order, Name: r.Note}}, nil
		}),
		Verify: func(context.Context, verb.Call, Refund, verb.Outcome) (bool, error) { return true, nil },
	}
}

var wire = verb.Write[Refund, Refund]{
	Name:     "shop.wire",
	Floor:    tier.Low,
	Resolve:  asGiven[Refund],
	Exposure: amountOf,
	Preview:  preview.Templates{"en": "Transfer {amount} for order {order}", "ar": "تحويل {amount} عن الطلب {order}"},
	Execute: verb.External(func(context.Context, verb.Call, Refund) (verb.Outcome, error) {
		return verb.Outcome{}, errors.New("the bank hung up")
	}).Overlapping(),
}

type label struct {
	Text string `json:"text"`
}

var relabel = verb.InTx(func(context.Context, verb.Call, label) (verb.Outcome, error) {
	return verb.Outcome{Entity: nilwire.Entity{Type: "tag"}}, nil
})

var tag = verb.Write[label, label]{
	Name:     "shop.tag",
	Outbound: true,
	Floor:    tier.Medium,
	Resolve:  asGiven[label],
	Preview:  preview.Templates{"en": "Add the tag {text}", "ar": "إضافة الوسم {text}"},
	Execute:  relabel,
	Undo: verb.ReverseBy(verb.Write[label, label]{
		Name:    "shop.untag",
		Preview: preview.Templates{"en": "Remove the tag {text}", "ar": "إزالة الوسم {text}"},
		Execute: relabel,
	}, func(_ context.Context, _ verb.Call, done verb.Done[label]) (label, error) { return done.Facts, nil }),
}

var customers = verb.Read[struct{}, struct{}]{
	Name: "shop.customers", Sensitive: true,
	Run: func(context.Context, verb.Call, struct{}) (struct{}, error) { return struct{}{}, nil },
}
