// Package gormshop is a verb that calls an existing GORM service, in the effect's transaction.
package gormshop

import (
	"context"
	"errors"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store/postgres"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// The backend's models.
type (
	order struct {
		Workspace, ID, Currency string
		Total                   int64
		Refunded                bool
	}
	refund struct {
		Workspace, ID, OrderID string
		Amount                 int64
	}
	till struct {
		Workspace, Currency string
		Balance             int64
	}
)

type args struct {
	Order string `json:"order"`
}

type facts struct {
	Order  string        `json:"order" nil:"id"`
	Amount nilwire.Money `json:"amount"`
}

type shop struct{ db *gorm.DB }

// Configure puts the engine's store in the backend's own pool, and declares the verb.
func Configure(ctx context.Context, db *gorm.DB) (system.Config, error) {
	pool, err := db.DB()
	if err != nil {
		return system.Config{}, err
	}
	store, err := postgres.New(ctx, pool, postgres.Config{})
	if err != nil {
		return system.Config{}, err
	}
	s := shop{db}
	return system.Config{Store: store, MapError: mapError, Verbs: []verb.Verb{verb.Write[args, facts]{
		Name:     "shop.refund_order",
		Floor:    tier.Medium,
		Resolve:  s.findOrder,
		Preview:  preview.Templates{"en": "Refund {amount} for order {order}"},
		Exposure: func(f facts) nilwire.Money { return f.Amount },
		Execute:  verb.InTx(s.refund),
		Verify:   s.refundExists,
	}}}, nil
}

// in returns a session on the call's transaction if it has one, and else on the pool.
func (s shop) in(ctx context.Context, call verb.Call) *gorm.DB {
	// Given a context, a session has its own copy of the statement, so this changes no other.
	session := s.db.Session(&gorm.Session{Context: ctx, NewDB: true, SkipDefaultTransaction: true})
	session.Statement.ConnPool = call.DB
	return session
}

// findOrder runs for the preview, and again as the recheck. Then it locks the order,
// so that nobody can change it between the check and the write.
func (s shop) findOrder(ctx context.Context, call verb.Call, a args) (f facts, err error) {
	query := s.in(ctx, call).Where("workspace = ? AND id = ?", call.Workspace, a.Order)
	if call.InTx {
		query = query.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate})
	}
	var o order
	switch err := query.Take(&o).Error; {
	case errors.Is(err, gorm.ErrRecordNotFound):
		return f, verb.Unresolved("order", "there is no such order")
	case err != nil:
		return f, err
	case o.Refunded:
		return f, verb.Precondition("order", "the order has already been refunded")
	}
	amount, err := nilwire.MinorUnits(o.Total, o.Currency)
	return facts{o.ID, amount}, err
}

func (s shop) refund(ctx context.Context, call verb.Call, f facts) (verb.Outcome, error) {
	err := refundOrder(s.in(ctx, call), refund{call.Workspace, call.Key, f.Order, f.Amount.Minor()}, f.Amount.Currency())
	return verb.Outcome{Entity: nilwire.Entity{Type: "refund", ID: call.Key}}, err
}

var errTillEmpty = errors.New("the till cannot cover the refund")

// refundOrder is the backend's existing service. Inside an effect, its transaction is a savepoint.
func refundOrder(db *gorm.DB, r refund, currency string) error {
	return db.Transaction(func(tx *gorm.DB) error {
		if err := tx.Create(&r).Error; err != nil {
			return err
		}
		if err := tx.Model(&order{}).Where("workspace = ? AND id = ?", r.Workspace, r.OrderID).Update("refunded", true).Error; err != nil {
			return err
		}
		return debitTill(tx, r.Workspace, currency, r.Amount)
	})
}

func debitTill(db *gorm.DB, workspace, currency string, amount int64) error {
	return db.Transaction(func(tx *gorm.DB) error {
		debit := tx.Model(&till{}).Where("workspace = ? AND currency = ? AND balance >= ?", workspace, currency, amount).
			Update("balance", gorm.Expr("balance - ?", amount))
		if debit.Error == nil && debit.RowsAffected == 0 {
			return errTillEmpty
		}
		return debit.Error
	})
}

// mapError gives the refusal for each of the service's errors that an agent should see.
func mapError(err error) error {
	if errors.Is(err, errTillEmpty) {
		return verb.Precondition("", "%v", errTillEmpty)
	}
	return nil
}

func (s shop) refundExists(ctx context.Context, call verb.Call, f facts, o verb.Outcome) (bool, error) {
	var r refund
	err := s.in(ctx, call).Take(&r, "workspace = ? AND id = ?", call.Workspace, o.Entity.ID).Error
	return r.OrderID == f.Order && r.Amount == f.Amount.Minor(), err
}
