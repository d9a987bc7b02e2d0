package postgres_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
	"github.com/nilscript-go/nilscript/store/postgres"
)

const completion = "completed"

var errCallback = errors.New("the callback failed")

// An effect is a callback of Transact, without its completion.
type effect = func(context.Context, effectstore.Tx) error

func getEffectStore(s store.Store) effectstore.Store { return s.Read("").Conn().(effectstore.Store) }

// reserveAttempts commits count pending attempt records.
func reserveAttempts(t *testing.T, s store.Store, workspace string, count int) []effectstore.Attempt {
	attempts := make([]effectstore.Attempt, count)
	for i := range attempts {
		attempts[i] = reserveAttempt(t, s, workspace, strconv.Itoa(i))
	}
	return attempts
}

func reserveAttempt(t *testing.T, s store.Store, workspace, id string) effectstore.Attempt {
	attempt := effectstore.Attempt{Workspace: workspace, Key: store.Key{Kind: "attempt", ID: id}}
	require.NoError(t, s.Update(t.Context(), store.Scope{Workspace: workspace}, func(_ context.Context, tx store.Tx) error {
		tx.Put(store.Record{Key: attempt.Key, Value: []byte(effectstore.Pending)})
		return nil
	}))
	return attempt
}

// readAttempt returns the value of the attempt record, or "" if it is absent.
func readAttempt(t *testing.T, s store.Store, attempt effectstore.Attempt) string {
	records, err := s.Read(attempt.Workspace).Get(t.Context(), attempt.Key)
	require.NoError(t, err)
	return string(records[0].Value)
}

func runEffect(t *testing.T, s store.Store, attempt effectstore.Attempt, fn effect) error {
	return getEffectStore(s).Transact(t.Context(), attempt, func(ctx context.Context, tx effectstore.Tx) ([]byte, error) {
		return []byte(completion), fn(ctx, tx)
	})
}

func execEffect(script string, args ...any) effect {
	return func(ctx context.Context, tx effectstore.Tx) error {
		_, err := tx.Conn().ExecContext(ctx, script, args...)
		return err
	}
}

func insertOrder(n int) effect { return execEffect(`INSERT INTO orders VALUES ($1)`, n) }

func ignoreError(fn effect) effect {
	return func(ctx context.Context, tx effectstore.Tx) error {
		_ = fn(ctx, tx)
		return nil
	}
}

// openOrdersStore is newOrdersStore on a new database, with more parameters in its URL.
func openOrdersStore(t *testing.T, parameters string) *postgres.Store {
	return newOrdersStore(t, "Open", testdb.Postgres(t).DSN+parameters, 0)
}

func assertNothingCommitted(t *testing.T, s *postgres.Store, attempt effectstore.Attempt) {
	t.Helper()
	assert.Equal(t, effectstore.Pending, readAttempt(t, s, attempt))
	assert.Empty(t, queryString(t, s.DB(), selectOrders))
}

// hostInterfaces run a statement, and scan its one row, through each of the host's interfaces.
var hostInterfaces = map[string]struct {
	exec    func(ctx context.Context, c store.Conn, script string) error
	scanRow func(ctx context.Context, c store.Conn, query string, dest any) error
}{
	"sql": {
		func(ctx context.Context, c store.Conn, script string) error {
			_, err := c.ExecContext(ctx, script)
			return err
		},
		func(ctx context.Context, c store.Conn, query string, dest any) error {
			return c.QueryRowContext(ctx, query).Scan(dest)
		},
	},
	"pgx": {
		func(ctx context.Context, c store.Conn, script string) error {
			_, err := postgres.Pgx(c).Exec(ctx, script)
			return err
		},
		func(ctx context.Context, c store.Conn, query string, dest any) error {
			return postgres.Pgx(c).QueryRow(ctx, query).Scan(dest)
		},
	},
}

func TestTransact_CommitsWithCompletion(t *testing.T) {
	runWithEachConstructor(t, func(t *testing.T, s *postgres.Store, _ *testdb.Proxy) {
		attempt := reserveAttempt(t, s, "acme", "a")
		require.NoError(t, runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
			callEveryMethod(t, postgres.Pgx(tx.Conn()))
			defer assertNothingCommitted(t, s, attempt)
			return errors.Join(insertOrder(5)(ctx, tx), store.Enqueue(ctx, tx.Conn(), `INSERT INTO orders VALUES ($1)`, 6))
		}))
		assert.Equal(t, completion, readAttempt(t, s, attempt))
		assert.Equal(t, "1,2,3,4,5,6", queryString(t, s.DB(), selectOrders))
		assert.Equal(t, "1", queryString(t, s.DB(),
			`SELECT count(DISTINCT xmin::text) FROM (SELECT xmin FROM orders UNION ALL SELECT xmin FROM nil_records) AS written`))
	})
}

func TestTransact_FailureCommitsNothing(t *testing.T) {
	s := openOrdersStore(t, "")
	execScript(t, s.DB(), `CREATE TABLE refunds (of int REFERENCES orders DEFERRABLE INITIALLY DEFERRED)`)
	attempt := reserveAttempt(t, s, "", "a")
	enqueueEffect := func(statement string, arg int) effect {
		return func(ctx context.Context, tx effectstore.Tx) error {
			return store.Enqueue(ctx, tx.Conn(), statement, arg)
		}
	}
	for message, fail := range map[string]effect{
		errCallback.Error():            func(context.Context, effectstore.Tx) error { return errCallback },
		"duplicate key":                enqueueEffect(`INSERT INTO orders VALUES ($1)`, 1),
		"division by zero":             enqueueEffect(`INSERT INTO orders VALUES (2 / $1)`, 0),
		"does not exist":               enqueueEffect(`INSERT INTO absent VALUES ($1)`, 1),
		"foreign key":                  execEffect(`INSERT INTO refunds VALUES (2)`),
		"even if the error is ignored": ignoreError(insertOrder(1)),
	} {
		runCount := 0
		err := runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
			runCount++
			require.NoError(t, insertOrder(1)(ctx, tx))
			return fail(ctx, tx)
		})
		assert.ErrorContains(t, err, message)
		assert.NotErrorIs(t, err, store.ErrInDoubt)
		assert.NotErrorIs(t, err, effectstore.ErrFenced)
		assert.Equal(t, 1, runCount, message)
		assertNothingCommitted(t, s, attempt)
	}
}

func TestTransact_PanicCommitsNothing(t *testing.T) {
	s := newOrdersStore(t, "New", testdb.Postgres(t).DSN, 2) // so a leaked slot would block the next effect
	attempt := reserveAttempt(t, s, "", "a")
	assert.PanicsWithValue(t, errCallback, func() {
		_ = runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
			require.NoError(t, insertOrder(1)(ctx, tx))
			panic(errCallback)
		})
	})
	assertNothingCommitted(t, s, attempt)
	assert.NoError(t, runEffect(t, s, attempt, insertOrder(1)))
}

func TestTransact_CancellationCommitsNothing(t *testing.T) {
	s := openOrdersStore(t, "")
	attempt := reserveAttempt(t, s, "", "a")
	ctx, cancel := context.WithCancel(t.Context())
	assert.ErrorIs(t, getEffectStore(s).Transact(ctx, attempt, func(ctx context.Context, tx effectstore.Tx) ([]byte, error) {
		defer cancel()
		return []byte(completion), insertOrder(1)(ctx, tx)
	}), context.Canceled)
	assertNothingCommitted(t, s, attempt)
}

func TestTransact_CommitsAttemptOnce(t *testing.T) {
	s := openOrdersStore(t, "")
	attempt := reserveAttempt(t, s, "", "a")
	require.NoError(t, runEffect(t, s, attempt, insertOrder(1)))
	assert.ErrorIs(t, runEffect(t, s, attempt, insertOrder(2)), effectstore.ErrFenced)
	assert.Equal(t, completion, readAttempt(t, s, attempt))
	assert.Equal(t, "1", queryString(t, s.DB(), selectOrders))
}

func TestTransact_VerbCannotEndTransaction(t *testing.T) {
	s := openOrdersStore(t, "")
	attempt := reserveAttempt(t, s, "", "a")
	for name, host := range hostInterfaces {
		for _, script := range []string{
			`/**/ COMMIT`,
			`/**/ END`,
			`COMMIT AND CHAIN`,
			`/**/ ROLLBACK`,
			`/**/ ROLLBACK; BEGIN`,
			`ROLLBACK; INSERT INTO orders VALUES (2)`,
			`INSERT INTO orders VALUES (2); COMMIT; BEGIN`,
			`SELECT 1; ROLLBACK; INSERT INTO orders VALUES (2)`,
			"SELECT 1; -- undo\nrollback; INSERT INTO orders VALUES (2)",
			"-- SELECT\nCOMMIT",
		} {
			assert.ErrorContains(t, runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
				for _, statement := range []string{`INSERT INTO orders VALUES (1)`, script, `INSERT INTO orders VALUES (3)`} {
					_ = host.exec(ctx, tx.Conn(), statement)
				}
				return nil
			}), "a verb may not", "%s: %s", name, script)
			assertNothingCommitted(t, s, attempt)
		}
	}
}

func TestTransact_InvalidatesRetainedHandles(t *testing.T) {
	s := openOrdersStore(t, "")
	ctx := context.WithoutCancel(t.Context()) // so that database/sql closes nothing by itself
	var (
		retained effectstore.Tx
		stmt     *sql.Stmt
		rows     *sql.Rows
	)
	require.NoError(t, runEffect(t, s, reserveAttempt(t, s, "", "a"), func(_ context.Context, tx effectstore.Tx) (err error) {
		retained = tx
		stmt, err = tx.Conn().PrepareContext(ctx, `SELECT generate_series(1, 10000)`)
		require.NoError(t, err)
		rows, err = stmt.QueryContext(ctx)
		require.NoError(t, err)
		require.True(t, rows.Next())
		return rows.Err()
	}))
	// The next effect has the same connection.
	require.NoError(t, runEffect(t, s, reserveAttempt(t, s, "", "b"), func(_ context.Context, tx effectstore.Tx) error {
		assert.ErrorIs(t, insertOrder(1)(ctx, retained), overlay.ErrEnded)
		assert.ErrorIs(t, store.Enqueue(ctx, retained.Conn(), `INSERT INTO orders VALUES ($1)`, 2), overlay.ErrEnded)
		assertMethodsFail(t, postgres.Pgx(retained.Conn()), overlay.ErrEnded.Error())
		assert.ErrorIs(t, retained.ValidateReads(ctx, func(store.Conn) error { return nil }), overlay.ErrEnded)
		_, err := stmt.ExecContext(ctx)
		assert.Error(t, err)
		assert.False(t, rows.Next())
		assert.ErrorIs(t, rows.Err(), overlay.ErrEnded)
		return insertOrder(3)(ctx, tx)
	}))
	assert.Equal(t, "3", queryString(t, s.DB(), selectOrders))
}

func TestTransact_IsolatesLocalSettings(t *testing.T) {
	s := openOrdersStore(t, "")
	var wg sync.WaitGroup
	for i, attempt := range reserveAttempts(t, s, "", 60) {
		wg.Go(func() {
			assert.NoError(t, runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
				assert.Empty(t, queryString(t, tx.Conn(), `SELECT coalesce(current_setting('app.tenant', true), '')`))
				return errors.Join(insertOrder(i)(ctx, tx), execEffect(`SET LOCAL app.tenant = 'acme'; SET LOCAL search_path = pg_catalog`)(ctx, tx))
			}))
		})
	}
	wg.Wait()
}

func TestTransact_CompletesUnderOwnRole(t *testing.T) {
	s := openOrdersStore(t, "")
	err := runEffect(t, s, reserveAttempt(t, s, "", "a"), execEffect(`INSERT INTO orders VALUES (1); SET LOCAL ROLE pg_monitor`))
	require.NoError(t, err)
	assert.Equal(t, "1", queryString(t, s.DB(), sumOrders))
}

func TestTransact_OverridesServerDefaults(t *testing.T) {
	s := openOrdersStore(t, "&synchronous_commit=off&default_transaction_isolation=repeatable%20read")
	// The first trigger defers the second again, so that it runs during COMMIT.
	execScript(t, s.DB(), `
		CREATE TABLE observed (settings text);
		CREATE FUNCTION defer_all() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN SET CONSTRAINTS ALL DEFERRED; RETURN NEW; END $$;
		CREATE FUNCTION record_settings() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO observed VALUES (current_setting('synchronous_commit') || ', ' || current_setting('transaction_isolation'));
			RETURN NULL;
		END $$;
		CREATE TRIGGER defer_all BEFORE UPDATE OR DELETE ON nil_records EXECUTE FUNCTION defer_all();
		CREATE CONSTRAINT TRIGGER at_commit AFTER UPDATE OR DELETE ON nil_records INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION record_settings()`)
	const popSettings = `DELETE FROM observed RETURNING settings`
	attempts := reserveAttempts(t, s, "", 3)

	require.NoError(t, runEffect(t, s, attempts[0], insertOrder(1)))
	assert.Equal(t, "on, serializable", queryString(t, s.DB(), popSettings))
	attempts[1].ReadCommitted = true
	require.NoError(t, runEffect(t, s, attempts[1], execEffect(`SET LOCAL synchronous_commit = off`)))
	assert.Equal(t, "on, read committed", queryString(t, s.DB(), popSettings))
	require.NoError(t, fenceAttempts(t, s, attempts[2]))
	assert.Equal(t, "on, read committed", queryString(t, s.DB(), popSettings))
}

func TestTransact_RetriesHiddenConflict(t *testing.T) {
	s := openOrdersStore(t, "")
	execScript(t, s.DB(), `INSERT INTO orders VALUES (0)`)
	for name, host := range hostInterfaces {
		for _, replacement := range []error{nil, errCallback} {
			execScript(t, s.DB(), `UPDATE orders SET n = 0`)
			runCount := 0
			assert.NoError(t, runEffect(t, s, reserveAttempt(t, s, "", "a"), func(ctx context.Context, tx effectstore.Tx) error {
				if runCount++; runCount == 1 {
					execScript(t, s.DB(), `UPDATE orders SET n = n + 10`)
				}
				if host.scanRow(ctx, tx.Conn(), `UPDATE orders SET n = n + 1 RETURNING n`, new(int)) != nil {
					return replacement
				}
				return nil
			}), name)
			assert.Equal(t, 2, runCount, name)
			assert.Equal(t, "11", queryString(t, s.DB(), selectOrders), name)
		}
	}
}

func TestTransact_RetriesDisconnectOnce(t *testing.T) {
	s := openOrdersStore(t, "")
	attempt, runCount := reserveAttempt(t, s, "", "a"), 0
	err := runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
		runCount++
		return execEffect(`INSERT INTO orders VALUES (1); SELECT pg_terminate_backend(pg_backend_pid())`)(ctx, tx)
	})
	assert.ErrorContains(t, err, "lost its connection")
	assert.NotErrorIs(t, err, store.ErrInDoubt)
	assert.Equal(t, 2, runCount)
	assertNothingCommitted(t, s, attempt)
}

func TestTransact_ContendedRowCommitsAll(t *testing.T) {
	for storeCount := 1; storeCount <= 2; storeCount++ {
		t.Run(fmt.Sprint(storeCount, " stores"), func(t *testing.T) {
			db := testdb.Postgres(t)
			var stores []*postgres.Store
			for range storeCount {
				stores = append(stores, newOrdersStore(t, "Open", db.DSN, 0))
			}
			execScript(t, stores[0].DB(), `INSERT INTO orders VALUES (0)`)
			var wg sync.WaitGroup
			for i, attempt := range reserveAttempts(t, stores[0], "", 200) {
				wg.Go(func() {
					assert.NoError(t, runEffect(t, stores[i%storeCount], attempt, func(ctx context.Context, tx effectstore.Tx) error {
						var n int
						if err := tx.Conn().QueryRowContext(ctx, `SELECT n FROM orders`).Scan(&n); err != nil {
							return err
						}
						return execEffect(`UPDATE orders SET n = $1`, n+1)(ctx, tx)
					}))
				})
			}
			wg.Wait()
			assert.Equal(t, "200", queryString(t, stores[0].DB(), selectOrders))
		})
	}
}

func TestTransact_InsertsDoNotConflict(t *testing.T) {
	s := openOrdersStore(t, "")
	var runCount atomic.Int32
	var wg sync.WaitGroup
	for i, attempt := range reserveAttempts(t, s, "", 200) {
		wg.Go(func() {
			assert.NoError(t, runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
				runCount.Add(1)
				return insertOrder(i)(ctx, tx)
			}))
		})
	}
	wg.Wait()
	assert.EqualValues(t, 200, runCount.Load())
	assert.Equal(t, "200", queryString(t, s.DB(), `SELECT count(*) FROM orders`))
}

func TestTransact_LostResponseIsInDoubt(t *testing.T) {
	runWithEachConstructor(t, func(t *testing.T, s *postgres.Store, proxy *testdb.Proxy) {
		attempt, runCount := reserveAttempt(t, s, "", "a"), 0
		proxy.SwallowNextCommit()
		assert.ErrorIs(t, runEffect(t, s, attempt, func(ctx context.Context, tx effectstore.Tx) error {
			runCount++
			return insertOrder(1)(ctx, tx)
		}), store.ErrInDoubt)
		assert.Equal(t, 1, runCount)
		require.NoError(t, fenceAttempts(t, s, attempt))
		assert.Equal(t, completion, readAttempt(t, s, attempt))
		assert.Equal(t, "1", queryString(t, s.DB(), selectOrders))
	})
}
