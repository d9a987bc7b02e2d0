package postgres

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// An update must hold its lock before the snapshot of a read is taken, which only
	// READ COMMITTED allows. Both levels override the server's default.
	beginReadCommitted = `BEGIN ISOLATION LEVEL READ COMMITTED`
	beginSerializable  = `BEGIN ISOLATION LEVEL SERIALIZABLE`

	// The timeouts end a wait for a frozen node, and release this node's locks if it
	// freezes: between statements, while a result is arriving, or, from PostgreSQL 17
	// on, at any point. See [Store.timeoutArgs].
	timeoutSettings = `
		set_config('lock_timeout', $1, true),
		set_config('statement_timeout', $2, true),
		set_config('idle_in_transaction_session_timeout', $2, true),
		set_config('tcp_user_timeout', $2, true),
		CASE WHEN current_setting('transaction_timeout', true) = '0'
			THEN set_config('transaction_timeout', $3, true) END`
	setTimeouts = `SELECT ` + timeoutSettings

	// A verb may SET LOCAL ROLE to one that cannot write the store's tables.
	setTimeoutsAndSaveRole = setTimeouts + `, set_config('nilscript.role', current_setting('role'), true)`
	restoreRole            = `SELECT set_config('role', current_setting('nilscript.role'), true)`

	// limitLockWait is for the second recheck, which may be waiting for its own effect.
	limitLockWait = `SET LOCAL lock_timeout = 20`

	// lockWorkspace does the work of setTimeouts and forceIndexes, and then takes the lock $4.
	lockWorkspace = `SELECT pg_advisory_xact_lock($4) FROM (` + forceIndexes + `,` + timeoutSettings + `) AS settings`

	// COMMIT runs the query of a cursor WITH HOLD, and this one fails. So while it is
	// open, the host's SQL cannot commit. Closing it fails in any other transaction.
	openGuard = `DECLARE nilscript_guard CURSOR WITH HOLD FOR
		SELECT current_setting('a verb may not commit: the store does, when the verb returns')`
	closeGuard = `CLOSE nilscript_guard`

	// Stronger settings, such as remote_apply, are kept.
	requireDurability = `SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`

	// A plan made while a table is small scans it, and is kept as the table grows.
	// Between these two statements, a plan is made once and uses an index. It is never
	// JIT-compiled, as it would be for each use once the table is large.
	forceIndexes = `SELECT set_config('plan_cache_mode', 'force_generic_plan', true),
		set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`
	resetPlanner = `SELECT set_config('plan_cache_mode', NULL, true),
		set_config('enable_seqscan', NULL, true), set_config('enable_sort', NULL, true), set_config('jit', NULL, true)`
)

// timeoutArgs returns the parameters of timeoutSettings. The server ends a wait for
// a lock before the client's deadline does, which keeps the connection usable.
func (s *Store) timeoutArgs() []any {
	return []any{formatMillis(s.timeout - s.timeout/10), formatMillis(s.timeout), formatMillis(3 * s.timeout)}
}

// formatMillis formats d as a setting, in which 0 would mean no timeout.
func formatMillis(d time.Duration) string {
	return strconv.FormatInt(min(max(d.Milliseconds(), 1), math.MaxInt32), 10)
}

// queries are the store's statements, with the names of its tables substituted.
// Those are schema-qualified, so that a verb's search_path cannot redirect them.
type queries struct {
	schema, prefix string
	tableNames     *strings.Replacer

	get, list, listDescending, log, due string
	put, delete, append                 string
	complete, fence, barrier            string
}

func newQueries(schema, prefix string) *queries {
	names := strings.NewReplacer("{schema}", pgx.Identifier{schema}.Sanitize(), "nil_", prefix)
	const (
		// The LIMIT keeps this one index lookup for each key, and not a join of the planner's choice.
		lookup = `FROM unnest($2::bytea[], $3::bytea[]) WITH ORDINALITY AS k (kind, id, ordinal), LATERAL (
			SELECT ctid, value, due FROM {schema}.nil_records WHERE workspace = $1 AND kind = k.kind AND id = k.id LIMIT 1) AS r`
		list = `SELECT id, value, coalesce(due, 0) FROM {schema}.nil_records
			WHERE workspace = $1 AND kind = $2 AND id >= $3 AND id < $4 ORDER BY id`
	)
	return &queries{
		schema: schema, prefix: prefix, tableNames: names,

		get:            names.Replace(`SELECT ordinal, value, coalesce(due, 0) ` + lookup),
		list:           names.Replace(list + ` LIMIT $5`),
		listDescending: names.Replace(list + ` DESC LIMIT $5`),
		log: names.Replace(`SELECT position, data FROM {schema}.nil_log
			WHERE workspace = $1 AND position >= $2 ORDER BY position LIMIT $3`),
		due: names.Replace(`SELECT workspace, id FROM {schema}.nil_records
			WHERE kind = $1 AND due <= $2 AND workspace <> ALL ($3::bytea[]) ORDER BY due LIMIT $4`),

		// The inner SELECT hides the length of the arrays, or each use would be planned again.
		put: names.Replace(`INSERT INTO {schema}.nil_records (workspace, kind, id, due, value)
			SELECT $1::bytea, kind, id, nullif(due, 0), substr($7::bytea, start, size)
			FROM unnest($2::bytea[], $3::bytea[], (SELECT $4::bigint[]), $5::integer[], $6::integer[]) AS r (kind, id, due, start, size)
			ON CONFLICT (workspace, kind, id) DO UPDATE SET due = excluded.due, value = excluded.value`),
		delete: names.Replace(`DELETE FROM {schema}.nil_records WHERE ctid = ANY (ARRAY(SELECT r.ctid ` + lookup + `))`),
		append: names.Replace(`INSERT INTO {schema}.nil_log (workspace, position, data)
			SELECT $1::bytea, position, substr($5::bytea, start, size)
			FROM unnest((SELECT $2::bigint[]), $3::integer[], $4::integer[]) AS e (position, start, size)`),

		// An UPDATE would take a predicate lock on an index page that all attempts share, and
		// so make unrelated effects conflict; ON CONFLICT takes none. Unless the record is
		// pending, the value written is empty, and the division aborts the transaction.
		complete: names.Replace(`INSERT INTO {schema}.nil_records AS r (workspace, kind, id, value) VALUES ($1, $2, $3, '')
			ON CONFLICT (workspace, kind, id) DO UPDATE SET value = CASE WHEN r.value = $4 THEN $5::bytea ELSE '' END
			RETURNING 1 / length(value)`),

		// No record has an empty kind.
		barrier: names.Replace(`INSERT INTO {schema}.nil_records (workspace, kind, id, value) VALUES ($1, '', '', '')`),

		// By key: a match by ctid would skip a record that is rewritten while the fence waits for it.
		fence: names.Replace(`DELETE FROM {schema}.nil_records WHERE workspace = $1 AND kind = $2 AND id = $3 AND value = $4`),
	}
}

// computeLockKey returns the key of an advisory lock. Every node, of every release,
// must compute the same. Two names that share a key only wait for each other.
func (q *queries) computeLockKey(class, name string) int64 {
	sum := sha256.Sum256([]byte(q.schema + "\x00" + q.prefix + "\x00" + class + "\x00" + name))
	return int64(binary.BigEndian.Uint64(sum[:]))
}
