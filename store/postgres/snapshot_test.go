package postgres_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/effectstore"
)

func TestValidateSnapshot_RetriesOnlyStaleQueries(t *testing.T) {
	s := openAccountsStore(t)
	for hostName, host := range hostInterfaces {
		for name, c := range map[string]struct {
			lock, query      string
			expectedRunCount int
		}{
			"sum":                 {lockAccount, sumOrders, 2},
			"sum in savepoint":    {lockAccount, sumOrders, 2},
			"sum with comments":   {lockAccount, "-- name: Sum :one\n" + sumOrders + " -- total", 2},
			"sum with semicolon":  {lockAccount, sumOrders + ";\n", 2},
			"sum in locking read": {`SELECT ''`, `SELECT (` + sumOrders + `) FROM accounts FOR UPDATE`, 2},
			"lock in function":    {`SELECT lock_account()`, sumOrders, 2},
			"no lock":             {`SELECT ''`, sumOrders, 1},
			"unchanged rows":      {lockAccount, `SELECT count(*)::text FROM accounts`, 1},
			"volatile query":      {lockAccount, `SELECT random()::text`, 1},
			"write":               {lockAccount, `WITH w AS (INSERT INTO orders VALUES (0) RETURNING n) SELECT n::text FROM w`, 1},
		} {
			t.Run(hostName+"/"+name, func(t *testing.T) {
				execScript(t, s.DB(), `DELETE FROM orders`)
				runCount := 0
				require.NoError(t, runEffect(t, s, reserveAttempt(t, s, "", "a"), func(ctx context.Context, tx effectstore.Tx) error {
					require.NoError(t, tx.ValidateReads(ctx, nil))
					if runCount++; runCount == 1 {
						execScript(t, s.DB(), `INSERT INTO orders VALUES (7)`)
					}
					if strings.Contains(name, "savepoint") {
						execScript(t, tx.Conn(), `SAVEPOINT host`)
					}
					for _, query := range []string{c.lock, c.query} {
						require.NoError(t, host.scanRow(ctx, tx.Conn(), query, new(string)))
					}
					return tx.ValidateSnapshot(ctx)
				}))
				assert.Equal(t, c.expectedRunCount, runCount)
			})
		}
	}
}
