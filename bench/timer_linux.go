package main

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A preciseTimer sleeps on a timerfd. time.Sleep is too coarse for a 1 ms delay:
// an idle Go process waits in epoll_wait, whose timeout is in whole milliseconds.
type preciseTimer struct {
	descriptor int
	file       *os.File
}

func newPreciseTimer() (*preciseTimer, error) {
	descriptor, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	return &preciseTimer{descriptor, os.NewFile(uintptr(descriptor), "timerfd")}, nil
}

func (t *preciseTimer) sleepUntil(deadline time.Time) error {
	remaining := time.Until(deadline)
	if remaining <= 0 { // a zero value would disarm the timer
		return nil
	}
	if err := unix.TimerfdSettime(t.descriptor, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(remaining))}, nil); err != nil {
		return os.NewSyscallError("timerfd_settime", err)
	}
	var expirationCount [8]byte
	_, err := t.file.Read(expirationCount[:])
	return err
}

func (t *preciseTimer) close() error { return t.file.Close() }
