package local

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// A Sandbox is the limits on RUN. Nothing loosens its isolation, and where
// bubblewrap does not work RUN is refused.
type Sandbox struct {
	// Program is bubblewrap, 0.8 or later. The default is bwrap on the PATH.
	Program string

	// Timeout ends the command and all that it started. The default is one minute.
	Timeout time.Duration

	// MaxOutput ends a command that writes more bytes than this to standard output
	// or to standard error. The default is 16 MiB.
	MaxOutput int

	// MaxMemory is the most bytes that each process may allocate (RLIMIT_DATA).
	// The default is 1 GiB.
	MaxMemory int64

	// MaxProcesses is the most processes and threads at once (RLIMIT_NPROC). The
	// default is 256. Linux does not hold root to it, so run the host as another user.
	MaxProcesses int
}

func (s Sandbox) withDefaults() Sandbox {
	return Sandbox{
		cmp.Or(s.Program, "bwrap"), cmp.Or(s.Timeout, time.Minute), cmp.Or(s.MaxOutput, 16<<20),
		cmp.Or(s.MaxMemory, 1<<30), cmp.Or(s.MaxProcesses, 256),
	}
}

func (s Sandbox) describe() string {
	processes := fmt.Sprint(s.MaxProcesses, " processes")
	if os.Getuid() == 0 {
		processes = "any number of processes, since the host runs as root"
	}
	return fmt.Sprintf("bubblewrap: no network, a clean environment, the root writable at /work, the system's programs read-only, "+
		"at most %v, %d bytes of output, %d bytes of memory in a process, and %s", s.Timeout, s.MaxOutput, s.MaxMemory, processes)
}

// command is sh -c in the sandbox, for [supervise] to run. The limits are set
// inside, where Linux counts only the sandbox's own processes.
func (h *Host) command(ctx context.Context, script string) *exec.Cmd {
	args := []string{
		"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--hostname", "sandbox",
		"--die-with-parent", "--new-session", // no way to type into the owner's terminal
		"--json-status-fd", "3",
		"--clearenv", "--setenv", "PATH", "/usr/bin:/bin", "--setenv", "HOME", "/work", "--setenv", "LANG", "C.UTF-8",
	}
	for _, programs := range []string{"/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/bin", "/lib", "/lib64", "/etc/alternatives"} {
		args = append(args, "--ro-bind-try", programs, programs)
	}
	args = append(args,
		"--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev", "--remount-ro", "/dev", "--size", "67108864", "--tmpfs", "/tmp",
		"--bind", h.root.Name(), "/work", "--chdir", "/work", "--remount-ro", "/",
		"--", "prlimit", fmt.Sprint("--data=", h.sandbox.MaxMemory), fmt.Sprint("--nproc=", h.sandbox.MaxProcesses), "--core=0",
		"--", "/bin/sh", "-c", "--", script)
	cmd := exec.CommandContext(ctx, h.sandbox.Program, args...)
	cmd.Env = []string{} // bubblewrap's own can be read from inside, in /proc/1
	return cmd
}

func (h *Host) trySandbox() error {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var said bytes.Buffer
	cmd := h.command(ctx, "true")
	cmd.Stderr = &said
	if _, err := supervise(cmd); err != nil {
		return ilang.Errorf(ilang.Unavailable, "RUN needs a sandbox, and bubblewrap does not work here (%v %s); install bubblewrap 0.8 or later and util-linux, and allow user namespaces", err, bytes.TrimSpace(said.Bytes()))
	}
	return nil
}

// sameRoot refuses if the root's path, which bubblewrap mounts, now leads elsewhere.
func (h *Host) sameRoot() error {
	opened, err := h.root.Stat(".")
	if err != nil {
		return unreadable(err)
	}
	if now, err := os.Stat(h.root.Name()); err != nil || !os.SameFile(opened, now) {
		return changed(".")
	}
	return nil
}
