//go:build !linux

package main

import "time"

// A preciseTimer is time.Sleep on systems that have no timerfd.
type preciseTimer struct{}

func newPreciseTimer() (*preciseTimer, error) { return &preciseTimer{}, nil }

func (*preciseTimer) sleepUntil(deadline time.Time) error {
	time.Sleep(time.Until(deadline))
	return nil
}

func (*preciseTimer) close() error { return nil }
