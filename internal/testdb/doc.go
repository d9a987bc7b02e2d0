// Package testdb gives a test a fresh, empty database of each kind.
//
// PostgreSQL is found through NILSCRIPT_TEST_POSTGRES, a URL; without it those
// tests are skipped. A [Proxy] stands between a store and that server, and
// breaks their connections on demand.
package testdb
