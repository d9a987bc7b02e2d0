// Package sqlcshop is a verb that runs in its effect's transaction, with queries
// that sqlc has generated for pgx.
package sqlcshop

//go:generate sqlc generate

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/nilscript-go/nilscript/examples/orm/sqlcshop/db"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store/postgres"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

type args struct {
	Order string `json:"order"`
}

type facts struct {
	Order  string        `json:"order" nil:"id"`
	Amount nilwire.Money `json:"amount"`
}

// Configure puts the engine's store in the backend's own pool, and declares the verb.
func Configure(ctx context.Context, pool *pgxpool.Pool) (system.Config, error) {
	store, err := postgres.NewFromPool(ctx, pool, postgres.Config{})
	if err != nil {
		return system.Config{}, err
	}
	return system.Config{Store: store, Verbs: []verb.Verb{verb.Write[args, facts]{
		Name:     "shop.refund_order",
		Floor:    tier.Medium,
		Resolve:  findOrder,
		Preview:  preview.Templates{"en": "Refund {amount} for order {order}"},
		Exposure: func(f facts) nilwire.Money { return f.Amount },
		Execute:  verb.InTx(refund),
		Verify:   refundExists,
	}}}, nil
}

// queries run on the call's transaction if it has one, and else on the pool.
func queries(call verb.Call) *db.Queries { return db.New(postgres.Pgx(call.DB)) }

// findOrder runs for the preview, and again as the recheck. Then it locks the order,
// so that nobody can change it between the check and the write.
func findOrder(ctx context.Context, call verb.Call, a args) (f facts, err error) {
	var order db.Order
	if call.InTx {
		order, err = queries(call).LockOrder(ctx, db.LockOrderParams{Workspace: call.Workspace, ID: a.Order})
	} else {
		order, err = queries(call).GetOrder(ctx, db.GetOrderParams{Workspace: call.Workspace, ID: a.Order})
	}
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return f, verb.Unresolved("order", "there is no such order")
	case err != nil:
		return f, err
	case order.Refunded:
		return f, verb.Precondition("order", "the order has already been refunded")
	}
	amount, err := nilwire.MinorUnits(order.Total, order.Currency)
	return facts{order.ID, amount}, err
}

func refund(ctx context.Context, call verb.Call, f facts) (o verb.Outcome, err error) {
	q, amount := queries(call), f.Amount.Minor()
	if err := q.InsertRefund(ctx, db.InsertRefundParams{Workspace: call.Workspace, ID: call.Key, OrderID: f.Order, Amount: amount}); err != nil {
		return o, err
	}
	if err := q.MarkRefunded(ctx, db.MarkRefundedParams{Workspace: call.Workspace, ID: f.Order}); err != nil {
		return o, err
	}
	switch taken, err := q.TakeFromTill(ctx, db.TakeFromTillParams{Workspace: call.Workspace, Currency: f.Amount.Currency(), Amount: amount}); {
	case err != nil:
		return o, err
	case taken == 0:
		return o, verb.Precondition("", "the till cannot cover the refund") // which undoes the writes above
	}
	return verb.Outcome{Entity: nilwire.Entity{Type: "refund", ID: call.Key}}, nil
}

func refundExists(ctx context.Context, call verb.Call, f facts, o verb.Outcome) (bool, error) {
	r, err := queries(call).GetRefund(ctx, db.GetRefundParams{Workspace: call.Workspace, ID: o.Entity.ID})
	return r.OrderID == f.Order && r.Amount == f.Amount.Minor(), err
}
