package sqlite

import (
	"context"
	"database/sql"
	sqldriver "database/sql/driver"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"github.com/nilscript-go/nilscript/store/internal/pin"
)

// A conn is a connection from the pool, on which the store runs its own
// statements directly: database/sql would cost more than they do.
type conn struct {
	driver   driver.Conn
	raw      *sqlite3.Conn
	unpin    func(reuse bool)
	prepared map[string]*sqlite3.Stmt
}

func acquireConn(ctx context.Context, db *sql.DB) (*conn, error) {
	pooled, unpin, err := pin.AcquireConn[driver.Conn](ctx, db)
	if err != nil {
		return nil, err
	}
	return &conn{driver: pooled, raw: pooled.Raw(), unpin: unpin, prepared: map[string]*sqlite3.Stmt{}}, nil
}

// isUsable is false after a panic inside SQLite, such as on running out of memory.
func (c *conn) isUsable() bool { return c.driver.(sqldriver.Validator).IsValid() }

// release returns the connection to the pool, or closes it if reuse is false.
func (c *conn) release(reuse bool) {
	if c.isUsable() {
		c.raw.SetInterrupt(context.Background())
		for _, stmt := range c.prepared {
			_ = stmt.Close() // its error is that of the last step
		}
	}
	c.unpin(reuse && c.isUsable() && c.raw.GetAutocommit())
}

// args are the values of a statement's parameters, in order: strings and bytes,
// which are both bound as blobs, and int64s.
type args []any

// unchanged keeps the value that the parameter had when the statement last ran.
type unchanged struct{}

func (c *conn) bindArgs(query string, values args) (stmt *sqlite3.Stmt, err error) {
	if stmt = c.prepared[query]; stmt == nil {
		if stmt, _, err = c.raw.Prepare(query); err != nil {
			return nil, err
		}
		c.prepared[query] = stmt
	}
	for i := 0; i < len(values) && err == nil; i++ {
		switch v := values[i].(type) {
		case unchanged:
		case string:
			err = stmt.BindBlob(i+1, []byte(v))
		case []byte:
			if v == nil {
				v = []byte{} // not NULL
			}
			err = stmt.BindBlob(i+1, v)
		case int64:
			err = stmt.BindInt64(i+1, v)
		default:
			err = sqlite3.MISUSE
		}
	}
	return stmt, err
}

// execStatement runs a statement to completion.
func (c *conn) execStatement(query string, values args) error {
	stmt, err := c.bindArgs(query, values)
	if err != nil {
		return err
	}
	return stmt.Exec()
}

// scanRows calls yield for each row of a query, until it returns false.
func (c *conn) scanRows(query string, values args, yield func(row *sqlite3.Stmt) bool) error {
	stmt, err := c.bindArgs(query, values)
	if err != nil {
		return err
	}
	for stmt.Step() {
		if !yield(stmt) {
			break
		}
	}
	err = stmt.Err()
	_ = stmt.Reset() // its error is that of the last step
	return err
}
