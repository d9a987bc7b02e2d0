package backend

import (
	"context"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/verb"
)

// ofOrder joins a table, as t, to its order and that order's client.
const ofOrder = ` t JOIN shop_orders o ON o.workspace = $1 AND o.id = t.order_id
	JOIN shop_clients c ON c.workspace = $1 AND c.id = o.client WHERE t.workspace = $1 AND t.id = $2`

func (d db) payment(ctx context.Context, id string) (p commerce.Payment, err error) {
	var in currency
	err = d.row(ctx, `SELECT o.id, c.id, c.name, event, currency, amount, method, reference, occurred_at FROM shop_payments`+ofOrder, id).
		scan(&p.Order, &p.Customer.ID, &p.Customer.Name, &p.Event, &in, in.amount(&p.Amount), &p.Method, &p.Reference, fromTime(&p.OccurredAt))
	return p, err
}

func (d db) addPayment(ctx context.Context, p commerce.Payment) (verb.Outcome, error) {
	id := newID("PAY")
	return p.Outcome(id), d.insertPayment(ctx, id, p)
}

// insertPayment records the event, and derives the order's status from it.
func (d db) insertPayment(ctx context.Context, id string, p commerce.Payment) error {
	err := d.exec(ctx, `INSERT INTO shop_payments (workspace, id, order_id, event, amount, method, reference, occurred_at, recorded_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		id, p.Order, p.Event, p.Amount.Minor(), p.Method, p.Reference, toTime(p.OccurredAt), d.call.Now.Unix())
	if err != nil {
		return err
	}
	const set = `UPDATE shop_orders SET payment_status = $3, authorized = $4, held = $5, capture = $6 WHERE workspace = $1 AND id = $2`
	switch p.Event {
	case commerce.Authorized:
		return d.exec(ctx, set, p.Order, commerce.StatusAuthorized, p.Amount.Minor(), 0, "")
	case commerce.Voided:
		return d.exec(ctx, set, p.Order, commerce.StatusUnpaid, 0, 0, "")
	case commerce.Captured:
		return d.exec(ctx, set, p.Order, commerce.StatusPaid, 0, p.Amount.Minor(), id)
	case commerce.Refunded:
		return d.release(ctx, p.Order, p.Amount)
	default: // a failed payment leaves the order as it was
		return nil
	}
}

// release takes a refund out of what an order holds.
func (d db) release(ctx context.Context, order string, amount nilwire.Money) error {
	return d.exec(ctx, `UPDATE shop_orders SET held = held - $3, payment_status = CASE WHEN held = $3 THEN 'refunded' ELSE 'paid' END
		WHERE workspace = $1 AND id = $2`, order, amount.Minor())
}

func (d db) refundableOrder(ctx context.Context, id string) (commerce.Refundable, error) {
	return d.refundable(ctx, `SELECT o.id, c.id, c.name, currency, held`+fromOrders+`AND o.id = $2 FOR UPDATE`, id)
}

func (d db) refundablePayment(ctx context.Context, id string) (commerce.Refundable, error) {
	return d.refundable(ctx, `SELECT t.id, c.id, c.name, currency, CASE WHEN capture = t.id THEN held ELSE 0 END
		FROM shop_payments`+ofOrder+` FOR UPDATE`, id)
}

func (d db) refundable(ctx context.Context, query, id string) (r commerce.Refundable, err error) {
	var in currency
	err = d.row(ctx, query, id).scan(&r.ID, &r.Customer.ID, &r.Customer.Name, &in, in.amount(&r.Left))
	return r, err
}

func (d db) refund(ctx context.Context, id string) (r commerce.Refund, err error) {
	var in currency
	err = d.row(ctx, `SELECT target_type, target, c.id, c.name, currency, amount, reason FROM shop_refunds`+ofOrder, id).
		scan(&r.Target.Type, &r.Target.ID, &r.Customer.ID, &r.Customer.Name, &in, in.amount(&r.Amount), &r.Reason)
	return r, err
}

func (d db) addRefund(ctx context.Context, r commerce.Refund) (verb.Outcome, error) {
	id, order := newID("RF"), r.Target.ID
	if r.Target.Type == commerce.TargetPayment {
		payment, err := d.payment(ctx, r.Target.ID)
		if err != nil {
			return verb.Outcome{}, err
		}
		order = payment.Order
	}
	if err := d.release(ctx, order, r.Amount); err != nil {
		return verb.Outcome{}, err
	}
	return r.Outcome(id), d.exec(ctx, `INSERT INTO shop_refunds (workspace, id, order_id, target_type, target, amount, reason)
		VALUES ($1, $2, $3, $4, $5, $6, $7)`, id, order, r.Target.Type, r.Target.ID, r.Amount.Minor(), r.Reason)
}
