package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
)

func TestLimits_UpdatesLeaveConnForReads(t *testing.T) {
	runWithEachConstructor(t, func(t *testing.T, s *postgres.Store, _ *testdb.Proxy) {
		var wg sync.WaitGroup
		for w := range 60 {
			wg.Go(func() {
				assert.NoError(t, s.Update(t.Context(), store.Scope{Workspace: strconv.Itoa(w)}, func(ctx context.Context, _ store.Tx) error {
					_, err := s.Read("").Log(ctx, 0, 1)
					return err
				}))
			})
		}
		wg.Wait()
		assert.Equal(t, "0", queryString(t, s.DB(), `SELECT (SELECT count(*) FROM nil_records) + (SELECT count(*) FROM pg_locks
			JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory' AND application_name = current_schema())`),
			"updates that wrote nothing left a record or a lock")
	})
}

func TestLimits_SmallPools(t *testing.T) {
	for _, constructor := range []string{"New", "NewFromPool"} {
		for poolSize := 2; poolSize <= 4; poolSize++ {
			t.Run(fmt.Sprint(constructor, "/", poolSize), func(t *testing.T) {
				s := newOrdersStore(t, constructor, testdb.Postgres(t).DSN, poolSize)
				var wg sync.WaitGroup
				for i, attempt := range reserveAttempts(t, s, "", 12) {
					wg.Go(func() {
						assert.NoError(t, runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
							read := func(c store.Conn) error { return c.QueryRowContext(ctx, `SELECT count(*) FROM orders`).Scan(new(int)) }
							return errors.Join(read(tx.Conn()), tx.ValidateReads(ctx, read), insertOrder(i)(ctx, tx))
						}))
						assert.NoError(t, s.Update(t.Context(), store.Scope{Urgent: i%2 == 0}, putRecord(attempt.Key.ID)))
						assert.NoError(t, fenceAttempts(t, s, attempt))
					})
				}
				wg.Wait()
				assert.Equal(t, "12", queryString(t, s.DB(), `SELECT count(*) FROM orders`))
				assert.Len(t, listIDs(t, s.Read("")), 12)
			})
		}
	}
}

func TestLimits_BlockedEffectsLeaveConns(t *testing.T) {
	const poolSize, effectCount = 6, 30
	for constructor, blockedCount := range map[string]int{"Open": 16, "New": 2, "NewFromPool": 3} {
		t.Run(constructor, func(t *testing.T) {
			db := testdb.Postgres(t)
			s, host := newOrdersStore(t, constructor, db.DSN, poolSize), openStore(t, db.DSN, postgres.Config{}).DB()
			blocker := beginHostTx(t, host, `SELECT pg_advisory_xact_lock(hashtext(current_schema()))`)
			var wg sync.WaitGroup
			for _, attempt := range reserveAttempts(t, s, "blocked", effectCount) {
				wg.Go(func() {
					assert.NoError(t, runEffect(t, s, attempt, execEffect(`SELECT pg_advisory_xact_lock(hashtext(current_schema()))`)))
				})
			}
			waitForLockWaiters(t, host, blockedCount)

			// All of these hold a connection at once.
			assert.NoError(t, runEffect(t, s, reserveAttempt(t, s, "other", "a"), func(ctx context.Context, tx effectstore.Tx) error {
				return errors.Join(insertOrder(1)(ctx, tx), s.Update(ctx, store.Scope{Workspace: "blocked"}, func(ctx context.Context, _ store.Tx) error {
					_, err := s.Read("blocked").Log(ctx, 0, 1)
					return err
				}))
			}))
			assert.Equal(t, "1", queryString(t, s.DB(), selectOrders))
			waitForLockWaiters(t, host, blockedCount)
			assert.NoError(t, blocker.Rollback())
			wg.Wait()
		})
	}
}
