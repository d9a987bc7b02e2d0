package services

import (
	"context"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// CreatePaymentLink binds services.create_payment_link. It is never below HIGH,
// is for what the invoice has due, and cannot be undone. A customer's agent may
// ask for it on their own invoice.
type CreatePaymentLink struct {
	Invoices profile.Lookup[Invoice]

	// Provider names the licensed payment service that will collect an invoice.
	Provider func(ctx context.Context, call verb.Call, invoice Invoice) (string, error)

	Execute verb.Effect[PaymentLink]
	Link    profile.Get[PaymentLink]
}

// CreatePaymentLinkArgs are the args of services.create_payment_link.
type CreatePaymentLinkArgs struct {
	Invoice string `json:"invoice_id"`
}

// A PaymentLink is the facts of services.create_payment_link.
type PaymentLink struct {
	Invoice  string        `json:"invoice" nil:"id"`
	Party    profile.Ref   `json:"party"`
	Amount   nilwire.Money `json:"amount"`
	Provider string        `json:"provider"`
}

// Outcome reports that the provider made the link, with an id and an address.
func (l PaymentLink) Outcome(id, url string) verb.Outcome {
	outcome := declare.Outcome("payment_link", id, "")
	outcome.Entity.URL = url
	outcome.Data = nilwire.Args(map[string]string{"url": url, "amount": l.Amount.Amount().String(), "currency": l.Amount.Currency()})
	return outcome
}

// Write returns the verb, for a backend to adjust.
func (b CreatePaymentLink) Write() (verb.Write[CreatePaymentLinkArgs, PaymentLink], error) {
	return verb.Write[CreatePaymentLinkArgs, PaymentLink]{
		Name: "services.create_payment_link", Version: version, Skill: "invoice",
		Description: "Create a link by which a client pays what is due on an invoice.",
		Args:        schema.Args(schema.Required("invoice_id", schema.Text(), "The invoice's id.")),
		Floor:       tier.High, Thresholds: thresholds(), ExplicitRequest: true, Audiences: declare.Everyone(),
		Resolve: b.resolve,
		Preview: preview.Templates{
			"en": "Create a link for {party.name} ({party.id}) to pay {amount} on invoice {invoice} through {provider}",
			"ar": "إنشاء رابط دفع للعميل {party.name} ({party.id}) لسداد {amount} من الفاتورة {invoice} عبر {provider}",
		},
		Exposure: func(l PaymentLink) nilwire.Money { return l.Amount },
		Concerns: func(l PaymentLink) []string { return []string{l.Party.ID} },
		Execute:  b.Execute,
		Verify:   declare.Holds(b.Link, declare.Same[PaymentLink]),
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b CreatePaymentLink) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

func (b CreatePaymentLink) resolve(ctx context.Context, call verb.Call, args CreatePaymentLinkArgs) (PaymentLink, error) {
	invoice, err := b.Invoices.Find(ctx, call, "invoice_id", args.Invoice)
	if err != nil {
		return PaymentLink{}, err
	}
	if invoice.Due.Minor() <= 0 {
		return PaymentLink{}, verb.Precondition("invoice_id", "invoice %s has nothing due", invoice.ID)
	}
	provider, err := b.Provider(ctx, call, invoice)
	return PaymentLink{Invoice: invoice.ID, Party: invoice.Party, Amount: invoice.Due, Provider: provider}, err
}
