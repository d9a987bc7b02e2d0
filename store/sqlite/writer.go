package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/group"
)

// connSettings apply to the writer's own connection, whatever the pool has.
const connSettings = `
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;                -- or macOS leaves writes in the drive's cache
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;            -- or erased values stay in the free parts of pages
PRAGMA cache_size = -16384;           -- KiB: fits the largest group
PRAGMA journal_size_limit = 67108864; -- bytes: shrinks a WAL that a long read let grow
`

// busyTimeout is in effect unlimited: the context ends the wait.
const busyTimeout = math.MaxInt32 * time.Millisecond

// A writer is the one connection that runs updates. It is group commit's driver
// and, between Begin and End, its transaction.
type writer struct {
	db  *sql.DB
	sql *queries

	*conn          // nil until ensureConn, and after a failure that leaves its state unknown
	statementCache *statementCache
	checker        driver.NamedValueChecker

	commitAllowed bool // the commit hook rejects every COMMIT but the store's own
	inSavepoint   bool // the running member has run SQL
	rolledBack    bool // since the transaction began
	inDoubt       bool // the last commit failed, but its pages may be in the WAL
}

// Partition is the same for all updates, since SQLite has one writer.
func (*writer) Partition(store.Scope) group.Partition { return group.Partition{} }

// IsConflict is false: a transaction that holds the write lock conflicts with none.
func (*writer) IsConflict(error) bool { return false }

func (w *writer) ensureConn(ctx context.Context) (err error) {
	if w.conn != nil && w.isUsable() {
		return nil
	}
	w.closeConn()
	if w.conn, err = acquireConn(ctx, w.db); err != nil {
		return err
	}
	if err = w.configureConn(ctx); err != nil {
		w.closeConn()
	}
	return err
}

func (w *writer) configureConn(ctx context.Context) (err error) {
	w.raw.SetInterrupt(ctx)
	if err := w.raw.BusyTimeout(busyTimeout); err != nil {
		return err
	}
	if err := w.enableWAL(ctx); err != nil {
		return err
	}
	if err := w.raw.Exec(connSettings); err != nil {
		return err
	}
	w.raw.WALHook(checkpointWAL)
	w.raw.CommitHook(func() bool { return w.commitAllowed })
	w.raw.RollbackHook(func() { w.rolledBack = true })
	w.statementCache = &statementCache{conn: w.driver, idle: map[string]statement{}}
	if w.checker == nil {
		w.checker, err = getArgChecker(ctx, w.driver)
	}
	return err
}

func (w *writer) enableWAL(ctx context.Context) error {
	for {
		var mode string
		err := w.scanRows(`PRAGMA journal_mode = WAL`, nil, func(row *sqlite3.Stmt) bool {
			mode = row.ColumnText(0)
			return true
		})
		switch {
		case errors.Is(err, sqlite3.BUSY) && ctx.Err() == nil:
			// Two connections are switching at once, and SQLite calls neither's busy handler.
			time.Sleep(time.Millisecond)
		case err != nil:
			return annotateError(ctx, err)
		case mode == "wal":
			return nil
		case mode == "memory" || w.raw.Filename("main").String() == "":
			return errInMemory
		default:
			return fmt.Errorf("the database stays in journal mode %q; keep the file on a local disk, where WAL works", mode)
		}
	}
}

// closeConn closes the connection, so that its hooks never reach the pool.
func (w *writer) closeConn() {
	if w.conn == nil {
		return
	}
	if w.statementCache != nil {
		w.statementCache.close()
	}
	w.release(false)
	w.conn, w.statementCache = nil, nil
}
