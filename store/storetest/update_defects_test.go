package storetest

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/memstore"
)

// commitDespiteError returns fn's error, but commits its writes.
func commitDespiteError(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) (err error) {
	_ = s.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error {
		err = fn(ctx, tx)
		return nil
	})
	return err
}

// readBeforeLock serves reads from a snapshot of Scope.Reads taken before locking.
func readBeforeLock(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
	snapshot := memstore.New()
	records, _ := s.Read(scope.Workspace).Get(ctx, scope.Reads...)
	_ = snapshot.Update(ctx, scope, func(_ context.Context, tx store.Tx) error {
		for _, r := range records {
			if r.Value != nil {
				tx.Put(r)
			}
		}
		return nil
	})
	return s.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error {
		return fn(ctx, splitTx{snapshot.Read(scope.Workspace), tx})
	})
}

// bypassTransaction runs the host's SQL on the pool, outside the transaction.
func bypassTransaction(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
	return memstore.New().Update(ctx, scope, func(ctx context.Context, tx store.Tx) error { return fn(ctx, connTx{tx, s.Read("").Conn()}) })
}

// readStaleReplica reads from an empty replica.
func readStaleReplica(store.Store, string) store.Reader { return memstore.New().Read("") }

var globalLock sync.Mutex

var updateDefects = []defect{
	{name: "commits after an error", failingTest: "error rolls back and is returned unwrapped", update: commitDespiteError},
	{
		name: "wraps the error", failingTest: "error rolls back and is returned unwrapped",
		update: func(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
			if err := s.Update(ctx, scope, fn); err != nil {
				return fmt.Errorf("update: %w", err)
			}
			return nil
		},
	},
	{
		name: "swallows a panic", failingTest: "panic rolls back and propagates",
		update: func(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
			defer func() { _ = recover() }()
			return s.Update(ctx, scope, fn)
		},
	},
	{
		name: "ignores cancellation", failingTest: "cancellation aborts an unstarted update", hangs: true,
		update: func(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
			return s.Update(context.WithoutCancel(ctx), scope, fn)
		},
	},
	{
		name: "runs under the caller's context", failingTest: "update context has caller values and store deadline",
		update: func(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
			return s.Update(ctx, scope, func(_ context.Context, tx store.Tx) error { return fn(ctx, tx) })
		},
	},
	{
		name: "deadlocks on a nested update", failingTest: "nested update returns ErrNested", hangs: true,
		update: func(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
			return s.Update(ctx, scope, func(_ context.Context, tx store.Tx) error { return fn(ctx, tx) })
		},
	},
	{
		name: "loses data on close", failingTest: "commits persist after reopening",
		setUpFixture: func(f *Fixture) { f.Reopen = func() store.Store { return memstore.New() } },
	},
	{
		name: "retries an in-doubt commit", failingTest: "next update resolves an in-doubt commit",
		setUpFixture: func(f *Fixture) {
			var loseResponse atomic.Bool
			f.LoseNextAnswer = func() { loseResponse.Store(true) }
			f.Store = defectiveStore{f.Store, defect{update: func(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
				if loseResponse.Swap(false) {
					_ = s.Update(ctx, scope, fn)
				}
				return s.Update(ctx, scope, fn)
			}}}
		},
	},
	{name: "works after Close", failingTest: "closed store returns ErrClosed", setUpFixture: func(f *Fixture) { f.Store = noOpCloser{f.Store} }},
	{name: "reads before it locks", failingTest: "updates of a workspace are serialized", update: readBeforeLock},
	{
		name: "locks only in its own process", failingTest: "updates are serialized across handles",
		setUpFixture: func(f *Fixture) {
			f.Second = func() store.Store { return defectiveStore{f.Store, defect{update: readBeforeLock}} }
		},
	},
	{
		name: "ignores Scope.Workspace", failingTest: "concurrent workspaces are isolated",
		update: func(ctx context.Context, s store.Store, _ store.Scope, fn updateFunc) error {
			return s.Update(ctx, defaultScope, fn)
		},
	},
	{name: "commits a failed update's writes", failingTest: "failed update does not affect concurrent updates", update: commitDespiteError},
	{
		name: "reads under the lock", failingTest: "read neither blocks on nor sees an uncommitted update", hangs: true,
		update: func(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
			globalLock.Lock()
			defer globalLock.Unlock()
			return s.Update(ctx, scope, fn)
		},
		read: func(s store.Store, workspace string) store.Reader {
			globalLock.Lock()
			defer globalLock.Unlock()
			return s.Read(workspace)
		},
	},
	{name: "reads from a replica", failingTest: "read sees every completed update", read: readStaleReplica},
	{
		name: "ignores Alone", failingTest: "Scope.Alone uses a dedicated transaction", needsSQL: true,
		update: func(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
			scope.Alone = false
			return s.Update(ctx, scope, fn)
		},
	},
	{
		name: "has no Conn on a Tx", failingTest: "Conn is nil unless the store uses SQL", needsSQL: true,
		update: func(ctx context.Context, s store.Store, scope store.Scope, fn updateFunc) error {
			return s.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error { return fn(ctx, connTx{tx, nil}) })
		},
	},
	{name: "commits host writes early", failingTest: "host writes commit atomically with the update", needsSQL: true, update: bypassTransaction},
	{name: "does not roll back host writes", failingTest: "host writes roll back with the update", needsSQL: true, update: bypassTransaction},
	{name: "commits partial host writes", failingTest: "failed host write does not affect other updates", needsSQL: true, update: commitDespiteError},
}
