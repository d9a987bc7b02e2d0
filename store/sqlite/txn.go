package sqlite

import (
	"context"
	"errors"
	"fmt"

	"github.com/ncruces/go-sqlite3"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/group"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// Begin implements [group.Driver].
func (w *writer) Begin(ctx context.Context, scope store.Scope) (group.Txn, []store.Record, error) {
	if err := w.resolveFailedCommit(ctx); err != nil {
		return nil, nil, fmt.Errorf("sqlite: resolve a failed commit: %w", err)
	}
	if err := w.beginImmediate(ctx); err != nil {
		return nil, nil, fmt.Errorf("sqlite: begin: %w", err)
	}
	var txn group.Txn
	defer func() {
		if txn == nil {
			w.End()
		}
	}()
	records, err := w.Source(scope.Workspace).Get(ctx, scope.Reads...)
	if err == nil {
		txn = w
	}
	return txn, records, err
}

// beginImmediate opens a transaction that holds the write lock.
func (w *writer) beginImmediate(ctx context.Context) error {
	if err := w.ensureConn(ctx); err != nil {
		return err
	}
	w.raw.SetInterrupt(ctx)
	w.rolledBack, w.inSavepoint = false, false
	err := w.execStatement(`BEGIN IMMEDIATE`, nil)
	if err != nil {
		w.closeConn()
	}
	return annotateError(ctx, err)
}

// resolveFailedCommit makes the failure of a commit final. Its pages may be complete in the WAL,
// where recovery after a crash would find them, until a commit overwrites them.
func (w *writer) resolveFailedCommit(ctx context.Context) error {
	if !w.inDoubt {
		return nil
	}
	if err := w.beginImmediate(ctx); err != nil {
		return err
	}
	defer w.End()
	const negateVersion = `UPDATE nil_format SET version = -version;`
	if err := w.raw.Exec(w.sql.applyPrefix(negateVersion + negateVersion)); err != nil {
		return err
	}
	if err := w.commitTransaction(); err != nil {
		return errors.New(err.Error()) // without ErrInDoubt: the next update has not run
	}
	w.inDoubt = false
	return nil
}

// beginSavepoint precedes the first statement of each member that runs the host's SQL.
func (w *writer) beginSavepoint() error {
	if w.inSavepoint {
		return nil
	}
	w.raw.SetInterrupt(context.Background())
	err := w.execStatement(`SAVEPOINT nilscript_member`, nil)
	w.inSavepoint = err == nil
	return err
}

// EndMember implements [group.Txn].
func (w *writer) EndMember(succeeded bool) error {
	if !w.inSavepoint {
		return nil
	}
	w.inSavepoint = false
	w.raw.SetInterrupt(context.Background())
	if !succeeded {
		if err := w.execStatement(`ROLLBACK TO nilscript_member`, nil); err != nil {
			return err
		}
	}
	return w.execStatement(`RELEASE nilscript_member`, nil)
}

// Source implements [group.Txn].
func (w *writer) Source(workspace string) overlay.Source {
	return recordSource{w.sql, workspace, func(ctx context.Context, read func(*conn) error) error {
		w.raw.SetInterrupt(ctx)
		return wrapError(ctx, "read", read(w.conn))
	}}
}

// Commit implements [group.Txn].
func (w *writer) Commit(ctx context.Context, writes map[string]*overlay.Buffer) error {
	w.raw.SetInterrupt(ctx)
	for workspace, buffer := range writes {
		if err := w.flushWrites(workspace, buffer); err != nil {
			return wrapError(ctx, "write", err)
		}
	}
	return wrapError(context.WithoutCancel(ctx), "commit", w.commitTransaction())
}

func (w *writer) flushWrites(workspace string, writes *overlay.Buffer) (err error) {
	var lastKind string // of the last put; the records come in order
	for r := range writes.Records() {
		switch {
		case r.Value == nil:
			err = w.execStatement(w.sql.delete, args{workspace, r.Kind, r.ID})
		case r.Kind == lastKind:
			err = w.execStatement(w.sql.put, args{unchanged{}, unchanged{}, r.ID, overlay.EncodeTime(r.Due), r.Value})
		default:
			err, lastKind = w.execStatement(w.sql.put, args{workspace, r.Kind, r.ID, overlay.EncodeTime(r.Due), r.Value}), r.Kind
		}
		if err != nil {
			return err
		}
	}
	for _, e := range writes.Entries() {
		err := w.execStatement(w.sql.append, args{workspace, e.Index, e.Data})
		if errors.Is(err, sqlite3.CONSTRAINT_UNIQUE) {
			return overlay.NewDuplicateIndexError(e.Index)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) commitTransaction() error {
	w.raw.SetInterrupt(context.Background()) // an interrupt would make the outcome unknown
	w.commitAllowed = true
	defer func() { w.commitAllowed = false }()
	err := w.execStatement(`COMMIT`, nil)
	if err == nil || errors.Is(err, sqlite3.CONSTRAINT) || errors.Is(err, sqlite3.FULL) || errors.Is(err, sqlite3.BUSY) {
		return err
	}
	w.inDoubt = true // for example, a sync failed
	return fmt.Errorf("%w: %w", store.ErrInDoubt, err)
}

// End implements [group.Txn]. A connection whose transaction ended other than by
// the store's COMMIT or ROLLBACK is replaced: anything may have run on it since.
func (w *writer) End() {
	if !w.isUsable() || w.rolledBack {
		w.closeConn()
		return
	}
	w.raw.SetInterrupt(context.Background())
	if !w.raw.GetAutocommit() && w.execStatement(`ROLLBACK`, nil) != nil {
		w.closeConn()
	}
}
