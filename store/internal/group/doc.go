// Package group implements group commit: queued updates share one database
// transaction and one sync.
//
// Each partition of a store has a queue, and runs one group at a time. A store's
// only caller runs its own update. Otherwise a goroutine runs groups until the
// queue is empty.
//
// A group prefetches its members' reads, runs their functions in order over a
// write buffer, admits the updates that arrived meanwhile, and flushes once. No
// member returns before the commit. A member that fails is undone by itself where
// the database allows. If it has aborted the transaction, the group is rolled back
// and queued again, with that member marked to run alone.
package group
