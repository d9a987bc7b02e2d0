package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// callIn finds the arguments of a call in an example, up to a pipe or a redirection.
var callIn = regexp.MustCompile(`nilscript ([^|<>)\n]*)`)

func TestEveryCommandHasExamplesThatItWouldAccept(t *testing.T) {
	quoted := regexp.MustCompile(`'[^']*'`)
	walk(rootCommand(), func(cmd *cobra.Command) {
		calls := callIn.FindAllStringSubmatch(quoted.ReplaceAllString(cmd.Example, "text"), -1)
		assert.NotEmpty(t, calls, cmd.CommandPath())
		for _, call := range calls {
			called, rest, err := rootCommand().Find(strings.Fields(call[1]))
			require.NoError(t, err, call[0])
			assert.Contains(t, called.CommandPath(), cmd.CommandPath())
			assert.False(t, called.HasSubCommands(), call[0])
			require.NoError(t, called.ParseFlags(rest), call[0])
			assert.NoError(t, called.ValidateArgs(called.Flags().Args()), call[0])
		}
	})
}

func TestEveryFlagThatNamesAFileOrAFolderIsCompleted(t *testing.T) {
	names, found := regexp.MustCompile(`(?m)^ +--(\S+) (FILE|DIR) `), 0
	walk(rootCommand(), func(cmd *cobra.Command) {
		for _, flag := range names.FindAllStringSubmatch(cmd.Flags().FlagUsages(), -1) {
			_, completed := cmd.GetFlagCompletionFunc(flag[1])
			assert.True(t, completed, cmd.CommandPath()+flag[0])
			found++
		}
	})
	assert.NotZero(t, found)
}
