package main

import (
	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/validate"
)

func validateCommand() *cobra.Command {
	var (
		from   source
		input  string
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "validate (--context FILE | --url URL --grant ID) [--json] PLAN",
		Short: "Admit or reject a plan, with all of its faults",
		Example: `  nilscript validate --context context.json plan.json
  nilscript validate --url https://shop.example --grant g_ops --json - < plan.json`,
		Args:              onePlan,
		ValidArgsFunction: inTurn(planFiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, catalogs, err := from.withPlan(cmd, args[0], input)
			if err != nil {
				return err
			}
			verdict := new(validate.Plans).Check(plan.text, plan.input, catalogs...)
			if err := verdict.Err(); err != nil {
				return plan.explain(cmd, err, asJSON)
			}
			return plan.printVerdict(cmd.OutOrStdout(), verdict, asJSON)
		},
	}
	from.addFlags(cmd)
	addInputFlag(cmd, &input)
	addJSONFlag(cmd, &asJSON)
	return cmd
}
