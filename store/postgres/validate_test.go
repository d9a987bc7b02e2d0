package postgres_test

import (
	"cmp"
	"context"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
)

const (
	lockAccount = `SELECT id::text FROM accounts FOR UPDATE`
	lockInCTE   = `WITH locked AS (SELECT id FROM accounts FOR UPDATE) SELECT id::text FROM locked`
	sumOrders   = `SELECT coalesce(sum(n), 0)::text FROM orders`
)

func openAccountsStore(t *testing.T) *postgres.Store {
	s := openOrdersStore(t, "")
	execScript(t, s.DB(), `CREATE TABLE accounts AS SELECT 1 AS id;
		CREATE FUNCTION lock_account() RETURNS text LANGUAGE sql AS $$ SELECT pg_advisory_xact_lock(hashtext(current_schema()))::text $$`)
	return s
}

func TestValidateReads_RunsOnlyIfNeeded(t *testing.T) {
	s := openAccountsStore(t)
	for name, c := range map[string]struct {
		statements    []string
		readCommitted bool
		expected      bool
	}{
		"no statement":    {},
		"plain statement": {statements: []string{lockAccount}},
		"ReadCommitted":   {statements: []string{lockAccount, sumOrders}, readCommitted: true},
		"two statements":  {statements: []string{lockAccount, lockAccount}, expected: true},
		"function call":   {statements: []string{sumOrders}, expected: true},
		"join":            {statements: []string{`SELECT FROM accounts JOIN orders ON n = id`}, expected: true},
	} {
		attempt, called := reserveAttempt(t, s, "", name), false
		attempt.ReadCommitted = c.readCommitted
		require.NoError(t, runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
			for _, statement := range c.statements {
				execScript(t, tx.Conn(), statement)
			}
			return tx.ValidateReads(ctx, func(store.Conn) error {
				called = true
				return nil
			})
		}))
		assert.Equal(t, c.expected, called, name)
	}
}

func TestValidateReads_SeesLatestRows(t *testing.T) {
	const advisoryLock = `SELECT pg_advisory_xact_lock(hashtext(current_schema()))::text`
	s := openAccountsStore(t)
	for hostName, host := range hostInterfaces {
		for name, locks := range map[string][]string{
			"no lock":           {},
			"row lock":          {lockAccount},
			"row lock in CTE":   {lockInCTE},
			"advisory lock":     {advisoryLock},
			"try advisory lock": {`SELECT pg_try_advisory_xact_lock(hashtext(current_schema()))::text`},
			"lock in function":  {`SELECT lock_account()`},
			"several locks":     {advisoryLock, lockInCTE, `SELECT lock_account()`},
		} {
			t.Run(hostName+"/"+name, func(t *testing.T) {
				execScript(t, s.DB(), `DELETE FROM orders`)
				var sum string
				require.NoError(t, runEffect(t, s, reserveAttempt(t, s, "", "a"), func(ctx context.Context, tx effectstore.Tx) error {
					read := func(c store.Conn) error {
						for _, lock := range locks {
							var result string
							if err := host.scanRow(ctx, c, lock, &result); err != nil || result == "false" {
								return cmp.Or(err, errors.New("the account is locked"))
							}
						}
						return host.scanRow(ctx, c, sumOrders, &sum)
					}
					execScript(t, s.DB(), `INSERT INTO orders VALUES (7)`)
					require.NoError(t, read(tx.Conn()))
					require.Equal(t, "0", sum, "the snapshot is older than the row")
					return tx.ValidateReads(ctx, read)
				}))
				assert.Equal(t, "7", sum)
			})
		}
	}
}

func TestValidateReads_LockingQuerySeesInsertedRows(t *testing.T) {
	s := openAccountsStore(t)
	for name, host := range hostInterfaces {
		for _, clause := range []string{"FOR UPDATE", "for no key update;\n", "\nFOR SHARE OF orders NOWAIT", `FOR KEY SHARE OF "orders"`} {
			execScript(t, s.DB(), `DELETE FROM orders; INSERT INTO orders VALUES (1)`)
			var latest int
			require.NoError(t, runEffect(t, s, reserveAttempt(t, s, "", "a"), func(ctx context.Context, tx effectstore.Tx) error {
				read := func(c store.Conn) error {
					return cmp.Or(host.exec(ctx, c, lockAccount), host.scanRow(ctx, c, `SELECT n FROM orders ORDER BY n DESC LIMIT 1 `+clause, &latest))
				}
				execScript(t, s.DB(), `INSERT INTO orders VALUES (2)`)
				require.NoError(t, read(tx.Conn()))
				require.Equal(t, 1, latest, "the snapshot is older than the row")
				return tx.ValidateReads(ctx, read)
			}))
			assert.Equal(t, 2, latest, "%s: %s", name, clause)
		}
	}
}

func TestValidateReads_ReturnsReadError(t *testing.T) {
	s := openAccountsStore(t)
	var retained store.Conn
	require.NoError(t, runEffect(t, s, reserveAttempt(t, s, "", "a"), func(ctx context.Context, tx effectstore.Tx) error {
		execScript(t, tx.Conn(), sumOrders)
		assert.Equal(t, errCallback, tx.ValidateReads(ctx, func(c store.Conn) error {
			retained = c
			return errCallback
		}))
		return nil
	}))
	assertMethodsFail(t, postgres.Pgx(retained), "the transaction has ended")
}

func TestValidateReads_HiddenFailureCommitsNothing(t *testing.T) {
	s := openAccountsStore(t)
	attempt := reserveAttempt(t, s, "", "a")
	blocker := beginHostTx(t, s.DB(), `LOCK accounts`)
	err := runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
		execScript(t, tx.Conn(), sumOrders)
		assert.ErrorContains(t, tx.ValidateReads(ctx, func(c store.Conn) error {
			_, _ = c.ExecContext(ctx, `SELECT FROM accounts`)
			return nil
		}), "lock timeout")
		return insertOrder(1)(ctx, tx)
	})
	require.NoError(t, blocker.Rollback())
	assert.ErrorContains(t, err, "lock timeout")
	assertNothingCommitted(t, s, attempt)
}

func TestValidateReads_RetriesHiddenConflict(t *testing.T) {
	s := openAccountsStore(t)
	runCount := 0
	require.NoError(t, runEffect(t, s, reserveAttempt(t, s, "", "a"), func(ctx context.Context, tx effectstore.Tx) error {
		execScript(t, tx.Conn(), sumOrders)
		if runCount++; runCount <= 2 {
			execScript(t, s.DB(), `UPDATE accounts SET id = id + 1`)
		}
		if runCount == 1 { // this run conflicts before ValidateReads, and the next one inside it
			_ = execEffect(lockInCTE)(ctx, tx)
		}
		return tx.ValidateReads(ctx, func(c store.Conn) error {
			if _, err := c.ExecContext(ctx, lockAccount); err != nil {
				return errCallback
			}
			return nil
		})
	}))
	assert.Equal(t, 3, runCount)
}

func TestValidateReads_RejectsLockInBatch(t *testing.T) {
	s := openAccountsStore(t)
	attempt := reserveAttempt(t, s, "", "a")
	assert.ErrorContains(t, runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
		read := func(c store.Conn) error {
			var b pgx.Batch
			b.Queue(lockAccount)
			b.Queue(sumOrders)
			return postgres.Pgx(c).SendBatch(ctx, &b).Close()
		}
		return cmp.Or(read(tx.Conn()), tx.ValidateReads(ctx, read))
	}), "outside the batch")
	assertNothingCommitted(t, s, attempt)
}
