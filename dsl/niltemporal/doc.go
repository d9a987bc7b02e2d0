// Package niltemporal runs plans on Temporal, for users who outgrow one
// database. It has the interpreter of dsl/runner, and so gives the same effects
// and reports: only the scheduling differs.
//
// Make a [Runner] with [New] in each program that starts runs or works on them,
// and call [Runner.Register] on each worker. A run is one workflow, whose
// sentences are activities and whose waits are timers. It continues as new
// before its history grows long.
//
// # Limits
//
// Temporal takes payloads of 2 MB, and these are compressed. A step whose values
// or answer are larger fails with INVALID_ARGS. An action whose result is larger
// counts as it should, but its output lacks the result's data.
//
// To continue as new, a run must fit the outputs that it can still read in one
// payload. One that cannot is cancelled shortly before Temporal would terminate
// it, at 50 MB or 51,200 events, and its report says so.
//
// # Upgrades
//
// Temporal replays a run's history against the worker's code. A worker that would
// send anything other than what the history has, or that does not know the run's
// format, fails the workflow task, and the run waits for a worker that agrees.
// That rests on the worker's default WorkflowPanicPolicy.
//
// This is a module of its own, so that other users do not inherit gRPC. It uses
// internal packages of the root module, so upgrade the two together.
package niltemporal
