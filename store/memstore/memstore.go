package memstore

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/btree"

	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/internal/overlay"
)

// updateTimeout limits an update's lock wait and, separately, its run time.
// It equals the SQL stores' default.
const updateTimeout = 30 * time.Second

// A Store is a [store.Store] in memory. Make one with [New].
type Store struct {
	locks workspaceLocks

	mu         sync.RWMutex // never held while an update's function runs
	workspaces map[string]*workspace
	dueIndex   *btree.BTreeG[dueItem]
}

type workspace struct {
	records overlay.Records
	log     btree.Map[int64, []byte]
}

// New returns an empty store.
func New() *Store {
	return &Store{
		locks:      workspaceLocks{waiters: map[string][]chan struct{}{}},
		workspaces: map[string]*workspace{},
		dueIndex:   btree.NewBTreeGOptions(dueItem.less, btree.Options{NoLocks: true}),
	}
}

// Update implements [store.Store].
func (s *Store) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	if err := overlay.CheckUpdate(ctx, scope); err != nil {
		return err
	}
	if err := s.locks.acquireLock(ctx, scope.Workspace); err != nil {
		return err
	}
	defer s.locks.releaseLock(scope.Workspace)

	u := &updateTx{Tx: overlay.Tx{Buffer: &overlay.Buffer{Base: reader{s, scope.Workspace}}}}
	defer u.runRollbackHooks()

	ctx, cancel := context.WithTimeout(context.WithValue(context.WithoutCancel(ctx), updateKey{}, u), updateTimeout)
	defer cancel()
	if err := u.Run(ctx, fn); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("memstore: the update ran for more than %v, and was rolled back: %w", updateTimeout, err)
	}
	if err := s.applyWrites(scope.Workspace, u.Buffer); err != nil {
		return err
	}
	u.rollbackHooks = nil
	return nil
}

type updateKey struct{}

// An updateTx is a Tx with the hooks that [OnRollback] registered.
type updateTx struct {
	overlay.Tx
	rollbackHooks []func()
}

func (u *updateTx) runRollbackHooks() {
	for _, undo := range slices.Backward(u.rollbackHooks) {
		undo()
	}
}

// OnRollback registers undo to be called if the update running under ctx fails
// or panics. Hooks run in reverse order of registration, before the workspace's
// next update starts. Outside a memstore update, OnRollback does nothing.
func OnRollback(ctx context.Context, undo func()) {
	if u, ok := ctx.Value(updateKey{}).(*updateTx); ok && overlay.FindRunningTx(ctx) == &u.Tx {
		u.rollbackHooks = append(u.rollbackHooks, undo)
	}
}

// applyWrites applies writes to the workspace atomically.
func (s *Store) applyWrites(workspaceID string, writes *overlay.Buffer) error {
	s.mu.Lock()
	defer s.mu.Unlock()

	w := s.workspaces[workspaceID]
	if w == nil {
		w = new(workspace)
	}
	for _, e := range writes.Entries() {
		if _, exists := w.log.Get(e.Index); exists {
			return overlay.NewDuplicateIndexError(e.Index)
		}
	}
	for _, e := range writes.Entries() {
		w.log.Set(e.Index, e.Data)
		s.workspaces[workspaceID] = w
	}
	for r := range writes.Records() {
		if r.Value == nil {
			s.updateDueIndex(workspaceID, w.records.Delete(r.Key), r)
			continue
		}
		s.updateDueIndex(workspaceID, w.records.Set(r), r)
		s.workspaces[workspaceID] = w
	}
	return nil
}
