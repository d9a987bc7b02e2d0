// Nilscript runs plans and I-Lang chains, and checks systems and their audit trails.
//
//	nilscript validate --context context.json plan.json
//	nilscript run --url https://shop.example --grant g_ops plan.json
//
// Run it with --help for the rest, or see docs/cli.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// errNo is the outcome of a sound call whose answer is no: a rejected plan, or a
// run that did not complete. The command has said why already.
var errNo = errors.New("no")

// A stop is the signal that ended a command's context.
type stop struct{ syscall.Signal }

func (stop) Error() string { return "stopped" }

func main() {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		number, _ := (<-signals).(syscall.Signal)
		signal.Stop(signals) // a second signal does not wait for the first
		cancel(stop{number})
	}()

	root := rootCommand()
	attachScreen(root)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return
	}
	status, said := 2, errors.Is(err, errNo)
	if by, stopped := errors.AsType[stop](context.Cause(ctx)); stopped {
		status, err = 128+int(by.Signal), by // as a shell reports it
	} else if said {
		status = 1
	}
	if !said {
		fmt.Fprintln(os.Stderr, "nilscript:", visible(err.Error()))
	}
	os.Exit(status)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "nilscript",
		Short: "Run plans and I-Lang chains, and check systems and their audit trails",
		Long: `Run plans and I-Lang chains, and check systems and their audit trails.

A command that takes --url reads the agent's credential from NIL_TOKEN.
A file may be - for standard input.

The exit status is 0 for success, 1 for an answer of no, such as a rejected plan
or a run that did not complete, and 2 for a wrong call or a system that could
not be asked. After Ctrl-C it is 130.`,
		Example: `  echo '[LIST|mch=*.csv]=>[Π:READ]=>[Π:CNT]' | nilscript ilang run --root reports -
  nilscript run --url https://shop.example --grant g_ops --dry-run restock.json
  nilscript audit verify trail.jsonl`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(validateCommand(), previewCommand(), schemaCommand(), runCommand())
	root.AddCommand(ilangCommand(), auditCommand(), policyCommand(), conformanceCommand(), mcpCommand(), newMigrateCommand())
	addCompletion(root)
	walk(root, func(cmd *cobra.Command) {
		if cmd.DisableFlagsInUseLine = true; cmd.HasSubCommands() {
			cmd.Args, cmd.RunE, cmd.SuggestionsMinimumDistance = cobra.ArbitraryArgs, unknownCommand, 2
		}
	})
	return root
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, inner := range cmd.Commands() {
		walk(inner, visit)
	}
}

// group makes a command that only holds others. Its examples are the first of each of theirs.
func group(cmd *cobra.Command, inner ...*cobra.Command) *cobra.Command {
	var examples []string
	for _, c := range inner {
		first, _, _ := strings.Cut(c.Example, "\n")
		examples = append(examples, first)
	}
	cmd.Example = strings.Join(examples, "\n")
	cmd.AddCommand(inner...)
	return cmd
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cmd.Help()
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s %s?", args[0], cmd.CommandPath(), near[0])
	}
	return fmt.Errorf("unknown command %q; see %s --help", args[0], cmd.CommandPath())
}

// takes holds a command to a number of arguments, and says what they are if it has another.
func takes(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("give %s; see %s --help", what, cmd.CommandPath())
		}
		return nil
	}
}

var (
	onePlan   = takes(1, 1, "one plan: a file, or - for standard input")
	onlyFlags = takes(0, 0, "only flags")
)
