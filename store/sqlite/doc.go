// Package sqlite is the embedded store: one file, no server and no cgo.
//
// [Open] creates or opens a file; [New] uses the host's own pool, so that verbs
// can write the host's tables in the same transaction. Either way the store
// reserves one connection, in WAL mode with synchronous=FULL and foreign
// keys on, and queued updates share one transaction and one sync. Each update's
// SQL runs under a savepoint, so its failure does not repeat the others.
//
// SQLite has one writer at a time, so a slow update delays every workspace.
package sqlite
