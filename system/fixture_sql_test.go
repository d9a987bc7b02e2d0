package system_test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// A sqlFixture is a fixture with the verb shop.pay, whose SQL the test provides.
// The table accounts has one row, with id 1 and a balance of 100.
type sqlFixture struct {
	*fixture
	hostDB *sql.DB // the host's own pool; on SQLite, the store's
}

type payment struct {
	ID     int `json:"id"`
	Amount int `json:"amount"`
}

type (
	paymentVerb = verb.Write[payment, payment]
	paymentFunc = func(context.Context, verb.Call, payment) error
)

// newPaymentVerb returns shop.pay, which runs check in its Resolve. Either function may be nil.
func newPaymentVerb(check, execute paymentFunc) paymentVerb {
	return paymentVerb{
		Name: "shop.pay", Floor: tier.Low, Preview: preview.Templates{"en": "Pay {amount} as {id}", "ar": "دفع {amount} برقم {id}"},
		Resolve: func(ctx context.Context, call verb.Call, p payment) (payment, error) {
			if check == nil {
				return p, nil
			}
			return p, check(ctx, call, p)
		},
		Execute: verb.InTx(func(ctx context.Context, call verb.Call, p payment) (verb.Outcome, error) {
			return verb.Outcome{}, execute(ctx, call, p)
		}),
	}
}

func insertPayment(ctx context.Context, call verb.Call, p payment) error {
	_, err := call.DB.ExecContext(ctx, `INSERT INTO payments (id, amount) VALUES ($1, $2)`, p.ID, p.Amount)
	return err
}

// debitAccount waits for the account's row lock.
func debitAccount(ctx context.Context, call verb.Call, p payment) error {
	if _, err := call.DB.ExecContext(ctx, `UPDATE accounts SET balance = balance - $1 WHERE id = 1`, p.Amount); err != nil {
		return err
	}
	return insertPayment(ctx, call, p)
}

func withVerb(v verb.Verb) configOption {
	return func(c *system.Config) { c.Verbs = append(c.Verbs, v) }
}

func newSQLFixture(t *testing.T, db testdb.DB, pay paymentVerb) *sqlFixture {
	f := &sqlFixture{fixture: newFixture(t, db, connectInProcess, withVerb(pay), withoutEvents)}
	if db.Name == "postgres" {
		var err error
		f.hostDB, err = sql.Open("pgx", db.DSN)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, f.hostDB.Close()) })
	} else {
		f.hostDB = f.config.Store.(interface{ DB() *sql.DB }).DB()
	}
	f.execSQL(`CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance INTEGER NOT NULL);
		CREATE TABLE payments (id INTEGER NOT NULL, amount INTEGER NOT NULL);
		INSERT INTO accounts VALUES (1, 100)`)
	return f
}

// forEachSQLStore runs test on SQLite and on PostgreSQL.
func forEachSQLStore(t *testing.T, test func(*testing.T, testdb.DB)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(t, testdb.SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, testdb.Postgres(t)) })
}

func (f *sqlFixture) execSQL(statement string) {
	f.t.Helper()
	_, err := f.hostDB.ExecContext(f.t.Context(), statement)
	require.NoError(f.t, err)
}

func (f *sqlFixture) queryInt(query string) (value int) {
	f.t.Helper()
	require.NoError(f.t, f.hostDB.QueryRowContext(f.t.Context(), query).Scan(&value))
	return value
}

func (f *sqlFixture) countPayments() int { return f.queryInt(`SELECT count(*) FROM payments`) }

// beginHostTx runs statements in a transaction of the host's, and returns the function that commits it.
func (f *sqlFixture) beginHostTx(statements string) (commit func()) {
	tx, err := f.hostDB.BeginTx(f.t.Context(), nil)
	require.NoError(f.t, err)
	_, err = tx.ExecContext(f.t.Context(), statements)
	require.NoError(f.t, err)
	return func() { require.NoError(f.t, tx.Commit()) }
}

const lockAccount = `SELECT FROM accounts WHERE id = 1 FOR UPDATE`

// waitForLockWaiters returns once count of the test's PostgreSQL sessions wait for a lock.
func (f *sqlFixture) waitForLockWaiters(count int) {
	f.t.Helper()
	waitUntil(f.t, func() bool {
		return f.queryInt(`SELECT count(*) FROM pg_stat_activity
			WHERE application_name = current_setting('application_name') AND wait_event_type = 'Lock'`) >= count
	})
}

func waitUntil(t testing.TB, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 2*time.Millisecond)
}

func (f *fixture) proposePayment(id, amount int) string {
	f.t.Helper()
	return f.mustPropose("shop.pay", fmt.Sprintf(`{"id": %d, "amount": %d}`, id, amount))
}

// commitAll commits proposals from callerCount goroutines, and returns their statuses in order.
func (f *fixture) commitAll(callerCount int, proposals []string) []nilwire.Status {
	statuses := make([]nilwire.Status, len(proposals))
	runConcurrently(f.t, callerCount, func(caller int) (_ nilwire.Status, err error) {
		for i := caller; i < len(proposals) && err == nil; i += callerCount {
			statuses[i], err = f.agent.Commit(f.t.Context(), nilwire.Commit{Proposal: proposals[i], Key: proposals[i]})
		}
		return nilwire.Status{}, err
	})
	return statuses
}
