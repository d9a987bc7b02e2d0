package local_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/internal/chaintest"
	"github.com/nilscript-go/nilscript/dsl/ilang/local"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func sandboxed(t *testing.T, c chaintest.Config) *chaintest.Rig {
	c.Files = start
	r := chaintest.New(t, c)
	if _, err := r.Runner.DryRun(t.Context(), r.Parse(`[RUN|cmd=true]`)...); err != nil && strings.Contains(err.Error(), "bubblewrap") {
		t.Skip(err)
	}
	return r
}

func run(script string) string {
	return ilang.Step{Verb: "RUN", Modifiers: ilang.Modifiers{"cmd": script}}.String()
}

func TestRunShowsItsCommandAndSandboxAndWorksInTheRoot(t *testing.T) {
	r := sandboxed(t, chaintest.Config{})
	assert.Equal(t, "1\n", r.Run(`[READ|path=a.txt]=>[RUN|cmd="tr a A | tee up.txt"]=>[CNT|mch=AAA]`))
	assert.Equal(t, "AAA", r.Files()["up.txt"])
	assert.Contains(t, r.Last().Preview["en"], "Run the command “tr a A | tee up.txt” in the sandbox “bubblewrap: no network")
	assert.Contains(t, r.Last().Preview["en"], "content: “aaa”")
	assert.ErrorContains(t, r.Runner.Undo(t.Context(), r.Last().ID), "IRREVERSIBLE")

	assert.Contains(t, r.Fails(ilang.Failed, run("echo broken >&2; exit 3")+"\n[DEL|path=a.txt]").Message, `exit status 3; its standard error ends "broken"`)
	assert.FileExists(t, r.Path("a.txt"))
}

func TestRunSeesOnlyTheRootAndACleanEnvironment(t *testing.T) {
	t.Setenv("ILANG_TEST_SECRET", "hidden")
	r := sandboxed(t, chaintest.Config{})
	next := neighbour(t, r)
	require.NoError(t, os.Symlink(next, r.Path("door")))
	for _, folder := range []string{next, "../next", "door"} {
		r.Fails(ilang.Failed, run("cat '"+folder+"/c.txt'"))
		r.Fails(ilang.Failed, run("echo x > '"+folder+"/c.txt'"))
	}
	assert.Empty(t, r.Run(run("ls -A /tmp")))
	assert.NotContains(t, r.Run(run(`env; cat /proc/1/environ; true`)), "hidden")
	assert.Equal(t, "/tmp\n/work\n", r.Run(run(`for d in / /* /usr/*; do test -w $d && echo $d; done; true`)))
}

func TestRunHasNoNetwork(t *testing.T) {
	r := sandboxed(t, chaintest.Config{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	dial := fmt.Sprintf(`bash -c ': > /dev/tcp/127.0.0.1/%d'`, listener.Addr().(*net.TCPAddr).Port)
	require.NoError(t, exec.CommandContext(t.Context(), "sh", "-c", dial).Run(), "outside the sandbox, the same command connects")
	assert.Contains(t, r.Fails(ilang.Failed, run(dial)).Message, "refused")
}

func TestRunIsStoppedAtItsLimits(t *testing.T) {
	r := sandboxed(t, chaintest.Config{Local: local.Config{Sandbox: local.Sandbox{Timeout: 200 * time.Millisecond}}})
	r.Fails(ilang.Timeout, run("sleep 600 & sleep 600"))
	r = sandboxed(t, chaintest.Config{Local: local.Config{Sandbox: local.Sandbox{MaxOutput: 1000}}})
	r.Fails(ilang.CapacityExceeded, run("yes"))
	r.Fails(ilang.CapacityExceeded, run("yes >&2"))
}

func TestRunBoundsMemoryAndProcesses(t *testing.T) {
	r := sandboxed(t, chaintest.Config{Local: local.Config{Sandbox: local.Sandbox{MaxMemory: 32 << 20, MaxProcesses: 12}}})
	r.Run(run("dd if=/dev/zero of=/dev/null bs=8M count=1"))
	assert.Contains(t, r.Fails(ilang.Failed, run("dd if=/dev/zero of=/dev/null bs=40M count=1")).Message, "memory exhausted")
	assert.Contains(t, r.Fails(ilang.Failed, run("prlimit --data=unlimited true")).Message, "not permitted")
	assert.Regexp(t, `Max processes +12 +12 `, r.Run(run("cat /proc/self/limits")))
	if os.Getuid() == 0 {
		assert.Contains(t, r.Last().Preview["en"], "any number of processes")
		return
	}
	assert.Contains(t, r.Last().Preview["en"], "12 processes")
	r.Run(run("for i in $(seq 5); do sleep 600 & done"))
	assert.Contains(t, r.Fails(ilang.Failed, run("for i in $(seq 20); do sleep 600 & done")).Message, "fork")
}

// Stopped at once, bubblewrap is still building the sandbox, which does not yet die with it.
func TestNothingOutlivesARunThatIsStoppedAsItStarts(t *testing.T) {
	for _, milliseconds := range []int{1, 2, 4} {
		r := sandboxed(t, chaintest.Config{Local: local.Config{Sandbox: local.Sandbox{Timeout: time.Duration(milliseconds) * time.Millisecond}}})
		r.Fails(ilang.Timeout, run("sleep 20"))
		processes, err := filepath.Glob("/proc/[0-9]*/cmdline")
		require.NoError(t, err)
		for _, name := range processes {
			arguments, _ := os.ReadFile(name) // it may have ended
			assert.NotContains(t, string(arguments), r.Root)
		}
	}
}

func TestASandboxThatFailsIsNotTakenForACommandThatDid(t *testing.T) {
	program := filepath.Join(t.TempDir(), "bwrap")
	require.NoError(t, os.WriteFile(program, []byte(`#!/bin/sh
case "$*" in *touch*) set -- --bind "$0.absent" /mnt "$@"; esac
exec bwrap "$@"`), 0o700))
	r := sandboxed(t, chaintest.Config{Local: local.Config{Sandbox: local.Sandbox{Program: program}}})
	assert.Contains(t, r.Fails(ilang.Unavailable, run("touch ran")).Message, "the command did not run")
	assert.Contains(t, r.Fails(ilang.Failed, run("exit 1")).Message, "exit status 1")
	assert.Contains(t, r.Fails(ilang.Failed, run("kill -9 $$")).Message, "exit status 137")
}

func TestRunIsRefusedIfAnyFileChangedSinceItsPreview(t *testing.T) {
	r := sandboxed(t, chaintest.Config{})
	r.Write(files{"in/build.sh": "true"})
	r.Answer = func(nilwire.Proposal) bool { r.Write(files{"in/build.sh": "rm a.txt"}); return true }
	r.Fails(stale, run("sh in/build.sh"))
	assert.FileExists(t, r.Path("a.txt"))
}

func TestRunIsRefusedIfTheRootHoldsAWayOut(t *testing.T) {
	r := sandboxed(t, chaintest.Config{})
	require.NoError(t, os.Link(r.Path("a.txt"), r.Path("inside")))
	r.Run(run("true"))

	require.NoError(t, os.Link(filepath.Join(neighbour(t, r), "c.txt"), r.Path("twin")))
	assert.Contains(t, r.Fails(ilang.Unavailable, run("echo x > twin")).Message, "hard link")
	require.NoError(t, os.Remove(r.Path("twin")))

	t.Chdir(r.Root) // a socket's path must be short
	listener, err := net.Listen("unix", "own.sock")
	require.NoError(t, err)
	defer listener.Close()
	assert.Contains(t, r.Fails(ilang.Unavailable, run("true")).Message, "socket")
}

func TestRunNeedsTheSandboxResource(t *testing.T) {
	r := sandboxed(t, chaintest.Config{Grant: func(g *grant.Grant) { g.Resources = []string{"file/**"} }})
	r.Fails(ilang.Code(nilwire.CodePolicyDenied), run("true"))
}

func TestWithoutASandboxRunRefusesAndNeverFallsBack(t *testing.T) {
	for _, program := range []string{filepath.Join(t.TempDir(), "absent"), "false"} {
		r := chaintest.New(t, chaintest.Config{Files: start, Local: local.Config{Sandbox: local.Sandbox{Program: program}}})
		assert.Contains(t, r.Fails(ilang.Unavailable, "[DEL|path=a.txt]\n"+run("touch ran")).Message, "install bubblewrap")
		assert.Empty(t, r.Asked)
		assert.Equal(t, start, r.Files())
	}
}
