package backend

import (
	"context"
	"fmt"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/verb"
)

const (
	summaryColumns = `o.id, c.id, c.name, placed_at, payment_status, fulfillment_status, currency, total`
	fromOrders     = ` FROM shop_orders o JOIN shop_clients c ON c.workspace = $1 AND c.id = o.client WHERE o.workspace = $1 `
)

func summary(o *commerce.OrderSummary, in *currency) []any {
	return []any{&o.ID, &o.Customer.ID, &o.Customer.Name, fromUnix(&o.PlacedAt), &o.PaymentStatus, &o.FulfillmentStatus, in, in.amount(&o.Total)}
}

// order reads an order. Whatever changes its lines or its money locks its row first.
func (d db) order(ctx context.Context, id string) (o commerce.Order, err error) {
	var in currency
	err = d.row(ctx, `SELECT `+summaryColumns+`, held, authorized`+fromOrders+`AND o.id = $2 FOR UPDATE`, id).
		scan(append(summary(&o.OrderSummary, &in), in.amount(&o.Refundable), in.amount(&o.Authorized))...)
	if err != nil {
		return o, err
	}
	o.Lines, err = all(ctx, d, func(l *commerce.Line) []any {
		return []any{&l.ID, &l.SKU, &l.Name, in.amount(&l.Price), &l.Quantity, &l.Shipped, &l.Delivered, &l.Returned, &l.Canceled}
	}, `SELECT position, sku, name, price, quantity, shipped, delivered, returned, canceled
		FROM shop_order_lines WHERE workspace = $1 AND order_id = $2 ORDER BY position`, id)
	if err != nil {
		return o, err
	}
	o.Due, err = nilwire.MinorUnits(due(o), string(in))
	return o, err
}

// due is nothing once an order is paid, and until then the price of the goods that are kept.
func due(o commerce.Order) int64 {
	if o.Refundable.Minor() > 0 {
		return 0
	}
	due := o.Total.Minor()
	for _, l := range o.Lines {
		due -= l.Price.Minor() * (l.Canceled + l.Returned)
	}
	return due
}

func (s *Shop) listOrders(ctx context.Context, call verb.Call, filter commerce.OrderFilter, limit int) ([]commerce.OrderSummary, error) {
	where, args := conditions(filter)
	return all(ctx, s.db(call), func(o *commerce.OrderSummary) []any { return summary(o, new(currency)) },
		fmt.Sprint(`SELECT `+summaryColumns+fromOrders+where+` ORDER BY placed_at DESC, o.id DESC LIMIT `, limit), args...)
}

func (s *Shop) totalOrders(ctx context.Context, call verb.Call, filter commerce.OrderFilter) ([]commerce.OrderTotal, error) {
	var in currency
	where, args := conditions(filter)
	return all(ctx, s.db(call), func(t *commerce.OrderTotal) []any { return []any{&t.Count, &in, in.amount(&t.Total)} },
		`SELECT COUNT(*), currency, SUM(total) FROM shop_orders WHERE workspace = $1 `+where+` GROUP BY currency ORDER BY currency`, args...)
}

// conditions writes only those that a filter sets, so that an index can serve them.
func conditions(filter commerce.OrderFilter) (where string, args []any) {
	and := func(set bool, condition string, arg any) {
		if set {
			args = append(args, arg)
			where += " AND " + fmt.Sprintf(condition, 1+len(args))
		}
	}
	and(filter.Customer != "", `client = $%d`, filter.Customer)
	and(filter.Status != "", `$%d IN (payment_status, fulfillment_status)`, filter.Status)
	and(!filter.From.IsZero(), `placed_at >= $%d`, filter.From.Unix())
	and(!filter.Until.IsZero(), `placed_at < $%d`, filter.Until.Unix())
	return where, args
}
