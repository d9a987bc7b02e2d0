// Package grant is an agent's authority: which verbs it may use, on whose
// records, how much, and until when. Whatever a grant does not give is denied.
//
// Build a [Grant] in Go or read one with [Parse]. [Grant.Live] and
// [Grant.Allows] decide whether a verb may be used, and a [Ledger] counts what
// has been spent against the grant's budgets.
//
// The package is pure: it has no clock and no storage, and a check that passes
// allocates nothing.
package grant
