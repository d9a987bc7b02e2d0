// Package conformance proves a backend against NIL's checklist, in one test.
//
// [Run] starts an engine on the backend's store and verbs, and tries all 69
// assertions as subtests, in-process and over HTTP. It compares the backend's own
// records before and after each sentence, so it also finds a verb that is not
// honest: one that writes at PROPOSE, writes another amount than it previews, or
// declares an undo that does not undo.
//
// For a test's own scenarios there are [Refused], [Previewed], [Tiered] and [Once].
// They need no assertion library.
//
// Package checklist has the assertions themselves, and docs/conformance.md the rest.
package conformance
