// Package wiretest puts a real binding between a test and a system, so that a
// test written against a speaker runs unchanged over the wire. Its [Till] is the
// system on which the bindings' own tests run.
package wiretest
