package lease

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"reflect"
)

// A Manager creates the leases of one store.
type Manager struct{ db *sql.DB }

// leaseKey is the context key of the lease for which Manager.db connects.
type leaseKey struct{}

// NewManager returns a Manager, which must be closed.
func NewManager() *Manager {
	db := sql.OpenDB(proxy{})
	db.SetMaxIdleConns(0) // so that each call connects, to its own lease
	return &Manager{db}
}

// Acquire leases session until [Conn.Release].
func (m *Manager) Acquire(session Session) *Conn { return &Conn{manager: m, session: session} }

// Close releases the Manager's resources.
func (m *Manager) Close() { _ = m.db.Close() } // closing a proxy cannot fail

// A proxy is a database/sql driver, connector and connection in one. It holds
// nothing, and passes each statement to the lease.
type proxy struct{ lease *Conn }

func (p proxy) Driver() driver.Driver            { return p }
func (p proxy) Open(string) (driver.Conn, error) { return p, nil }
func (p proxy) Close() error                     { return nil }
func (p proxy) Begin() (driver.Tx, error)        { return nil, errors.ErrUnsupported }

func (p proxy) Prepare(query string) (driver.Stmt, error) { return statement{p, query}, nil }

func (p proxy) Connect(ctx context.Context) (driver.Conn, error) {
	if p.lease == nil {
		p.lease = ctx.Value(leaseKey{}).(*Conn)
	}
	return p, nil
}

func (p proxy) CheckNamedValue(arg *driver.NamedValue) error {
	return p.lease.session.CheckNamedValue(arg)
}

func (p proxy) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (result driver.Result, err error) {
	err = p.lease.RunStatement(func() (_ io.Closer, err error) {
		result, err = p.lease.session.ExecContext(ctx, query, args)
		return nil, err
	})
	return result, err
}

func (p proxy) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	r := &rows{lease: p.lease}
	err := p.lease.RunStatement(func() (_ io.Closer, err error) {
		if r.driverRows, err = p.lease.session.QueryContext(ctx, query, args); err != nil {
			return nil, err
		}
		r.columns = r.driverRows.Columns()
		return r.driverRows, nil
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// A statement holds only its SQL text.
type statement struct {
	proxy
	query string
}

func (statement) NumInput() int                              { return -1 }
func (statement) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (statement) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.proxy.ExecContext(ctx, s.query, args)
}

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.proxy.QueryContext(ctx, s.query, args)
}

// rows use the driver's rows only while the lease is active.
type rows struct {
	lease      *Conn
	driverRows driver.Rows
	columns    []string
}

func (r *rows) Columns() []string { return r.columns }
func (r *rows) Close() error      { return r.lease.CloseResult(r.driverRows) }

func (r *rows) Next(dest []driver.Value) error {
	var eof error // not a failure, so the lease does not record it
	err := r.lease.RunLocked(func() error {
		err := r.driverRows.Next(dest)
		if errors.Is(err, io.EOF) {
			eof = err
			return nil
		}
		if err != nil {
			return err
		}
		for i, value := range dest { // the row may be scanned after the driver's memory is reused
			if b, ok := value.([]byte); ok {
				dest[i] = bytes.Clone(b)
			}
		}
		return nil
	})
	return cmp.Or(err, eof)
}

// readColumnType calls read if the lease is active and the driver's rows implement T.
func readColumnType[T any](r *rows, read func(T)) {
	_ = r.lease.RunLocked(func() error {
		if typed, ok := r.driverRows.(T); ok {
			read(typed)
		}
		return nil
	})
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	typ := reflect.TypeFor[any]()
	readColumnType(r, func(d driver.RowsColumnTypeScanType) { typ = d.ColumnTypeScanType(i) })
	return typ
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) (name string) {
	readColumnType(r, func(d driver.RowsColumnTypeDatabaseTypeName) { name = d.ColumnTypeDatabaseTypeName(i) })
	return name
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	readColumnType(r, func(d driver.RowsColumnTypeLength) { length, ok = d.ColumnTypeLength(i) })
	return length, ok
}

func (r *rows) ColumnTypeNullable(i int) (nullable, ok bool) {
	readColumnType(r, func(d driver.RowsColumnTypeNullable) { nullable, ok = d.ColumnTypeNullable(i) })
	return nullable, ok
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	readColumnType(r, func(d driver.RowsColumnTypePrecisionScale) { precision, scale, ok = d.ColumnTypePrecisionScale(i) })
	return precision, scale, ok
}
