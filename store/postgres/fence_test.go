package postgres_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/store"
)

// fenceAttempts fences attempts of one workspace.
func fenceAttempts(t *testing.T, s store.Store, attempts ...effectstore.Attempt) error {
	var keys []store.Key
	for _, attempt := range attempts {
		keys = append(keys, attempt.Key)
	}
	return getEffectStore(s).Fence(t.Context(), attempts[0].Workspace, keys...)
}

func TestFence_DeletesOnlyPendingRecords(t *testing.T) {
	s := openOrdersStore(t, "")
	attempts, other := reserveAttempts(t, s, "acme", 4), reserveAttempt(t, s, "other", "0")
	require.NoError(t, runEffect(t, s, attempts[1], insertOrder(1)))
	require.NoError(t, getEffectStore(s).Fence(t.Context(), "acme"))
	for range 2 {
		require.NoError(t, fenceAttempts(t, s, attempts[:3]...))
		for i, expected := range []string{"", completion, "", effectstore.Pending} {
			assert.Equal(t, expected, readAttempt(t, s, attempts[i]))
		}
	}
	assert.Equal(t, effectstore.Pending, readAttempt(t, s, other))
}

func TestFence_RacesWithTransact(t *testing.T) {
	s := openOrdersStore(t, "")
	for i, attempt := range reserveAttempts(t, s, "", 300) {
		attempt.ReadCommitted = i%2 == 0
		var fenced <-chan error
		var valueAfterFence string
		err := runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
			err := insertOrder(i)(ctx, tx)
			if fenced == nil {
				fenced = startCall(func() error {
					defer func() { valueAfterFence = readAttempt(t, s, attempt) }()
					return fenceAttempts(t, s, attempt)
				})
			}
			return err
		})
		require.NoError(t, <-fenced)

		rowCount := queryString(t, s.DB(), fmt.Sprint(`SELECT count(*) FROM orders WHERE n = `, i))
		actual := []string{valueAfterFence, readAttempt(t, s, attempt), rowCount}
		if err == nil {
			require.Equal(t, []string{completion, completion, "1"}, actual)
		} else {
			require.ErrorIs(t, err, effectstore.ErrFenced)
			require.Equal(t, []string{"", "", "0"}, actual)
		}
	}
	t.Logf("%s of 300 effects committed", queryString(t, s.DB(), `SELECT count(*) FROM orders`))
}

func TestFence_DoesNotWaitForVerb(t *testing.T) {
	for name, script := range map[string]string{
		"row lock":            `INSERT INTO orders VALUES (2); SELECT FROM orders WHERE n = 1 FOR UPDATE`,
		"deferred constraint": `INSERT INTO orders VALUES (2); INSERT INTO refunds VALUES (1)`,
	} {
		t.Run(name, func(t *testing.T) {
			s := openOrdersStore(t, "")
			execScript(t, s.DB(), `INSERT INTO orders VALUES (1); CREATE TABLE refunds (of int REFERENCES orders DEFERRABLE INITIALLY DEFERRED)`)
			attempt := reserveAttempt(t, s, "", "a")
			blocker := beginHostTx(t, s.DB(), `SELECT FROM orders FOR UPDATE`)
			result := startCall(func() error { return runEffect(t, s, attempt, execEffect(script)) })
			waitForLockWaiters(t, s.DB(), 1)

			require.NoError(t, fenceAttempts(t, s, attempt))
			assert.Empty(t, readAttempt(t, s, attempt))
			require.NoError(t, blocker.Rollback())
			assert.ErrorIs(t, <-result, effectstore.ErrFenced)
			assert.Equal(t, "1", queryString(t, s.DB(), selectOrders))
		})
	}
}

func TestFence_WaitsForCommitInProgress(t *testing.T) {
	s := openOrdersStore(t, "")
	attempt := reserveAttempt(t, s, "", "a")
	execScript(t, s.DB(), `CREATE TABLE barrier ();
		CREATE FUNCTION lock_barrier() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN LOCK barrier; RETURN NULL; END $$;
		CREATE TRIGGER after_completion AFTER UPDATE ON nil_records FOR EACH ROW EXECUTE FUNCTION lock_barrier()`)
	blocker := beginHostTx(t, s.DB(), `LOCK barrier`)
	result := startCall(func() error { return runEffect(t, s, attempt, insertOrder(1)) })
	waitForLockWaiters(t, s.DB(), 1)
	fenced := startCall(func() error { return fenceAttempts(t, s, attempt) })
	waitForLockWaiters(t, s.DB(), 2)

	require.NoError(t, blocker.Rollback())
	require.NoError(t, <-fenced)
	assert.Equal(t, completion, readAttempt(t, s, attempt))
	assert.NoError(t, <-result)
}

func TestFence_DeletesConcurrentlyRewrittenRecord(t *testing.T) {
	s := openOrdersStore(t, "")
	attempt := reserveAttempt(t, s, "", "a")
	writer := beginHostTx(t, s.DB(), `UPDATE nil_records SET due = 2e18`) // as a Put of the pending record would
	fenced := startCall(func() error { return fenceAttempts(t, s, attempt) })
	waitForLockWaiters(t, s.DB(), 1)

	require.NoError(t, writer.Commit())
	require.NoError(t, <-fenced)
	assert.Empty(t, readAttempt(t, s, attempt))
}

func TestFence_StopsLaterEffect(t *testing.T) {
	s := openOrdersStore(t, "")
	for _, readCommitted := range []bool{false, true} {
		attempt := reserveAttempt(t, s, "", "a")
		attempt.ReadCommitted = readCommitted
		require.NoError(t, fenceAttempts(t, s, attempt))
		err := runEffect(t, s, attempt, insertOrder(1))
		assert.ErrorIs(t, err, effectstore.ErrFenced)
		assert.NotErrorIs(t, err, store.ErrInDoubt)
		assert.Empty(t, readAttempt(t, s, attempt))
		assert.Empty(t, queryString(t, s.DB(), selectOrders))
	}
}
