package backend

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/verb/match"
)

// An Order is a purchase that a client makes. No verb places one.
type Order struct {
	// ID is such as SO-1001; agents may also name the order as 1001.
	ID       string
	Client   string
	PlacedAt time.Time
	Items    []Item

	// Payment, if set, is the id under which the order is paid at once.
	Payment string
}

// An Item is so many of a product, given by its id.
type Item struct {
	Product  string
	Quantity int64
}

// Place records an order, as the shop's checkout would.
func (s *Shop) Place(ctx context.Context, workspace string, o Order) error {
	err := s.update(ctx, workspace, func(ctx context.Context, d db) error { return d.place(ctx, o) })
	if err != nil {
		return fmt.Errorf("shop: placing order %q: %w", o.ID, err)
	}
	return nil
}

func (d db) place(ctx context.Context, o Order) error {
	err := d.exec(ctx, `INSERT INTO shop_orders (workspace, id, client, placed_at, currency, total) VALUES ($1, $2, $3, $4, $5, 0)`,
		o.ID, o.Client, o.PlacedAt.Unix(), shopCurrency)
	if err != nil {
		return err
	}
	for i, item := range o.Items {
		if err := d.addLine(ctx, o.ID, i+1, item); err != nil {
			return err
		}
	}
	var total nilwire.Money
	var in currency
	err = d.row(ctx, `UPDATE shop_orders SET total = (SELECT SUM(price * quantity) FROM shop_order_lines WHERE workspace = $1 AND order_id = $2)
		WHERE workspace = $1 AND id = $2 RETURNING currency, total`, o.ID).scan(&in, in.amount(&total))
	if err == nil && o.Payment != "" {
		d.call.Now = o.PlacedAt
		err = d.insertPayment(ctx, o.Payment, commerce.Payment{Order: o.ID, Event: commerce.Captured, Amount: total})
	}
	if err != nil {
		return err
	}
	_, number, _ := strings.Cut(o.ID, "-")
	return d.index(ctx, orderNames, match.Record{ID: o.ID, Name: o.ID, Subject: o.Client}, number)
}

func (d db) addLine(ctx context.Context, order string, position int, item Item) error {
	p, err := d.product(ctx, item.Product)
	if err != nil {
		return fmt.Errorf("product %q: %w", item.Product, err)
	}
	return d.exec(ctx, `INSERT INTO shop_order_lines (workspace, order_id, position, product, sku, name, price, quantity)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, order, position, p.ID, p.SKU, p.Name, minor(cmp.Or(p.SalePrice, p.Price)), item.Quantity)
}
