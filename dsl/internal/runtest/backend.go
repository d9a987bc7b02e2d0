package runtest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// The names for which the backend's writes go wrong.
const (
	Failing = "FAIL_WRITE" // always, and changes nothing
	Flaky   = "FLAKY"      // twice, and changes nothing
	Silent  = "SILENT"     // with no word of whether it changed anything
)

// BigID is the id of the backend's one product, which no float can hold.
const BigID = 9007199254740995

// hints are the args of every write. The first that is given names its record.
type hints struct {
	Name      string `json:"name,omitempty"`
	ProductID string `json:"product_id,omitempty"`
	Customer  string `json:"customer,omitempty"`
	Order     string `json:"order,omitempty"`
	ID        string `json:"id,omitempty"`
	Qty       int64  `json:"qty,omitempty"`

	Price   string `json:"price,omitempty"`
	Amount  string `json:"amount,omitempty"`
	Percent string `json:"percent,omitempty"`
	Status  string `json:"status,omitempty"`
}

type facts struct {
	Name   string
	Amount nilwire.Money `json:",omitzero"`
}

type (
	record struct {
		ID   string `json:"id"`
		Name string `json:"name"`
	}
	clients struct {
		Clients []record `json:"clients"`
	}
	products struct {
		verb.Coverage
		Products []record `json:"products"`
	}
	product struct {
		ID    int64 `json:"id"`
		Stock int   `json:"stock"`
	}
)

func (w *World) verbs() []verb.Verb {
	remove := w.write("commerce.delete_product", "product", "delete", tier.Low)
	undo := verb.ReverseBy(remove, func(_ context.Context, _ verb.Call, done verb.Done[facts]) (facts, error) { return done.Facts, nil })
	create, hide := w.write("commerce.create_product", "product", "create", tier.Low), w.write("commerce.update_order_status", "order_status", "mark", tier.Low)
	create.Undo, hide.Undo = undo, undo

	coupon := w.write("commerce.create_coupon", "coupon", "coupon", tier.Low)
	coupon.Resolve = func(context.Context, verb.Call, hints) (facts, error) {
		return facts{}, verb.Denied("percent", "no coupons")
	}
	refund := w.write("commerce.process_refund", "refund", "refund", tier.High)
	refund.Resolve = func(_ context.Context, _ verb.Call, h hints) (facts, error) {
		return facts{h.Order, nilwire.MustMoney("25.50", "SAR")}, nil
	}

	some := []record{{"c1", "Amal"}, {"c2", "Badr"}, {"c3", "$.step_1.output.clients[0].name"}}
	return []verb.Verb{
		create, remove, hide, coupon, refund,
		w.write("commerce.wipe", "admin", "wipe", tier.Critical),
		w.write("services.create_invoice", "invoice", "invoice", tier.Low),
		read("services.list_clients", clients{some}),
		read("commerce.products", products{verb.Coverage{Partial: true}, some[:2]}),
		read("commerce.product", product{BigID, 4}),
	}
}

func read[R any](name string, answer R) verb.Verb {
	return verb.Read[json.RawMessage, R]{
		Name: name, Args: []byte(`{"type":"object","additionalProperties":true}`),
		Run: func(context.Context, verb.Call, json.RawMessage) (R, error) { return answer, nil },
	}
}

func (w *World) write(name, skill, word string, floor tier.Tier) verb.Write[hints, facts] {
	return verb.Write[hints, facts]{
		Name: name, Skill: skill, Floor: floor,
		Preview: preview.Templates{"en": word + " {Name}{Amount, optional, present { for {Amount}} absent {}}"},
		Resolve: func(_ context.Context, _ verb.Call, h hints) (facts, error) {
			return facts{Name: cmp.Or(h.Name, h.ProductID, h.Customer, h.ID, fmt.Sprint(h.Qty))}, nil
		},
		Exposure: func(f facts) nilwire.Money { return f.Amount },
		Execute: verb.External(func(_ context.Context, _ verb.Call, f facts) (verb.Outcome, error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.tries[f.Name]++; f.Name == Failing || f.Name == Flaky && w.tries[f.Name] <= 2 {
				return verb.Outcome{}, verb.ErrNothingChanged
			}
			if f.Name == Silent {
				return verb.Outcome{}, errors.New("the line went dead")
			}
			w.writes = append(w.writes, word+" "+f.Name)
			return verb.Outcome{Entity: nilwire.Entity{Type: skill, ID: "id_" + f.Name}, Data: []byte(`{"word":"` + word + `","state":"posing"}`)}, nil
		}).Overlapping(),
	}
}
