// Package lease gives a callback temporary use of a database transaction.
//
// The transaction outlives the callback, so the host's SQL never holds the real
// connection: it goes through a proxy driver. When the lease is released, open rows
// are closed, and any further use of the Conn, its statements or its rows fails.
package lease
