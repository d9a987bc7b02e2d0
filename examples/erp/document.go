package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

type documentArgs struct {
	Party  string            `json:"party"`
	Total  nilwire.Decimal   `json:"total"`
	Fields map[string]string `json:"fields"`
	Lines  []struct {
		Item     string `json:"item"`
		Quantity int64  `json:"quantity"`
	} `json:"lines"`
}

type (
	document struct {
		common
		Fields map[string]string `json:"fields"`
	}
	// common is what every kind of document has.
	common struct {
		Party named         `json:"party"`
		Total nilwire.Money `json:"total"`
		Lines []line        `json:"lines"`
	}
	line struct {
		Item     named         `json:"item"`
		Quantity int64         `json:"quantity"`
		Price    nilwire.Money `json:"price"`
	}
	named struct {
		ID   string `json:"id" nil:"id"`
		Name string `json:"name"`
	}
)

func resolve(ctx context.Context, call verb.Call, args documentArgs) (doc document, err error) {
	if doc.Party, err = findParty(ctx, call, args.Party); err != nil {
		return doc, err
	}
	doc.Fields = args.Fields
	for i, asked := range args.Lines {
		l := line{Quantity: asked.Quantity}
		if l.Item, l.Price, err = findItem(ctx, call, fmt.Sprintf("lines[%d].item", i), asked.Item); err != nil {
			return doc, err
		}
		amount, err := l.Price.Times(nilwire.NewDecimal(l.Quantity))
		if err == nil && i > 0 {
			amount, err = doc.Total.Add(amount)
		}
		if err != nil {
			return doc, verb.Invalid(fmt.Sprintf("lines[%d].quantity", i), "%v", err)
		}
		doc.Lines, doc.Total = append(doc.Lines, l), amount
	}
	return doc, nil
}

func findParty(ctx context.Context, call verb.Call, hint string) (named, error) {
	records, err := match.Select(ctx, call.DB, `SELECT id, name, id AS subject FROM parties WHERE company = ?`, call.Workspace)
	if err != nil {
		return named{}, err
	}
	r, err := match.One(call, "party", hint, records)
	return named{r.ID, r.Name}, err
}

func findItem(ctx context.Context, call verb.Call, field, id string) (item named, price nilwire.Money, err error) {
	var (
		minor    int64
		currency string
	)
	err = call.DB.QueryRowContext(ctx, `SELECT i.id, name, price, currency FROM items AS i JOIN companies AS c ON c.id = company
		WHERE company = ? AND i.id = ?`, call.Workspace, id).Scan(&item.ID, &item.Name, &minor, &currency)
	if errors.Is(err, sql.ErrNoRows) {
		return item, price, verb.Unresolved(field, "no item has that id")
	}
	if err == nil {
		price, err = nilwire.MinorUnits(minor, currency)
	}
	return item, price, err
}

func (d doctype) insert(ctx context.Context, call verb.Call, doc document) (verb.Outcome, error) {
	var id int64
	err := call.DB.QueryRowContext(ctx, `INSERT INTO documents (company, doctype, party, total, currency, fields) VALUES (?, ?, ?, ?, ?, ?) RETURNING id`,
		call.Workspace, d.Name, doc.Party.ID, doc.Total.Minor(), doc.Total.Currency(), string(nilwire.Args(doc.Fields))).Scan(&id)
	for i := 0; i < len(doc.Lines) && err == nil; i++ {
		l := doc.Lines[i]
		_, err = call.DB.ExecContext(ctx, `INSERT INTO lines VALUES (?, ?, ?, ?)`, id, l.Item.ID, l.Quantity, l.Price.Minor())
	}
	return verb.Outcome{Entity: nilwire.Entity{Type: d.Name, ID: strconv.FormatInt(id, 10)}}, err
}

func isStored(ctx context.Context, call verb.Call, doc document, o verb.Outcome) (stored bool, err error) {
	err = call.DB.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM documents WHERE company = ? AND id = ? AND NOT cancelled
		AND total = ? AND total = (SELECT sum(quantity * price) FROM lines WHERE document = id))`,
		call.Workspace, o.Entity.ID, doc.Total.Minor()).Scan(&stored)
	return stored, err
}

type cancellation struct {
	Document string        `json:"document" nil:"id"`
	Total    nilwire.Money `json:"total"`
}

var cancel = verb.Write[struct{}, cancellation]{
	Name:     "erp.cancel_document",
	Preview:  preview.Templates{"en": "Cancel document {document}, of {total}", "ar": "إلغاء المستند {document} بمبلغ {total}"},
	Exposure: func(c cancellation) nilwire.Money { return c.Total },
	Execute: verb.InTx(func(ctx context.Context, call verb.Call, c cancellation) (verb.Outcome, error) {
		_, err := call.DB.ExecContext(ctx, `UPDATE documents SET cancelled = 1 WHERE company = ? AND id = ?`, call.Workspace, c.Document)
		return verb.Outcome{Entity: nilwire.Entity{Type: "document", ID: c.Document}}, err
	}),
}

func findStored(ctx context.Context, call verb.Call, done verb.Done[document]) (cancellation, error) {
	stored, err := isStored(ctx, call, done.Facts, done.Outcome)
	if err == nil && !stored {
		err = verb.Precondition("", "the document has been changed or cancelled since")
	}
	return cancellation{done.Outcome.Entity.ID, done.Facts.Total}, err
}
