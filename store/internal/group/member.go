package group

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/nilscript-go/nilscript/store"
)

// A member is one call of Update.
type member struct {
	store.Scope
	ctx context.Context
	fn  func(context.Context, store.Tx) error

	round      uint64
	retryCount int
	state      atomic.Int32

	// The result is set before done is closed.
	done       chan struct{}
	err        error
	unwound    bool // fn panicked or called runtime.Goexit
	panicValue any
}

// A member leaves stateQueued once: its caller and its group race to change it.
const (
	stateQueued int32 = iota
	stateStarted
	stateCancelled
)

// tryStart reports whether fn may run.
func (m *member) tryStart() bool {
	if m.hasStarted() {
		return true
	}
	if err := m.ctx.Err(); err != nil {
		m.setResult(err)
		return false
	}
	return m.state.CompareAndSwap(stateQueued, stateStarted)
}

func (m *member) hasStarted() bool { return m.state.Load() == stateStarted }

// tryCancel reports whether fn has not run, and now never will.
func (m *member) tryCancel() bool { return m.state.CompareAndSwap(stateQueued, stateCancelled) }

// isExclusive reports whether m needs a transaction of its own. An urgent member
// does, or its result would wait for the verbs that follow it in the group.
func (m *member) isExclusive() bool { return m.Alone || m.Urgent }

func (m *member) setResult(err error) {
	m.err = err
	close(m.done)
}

// setPanic completes m with a panic, or with runtime.Goexit if value is nil.
func (m *member) setPanic(value any) {
	m.unwound, m.panicValue = true, value
	close(m.done)
}

// propagateResult returns, panics or exits as fn did.
func (m *member) propagateResult() error {
	if m.panicValue != nil {
		panic(m.panicValue)
	}
	if m.unwound {
		runtime.Goexit()
	}
	return m.err
}

// A memberContext has the deadline of a group and the values of one caller.
type memberContext struct {
	context.Context
	values context.Context // without its cancellation
}

func (c memberContext) Value(key any) any {
	if value := c.values.Value(key); value != nil {
		return value
	}
	return c.Context.Value(key) // package context finds the parent to cancel by this
}
