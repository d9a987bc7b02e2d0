package systemtest

import (
	"sync"
	"time"
)

// A Clock is a fake clock that changes only when a test moves it. It is safe for concurrent use.
type Clock struct {
	mu         sync.Mutex
	now        time.Time
	settledLag time.Duration // how far Settled is behind Now
}

// NewClock returns a clock at 09:00 UTC on Thursday 15 January 2026.
func NewClock() *Clock { return &Clock{now: time.Date(2026, time.January, 15, 9, 0, 0, 0, time.UTC)} }

// Now returns the clock's time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Add adds d, which may be negative, to the clock and runs no due work. See [Engine.Advance].
func (c *Clock) Add(d time.Duration) { c.addWithLag(d, 0) }

// Settled is Now for a plan runner. During [Engine.Advance] it changes only after
// the engine has finished its due work, so a run never sees that work partly done.
func (c *Clock) Settled() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now.Add(-c.settledLag)
}

func (c *Clock) addWithLag(delta, lagDelta time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now, c.settledLag = c.now.Add(delta), c.settledLag+lagDelta
}
