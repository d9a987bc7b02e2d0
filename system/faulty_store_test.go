package system_test

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/systemtest"
)

var errInjected = errors.New("injected fault")

// A faultyStore injects a fault at one step. A step is a call of Update, Transact or
// Fence, a read inside an update, or a point just before or after a commit.
type faultyStore struct {
	store.Store
	failAtStep   int64 // 1-based; 0 injects no fault
	crashOnFault bool  // every later step also fails, which simulates a process crash
	onlyUpdates  bool  // count only the commit steps

	stepCount, aloneUpdateCount atomic.Int64
	crashed                     atomic.Bool
}

func (s *faultyStore) hasInjectedFault() bool {
	return s.failAtStep > 0 && s.stepCount.Load() >= s.failAtStep
}

// crashAtStep crashes at the given step from now. No other call may be in progress.
func (s *faultyStore) crashAtStep(offset int64) {
	s.failAtStep, s.crashOnFault = s.stepCount.Load()+offset, true
}

func (s *faultyStore) countStep() error {
	isFaultStep := s.stepCount.Add(1) == s.failAtStep
	if isFaultStep && s.crashOnFault {
		s.crashed.Store(true)
	}
	if isFaultStep || s.crashed.Load() {
		return errInjected
	}
	return nil
}

func (s *faultyStore) countReadStep() error {
	if s.onlyUpdates && !s.crashed.Load() {
		return nil
	}
	return s.countStep()
}

func (s *faultyStore) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	if scope.Alone {
		s.aloneUpdateCount.Add(1)
	}
	if err := s.countReadStep(); err != nil {
		return err
	}
	return s.countResponseStep(s.Store.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error {
		if err := fn(ctx, faultyTx{tx, s}); err != nil {
			return err
		}
		return s.countCommitSteps()
	}))
}

// countCommitSteps counts a commit that fails, and then one whose request is lost.
func (s *faultyStore) countCommitSteps() error {
	if err := s.countStep(); err != nil {
		return err
	}
	return s.countResponseStep(nil)
}

// countResponseStep counts a lost response to a call that has returned err.
func (s *faultyStore) countResponseStep(err error) error {
	if err == nil && s.countStep() != nil {
		return store.ErrInDoubt
	}
	return err
}

func (s *faultyStore) Due(ctx context.Context, q store.DueQuery) ([]store.Due, error) {
	if s.crashed.Load() {
		return nil, errInjected
	}
	return s.Store.Due(ctx, q)
}

func (s *faultyStore) Read(workspace string) store.Reader {
	return faultyReader{s.Store.Read(workspace), s}
}

type faultyReader struct {
	store.Reader
	faulty *faultyStore
}

func (r faultyReader) Conn() store.Conn {
	conn := r.Reader.Conn()
	if effects, ok := conn.(effectstore.Store); ok {
		return faultyConn{conn, effects, r.faulty}
	}
	return conn
}

type faultyConn struct {
	store.Conn
	effects effectstore.Store
	faulty  *faultyStore
}

func (c faultyConn) Transact(ctx context.Context, attempt effectstore.Attempt, fn func(context.Context, effectstore.Tx) ([]byte, error)) error {
	if err := c.faulty.countStep(); err != nil {
		return err
	}
	return c.faulty.countResponseStep(c.effects.Transact(ctx, attempt, func(ctx context.Context, tx effectstore.Tx) ([]byte, error) {
		completion, err := fn(ctx, tx)
		if err != nil {
			return nil, err
		}
		return completion, c.faulty.countCommitSteps()
	}))
}

func (c faultyConn) Fence(ctx context.Context, workspace string, keys ...store.Key) error {
	if err := c.faulty.countStep(); err != nil {
		return err
	}
	return c.faulty.countResponseStep(c.effects.Fence(ctx, workspace, keys...))
}

type faultyTx struct {
	store.Tx
	faulty *faultyStore
}

func (tx faultyTx) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	if err := tx.faulty.countReadStep(); err != nil {
		return nil, err
	}
	return tx.Tx.Get(ctx, keys...)
}

func (tx faultyTx) List(ctx context.Context, r store.Range) ([]store.Record, error) {
	if err := tx.faulty.countReadStep(); err != nil {
		return nil, err
	}
	return tx.Tx.List(ctx, r)
}

// restartWithStore restarts the engine on s.
func (f *fixture) restartWithStore(s store.Store) {
	require.NoError(f.t, f.Close(f.t.Context()))
	f.config.Store = s
	f.Engine = systemtest.NewAt(f.t, f.config, f.Clock)
	f.agent = f.connect(f.t, f.System, workspaceID, agentID)
}
