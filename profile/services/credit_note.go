package services

import (
	"context"
	"errors"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/verb"
)

// A CreditNote is the facts of undoing services.create_invoice.
type CreditNote struct {
	Invoice string        `json:"invoice" nil:"id"`
	Party   profile.Ref   `json:"party"`
	Amount  nilwire.Money `json:"amount"`
}

// Outcome reports that the credit note was issued under an id.
func (n CreditNote) Outcome(id string) verb.Outcome {
	return declare.OutcomeOfAmount("credit_note", id, n.Amount)
}

func (b CreateInvoice) creditNote() verb.Write[struct{}, CreditNote] {
	return verb.Write[struct{}, CreditNote]{
		Name: "services.create_credit_note",
		Preview: preview.Templates{
			"en": "Issue {party.name} ({party.id}) a credit note of {amount}, which offsets all of invoice {invoice}",
			"ar": "إصدار إشعار دائن للعميل {party.name} ({party.id}) بمبلغ {amount} يقابل كامل الفاتورة {invoice}",
		},
		Thresholds: thresholds(),
		Exposure:   func(n CreditNote) nilwire.Money { return n.Amount },
		Concerns:   func(n CreditNote) []string { return []string{n.Party.ID} },
		Execute:    b.Credit,
		Verify:     b.verifyCreditNote,
	}
}

func (b CreateInvoice) resolveCreditNote(ctx context.Context, call verb.Call, done verb.Done[NewInvoice]) (none CreditNote, _ error) {
	invoice, err := declare.Made(ctx, call, b.Invoice, done.Outcome)
	if err != nil {
		return none, err
	}
	if issued := done.Facts.Total; invoice.Total != issued || invoice.Due != issued {
		return none, verb.Precondition("", "invoice %s was issued for %v and now has %v due of %v, so a credit note would not undo it cleanly",
			invoice.ID, issued, invoice.Due, invoice.Total)
	}
	return CreditNote{Invoice: invoice.ID, Party: invoice.Party, Amount: invoice.Total}, nil
}

func (b CreateInvoice) verifyCreditNote(ctx context.Context, call verb.Call, note CreditNote, _ verb.Outcome) (bool, error) {
	invoice, err := b.Invoice(ctx, call, note.Invoice)
	if errors.Is(err, verb.ErrNotFound) {
		return false, nil
	}
	return err == nil && invoice.Due.Minor() == 0, err
}
