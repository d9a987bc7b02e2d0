package backend

import (
	"context"

	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/verb"
)

func (d db) fulfillment(ctx context.Context, id string) (f commerce.Fulfillment, err error) {
	err = d.row(ctx, `SELECT o.id, c.id, c.name, event, items, carrier, tracking, occurred_at FROM shop_fulfillments`+ofOrder, id).
		scan(&f.Order, &f.Customer.ID, &f.Customer.Name, &f.Event, fromJSON(&f.Items), &f.Carrier, &f.Tracking, fromTime(&f.OccurredAt))
	return f, err
}

// addFulfillment records the event, counts it on the order's lines, and derives
// the order's status from those.
func (d db) addFulfillment(ctx context.Context, f commerce.Fulfillment) (verb.Outcome, error) {
	id := newID("FF")
	err := d.exec(ctx, `INSERT INTO shop_fulfillments (workspace, id, order_id, event, items, carrier, tracking, occurred_at, recorded_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		id, f.Order, f.Event, toJSON(f.Items), f.Carrier, f.Tracking, toTime(f.OccurredAt), d.call.Now.Unix())
	if err != nil {
		return verb.Outcome{}, err
	}
	for _, item := range f.Items {
		added := map[commerce.FulfillmentEvent]int64{f.Event: item.Quantity}
		err := d.exec(ctx, `UPDATE shop_order_lines
			SET shipped = shipped + $4, delivered = delivered + $5, returned = returned + $6, canceled = canceled + $7
			WHERE workspace = $1 AND order_id = $2 AND CAST(position AS TEXT) = $3`,
			f.Order, item.Line, added[commerce.Shipped], added[commerce.Delivered], added[commerce.Returned], added[commerce.Canceled])
		if err != nil {
			return verb.Outcome{}, err
		}
	}
	return f.Outcome(id), d.exec(ctx, `UPDATE shop_orders SET fulfillment_status = (
		SELECT CASE
			WHEN SUM(canceled) = SUM(quantity) THEN 'canceled'
			WHEN SUM(returned + canceled) = SUM(quantity) THEN 'returned'
			WHEN SUM(delivered + canceled) = SUM(quantity) THEN 'delivered'
			WHEN SUM(shipped + delivered) > 0 THEN 'shipped'
			ELSE 'unfulfilled'
		END FROM shop_order_lines WHERE workspace = $1 AND order_id = $2
	) WHERE workspace = $1 AND id = $2`, f.Order)
}
