package backend

import (
	"context"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/services"
	"github.com/nilscript-go/nilscript/verb"
)

// vat is 15%, for every client.
func vat(_ context.Context, _ verb.Call, _ profile.Ref, amount nilwire.Money) (nilwire.Money, error) {
	return amount.Times(nilwire.MustDecimal("0.15"))
}

func (d db) invoice(ctx context.Context, id string) (i services.Invoice, err error) {
	var in currency
	err = d.row(ctx, `SELECT i.id, c.id, c.name, description, currency, amount, vat, total, due
		FROM shop_invoices i JOIN shop_clients c ON c.workspace = $1 AND c.id = i.client
		WHERE i.workspace = $1 AND i.id = $2 FOR UPDATE`, id).
		scan(&i.ID, &i.Party.ID, &i.Party.Name, &i.Description, &in, in.amount(&i.Amount), in.amount(&i.VAT), in.amount(&i.Total), in.amount(&i.Due))
	return i, err
}

func (d db) addInvoice(ctx context.Context, i services.NewInvoice) (verb.Outcome, error) {
	id := newID("INV")
	return i.Outcome(id), d.insertInvoice(ctx, id, i)
}

func (d db) insertInvoice(ctx context.Context, id string, i services.NewInvoice) error {
	return d.exec(ctx, `INSERT INTO shop_invoices (workspace, id, client, description, currency, amount, vat, total, due)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $8)`,
		id, i.Party.ID, i.Description, i.Total.Currency(), i.Amount.Minor(), i.VAT.Minor(), i.Total.Minor())
}

func (d db) creditInvoice(ctx context.Context, n services.CreditNote) (verb.Outcome, error) {
	id := newID("CN")
	err := d.exec(ctx, `UPDATE shop_invoices SET due = due - $3 WHERE workspace = $1 AND id = $2`, n.Invoice, n.Amount.Minor())
	if err != nil {
		return verb.Outcome{}, err
	}
	return n.Outcome(id), d.exec(ctx, `INSERT INTO shop_credit_notes (workspace, id, invoice, amount) VALUES ($1, $2, $3, $4)`,
		id, n.Invoice, n.Amount.Minor())
}

// paymentProvider names an invented service. Its links lead nowhere.
func paymentProvider(context.Context, verb.Call, services.Invoice) (string, error) {
	return "Example Pay", nil
}

func (d db) paymentLink(ctx context.Context, id string) (l services.PaymentLink, err error) {
	var in currency
	err = d.row(ctx, `SELECT i.id, c.id, c.name, currency, l.amount, provider FROM shop_payment_links l
		JOIN shop_invoices i ON i.workspace = $1 AND i.id = l.invoice JOIN shop_clients c ON c.workspace = $1 AND c.id = i.client
		WHERE l.workspace = $1 AND l.id = $2`, id).
		scan(&l.Invoice, &l.Party.ID, &l.Party.Name, &in, in.amount(&l.Amount), &l.Provider)
	return l, err
}

func (d db) addPaymentLink(ctx context.Context, l services.PaymentLink) (verb.Outcome, error) {
	id := newID("PL")
	return l.Outcome(id, "https://pay.example/"+id), d.exec(ctx,
		`INSERT INTO shop_payment_links (workspace, id, invoice, amount, provider) VALUES ($1, $2, $3, $4, $5)`,
		id, l.Invoice, l.Amount.Minor(), l.Provider)
}
