// Package verb is how a backend declares what agents may do.
//
// A [Write] turns an agent's args, which are only hints, into facts from the
// backend's own records. The preview, the tier, the budget and the effect all
// come from those facts; nothing after Resolve sees the args. Its effect runs
// [InTx], in a transaction on the store's database, or is [External].
// [ReverseBy] and [OffsetBy] say how it is undone.
//
// A [Read] answers a query.
//
// Every callback gets a [Call], which says for whom it works and how to reach
// the database. A callback declines by returning a refusal, such as
// [Precondition] or [Unresolved], as its error. Any other error, or a panic, is
// a fault of the backend, of which the agent is told no detail.
//
// Package match resolves names as people write them.
package verb
