package postgres_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/postgres"
)

func TestQueries_UseIndexesAfterGrowth(t *testing.T) {
	for _, analyze := range []string{`SELECT`, `VACUUM ANALYZE nil_records, nil_log`} {
		s := openStore(t, testdb.Postgres(t).DSN, postgres.Config{})
		s.DB().SetMaxOpenConns(2) // the reserved connection, and one session with one plan cache
		execScript(t, s.DB(), `ALTER TABLE nil_records SET (autovacuum_enabled = off); ALTER TABLE nil_log SET (autovacuum_enabled = off)`)
		execScript(t, s.DB(), analyze)

		k := store.Key{Kind: "thing", ID: "500"}
		runQueries := func() {
			require.NoError(t, s.Update(t.Context(), store.Scope{Reads: []store.Key{k}}, func(ctx context.Context, tx store.Tx) error {
				tx.Delete(store.Key{Kind: "thing", ID: "501"})
				tx.Put(store.Record{Key: k, Value: []byte("v")})
				_, err := tx.Log(ctx, 0, 2)
				return err
			}))
			for _, descending := range []bool{false, true} {
				_, err := s.Read("").List(t.Context(), store.Range{Kind: "thing", Descending: descending, Limit: 2})
				require.NoError(t, err)
			}
			_, err := s.Due(t.Context(), store.DueQuery{Kind: "thing", Now: time.Unix(2e9, 0), Limit: 2})
			require.NoError(t, err)
		}
		for range 8 { // the server chooses a generic plan after five uses
			runQueries()
		}
		execScript(t, s.DB(), `
			INSERT INTO nil_records SELECT '', 'thing', n::text::bytea, 1e18 + n, 'v' FROM generate_series(501, 5000) AS n;
			INSERT INTO nil_log SELECT '', n, 'v' FROM generate_series(0, 5000) AS n`)

		countRowsRead := func() int {
			execScript(t, s.DB(), `SELECT pg_stat_force_next_flush()`)
			n, err := strconv.Atoi(queryString(t, s.DB(), `SELECT
				(SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE schemaname = current_schema()) +
				(SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE schemaname = current_schema())`))
			require.NoError(t, err)
			return n
		}
		before := countRowsRead()
		runQueries()
		assert.InDelta(t, 25, countRowsRead()-before, 20, analyze)
	}
}

// A generic plan on a large table has a high estimated cost, and compiling it takes a hundred times as long as running it.
func TestQueries_DisableJIT(t *testing.T) {
	config, err := pgx.ParseConfig(testdb.Postgres(t).DSN + "&jit=on&jit_above_cost=1" +
		"&session_preload_libraries=auto_explain&auto_explain.log_min_duration=0&auto_explain.log_level=notice")
	require.NoError(t, err)
	var plans []string
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { plans = append(plans, n.Message) }
	db := stdlib.OpenDB(*config)
	defer db.Close()
	s, err := postgres.New(t.Context(), db, postgres.Config{})
	require.NoError(t, err)
	defer s.Close()

	plans = nil
	_, err = s.Due(t.Context(), store.DueQuery{Kind: "thing", Now: time.Unix(2e9, 0), Limit: 2})
	require.NoError(t, err)
	require.Contains(t, strings.Join(plans, ""), "nil_records_due")
	assert.NotContains(t, strings.Join(plans, ""), "JIT")
}
