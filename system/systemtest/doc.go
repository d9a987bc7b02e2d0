// Package systemtest runs a real engine for a test: in memory, on a fake clock,
// so that a cooling delay or an expiry takes no real time.
//
// [New] starts an [Engine], and [Engine.Grant] returns an agent for it. The engine's
// methods make agent and owner calls and advance the clock. They fail the test on
// an error, and return a refusal as a value; package conformance has assertions
// for refusals.
package systemtest
