// Package effectstore is the contract by which the engine runs an effect in its
// own transaction, on a database that has concurrent writers.
//
// The engine first commits an attempt record whose value is [Pending]. The
// effect's transaction replaces that value with its completion, and cannot commit
// without doing so. A fence deletes the record if it is still pending. Whichever
// writes first wins, so the record gives the exact outcome:
//
//	pending      the effect may still commit
//	other value  the effect has committed
//	absent       the effect can never commit
//
// The engine deletes a completed record in the update that audits the outcome.
package effectstore

import (
	"context"
	"errors"

	"github.com/nilscript-go/nilscript/store"
)

// Pending is the value of an attempt record whose effect has not committed.
const Pending = "pending"

// ErrFenced means that the attempt record is not pending, and the effect was rolled back.
var ErrFenced = errors.New("the attempt was fenced before it committed")

// A Store runs effects outside [store.Store.Update]. It is implemented by the Conn
// of a store's Reader, so a wrapper around the store does not hide it.
type Store interface {
	// Transact runs fn in a transaction that holds no workspace lock, and commits
	// it together with the completion that fn returns. It runs fn again after a
	// conflict with another transaction. Cancelling ctx cancels fn, but not a commit.
	//
	// An error other than [store.ErrInDoubt] means that nothing was committed.
	Transact(ctx context.Context, attempt Attempt, fn func(context.Context, Tx) (completion []byte, err error)) error

	// Fence durably deletes those of the attempt records that are pending.
	// It waits for a commit in progress, and never for a verb.
	Fence(ctx context.Context, workspace string, keys ...store.Key) error
}

// An Attempt identifies the record that an effect completes.
type Attempt struct {
	Workspace string
	Key       store.Key

	// ReadCommitted replaces the default isolation level, SERIALIZABLE.
	ReadCommitted bool
}

// A Tx is one run of an effect's transaction.
type Tx interface {
	// Conn runs the verb's SQL in the transaction.
	Conn() store.Conn

	// ValidateReads calls read with a Conn that sees the latest committed data, if
	// the statements so far may have read data older than the locks that they took.
	// It returns the error of read, which it may call more than once.
	ValidateReads(ctx context.Context, read func(store.Conn) error) error

	// ValidateSnapshot does the same for the queries since ValidateReads, which cannot be
	// run again through their callback. If one was stale, Transact runs fn again.
	ValidateSnapshot(ctx context.Context) error
}
