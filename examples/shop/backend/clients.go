package backend

import (
	"context"

	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/services"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// selectClient counts a client as consenting until their phone opts out.
const selectClient = `SELECT id, name, phone, email,
	NOT EXISTS (SELECT 1 FROM shop_opt_outs o WHERE o.workspace = $1 AND o.phone = c.phone)
	FROM shop_clients c WHERE workspace = $1 `

func (d db) client(ctx context.Context, id string) (c profile.Contact, err error) {
	err = d.row(ctx, selectClient+`AND id = $2 FOR UPDATE`, id).scan(&c.ID, &c.Name, &c.Phone, &c.Email, &c.Consent)
	return c, err
}

func (d db) clientByPhone(ctx context.Context, phone string) (c profile.Contact, err error) {
	err = d.row(ctx, selectClient+`AND phone = $2 AND $3 IN ('', id) ORDER BY id LIMIT 1`, phone, d.call.Subject).
		scan(&c.ID, &c.Name, &c.Phone, &c.Email, &c.Consent)
	return c, err
}

func (d db) clientInUse(ctx context.Context, id string) (bool, error) {
	return d.exists(ctx, `SELECT 1 FROM shop_orders WHERE workspace = $1 AND client = $2
		UNION ALL SELECT 1 FROM shop_invoices WHERE workspace = $1 AND client = $2
		UNION ALL SELECT 1 FROM shop_drafts WHERE workspace = $1 AND client = $2`, id)
}

func (d db) addClient(ctx context.Context, c services.NewClient) (verb.Outcome, error) {
	id := newID("CL")
	return c.Outcome(id), d.insertClient(ctx, id, c)
}

func (d db) insertClient(ctx context.Context, id string, c services.NewClient) error {
	err := d.exec(ctx, `INSERT INTO shop_clients (workspace, id, name, phone, email) VALUES ($1, $2, $3, $4, $5)`,
		id, c.Name, c.Phone, c.Email)
	if err != nil {
		return err
	}
	return d.index(ctx, clientNames, match.Record{ID: id, Name: c.Name, Subject: id})
}

func (d db) deleteClient(ctx context.Context, r services.ClientRemoval) (verb.Outcome, error) {
	if err := d.unindex(ctx, r.Client.ID); err != nil {
		return verb.Outcome{}, err
	}
	return r.Outcome(), d.exec(ctx, `DELETE FROM shop_clients WHERE workspace = $1 AND id = $2`, r.Client.ID)
}
