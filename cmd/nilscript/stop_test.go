//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// waiting starts a command, and returns once it is reading a line of standard input that never ends.
func waiting(t *testing.T, stderr io.Writer, args string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "nilscript", strings.Fields(args)...)
	cmd.Dir, cmd.Stderr = t.TempDir(), stderr
	require.NoError(t, os.Mkdir(cmd.Dir+"/root", 0o700))
	require.NoError(t, os.WriteFile(cmd.Dir+"/count.ilang", []byte("[CNT:@STDIN]"), 0o600))
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = io.WriteString(stdin, strings.Repeat("{", 2_000_000)) // more than a pipe holds
	require.NoError(t, err)
	return cmd
}

const countInput = "ilang run --root root --state state count.ilang"

func TestASignalStopsACommandThatWaitsForInput(t *testing.T) {
	for _, args := range []string{"validate --context c.json -", "audit verify -", countInput} {
		for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
			var said strings.Builder
			cmd := waiting(t, &said, args)
			require.NoError(t, cmd.Process.Signal(signal))
			require.Error(t, cmd.Wait())
			assert.Equal(t, status, cmd.ProcessState.ExitCode(), args)
			assert.Equal(t, "nilscript: stopped\n", said.String(), args)
		}
	}
}

func TestLongWorkShowsProgressOnATerminalAndLeavesNoneBehind(t *testing.T) {
	for args, want := range map[string]string{"audit verify -": "Working: 2.0 MB read", countInput: "Working: "} {
		person, tty, err := pty.Open()
		require.NoError(t, err)
		defer person.Close()
		cmd := waiting(t, tty, args)
		require.NoError(t, tty.Close())

		var shown display
		for terminal := bufio.NewReader(person); err == nil; {
			var b byte
			if b, err = terminal.ReadByte(); err == nil {
				_, _ = shown.Write([]byte{b})
			}
			if want != "" && strings.HasPrefix(shown.String(), want) {
				want = ""
				require.NoError(t, cmd.Process.Signal(os.Interrupt))
			}
		}
		require.Error(t, cmd.Wait())
		assert.Equal(t, "nilscript: stopped\n", shown.String())
	}
}
