// Package install has no code. Its tests get the modules as a user does, from
// outside the checkout and without cgo, and check them for each system.
//
// They publish the work tree to a git repository and to a module proxy in a
// temporary folder. Dependencies come from the machine's module cache, which
// gains nothing of ours. They are left out under the race detector, which would
// only slow the type checker.
package install
