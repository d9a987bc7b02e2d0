package sqlite_test

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/sqlite"
)

func TestBegin_TimesOutOnLockedFile(t *testing.T) {
	db := openPool(t, "")
	defaultTimeout := newStore(t, db, sqlite.Config{})
	shortTimeout := newStore(t, db, sqlite.Config{Timeout: time.Second})
	require.NoError(t, runUpdate(t, defaultTimeout, putRecord("before", 1)))

	lock, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	execScript(t, lock, `CREATE TABLE host (n)`)
	err = runUpdate(t, shortTimeout, putRecord("locked", 1))
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.ErrorContains(t, err, "database is locked")
	assert.Equal(t, []string{"before"}, listIDs(t, shortTimeout))

	shortCtx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	assert.Equal(t, context.DeadlineExceeded, defaultTimeout.Update(shortCtx, store.Scope{}, putRecord("abandoned", 1)))

	require.NoError(t, lock.Commit())
	require.NoError(t, runUpdate(t, shortTimeout, putRecord("c", 1)))
	require.NoError(t, runUpdate(t, defaultTimeout, putRecord("d", 1)))
	assert.Equal(t, []string{"before", "c", "d"}, listIDs(t, shortTimeout))
}

func TestCommit_FullDiskFailsOneUpdate(t *testing.T) {
	s := newStore(t, openPool(t, "_pragma=max_page_count(100)"), sqlite.Config{})
	require.NoError(t, runUpdate(t, s, putRecord("first", 300_000)))

	errs := testdb.Group(t, s, "", putRecord("a", 1), putRecord("second", 300_000), putRecord("b", 1))
	assert.NoError(t, errors.Join(errs[0], errs[2]))
	assert.ErrorIs(t, errs[1], sqlite3.FULL)
	assert.ErrorContains(t, errs[1], "free some space")
	assert.NotErrorIs(t, errs[1], store.ErrInDoubt)
	assert.Equal(t, []string{"a", "b", "first"}, listIDs(t, s))

	require.NoError(t, runUpdate(t, s, putRecord("first", 1)))
	require.NoError(t, runUpdate(t, s, putRecord("second", 300_000)))
}

// A hookedVFS is the default VFS, but calls a function before each sync of the WAL.
type hookedVFS struct {
	vfs.VFSFilename
	beforeSync func() error
}

func openHookedPool(t *testing.T, beforeSync func() error) (db *sql.DB, path string) {
	vfs.Register(t.Name(), hookedVFS{vfs.Find("").(vfs.VFSFilename), beforeSync})
	t.Cleanup(func() { vfs.Unregister(t.Name()) })
	db = openPool(t, "vfs="+t.Name())
	return db, queryString(t, db, `SELECT file FROM pragma_database_list`)
}

func (d hookedVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, flags, err := d.VFSFilename.OpenFilename(name, flags)
	if err == nil && flags&vfs.OPEN_WAL != 0 {
		file = hookedFile{file, d.beforeSync}
	}
	return file, flags, err
}

type hookedFile struct {
	vfs.File
	beforeSync func() error
}

func (f hookedFile) Sync(flags vfs.SyncFlag) error {
	if err := f.beforeSync(); err != nil {
		return err
	}
	return f.File.Sync(flags)
}

func TestCommit_FailedSyncIsInDoubt(t *testing.T) {
	var failSync atomic.Bool
	db, path := openHookedPool(t, func() error {
		if failSync.Load() {
			return sqlite3.IOERR_FSYNC
		}
		return nil
	})
	s := newStore(t, db, sqlite.Config{})
	listIDsAfterCrash := func() []string {
		copied := testdb.SQLite(t)
		for _, suffix := range []string{"", "-wal"} {
			data, err := os.ReadFile(path + suffix)
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(copied.DSN+suffix, data, 0o600))
		}
		return listIDs(t, copied.Open(t))
	}
	require.NoError(t, runUpdate(t, s, putRecord("before", 1)))
	require.Equal(t, []string{"before"}, listIDs(t, s))

	failSync.Store(true)
	require.ErrorIs(t, runUpdate(t, s, putRecord("in doubt", 1)), store.ErrInDoubt)
	require.Equal(t, []string{"before", "in doubt"}, listIDsAfterCrash(), "recovery finds the pages in the WAL")
	err := runUpdate(t, s, putRecord("refused", 1))
	assert.ErrorContains(t, err, "resolve a failed commit")
	assert.NotErrorIs(t, err, store.ErrInDoubt)

	failSync.Store(false)
	require.NoError(t, runUpdate(t, s, func(context.Context, store.Tx) error { return nil }))
	assert.Equal(t, []string{"before"}, listIDs(t, s))
	assert.Equal(t, []string{"before"}, listIDsAfterCrash())
}

// countRuns counts the runs of each update, by index.
func countRuns(updates ...testdb.Update) (counted []testdb.Update, runCounts []int) {
	runCounts = make([]int, len(updates))
	for i, update := range updates {
		counted = append(counted, func(ctx context.Context, tx store.Tx) error {
			runCounts[i]++
			return update(ctx, tx)
		})
	}
	return counted, runCounts
}

// insertOrders inserts each order with a record of the same id, and then returns result.
func insertOrders(result error, numbers ...int) testdb.Update {
	return func(ctx context.Context, tx store.Tx) error {
		for _, n := range numbers {
			tx.Put(store.Record{Key: store.Key{Kind: "thing", ID: strconv.Itoa(n)}, Value: []byte("v")})
			if _, err := tx.Conn().ExecContext(ctx, `INSERT INTO orders VALUES (?)`, n); err != nil {
				return err
			}
		}
		return result
	}
}

var errCallback = errors.New("the callback failed")

func TestSavepoint_UndoesOnlyFailedMember(t *testing.T) {
	s := newOrdersStore(t)
	execScript(t, s.DB(), `CREATE TABLE refunds (of INTEGER REFERENCES orders DEFERRABLE INITIALLY DEFERRED)`)
	failAfter := func(script string) testdb.Update {
		return func(ctx context.Context, tx store.Tx) error {
			_, err := tx.Conn().ExecContext(ctx, script)
			return cmp.Or(err, errCallback)
		}
	}
	updates, runCounts := countRuns(
		insertOrders(nil, 2),
		insertOrders(nil, 8, 2),
		insertOrders(nil, 3),
		insertOrders(errCallback, 9),
		failAfter(`INSERT INTO refunds VALUES (-1)`),
		failAfter(`DELETE FROM orders; SAVEPOINT unreleased; DROP TABLE orders`),
		insertOrders(nil, 4))
	errs := testdb.Group(t, s, "", updates...)

	assert.ErrorIs(t, errs[1], sqlite3.CONSTRAINT_PRIMARYKEY)
	assert.Equal(t, []error{nil, nil, errCallback, errCallback, errCallback, nil}, slices.Delete(errs, 1, 2))
	assert.Equal(t, slices.Repeat([]int{1}, len(updates)), runCounts)
	assert.Equal(t, "1,2,3,4", queryString(t, s.DB(), selectOrders))
	assert.Equal(t, []string{"2", "3", "4"}, listIDs(t, s))
}

func TestSavepoint_LostTransactionRetriesGroup(t *testing.T) {
	s := newOrdersStore(t)
	updates, runCounts := countRuns(
		insertOrders(nil, 2),
		insertOrders(errCallback, 8),
		execIgnoringErrors(`INSERT INTO orders VALUES (9)`, `INSERT OR ROLLBACK INTO orders VALUES (2)`),
		insertOrders(errCallback, 7),
		insertOrders(nil, 3))
	errs := testdb.Group(t, s, "", updates...)

	assert.ErrorIs(t, errs[2], sqlite3.CONSTRAINT_PRIMARYKEY)
	assert.Equal(t, []error{nil, errCallback, errCallback, nil}, slices.Delete(errs, 2, 3))
	assert.Equal(t, []int{1, 1}, runCounts[3:], "the members after the loss had not started")
	assert.Equal(t, "1,2,3", queryString(t, s.DB(), selectOrders))
	assert.Equal(t, []string{"2", "3"}, listIDs(t, s))
}
