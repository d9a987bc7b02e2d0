package system_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/sqlite"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

func withoutEvents(c *system.Config) { c.OnEvent = nil }

// checkOutageRecovery checks that a commit fails with expectedError and writes
// nothing during an outage, then executes once on the same engine afterwards.
func (f *fixture) checkOutageRecovery(expectedError string, startOutage func() (endOutage func())) {
	t := f.t
	f.setBudgets(newLifetimeBudgets("1000")...)
	commit := nilwire.Commit{Proposal: f.mustPropose("shop.note", fmt.Sprintf(`{"text": %q}`, strings.Repeat("a", 200_000))), Key: "shared-key-1"}

	endOutage := startOutage()
	_, err := f.agent.Commit(t.Context(), commit)
	require.ErrorContains(t, err, expectedError)
	endOutage()
	assert.Empty(t, f.listWrites())

	assert.Equal(t, executed, f.sendCommitWithKey(commit.Proposal, commit.Key).State)
	f.checkInvariants()
}

func TestOutage_LockedSQLiteFailsClosed(t *testing.T) {
	f := newFixture(t, testdb.SQLite(t), connectInProcess, withoutEvents)
	other := f.config.Store.(*sqlite.Store)
	shortTimeoutStore, err := sqlite.Open(t.Context(), f.db.DSN, sqlite.Config{Timeout: 500 * time.Millisecond})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, shortTimeoutStore.Close()) })
	f.restartWithStore(shortTimeoutStore)

	f.checkOutageRecovery("locked", func() func() {
		tx, err := other.DB().BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelSerializable})
		require.NoError(t, err)
		return func() { require.NoError(t, tx.Rollback()) }
	})
}

func TestOutage_FullDiskFailsClosed(t *testing.T) {
	f := newFixture(t, testdb.SQLite(t), connectInProcess, withoutEvents)
	setMaxPageCount := func(pages int) {
		require.NoError(t, f.config.Store.Update(t.Context(), store.Scope{Workspace: workspaceID}, func(ctx context.Context, tx store.Tx) error {
			_, err := tx.Conn().ExecContext(ctx, fmt.Sprint("PRAGMA max_page_count = ", pages))
			return err
		}))
	}
	f.setBudgets(newLifetimeBudgets("1000")...)
	first := f.mustReachState("shop.tip", `{"amount": 1}`, executed)

	setMaxPageCount(1) // caps the database at its current size
	var err error
	for i := 0; err == nil; i++ {
		require.Less(t, i, 100)
		var p nilwire.Proposal
		if p, err = f.agent.Propose(t.Context(), nilwire.Propose{Verb: "shop.tip", Args: []byte(`{"amount": 1}`)}); err == nil {
			_, err = f.agent.Commit(t.Context(), nilwire.Commit{Proposal: p.ID, Key: p.ID})
		}
	}
	require.ErrorContains(t, err, "disk is full")

	setMaxPageCount(1 << 30)
	f.mustReachState("shop.tip", `{"amount": 1}`, executed)
	assert.Equal(t, executed, f.State(first))
	f.checkInvariants()
}

func TestOutage_UnreachablePostgresFailsClosed(t *testing.T) {
	proxy := testdb.NewProxy(t, testdb.Postgres(t))
	newFixture(t, proxy.DB, connectInProcess, withoutEvents).checkOutageRecovery("postgres", func() func() {
		proxy.Down()
		return proxy.Up
	})
}

func TestOutage_DroppedConnectionWritesOnce(t *testing.T) {
	proxy := testdb.NewProxy(t, testdb.Postgres(t))
	f := newFixture(t, proxy.DB, connectInProcess, withoutEvents)
	f.setBudgets(newLifetimeBudgets("1000")...)
	f.setHook(func(stage string, _ verb.Call) error {
		if stage == afterWrite {
			f.clearHook()
			proxy.Cut()
		}
		return nil
	})
	f.mustReachState("shop.tip", `{"amount": 5}`, executed)
	f.checkInvariants()
}

func TestOutage_LostCommitResponseIsResolved(t *testing.T) {
	proxy := testdb.NewProxy(t, testdb.Postgres(t))
	f := newFixture(t, proxy.DB, connectInProcess, withoutEvents)
	f.setBudgets(newLifetimeBudgets("1000")...)
	for i, name := range []string{"shop.refund_now", "shop.wire"} {
		id := f.mustPropose(name, fmt.Sprintf(`{"order": "SO-%d"}`, i+1))
		f.setHook(func(stage string, _ verb.Call) error {
			if stage == atResolve { // the recheck, just before the commit of the effect or the intent
				proxy.SwallowNextCommit()
			}
			return nil
		})
		status := f.sendCommit(id)
		f.clearHook()
		assert.Equal(t, []any{executed, false}, []any{status.State, status.Replayed}, name)
	}
	f.checkInvariants()
}
