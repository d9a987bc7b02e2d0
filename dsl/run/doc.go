// Package run has what a program gives to a runner of plans and gets back: a
// [Request], a [Report] and, on the way, each [Notice]. They are the same for
// dsl/runner and dsl/niltemporal.
package run
