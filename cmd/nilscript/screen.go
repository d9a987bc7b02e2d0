package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
)

// A screen is the terminal on standard error. It keeps one line of progress
// below whatever else is written, and needs no escape sequence to do so.
type screen struct {
	mu      sync.Mutex
	out     io.Writer
	drawn   int  // the width of the line of progress, if it is showing
	midLine bool // other output has not ended its line
	held    int  // by those who wait for the person to type
}

func isTerminal(stream any) bool {
	if _, shared := stream.(onScreen); shared {
		return true
	}
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err != nil || info.Mode()&os.ModeCharDevice != 0
}

// attachScreen lets a command show progress, if its standard error is a terminal.
func attachScreen(root *cobra.Command) {
	if !isTerminal(os.Stderr) {
		return
	}
	s := &screen{out: os.Stderr}
	root.SetErr(onScreen{s, os.Stderr})
	if isTerminal(os.Stdout) {
		root.SetOut(onScreen{s, os.Stdout})
	}
}

// onScreen is a stream that shares the terminal with the line of progress.
type onScreen struct {
	screen *screen
	w      io.Writer
}

func (o onScreen) Write(p []byte) (int, error) {
	o.screen.mu.Lock()
	defer o.screen.mu.Unlock()
	if o.screen.erase(); len(p) > 0 {
		o.screen.midLine = p[len(p)-1] != '\n'
	}
	return o.w.Write(p)
}

func (s *screen) erase() {
	if s.drawn > 0 {
		fmt.Fprintf(s.out, "\r%s\r", strings.Repeat(" ", s.drawn))
		s.drawn = 0
	}
}

// draw replaces the line of progress. An empty one removes it.
func (s *screen) draw(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.erase(); !s.midLine && s.held == 0 {
		s.drawn, _ = io.WriteString(s.out, line)
	}
}

func (s *screen) hold(by int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	s.held += by
}

// holdProgress keeps progress off the screen while a person types.
func holdProgress(cmd *cobra.Command) (release func()) {
	stderr, ok := cmd.ErrOrStderr().(onScreen)
	if !ok {
		return func() {}
	}
	stderr.screen.hold(+1)
	return func() { stderr.screen.hold(-1) }
}
