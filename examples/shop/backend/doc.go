// Package backend is a small shop with tables of its own, on SQLite or
// PostgreSQL, that agents can act on. It is written to be copied.
//
// Start with verbs.go, which binds the standard's profiles to the shop's lookups
// and writes. Those are plain SQL, one file for each kind of record. In
// restock.go the shop declares two verbs of its own.
package backend
