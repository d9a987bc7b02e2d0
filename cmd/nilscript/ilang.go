package main

import (
	"cmp"
	"errors"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/dsl/ilang"
)

func ilangCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "ilang",
		Short: "Check and run I-Lang chains",
	}, ilangCheckCommand(), ilangRunCommand(), ilangUndoCommand())
}

var oneChainFile = takes(1, 1, "one file of chains, or - for standard input")

// chainReport is what ilang check --json prints.
type chainReport struct {
	Steps []gradedStep `json:"steps"`
	Error *ilang.Error `json:"error"`
}

type gradedStep struct {
	Verb   string     `json:"verb"`
	Target string     `json:"target"`
	Risk   ilang.Risk `json:"risk"`
}

func ilangCheckCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:               "check [--json] FILE",
		Short:             "Read chains, and give each step's risk",
		Long:              "Read chains, and give each step's risk: safe, guarded or dangerous. Nothing runs.",
		Example:           `  echo '[LIST:@LOCAL|mch=*.tmp]=>[Π:DEL]' | nilscript ilang check --json -`,
		Args:              oneChainFile,
		ValidArgsFunction: inTurn(chainFiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := readFile(cmd, args[0])
			if err != nil {
				return err
			}
			chains, err := ilang.Parse(text)
			report := chainReport{Steps: []gradedStep{}}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, chain := range chains {
				for _, s := range chain {
					report.Steps = append(report.Steps, gradedStep{s.Verb, s.Target(), s.Risk()})
					if !asJSON {
						fmt.Fprintf(table, "%d:%d\t%s\t%s\n", s.Line, s.Column, s.Risk(), visible(s.String()))
					}
				}
			}
			if !asJSON {
				return cmp.Or(table.Flush(), explainChain(cmd, args[0], err))
			}
			if errors.As(err, &report.Error) {
				err = errNo
			}
			return cmp.Or(printJSON(cmd.OutOrStdout(), report), err)
		},
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

// explainChain prints an error that is a chain's own, which is then errNo.
func explainChain(cmd *cobra.Command, file string, err error) error {
	e, ok := errors.AsType[*ilang.Error](err)
	if !ok {
		return err
	}
	if file = fileName(file); e.Line > 0 {
		file = fmt.Sprintf("%s:%d:%d", file, e.Line, e.Column)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%s: %s: %s\n", visible(file), e.Code, visible(e.Message))
	return errNo
}
