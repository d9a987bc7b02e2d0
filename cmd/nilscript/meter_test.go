package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
)

// A display holds what a terminal would show of what is written to it.
type display struct {
	above string
	line  []byte
	at    int
}

func (d *display) Write(p []byte) (int, error) {
	for _, b := range p {
		switch b {
		case '\r':
			d.at = 0
		case '\n':
			d.above, d.line, d.at = d.String()+"\n", nil, 0
		default:
			if d.at++; d.at > len(d.line) {
				d.line = append(d.line, b)
			}
			d.line[d.at-1] = b
		}
	}
	return len(p), nil
}

func (d *display) String() string { return d.above + strings.TrimRight(string(d.line), " ") }

func TestProgressKeepsOutOfTheWayOfOutputAndPrompts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown display
		cmd, terminal := &cobra.Command{}, &screen{out: &shown}
		cmd.SetErr(onScreen{terminal, &shown})
		after := func(d time.Duration) string {
			time.Sleep(d)
			synctest.Wait()
			terminal.mu.Lock()
			defer terminal.mu.Unlock()
			return shown.String()
		}
		progress := meter{things: "records", total: 200}
		stop := progress.show(cmd)
		progress.add(50)
		assert.Empty(t, after(100*time.Millisecond), "quick work shows nothing")
		assert.Equal(t, "Working: 50 records (25%), 1s", after(1500*time.Millisecond))

		fmt.Fprint(cmd.ErrOrStderr(), "half")
		assert.Equal(t, "half", after(time.Second))
		fmt.Fprintln(cmd.ErrOrStderr(), " a line")
		release := holdProgress(cmd)
		assert.Equal(t, "half a line\n", after(time.Second))
		release()
		assert.Equal(t, "half a line\nWorking: 50 records (25%), 4s", after(time.Second))
		stop()
		assert.Equal(t, "half a line\n", after(time.Second))
	})
}

func TestAPipeGetsNoProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var piped strings.Builder
		cmd := &cobra.Command{}
		cmd.SetErr(&piped)
		stop := new(meter).show(cmd)
		time.Sleep(time.Minute)
		stop()
		assert.Empty(t, piped.String())
	})
}
