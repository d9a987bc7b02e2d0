// Package machine is the one interpreter of plans.
//
// A [Machine] is pure: [Machine.Step] takes an event, and gives commands and
// journal entries. It has no clock, does no I/O and does not depend on the order
// of a map, so a run can be stored and picked up, or replayed from its events.
//
// A driver carries out the commands and feeds their replies back. It must keep
// the state and the entries before it carries out a command that [Command.Acts].
// It need not keep them at any other time, since all else is safe to repeat.
package machine
