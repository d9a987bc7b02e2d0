// Package match finds the record that an agent's hint means, or refuses to guess.
//
// [One] resolves a hint for a write verb, and [Filter] searches for a list verb.
// Both compare names by [Fold], so that case, accents and the many ways to type
// Arabic do not matter, and both see only the records that the caller may reach.
package match
