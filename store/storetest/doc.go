// Package storetest checks a store against the contract of package store.
//
// Call [Run] from your own test. Each subtest is named for the requirement that
// it checks, and gets an empty store. Some requirements need an optional field of
// [Harness] or [Fixture]; if the field is unset, the subtest is skipped with a
// message that names it.
package storetest
