package sqlite

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
)

var errTransactionLost = errors.New("sqlite: the update's transaction was rolled back " +
	"by an error, an interrupt, OR ROLLBACK, or a COMMIT or ROLLBACK of the verb's own")

// Err implements lease.Session.
func (w *writer) Err() error {
	if !w.isUsable() || w.rolledBack {
		return errTransactionLost
	}
	return nil
}

// CheckNamedValue implements lease.Session.
func (w *writer) CheckNamedValue(arg *sqldriver.NamedValue) error {
	return w.checker.CheckNamedValue(arg)
}

// ExecContext implements lease.Session.
func (w *writer) ExecContext(ctx context.Context, query string, args []sqldriver.NamedValue) (sqldriver.Result, error) {
	if err := w.beginSavepoint(); err != nil {
		return nil, err
	}
	if len(args) == 0 { // it may be a script, which cannot be prepared
		result, err := w.driver.(sqldriver.ExecerContext).ExecContext(ctx, query, nil)
		return result, annotateError(ctx, err)
	}
	stmt, err := w.statementCache.acquireStatement(ctx, query, len(args))
	if err != nil {
		return nil, annotateError(ctx, err)
	}
	defer w.statementCache.releaseStatement(query, stmt)
	result, err := stmt.ExecContext(ctx, args)
	return result, annotateError(ctx, err)
}

// QueryContext implements lease.Session.
func (w *writer) QueryContext(ctx context.Context, query string, args []sqldriver.NamedValue) (sqldriver.Rows, error) {
	if err := w.beginSavepoint(); err != nil {
		return nil, err
	}
	if err := w.invalidateOnSchemaChange(ctx); err != nil {
		return nil, annotateError(ctx, err)
	}
	stmt, err := w.statementCache.acquireStatement(ctx, query, len(args))
	if err != nil {
		return nil, annotateError(ctx, err)
	}
	rows, err := stmt.QueryContext(ctx, args)
	if err != nil {
		w.statementCache.releaseStatement(query, stmt)
		return nil, err
	}
	return &hostRows{rows.(typedRows), w.statementCache, query, stmt}, nil
}

// invalidateOnSchemaChange empties the cache if a table has changed. SQLite prepares a stale
// statement again by itself, but only after it has given the old column names.
func (w *writer) invalidateOnSchemaChange(ctx context.Context) error {
	w.raw.SetInterrupt(ctx)
	probe, err := w.bindArgs(`SELECT 1 FROM sqlite_schema LIMIT 0`, nil)
	if err != nil {
		return err
	}
	if err := probe.Exec(); err != nil {
		return err
	}
	if probe.Status(sqlite3.STMTSTATUS_REPREPARE, true) > 0 {
		w.statementCache.close()
	}
	return nil
}

// typedRows are the rows of the driver.
type typedRows interface {
	sqldriver.RowsColumnTypeDatabaseTypeName
	sqldriver.RowsColumnTypeNullable
	sqldriver.RowsColumnTypeScanType
}

// hostRows keep their statement out of the cache until they are closed.
type hostRows struct {
	typedRows
	cache *statementCache
	query string
	stmt  statement
}

func (r *hostRows) Close() error {
	defer r.cache.releaseStatement(r.query, r.stmt)
	return r.typedRows.Close()
}

// maxStatements bounds the cache against SQL with values written into it.
const maxStatements = 256

// A statementCache caches the host's statements: parsing one costs more than running it.
type statementCache struct {
	conn driver.Conn
	idle map[string]statement
}

type statement interface {
	sqldriver.Stmt
	sqldriver.StmtExecContext
	sqldriver.StmtQueryContext
}

// getArgChecker returns the driver's check of the arguments that it can bind. Only its
// statements have that check, which is the same for all of them.
func getArgChecker(ctx context.Context, conn driver.Conn) (sqldriver.NamedValueChecker, error) {
	stmt, err := conn.PrepareContext(ctx, `SELECT 1`)
	if err != nil {
		return nil, err
	}
	return stmt.(sqldriver.NamedValueChecker), stmt.Close()
}

// acquireStatement returns a prepared statement that is not in use.
func (s *statementCache) acquireStatement(ctx context.Context, query string, argCount int) (statement, error) {
	stmt := s.idle[query]
	delete(s.idle, query)
	if stmt == nil {
		prepared, err := s.conn.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		stmt = prepared.(statement)
	}
	if expected := stmt.NumInput(); expected >= 0 && expected != argCount {
		s.releaseStatement(query, stmt)
		return nil, fmt.Errorf("sqlite: the statement takes %d arguments, and got %d", expected, argCount)
	}
	return stmt, nil
}

func (s *statementCache) releaseStatement(query string, stmt statement) {
	if _, cached := s.idle[query]; cached {
		_ = stmt.Close()
		return
	}
	if len(s.idle) == maxStatements {
		s.close()
	}
	s.idle[query] = stmt
}

func (s *statementCache) close() {
	for _, stmt := range s.idle {
		_ = stmt.Close() // its error is that of the last step
	}
	clear(s.idle)
}
