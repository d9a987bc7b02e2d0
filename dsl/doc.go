// Package dsl reads plans: JSON graphs of steps that an agent writes, to be
// checked whole and then run.
//
// [Parse] turns a file into a [Plan] of linked [Node] values, and finds the
// faults that need no catalog. Most programs want one of its users instead:
//
//   - validate admits or rejects a plan;
//   - dsl/outline shows a person what a plan will do;
//   - dsl/runner and dsl/niltemporal run it.
//
// The language is described in docs/plans.md.
package dsl
