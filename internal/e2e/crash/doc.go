// Package crash tests that nothing is lost and nothing doubled when a loaded
// engine is killed, or its database is.
//
// The engine runs in a child process. All that must outlive it is in the test's
// own: the agents and owners with the answers that they got, the payment gateway
// and the receiver of events. At the end those are compared with what the database
// holds.
//
// On PostgreSQL, kills land at each step of an InTx effect: before its reservation
// commits, inside the verb, during its COMMIT, and before its outcome is recorded.
// On both stores an owner suspends grants and workspaces while effects run.
//
// The full run, on SQLite and on NILSCRIPT_TEST_POSTGRES, is:
//
//	go test ./crash -run Killed -kills 200 -v
package crash
