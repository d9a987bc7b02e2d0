// Package memstore is an in-memory store for tests and examples.
//
// It accepts and rejects the same input as the SQL stores, but an update's function
// runs exactly once, on the caller's goroutine, and Conn is nil. It starts no
// goroutine, so it works inside testing/synctest and has no Close method.
//
// An in-memory backend takes part in an update's rollback with [OnRollback].
package memstore
