package group

import (
	"context"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/lease"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// A Partition identifies a queue. Only updates of one partition share a group.
type Partition struct {
	Workspace string
	Urgent    bool
}

// A Driver is what group commit needs of a database.
type Driver interface {
	// Partition returns the partition of an update.
	Partition(scope store.Scope) Partition

	// Begin opens a transaction that excludes every other writer of the partition of
	// scope, and returns the records of scope.Reads. ctx bounds only this call.
	Begin(ctx context.Context, scope store.Scope) (Txn, []store.Record, error)

	// IsConflict reports whether err is a conflict with another transaction, after
	// which a retry may succeed.
	IsConflict(err error) bool
}

// A Txn is an open transaction.
type Txn interface {
	lease.Session

	// Source reads a workspace as it was when the transaction began.
	Source(workspace string) overlay.Source

	// EndMember follows each member that ran SQL on the session. Unless succeeded,
	// it undoes that SQL. After an error the transaction must be rolled back.
	EndMember(succeeded bool) error

	// Commit writes each workspace's buffer, and commits. Even with no writes, it
	// returns only once all that the transaction has read is durable. Its error wraps
	// [store.ErrInDoubt] unless it is certain that nothing was committed.
	Commit(ctx context.Context, writes map[string]*overlay.Buffer) error

	// End rolls back what was not committed, and releases the connection.
	End()
}
