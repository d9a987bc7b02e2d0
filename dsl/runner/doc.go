// Package runner runs plans durably, on any store and with only a speaker's
// authority, so the system may be in this process or across a network.
//
// [New] starts a [Runner]. [Runner.Start] admits a plan whole or rejects it, and
// the run then goes on through waits, approvals, retries and restarts.
// [Runner.Wait], [Runner.Watch] and [Runner.Report] say what has happened.
//
// A proposal's id is stored no later than it is committed, under a key made from the
// run and the step, so a crash at any point repeats no effect. Any number of
// runners may share a store: one holds a run at a time, and one that has lost
// its hold can store nothing more. A run that waits is a record, with no goroutine.
package runner
