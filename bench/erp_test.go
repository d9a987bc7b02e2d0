package main

import (
	"context"
	"fmt"
	"strings"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// These are verbs and data of an ERP's size.

type (
	invoice struct {
		Lines []invoiceLine `json:"lines"`
	}
	invoiceLine struct {
		Item     string        `json:"item"`
		Quantity int64         `json:"quantity"`
		Price    nilwire.Money `json:"price"`
	}
)

func invoiceOf(lines int) (sent invoice) {
	for i := range lines {
		item := fmt.Sprintf([...]string{"Pallet & crate %d", "صندوق خشبي %d"}[i%2], i)
		sent.Lines = append(sent.Lines, invoiceLine{item, int64(i + 1), sar(fmt.Sprint(i, ".25"))})
	}
	return sent
}

func issueVerb(name string, floor tier.Tier) verb.Verb {
	return verb.Write[invoice, invoice]{
		Name: name, Floor: floor, Notional: true,
		Resolve: func(_ context.Context, _ verb.Call, i invoice) (invoice, error) { return i, nil },
		Preview: preview.Templates{
			"en": "Invoice {lines, list, each {{quantity} × {item} at {price}} empty {nothing}}",
			"ar": "إصدار فاتورة: {lines, list, each {{quantity} × {item} بسعر {price}} empty {لا شيء}}",
		},
		Execute: verb.InTx(func(context.Context, verb.Call, invoice) (verb.Outcome, error) { return verb.Outcome{}, nil }),
	}
}

func readVerb(stored invoice) verb.Verb {
	return verb.Read[struct{}, invoice]{
		Name: "billing.read",
		Run:  func(context.Context, verb.Call, struct{}) (invoice, error) { return stored, nil },
	}
}

// findVerb pays the invoice of one among so many customers, whom the agent names.
func findVerb(customers int) verb.Verb {
	all := make([]match.Record, customers)
	for i := range all {
		format := [...]string{"Müller Trading Company %d", "مؤسسة أحمد الغامدي للتجارة %d"}[i%2]
		all[i] = match.Record{ID: fmt.Sprint("c", i), Name: fmt.Sprintf(format, i)}
	}
	v := payVerb(action)
	v.Name = "billing.find"
	v.Resolve = func(_ context.Context, call verb.Call, a payArgs) (payment, error) {
		found, err := match.One(call, "invoice", a.Invoice, all)
		return payment{found.ID, sar("19.99")}, err
	}
	return v
}

func undoableVerb() verb.Verb {
	v, refund := payVerb(action), payVerb(action)
	v.Name, refund.Name = "billing.charge", "billing.refund"
	v.Undo = verb.OffsetBy(refund, func(_ context.Context, _ verb.Call, done verb.Done[payment]) (payment, error) { return done.Facts, nil })
	return v
}

// doctypes returns verbs that each have a schema and templates of their own. Those
// of a new edition have not been compiled before.
func doctypes(n int, edition string) (verbs []verb.Verb) {
	for i := range n {
		word := strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(i))
		v := payVerb(action)
		v.Name = "billing.post_" + word
		v.Args = fmt.Appendf(nil, `{"title": %q, "type": "object", "required": ["invoice"], "properties": {
			"invoice": {"type": "string", "minLength": 1}, "copies": {"type": "integer", "minimum": 1},
			"%s": {"type": "array", "items": {"type": "object", "properties": {"item": {"type": "string"}, "rate": {"type": "number"}}}}}}`, edition, word)
		v.Preview = preview.Templates{"en": "Post " + word + " of {amount} for {invoice}", "ar": "ترحيل " + word + " بمبلغ {amount} على {invoice}"}
		verbs = append(verbs, v)
	}
	return verbs
}
