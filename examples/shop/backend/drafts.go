package backend

import (
	"context"

	"github.com/nilscript-go/nilscript/profile/services"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

func (d db) draft(ctx context.Context, id string) (draft services.Draft, err error) {
	var in currency
	err = d.row(ctx, `SELECT t.id, c.id, c.name, title, body, currency, amount
		FROM shop_drafts t JOIN shop_clients c ON c.workspace = $1 AND c.id = t.client WHERE t.workspace = $1 AND t.id = $2`, id).
		scan(&draft.ID, &draft.Party.ID, &draft.Party.Name, &draft.Title, &draft.Body, &in, in.amount(&draft.Amount))
	return draft, err
}

func (d db) addDraft(ctx context.Context, draft services.NewDraft) (verb.Outcome, error) {
	id := newID("DR")
	return draft.Outcome(id), d.insertDraft(ctx, id, draft)
}

func (d db) insertDraft(ctx context.Context, id string, draft services.NewDraft) error {
	err := d.exec(ctx, `INSERT INTO shop_drafts (workspace, id, client, title, body, currency, amount) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		id, draft.Party.ID, draft.Title, draft.Body, draft.Amount.Currency(), draft.Amount.Minor())
	if err != nil {
		return err
	}
	return d.index(ctx, draftNames, match.Record{ID: id, Name: draft.Title, Subject: draft.Party.ID})
}
