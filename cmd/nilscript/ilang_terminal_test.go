//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A chainFolder holds a root with one file, and a chain that lists and deletes it.
type chainFolder struct {
	t         *testing.T
	dir, file string
}

func newChainFolder(t *testing.T, name string) chainFolder {
	f := chainFolder{t: t, dir: t.TempDir()}
	f.file = filepath.Join(f.dir, "root", name)
	require.NoError(t, os.Mkdir(filepath.Dir(f.file), 0o700))
	require.NoError(t, os.WriteFile(f.file, []byte("\x1b[2Jold"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(f.dir, "tidy.ilang"), []byte("[LIST]=>[LOG]=>[Π:READ]=>[Ω]\n[LIST]=>[DISP]=>[Π:DEL]"), 0o600))
	return f
}

// command has a session of its own, and so no terminal. Its standard input says yes.
func (f chainFolder) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(f.t.Context(), "nilscript", append(append([]string{"ilang"}, args...), "--root", "root", "--state", "state")...)
	cmd.Dir, cmd.Stdin = f.dir, strings.NewReader("y\ny\n")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// converse types an answer at each prompt of a real pseudo-terminal.
func (f chainFolder) converse(cmd *exec.Cmd, answers ...string) (screen string, status int) {
	person, tty, err := pty.Open()
	require.NoError(f.t, err)
	defer person.Close()
	cmd.Stdout, cmd.Stderr = tty, tty
	cmd.SysProcAttr.Setctty, cmd.SysProcAttr.Ctty = true, 1
	require.NoError(f.t, cmd.Start())
	require.NoError(f.t, tty.Close())

	shown := bufio.NewReader(person)
	for err == nil {
		var text string
		text, err = shown.ReadString(' ')
		if screen += text; strings.HasSuffix(screen, "[y/N] ") && err == nil {
			require.NotEmpty(f.t, answers, screen)
			_, err = io.WriteString(person, answers[0])
			answers = answers[1:]
		}
	}
	_ = cmd.Wait() // the status says how it ended
	assert.Empty(f.t, answers, screen)
	return screen, cmd.ProcessState.ExitCode()
}

var tidy = []string{"run", "--allow", "DEL", "tidy.ilang"}

func TestAChainIsConfirmedAndUndoneOnTheTerminal(t *testing.T) {
	f := newChainFolder(t, "old.tmp")
	for no, want := range map[string]int{"n\n": 1, "\n": 1, "\x04": 1, "\x03": 130} { // the last two are Ctrl-D and Ctrl-C
		screen, status := f.converse(f.command(tidy...), no)
		assert.Equal(t, want, status, screen)
		assert.Contains(t, screen, "delete “old.tmp” (7 bytes)")
		assert.FileExists(t, f.file)
	}

	screen, status := f.converse(f.command(tidy...), "maybe\n", "y\n")
	require.Zero(t, status, screen)
	assert.NoFileExists(t, f.file)
	id := regexp.MustCompile(`p_\w+`).FindString(screen)

	story, err := exec.CommandContext(t.Context(), "nilscript", "audit", "explain", "--db", filepath.Join(f.dir, "state", "audit.db"), "--workspace", "ilang", id).CombinedOutput()
	require.NoError(t, err, string(story))
	assert.Contains(t, string(story), "owner:terminal:"+userName())

	screen, status = f.converse(f.command("undo", id), "y\n")
	assert.Zero(t, status, screen)
	assert.FileExists(t, f.file)
}

func TestWithNoTerminalAStepDoesNotRunWhateverStandardInputSays(t *testing.T) {
	f := newChainFolder(t, "old.tmp")
	cmd := f.command(tidy...)
	said, _ := cmd.CombinedOutput()
	assert.Equal(t, 1, cmd.ProcessState.ExitCode())
	assert.Contains(t, string(said), "there is no terminal")
	assert.Contains(t, string(said), "\x1b[2Jold", "a pipe gets the bytes as they are")
	assert.FileExists(t, f.file)
}

func TestAFileNameCannotSteerTheTerminal(t *testing.T) {
	f := newChainFolder(t, "a\x1b[2K\x1b]0;title\a\r\u009b1A\u202e\b.tmp")
	require.NoError(t, os.WriteFile(filepath.Join(f.dir, "fail.ilang"), []byte("[LIST]=>[Π:LIST]"), 0o600))
	asked, _ := f.converse(f.command(tidy...), "n\n")
	assert.Contains(t, asked, "delete “a[U+001B][2K")
	rehearsed, _ := f.converse(f.command(append(tidy, "--dry-run")...))
	failed, _ := f.converse(f.command("run", "fail.ilang"))
	for _, screen := range []string{asked, rehearsed, failed} {
		assert.Contains(t, screen, "title")
		assert.NotRegexp(t, `[\x00-\x09\x0b-\x1f\x7f-\x9f\x{202e}]`, strings.ReplaceAll(screen, "\r\n", "\n"))
	}
}
