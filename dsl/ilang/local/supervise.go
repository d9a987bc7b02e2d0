package local

import (
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// A status is one line of what bubblewrap writes to its --json-status-fd.
type status struct {
	Init int  `json:"child-pid"` // process 1 of the sandbox
	Exit *int `json:"exit-code"`
}

// supervise runs bubblewrap, and reports whether its command may have begun.
// The exit status cannot tell: bubblewrap's own failures are 1, as a command's may be.
func supervise(cmd *exec.Cmd) (began bool, err error) {
	// --die-with-parent follows the thread that started it, which Go might otherwise end.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	r, w, err := os.Pipe()
	if err != nil {
		return false, err
	}
	defer r.Close()
	lines := json.NewDecoder(r)
	next := func() (s status, ok bool) {
		const patience = 5 * time.Second
		_ = r.SetReadDeadline(time.Now().Add(patience)) // without one, it waits for bubblewrap
		ok = lines.Decode(&s) == nil
		return s, ok
	}
	cmd.ExtraFiles, cmd.WaitDelay = []*os.File{w}, time.Second
	// A sandbox that is still being built would outlive bubblewrap. The end of its
	// process 1 is the end of all in it, at any moment.
	cmd.Cancel = func() error {
		if s, _ := next(); s.Init > 0 {
			if first, err := os.FindProcess(s.Init); err == nil {
				return first.Kill()
			}
		}
		return cmd.Process.Kill()
	}
	err = cmd.Start()
	if _ = w.Close(); err != nil {
		return false, err
	}
	if err = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		return true, err
	}
	for s, ok := next(); ok; s, ok = next() {
		began = began || s.Exit != nil
	}
	return began, err
}
