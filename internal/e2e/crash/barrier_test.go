//go:build unix

package crash

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store/postgres"
)

// createCommitBarrier makes the COMMIT of each completion wait while commit_barrier is
// locked. The store sets all constraints to immediate before it writes a completion,
// so the first trigger defers the second again.
const createCommitBarrier = `
	CREATE TABLE commit_barrier ();
	CREATE FUNCTION defer_constraints() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN SET CONSTRAINTS ALL DEFERRED; RETURN NEW; END $$;
	CREATE FUNCTION wait_for_barrier() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN LOCK commit_barrier IN ACCESS SHARE MODE; RETURN NULL; END $$;
	CREATE TRIGGER before_completion BEFORE UPDATE ON nil_records
		FOR EACH ROW WHEN (NEW.kind = 'attempt') EXECUTE FUNCTION defer_constraints();
	CREATE CONSTRAINT TRIGGER at_commit AFTER UPDATE ON nil_records INITIALLY DEFERRED
		FOR EACH ROW WHEN (NEW.kind = 'attempt') EXECUTE FUNCTION wait_for_barrier()`

const (
	// blockedCommits joins each backend that waits at the barrier with the attempt record that it has completed.
	blockedCommits = `pg_stat_activity committer
		JOIN pg_locks l ON l.pid = committer.pid AND l.relation = 'commit_barrier'::regclass AND NOT l.granted
		JOIN nil_records r ON r.kind = 'attempt' AND r.xmax = committer.backend_xid AND committer.query = 'COMMIT'`

	selectBlockedAttempts = `SELECT string_agg(convert_from(r.id, 'UTF8'), ' ') FROM ` + blockedCommits

	// selectBlockedFence finds a fence from a connection newer than $1, blocked by a commit on an older one.
	selectBlockedFence = `SELECT min(fence.pid)::text FROM pg_stat_activity fence, ` + blockedCommits + `
		WHERE fence.query LIKE 'DELETE %' AND fence.backend_start > $1 AND committer.backend_start < $1
			AND committer.pid = ANY (pg_blocking_pids(fence.pid))`
)

// installCommitBarrier returns a pool on db, which must have the store's tables.
func installCommitBarrier(t *testing.T, db testdb.DB) *sql.DB {
	t.Helper()
	pool := db.Open(t).(*postgres.Store).DB()
	_, err := pool.ExecContext(t.Context(), createCommitBarrier)
	require.NoError(t, err)
	return pool
}

// killDuringCommit kills the node while the server is executing the COMMIT of an effect,
// and starts another. The COMMIT continues only once the new node's fence waits for it.
func (r *rig) killDuringCommit() {
	ctx := r.t.Context()
	barrier, err := r.barrierPool.BeginTx(ctx, nil)
	require.NoError(r.t, err)
	defer func() { require.NoError(r.t, barrier.Rollback()) }()
	_, err = barrier.ExecContext(ctx, `LOCK commit_barrier`)
	require.NoError(r.t, err)

	attemptIDs := r.waitForValue(selectBlockedAttempts)
	r.kill()
	for id := range strings.FieldsSeq(attemptIDs) {
		p := newAttemptProbe(duringCommit, id)
		p.Time = r.gateway.now()
		r.gateway.recordKill(p)
	}

	var restartTime time.Time
	require.NoError(r.t, barrier.QueryRowContext(ctx, `SELECT clock_timestamp()`).Scan(&restartTime))
	r.start(leaseLapse)
	r.waitForValue(selectBlockedFence, restartTime)
}

// waitForValue repeats query until its result is not NULL.
func (r *rig) waitForValue(query string, args ...any) string {
	var value sql.NullString
	var err error
	require.Eventually(r.t, func() bool {
		err = r.barrierPool.QueryRowContext(r.t.Context(), query, args...).Scan(&value)
		return value.Valid || err != nil
	}, time.Minute, 5*time.Millisecond, "the result is still NULL: %s", query)
	require.NoError(r.t, err)
	return value.String
}
