package main

import (
	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

// files completes the names of files with one of some extensions, or with none given, any file.
func files(extensions ...string) cobra.CompletionFunc {
	if len(extensions) == 0 {
		return cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	}
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

// inTurn completes each argument in its own way, and offers nothing after the last.
func inTurn(arguments ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(arguments) {
			return cobra.NoFileCompletions(cmd, args, typed)
		}
		return arguments[len(args)](cmd, args, typed)
	}
}

var (
	folders    = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	jsonFiles  = files("json")
	planFiles  = files("json", "md")
	chainFiles = files("ilang", "md", "txt")
	trailFiles = files("jsonl")
)

func dangerousVerbs() (verbs []string) {
	for _, verb := range ilang.VerbNames() {
		if (ilang.Step{Verb: verb}).Risk() == ilang.Dangerous {
			verbs = append(verbs, verb)
		}
	}
	return verbs
}

// flagValues says what a shell offers after a flag, which means the same on every
// command. After any other it offers nothing.
var flagValues = map[string]cobra.CompletionFunc{
	"context": jsonFiles, "deployment": jsonFiles, "receipt": jsonFiles, "report": files("md"),
	"db": files(), "key": files(), "public-key": files(), "checkpoint": files(),
	"root": folders, "state": folders,
	"allow": cobra.FixedCompletions(dangerousVerbs(), cobra.ShellCompDirectiveNoFileComp),
}

// addCompletion sets up the command completion, and what it offers for each flag.
func addCompletion(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.InitDefaultCompletionCmd()
	walk(root, func(cmd *cobra.Command) {
		for name, complete := range flagValues {
			if cmd.Flags().Lookup(name) != nil {
				_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails only for a flag that is not there
			}
		}
		if setup, ok := shellSetup[cmd.Name()]; ok {
			cmd.Example = "  " + setup
		}
	})
}

var shellSetup = map[string]string{
	"completion": "source <(nilscript completion bash)",
	"bash":       "source <(nilscript completion bash)",
	"zsh":        "source <(nilscript completion zsh)",
	"fish":       "nilscript completion fish | source",
	"powershell": "nilscript completion powershell | Out-String | Invoke-Expression",
}
