// Package pin gives exclusive use of a driver's connection from a database/sql pool.
package pin

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
)

// AcquireConn returns one of db's connections, as the driver's type T. The caller
// has it until release, which closes it unless reuse is true.
//
// database/sql exposes a driver's connection only while a callback runs, so a
// goroutine blocks inside that callback.
func AcquireConn[T any](ctx context.Context, db *sql.DB) (conn T, release func(reuse bool), _ error) {
	pooled, err := db.Conn(ctx)
	if err != nil {
		return conn, nil, err
	}
	acquired, reusable := make(chan any), make(chan bool, 1)
	go func() {
		defer close(acquired)
		defer pooled.Close()
		_ = pooled.Raw(func(raw any) error { // Raw returns only the callback's error
			if acquired <- raw; <-reusable {
				return nil
			}
			return driver.ErrBadConn
		})
	}()
	raw := <-acquired
	release = func(reuse bool) {
		reusable <- reuse
		<-acquired
	}
	conn, ok := raw.(T)
	if !ok {
		release(true)
		return conn, nil, fmt.Errorf("the pool's connections are wrapped in %T; pass a pool that uses the driver directly", raw)
	}
	return conn, release, nil
}
