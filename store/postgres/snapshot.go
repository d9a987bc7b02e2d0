package postgres

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

const beginSnapshotRead = `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`

var (
	errStaleSnapshot = errors.New("a query missed rows that were committed before the effect got its lock")

	lockPattern  = regexp.MustCompile(`(?i)\bFOR\s+(NO\s+KEY\s+|KEY\s+)?(UPDATE|SHARE)\b|(\b|_)lock`)
	queryPattern = regexp.MustCompile(`(?is)^(\s|\(|--[^\n]*|/\*.*?\*/)*(SELECT|WITH)\b`)
)

// A statementHistory is what validation needs to know of the host's statements.
type statementHistory struct {
	count int
	last  string
	texts map[string]struct{}

	isRecording bool
	queries     []hostStatement // since recordQueries
}

func (h *statementHistory) recordQueries() { h.isRecording = true }

func (h *statementHistory) addStatements(statements ...hostStatement) {
	if h.texts == nil {
		h.texts = map[string]struct{}{}
	}
	for _, s := range statements {
		h.count, h.last, h.texts[s.text] = h.count+1, s.text, struct{}{}
		if h.isRecording && queryPattern.MatchString(s.text) {
			h.queries = append(h.queries, hostStatement{s.text, slices.Clone(s.args)})
		}
	}
}

func (h *statementHistory) hasStatement(match func(text string) bool) bool {
	for text := range h.texts {
		if match(text) {
			return true
		}
	}
	return false
}

// listQueriesUnderLock returns the recorded queries that may have missed a row.
func (h *statementHistory) listQueriesUnderLock() []hostStatement {
	queries := slices.DeleteFunc(h.queries, func(q hostStatement) bool { return isSimple(q.text) && trimLockingClause(q.text) != q.text })
	if len(queries) == 0 || !h.hasStatement(lockPattern.MatchString) {
		return nil
	}
	return queries
}

// isSimple reports whether a statement has no join, subquery or function call. Whatever
// lock it takes is on the rows that it reads, and the server fails it if one of those has
// changed since the snapshot.
func isSimple(statement string) bool {
	return !strings.Contains(statement, "(") && !containsFold(statement, "join")
}

// containsFold reports whether statement has the lower-case keyword, in any case.
func containsFold(statement, keyword string) bool {
	return strings.Contains(strings.ToLower(statement), keyword)
}

func (s *session) queueSnapshotExport() {
	s.exportsSnapshot = false
	s.queue.Queue(`SELECT pg_export_snapshot()`).QueryRow(func(row pgx.Row) error { return row.Scan(&s.snapshot) })
}

// ValidateSnapshot implements [effectstore.Tx]. If the transaction holds a lock, a second
// connection compares each query's result in that snapshot with its latest result.
func (tx *effectTx) ValidateSnapshot(ctx context.Context) error {
	queries := tx.history.listQueriesUnderLock()
	tx.history.isRecording, tx.history.queries = false, nil
	if len(queries) == 0 {
		return nil
	}
	err := tx.lease.RunLocked(func() error {
		if tx.exportsSnapshot {
			tx.queueSnapshotExport()
		}
		if _, err := tx.prepareConn(ctx); err != nil { // which sends the queue
			return err
		}
		c, err := tx.acquireSecondConn(ctx, func(b *pgx.Batch) { b.Queue(beginSnapshotRead) })
		if err != nil {
			return err
		}
		defer c.release()
		for _, q := range queries {
			if err := c.compareResults(ctx, q, tx.snapshot); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("postgres: validate the effect's snapshot: %w", err)
	}
	return nil
}

// compareResults returns errStaleSnapshot if the result of q has changed since snapshot.
// It skips a query that is volatile, or that fails outside the effect, as one that writes does.
func (c *conn) compareResults(ctx context.Context, q hostStatement, snapshot string) error {
	if advisoryLockPattern.MatchString(q.text) {
		return nil
	}
	importSnapshot := `; SET TRANSACTION SNAPSHOT '` + snapshot + `'`
	var digests [3]string
	for i, setSnapshot := range []string{importSnapshot, "", importSnapshot} {
		if _, err := c.pgx.Exec(ctx, `ROLLBACK; `+beginSnapshotRead+setSnapshot+`; `+limitLockWait); err != nil {
			return err
		}
		// The line break ends a final comment.
		queryErr := c.pgx.QueryRow(ctx, `SELECT coalesce(sum(hashtextextended(nil_row::text, 0)), 0)::text FROM (`+
			strings.TrimRight(trimLockingClause(q.text), "; \t\r\n")+"\n) AS nil_row", q.args...).Scan(&digests[i])
		if isStatementError(queryErr) || i == 1 && digests[0] == digests[1] {
			return nil
		}
		if queryErr != nil {
			return queryErr
		}
	}
	if digests[0] != digests[2] {
		return nil
	}
	return errStaleSnapshot
}
