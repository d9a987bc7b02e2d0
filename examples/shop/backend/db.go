package backend

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/verb"
)

// A db is the shop's tables, as one call sees them. In every statement $1 is the
// call's workspace, and the args that are given start at $2.
type db struct {
	call     verb.Call
	conn     store.Conn
	postgres bool
}

func (s *Shop) db(call verb.Call) db {
	if call.DB == nil {
		return db{call: call, conn: s.scratch}
	}
	return db{call: call, conn: call.DB, postgres: s.postgres}
}

// get makes a lookup of one of db's methods.
func get[R any](s *Shop, read func(db, context.Context, string) (R, error)) profile.Get[R] {
	return func(ctx context.Context, call verb.Call, id string) (R, error) { return read(s.db(call), ctx, id) }
}

// inTx makes an effect of one of db's methods. It commits with the engine's own records.
func inTx[F any](s *Shop, write func(db, context.Context, F) (verb.Outcome, error)) verb.Effect[F] {
	return verb.InTx(func(ctx context.Context, call verb.Call, facts F) (outcome verb.Outcome, err error) {
		err = s.atomically(ctx, call, func(ctx context.Context, d db) error {
			outcome, err = write(d, ctx, facts)
			return err
		})
		return outcome, err
	})
}

// exec runs a statement that returns no rows.
func (d db) exec(ctx context.Context, query string, args ...any) error {
	query, args, err := d.statement(query, args)
	if err == nil {
		_, err = d.conn.ExecContext(ctx, query, args...)
	}
	return err
}

// A row is the first that a query found.
type row func(into ...any) error

// scan reads the row, or returns [verb.ErrNotFound].
func (r row) scan(into ...any) error {
	err := r(into...)
	if errors.Is(err, sql.ErrNoRows) {
		return verb.ErrNotFound
	}
	return err
}

func (d db) row(ctx context.Context, query string, args ...any) row {
	query, args, err := d.statement(query, args)
	if err != nil {
		return func(...any) error { return err }
	}
	return d.conn.QueryRowContext(ctx, query, args...).Scan
}

// exists reports whether a query finds a row.
func (d db) exists(ctx context.Context, query string, args ...any) (found bool, err error) {
	err = d.row(ctx, "SELECT EXISTS ("+query+")", args...).scan(&found)
	return found, err
}

// all reads each row of a query into the fields that columns points out.
func all[R any](ctx context.Context, d db, columns func(*R) []any, query string, args ...any) (records []R, _ error) {
	query, args, err := d.statement(query, args)
	if err != nil {
		return nil, err
	}
	rows, err := d.conn.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var r R
		if err := rows.Scan(columns(&r)...); err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, rows.Err()
}

// statement fits SQL that is written for PostgreSQL to the call.
//
// FOR UPDATE stays only in an effect's transaction on PostgreSQL, where it keeps
// the shop's other writers off a row between the recheck and the write. SQLite
// has one writer at a time.
func (d db) statement(query string, args []any) (string, []any, error) {
	if !d.postgres || !d.call.InTx {
		query = strings.TrimSuffix(query, " FOR UPDATE")
	}
	if !d.postgres {
		query = strings.ReplaceAll(query, "$", "?")
	}
	if slices.ContainsFunc(args, hasNUL) {
		return "", nil, verb.Invalid("", "some text holds the character U+0000, which the shop cannot store; leave it out")
	}
	return query, append([]any{d.call.Workspace}, args...), nil
}

func hasNUL(arg any) bool {
	text, _ := arg.(string)
	return strings.ContainsRune(text, 0)
}

// newID returns an id such as INV-7KQ2M4XW9TBC.
func newID(prefix string) string { return prefix + "-" + rand.Text()[:12] }
