package services

import (
	"cmp"
	"context"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// CreateInvoice binds services.create_invoice. It is never below HIGH, its
// exposure is the total with VAT, and it is COMPENSABLE by a credit note while
// all of it is still due.
type CreateInvoice struct {
	Clients profile.Lookup[profile.Contact]

	// VAT returns the tax to add to an amount billed to a client, in its currency.
	VAT func(ctx context.Context, call verb.Call, client profile.Ref, amount nilwire.Money) (nilwire.Money, error)

	Execute verb.Effect[NewInvoice]
	Invoice profile.Get[Invoice]

	// Credit is the undo. It leaves nothing due.
	Credit verb.Effect[CreditNote]
}

// CreateInvoiceArgs are the args of services.create_invoice.
type CreateInvoiceArgs struct {
	Party       string          `json:"party_id"`
	Amount      nilwire.Decimal `json:"amount"`
	Currency    string          `json:"currency"`
	Description string          `json:"description"`
}

// A NewInvoice is the facts of services.create_invoice.
type NewInvoice struct {
	Party       profile.Ref   `json:"party"`
	Amount      nilwire.Money `json:"amount"`
	VAT         nilwire.Money `json:"vat"`
	Total       nilwire.Money `json:"total"`
	Description string        `json:"description,omitempty"`
}

// Outcome reports that the invoice was issued under an id.
func (i NewInvoice) Outcome(id string) verb.Outcome {
	outcome := declare.Outcome("invoice", id, "")
	outcome.Data = nilwire.Args(map[string]nilwire.Money{"amount": i.Amount, "vat": i.VAT, "total": i.Total})
	return outcome
}

// An Invoice is one that has been issued.
type Invoice struct {
	ID string
	NewInvoice

	// Due is the total, less what has been paid or credited.
	Due nilwire.Money
}

// Subject implements [profile.Record].
func (i Invoice) Subject() string { return i.Party.ID }

// Write returns the verb, for a backend to adjust.
func (b CreateInvoice) Write() (verb.Write[CreateInvoiceArgs, NewInvoice], error) {
	return verb.Write[CreateInvoiceArgs, NewInvoice]{
		Name: "services.create_invoice", Version: version, Skill: "invoice",
		Description: "Issue an invoice to a client. The system adds the VAT.",
		Args: schema.Args(
			partyArg(),
			schema.Required("amount", schema.Positive(), "The amount before VAT."),
			schema.Required("currency", schema.Currency(), "An ISO 4217 code, such as SAR."),
			schema.Optional("description", schema.Text(), "What the invoice is for."),
		),
		Floor: tier.High, Thresholds: thresholds(), ExplicitRequest: true,
		Resolve: b.resolve,
		Preview: preview.Templates{
			"en": "Invoice {party.name} ({party.id}) for {amount} plus {vat} VAT, {total} in all" +
				"{description, optional, present {, described as {description}} absent {}}",
			"ar": "إصدار فاتورة للعميل {party.name} ({party.id}) بمبلغ {amount} وضريبة قيمة مضافة {vat}، والإجمالي {total}" +
				"{description, optional, present {، وبيانها {description}} absent {}}",
		},
		Exposure:   func(i NewInvoice) nilwire.Money { return i.Total },
		Concerns:   func(i NewInvoice) []string { return []string{i.Party.ID} },
		Modifiable: []string{"amount"},
		Modify: func(ctx context.Context, call verb.Call, _, wanted NewInvoice) (NewInvoice, error) {
			return b.taxed(ctx, call, wanted)
		},
		Execute: b.Execute,
		Verify:  declare.Holds(b.Invoice, func(i Invoice, issued NewInvoice) bool { return i.NewInvoice == issued }),
		Undo:    verb.OffsetBy(b.creditNote(), b.resolveCreditNote),
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b CreateInvoice) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

func partyArg() schema.Member {
	return schema.Required("party_id", schema.Text(), "The client's id or full name.")
}

func (b CreateInvoice) resolve(ctx context.Context, call verb.Call, args CreateInvoiceArgs) (NewInvoice, error) {
	amount, invalid := declare.Amount(args.Amount, args.Currency)
	client, err := b.Clients.Find(ctx, call, "party_id", args.Party)
	if err := cmp.Or(invalid, err); err != nil {
		return NewInvoice{}, err
	}
	return b.taxed(ctx, call, NewInvoice{Party: client.Ref, Amount: amount, Description: args.Description})
}

// taxed works out the VAT and the total from the amount.
func (b CreateInvoice) taxed(ctx context.Context, call verb.Call, i NewInvoice) (_ NewInvoice, err error) {
	if err := declare.Positive("amount", i.Amount); err != nil {
		return i, err
	}
	if i.VAT, err = b.VAT(ctx, call, i.Party, i.Amount); err != nil {
		return i, err
	}
	if i.Total, err = i.Amount.Add(i.VAT); err != nil {
		return i, verb.Invalid("amount", "amount plus VAT: %v", err)
	}
	return i, nil
}
