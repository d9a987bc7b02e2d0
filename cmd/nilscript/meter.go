package main

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
)

// A meter counts long work: bytes, or things that have a name.
type meter struct {
	things string // empty for bytes
	total  int64  // zero if it is not known
	done   atomic.Int64
}

func (m *meter) add(n int) { m.done.Add(int64(n)) }

// Write counts bytes.
func (m *meter) Write(p []byte) (int, error) {
	m.add(len(p))
	return len(p), nil
}

func (m *meter) line(elapsed time.Duration) string {
	done := m.done.Load()
	text := fmt.Sprintf("%.1f MB read", float64(done)/1e6)
	if m.things != "" {
		text = fmt.Sprint(done, " ", m.things)
	}
	if m.total > 0 {
		text += fmt.Sprintf(" (%d%%)", min(100, 100*done/m.total))
	}
	return fmt.Sprintf("Working: %s, %v", text, elapsed.Truncate(time.Second))
}

// show keeps the meter on the screen until stop. Quick work shows nothing, and nor does a pipe.
func (m *meter) show(cmd *cobra.Command) (stop func()) {
	const every = 300 * time.Millisecond
	stderr, ok := cmd.ErrOrStderr().(onScreen)
	if !ok {
		return func() {}
	}
	began, ticks, stopped := time.Now(), time.Tick(every), make(chan struct{})
	go func() {
		for {
			select {
			case now := <-ticks:
				stderr.screen.draw(m.line(now.Sub(began)))
			case stopped <- struct{}{}:
				return
			}
		}
	}()
	return func() {
		<-stopped
		stderr.screen.draw("")
	}
}
