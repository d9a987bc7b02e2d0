// Package system is the engine: it lets agents act on a backend's verbs, safely.
//
// [New] starts a [System] on a store. From it the host takes two kinds of handle:
//
//   - a [Speaker] for each agent, which proposes, commits, queries and rolls back
//     under one grant, and can do nothing else;
//   - an [Owner] for the people in charge of a workspace, who load grants, decide
//     what waits for them, and read the audit trail.
//
// Every write is previewed from the backend's own facts, checked against the
// grant and its budgets, tiered, and committed at most once. Every sentence and
// transition is audited, and no effect begins unless its audit record can be stored.
//
// Any number of systems may share one database. Each does background work, such
// as running an action once it has cooled, from New until [System.Close].
//
// For tests, package systemtest sets up a System in memory with a clock to advance.
package system
