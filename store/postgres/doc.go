// Package postgres is the store for many nodes.
//
// [Open] creates its own pool; [New] and [NewFromPool] use the host's.
//
// Each effect of a verb runs in its own SERIALIZABLE transaction, with no lock of
// the engine's. It reaches the host's tables through database/sql, with its
// store.Conn, or through pgx, with [Pgx].
//
// An advisory lock serializes the updates of a workspace across nodes. Updates of
// one workspace that are queued on one node share a READ COMMITTED transaction.
// One connection is reserved for the owner's stop controls.
package postgres
