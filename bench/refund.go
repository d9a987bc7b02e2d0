package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

const (
	orderCount = 20_000

	// Every refund has the same amount. An order's total covers 50,000 of them.
	refundAmount      = "19.99"
	refundAmountMinor = 1999
	orderTotalMinor   = 50_000 * refundAmountMinor
)

// Both sides run these four statements in one transaction.
const (
	selectOrderSQL  = `SELECT customer, currency, total - refunded FROM orders WHERE id = $1`
	updateOrderSQL  = `UPDATE orders SET refunded = refunded + $1 WHERE id = $2`
	insertRefundSQL = `INSERT INTO refunds (id, order_id, amount) VALUES ($1, $2, $3)`
	selectRefundSQL = `SELECT order_id, amount FROM refunds WHERE id = $1`
)

// lockOrderSQL returns selectOrderSQL as it runs in the transaction. SQLite has
// one writer and no FOR UPDATE.
func (r row) lockOrderSQL() string {
	if r.database == "postgres" {
		return selectOrderSQL + " FOR UPDATE"
	}
	return selectOrderSQL
}

// chooseOrder maps an operation to an order id. The hash gives both sides the same
// sequence, in which concurrent operations occasionally contend for an order.
func chooseOrder(operationID string) string {
	return fmt.Sprint("order-", crc32.ChecksumIEEE([]byte(operationID))%orderCount+1)
}

func createRefundTables(ctx context.Context, conn store.Conn) error {
	for _, statement := range []string{
		`CREATE TABLE orders (id TEXT PRIMARY KEY, customer TEXT NOT NULL, currency TEXT NOT NULL, total BIGINT NOT NULL, refunded BIGINT NOT NULL)`,
		`CREATE TABLE refunds (id TEXT PRIMARY KEY, order_id TEXT NOT NULL, amount BIGINT NOT NULL)`,
		fmt.Sprintf(`WITH RECURSIVE series (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM series WHERE n < %d)
			INSERT INTO orders SELECT 'order-' || n, 'Customer ' || n, 'SAR', %d, 0 FROM series`, orderCount, orderTotalMinor),
		`ANALYZE orders`,
	} {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// checkRefunds returns an error unless the tables hold exactly operationCount
// refunds, and each order's refunded total is the sum of its refunds.
func checkRefunds(ctx context.Context, conn store.Conn, operationCount int) error {
	var refundCount, refundedMinor, mismatchCount int
	err := conn.QueryRowContext(ctx, `
		SELECT (SELECT count(*) FROM refunds), sum(refunded), count(*) FILTER (WHERE refunded <> coalesce(amount, 0))
		FROM orders LEFT JOIN (SELECT order_id, sum(amount) AS amount FROM refunds GROUP BY order_id) AS sums ON order_id = id`,
	).Scan(&refundCount, &refundedMinor, &mismatchCount)
	if err != nil {
		return err
	}
	return errors.Join(
		expect("refund rows", refundCount, operationCount),
		expect("minor units refunded", refundedMinor, operationCount*refundAmountMinor),
		expect("orders whose refunded total differs from the sum of their refunds", mismatchCount, 0),
	)
}

type refundArgs struct {
	Order  string          `json:"order"`
	Amount nilwire.Decimal `json:"amount"`
}

// refundFacts omits the order's refunded total, so one refund does not make
// another's preview stale.
type refundFacts struct {
	Order    string        `json:"order" nil:"id"`
	Customer string        `json:"customer"`
	Amount   nilwire.Money `json:"amount"`
}

func newRefundVerb(r row) verb.Write[refundArgs, refundFacts] {
	return verb.Write[refundArgs, refundFacts]{
		Name: "billing.refund", Floor: tier.Low, Thresholds: newThresholds(),
		Resolve: func(ctx context.Context, call verb.Call, args refundArgs) (refundFacts, error) {
			query := selectOrderSQL
			if call.InTx {
				query = r.lockOrderSQL()
			}
			return resolveRefund(call.DB.QueryRowContext(ctx, query, args.Order), args)
		},
		Preview: preview.Templates{
			"en": "Refund {amount} to {customer} for {order}",
			"ar": "رد {amount} إلى {customer} عن {order}",
		},
		Exposure: func(facts refundFacts) nilwire.Money { return facts.Amount },
		Execute: verb.InTx(func(ctx context.Context, call verb.Call, facts refundFacts) (verb.Outcome, error) {
			time.Sleep(r.verbDuration)
			if _, err := call.DB.ExecContext(ctx, updateOrderSQL, facts.Amount.Minor(), facts.Order); err != nil {
				return verb.Outcome{}, err
			}
			_, err := call.DB.ExecContext(ctx, insertRefundSQL, call.Key, facts.Order, facts.Amount.Minor())
			return verb.Outcome{Entity: nilwire.Entity{Type: "refund", ID: call.Key}}, err
		}),
		Verify: func(ctx context.Context, call verb.Call, facts refundFacts, outcome verb.Outcome) (bool, error) {
			var orderID string
			var amountMinor int64
			err := call.DB.QueryRowContext(ctx, selectRefundSQL, outcome.Entity.ID).Scan(&orderID, &amountMinor)
			return orderID == facts.Order && amountMinor == facts.Amount.Minor(), err
		},
	}
}

func resolveRefund(order *sql.Row, args refundArgs) (refundFacts, error) {
	var customer, currency string
	var refundableMinor int64
	switch err := order.Scan(&customer, &currency, &refundableMinor); {
	case errors.Is(err, sql.ErrNoRows):
		return refundFacts{}, verb.Unresolved("order", "order %q does not exist", args.Order)
	case err != nil:
		return refundFacts{}, err
	}
	amount, err := nilwire.NewMoney(args.Amount, currency)
	switch {
	case err != nil || amount.Minor() <= 0:
		return refundFacts{}, verb.Invalid("amount", "amount %v is not a positive amount of %s", args.Amount, currency)
	case amount.Minor() > refundableMinor:
		return refundFacts{}, verb.Precondition("amount", "amount %v exceeds the refundable balance of order %q", amount, args.Order)
	}
	return refundFacts{Order: args.Order, Customer: customer, Amount: amount}, nil
}

// openRefundEngine sets up our side of a refund row.
func openRefundEngine(ctx context.Context, r row, db *database) (side, error) {
	s, err := openStore(ctx, db)
	if err != nil {
		return side{}, err
	}
	refundVerb, conn := newRefundVerb(r), s.Read(workspace).Conn()
	sys, err := startEngine(ctx, db, s, refundVerb)
	if err != nil {
		return side{}, err
	}
	owner, agent := sys.Owner(workspace, "bench"), sys.Speaker(workspace, agentID)
	return side{
		do: func(ctx context.Context, id string) error {
			args := fmt.Appendf(nil, `{"order": %q, "amount": %s}`, chooseOrder(id), refundAmount)
			return act(ctx, agent, nilwire.Propose{Verb: refundVerb.Name, Args: args}, id)
		},
		check: func(ctx context.Context, operationCount int) error {
			return errors.Join(checkRefunds(ctx, conn, operationCount), checkTrail(ctx, owner, operationCount, operationCount))
		},
	}, createRefundTables(ctx, conn)
}
