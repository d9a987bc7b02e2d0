package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/dsl/outline"
)

func previewCommand() *cobra.Command {
	var (
		from            source
		input           string
		asJSON, mermaid bool
	)
	cmd := &cobra.Command{
		Use:   "preview (--context FILE | --url URL --grant ID) [--json | --mermaid] PLAN",
		Short: "Show what a plan will do, step by step",
		Long: `Show what a plan will do, step by step, in the plan's language.
It proposes nothing. For the system's own previews, use "nilscript run --dry-run".`,
		Example: `  nilscript preview --context context.json plan.json
  nilscript preview --url https://shop.example --grant g_ops --mermaid plan.json > plan.mmd`,
		Args:              onePlan,
		ValidArgsFunction: inTurn(planFiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, catalogs, err := from.withPlan(cmd, args[0], input)
			if err != nil {
				return err
			}
			o, err := outline.Of(plan.text, plan.input, catalogs...)
			switch {
			case err != nil:
				return plan.explain(cmd, err, asJSON)
			case asJSON:
				return printJSON(cmd.OutOrStdout(), o)
			case mermaid:
				return plan.printOutline(cmd, o, o.Mermaid())
			default:
				return plan.printOutline(cmd, o, o.String())
			}
		},
	}
	from.addFlags(cmd)
	addInputFlag(cmd, &input)
	addJSONFlag(cmd, &asJSON)
	cmd.Flags().BoolVar(&mermaid, "mermaid", false, "draw the plan as a Mermaid flowchart")
	cmd.MarkFlagsMutuallyExclusive("json", "mermaid")
	return cmd
}

func (p planFile) printOutline(cmd *cobra.Command, o outline.Outline, text string) error {
	for _, warning := range o.Warnings {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s:%s\n", visible(p.name), visible(warning.String()))
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text)
	return err
}
