package system_test

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/verb"
)

func TestIsolation_FailureRepeatsNoOtherEffect(t *testing.T) {
	forEachSQLStore(t, func(t *testing.T, db testdb.DB) {
		const actionCount, failEvery = 400, 20
		var runCounts [actionCount]atomic.Int64
		f := newSQLFixture(t, db, newPaymentVerb(nil, func(ctx context.Context, call verb.Call, p payment) error {
			runCounts[p.ID].Add(1)
			if err := insertPayment(ctx, call, p); err != nil || p.ID%failEvery != 0 {
				return err
			}
			_, err := call.DB.ExecContext(ctx, `INSERT INTO accounts VALUES (1, 0)`) // violates the primary key
			return err
		}))
		proposals := make([]string, actionCount)
		for i := range proposals {
			proposals[i] = f.proposePayment(i, 1)
		}

		for i, status := range f.commitAll(16, proposals) {
			expected := executed
			if i%failEvery == 0 {
				expected = retryable
			}
			assert.Equal(t, expected, status.State, "payment %d", i)
			assert.EqualValues(t, 1, runCounts[i].Load(), "payment %d", i)
		}
		assert.Equal(t, 380, f.countPayments())
		assert.Equal(t, 380, f.queryInt(`SELECT count(DISTINCT id) FROM payments WHERE id % 20 <> 0`))
	})
}

func TestIsolation_SetLocalReachesNoOtherAction(t *testing.T) {
	t.Parallel()
	f := newSQLFixture(t, testdb.Postgres(t), newPaymentVerb(nil, func(ctx context.Context, call verb.Call, p payment) error {
		if p.ID%8 == 0 {
			if _, err := call.DB.ExecContext(ctx, `SET LOCAL app.discount = '1'`); err != nil {
				return err
			}
		}
		_, err := call.DB.ExecContext(ctx, `INSERT INTO payments SELECT $1, coalesce(nullif(current_setting('app.discount', true), ''), '0')::integer`, p.ID)
		return err
	}))
	proposals := make([]string, 320)
	for i := range proposals {
		proposals[i] = f.proposePayment(i, 0)
	}
	f.commitAll(16, proposals)
	assert.Equal(t, 40, f.queryInt(`SELECT count(*) FROM payments WHERE id % 8 = 0 AND amount = 1`))
	assert.Equal(t, 280, f.queryInt(`SELECT count(*) FROM payments WHERE id % 8 <> 0 AND amount = 0`))
}

// requirePositive refuses unless query returns a positive number.
func requirePositive(ctx context.Context, call verb.Call, query string, args ...any) error {
	var value int
	if err := call.DB.QueryRowContext(ctx, query, args...).Scan(&value); err != nil || value > 0 {
		return err
	}
	return verb.Precondition("amount", "the payment is not allowed")
}

func TestIsolation_CheckThenInsertHasOneWinner(t *testing.T) {
	forEachSQLStore(t, func(t *testing.T, db testdb.DB) {
		const idCount, actionsPerID = 10, 8
		f := newSQLFixture(t, db, newPaymentVerb(func(ctx context.Context, call verb.Call, p payment) error {
			return requirePositive(ctx, call, `SELECT 1 - count(*) FROM payments WHERE id = $1`, p.ID)
		}, insertPayment))
		proposals := make([]string, idCount*actionsPerID)
		for i := range proposals {
			proposals[i] = f.proposePayment(i/actionsPerID, i)
		}
		counts := runConcurrently(t, len(proposals), func(i int) (nilwire.Status, error) {
			return f.agent.Commit(t.Context(), nilwire.Commit{Proposal: proposals[i], Key: proposals[i]})
		})
		assert.Equal(t, map[string]int{"executed": idCount, "PRECONDITION_FAILED": len(proposals) - idCount}, counts)
		assert.Equal(t, idCount, f.countPayments())
	})
}

func TestIsolation_UnlockedReadSeesHostUpdate(t *testing.T) {
	t.Parallel()
	f := newSQLFixture(t, testdb.Postgres(t), newPaymentVerb(func(ctx context.Context, call verb.Call, p payment) error {
		return requirePositive(ctx, call, `SELECT balance + 1 - $1 FROM accounts WHERE id = 1`, p.Amount)
	}, debitAccount))
	id := f.proposePayment(1, 100)

	commitHostTx := f.beginHostTx(`UPDATE accounts SET balance = balance - 100; INSERT INTO payments VALUES (2, 100)`)
	statuses := f.commitAsync(id)
	f.waitForLockWaiters(1)
	commitHostTx()

	requireRefusal(t, (<-statuses).Refusal, nilwire.CodePreconditionFailed, "amount")
	assert.Equal(t, 100, f.queryInt(`SELECT sum(amount) FROM payments`))
}

func TestIsolation_SumUnderLockSeesHostInsert(t *testing.T) {
	t.Parallel()
	lockAndSum := func(ctx context.Context, call verb.Call, p payment) error {
		if call.InTx {
			if _, err := call.DB.ExecContext(ctx, lockAccount); err != nil {
				return err
			}
		}
		return requirePositive(ctx, call, `SELECT 101 - $1 - coalesce(sum(amount), 0) FROM payments`, p.Amount)
	}
	lockAndSumInOneStatement := func(ctx context.Context, call verb.Call, p payment) error {
		query := `SELECT balance + 1 - $1 - (SELECT coalesce(sum(amount), 0) FROM payments) FROM accounts WHERE id = 1`
		if call.InTx {
			query += ` FOR UPDATE`
		}
		return requirePositive(ctx, call, query, p.Amount)
	}
	readCommitted := newPaymentVerb(lockAndSum, insertPayment)
	readCommitted.Execute = readCommitted.Execute.ReadCommitted()

	for name, pay := range map[string]paymentVerb{
		"default":        newPaymentVerb(lockAndSum, insertPayment),
		"one statement":  newPaymentVerb(lockAndSumInOneStatement, insertPayment),
		"read committed": readCommitted,
		"in Execute": newPaymentVerb(nil, func(ctx context.Context, call verb.Call, p payment) error {
			return cmp.Or(lockAndSum(ctx, call, p), insertPayment(ctx, call, p))
		}),
		"after a write": newPaymentVerb(nil, func(ctx context.Context, call verb.Call, p payment) error {
			return cmp.Or(insertPayment(ctx, call, p), lockAndSum(ctx, call, payment{}))
		}),
	} {
		t.Run(name, func(t *testing.T) {
			f := newSQLFixture(t, testdb.Postgres(t), pay)
			id := f.proposePayment(1, 100)

			commitHostTx := f.beginHostTx(lockAccount + `; INSERT INTO payments VALUES (2, 100)`)
			statuses := f.commitAsync(id)
			f.waitForLockWaiters(1)
			commitHostTx()

			requireRefusal(t, (<-statuses).Refusal, nilwire.CodePreconditionFailed, "amount")
			assert.Equal(t, 100, f.queryInt(`SELECT sum(amount) FROM payments`))
		})
	}
}

func TestIsolation_ContendedRowExecutesAll(t *testing.T) {
	forEachSQLStore(t, func(t *testing.T, db testdb.DB) {
		const actionCount = 200
		f := newSQLFixture(t, db, newPaymentVerb(nil, func(ctx context.Context, call verb.Call, p payment) error {
			var balance int // read without a lock, so a lost update would show
			if err := call.DB.QueryRowContext(ctx, `SELECT balance FROM accounts WHERE id = 1`).Scan(&balance); err != nil {
				return err
			}
			_, err := call.DB.ExecContext(ctx, `UPDATE accounts SET balance = $1 WHERE id = 1`, balance+p.Amount)
			return err
		}))
		counts := commitConcurrently(actionCount, "shop.pay", `{"id": 1, "amount": 1}`, f.fixture, f.startNode())
		assert.Equal(t, map[string]int{"executed": actionCount}, counts)
		assert.Equal(t, 100+actionCount, f.queryInt(`SELECT balance FROM accounts`))
	})
}

func TestIsolation_HoldsThroughPgBouncer(t *testing.T) {
	t.Parallel()
	f := newSQLFixture(t, testdb.PgBouncer(t, testdb.Postgres(t)), newPaymentVerb(func(ctx context.Context, call verb.Call, p payment) error {
		return requirePositive(ctx, call, `SELECT 101 - $1 - coalesce(sum(amount), 0) FROM payments`, p.Amount)
	}, insertPayment))
	counts := commitConcurrently(64, "shop.pay", `{"id": 1, "amount": 10}`, f.fixture, f.startNode())
	assert.Equal(t, map[string]int{"executed": 10, "PRECONDITION_FAILED": 54}, counts, f.logOutput())
	assert.NoError(t, f.Owner.Suspend(t.Context(), agentID))
}

func TestIsolation_LevelFollowsDeclaration(t *testing.T) {
	t.Parallel()
	for expected, declare := range map[string]func(verb.Effect[payment]) verb.Effect[payment]{
		"serializable":   func(e verb.Effect[payment]) verb.Effect[payment] { return e },
		"read committed": verb.Effect[payment].ReadCommitted,
	} {
		pay := newPaymentVerb(nil, func(ctx context.Context, call verb.Call, _ payment) error {
			var level string
			if err := call.DB.QueryRowContext(ctx, `SHOW transaction_isolation`).Scan(&level); err != nil || level == expected {
				return err
			}
			return fmt.Errorf("the isolation level is %s", level)
		})
		pay.Execute = declare(pay.Execute)
		f := newSQLFixture(t, testdb.Postgres(t), pay)
		require.Equal(t, executed, f.sendCommit(f.proposePayment(1, 1)).State, f.logOutput())
	}
}
