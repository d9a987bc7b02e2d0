package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/validate"
)

func schemaCommand() *cobra.Command {
	var (
		from           source
		workspace      string
		brief, catalog bool
	)
	cmd := &cobra.Command{
		Use:   "schema (--context FILE | --url URL --grant ID) [--brief | --catalog]",
		Short: "Print the JSON Schema of the plans that a grant can run",
		Example: `  nilscript schema --url https://shop.example --grant g_ops > plan.schema.json
  nilscript schema --url https://shop.example --grant g_ops --catalog > catalog.json
  nilscript schema --context catalog.json --brief`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			catalogs, err := from.catalogs(cmd, workspace)
			if err != nil {
				return err
			}
			c, err := choose(cmd, catalogs, workspace)
			switch {
			case err != nil:
				return err
			case catalog:
				return printJSON(cmd.OutOrStdout(), c)
			case brief:
				for line := range strings.Lines(validate.PlanBrief(c)) {
					fmt.Fprintln(cmd.OutOrStdout(), visible(strings.TrimSuffix(line, "\n")))
				}
				return nil
			}
			schema, err := validate.PlanSchema(c)
			if err != nil {
				return err
			}
			return printJSON(cmd.OutOrStdout(), schema)
		},
	}
	from.addFlags(cmd)
	cmd.Flags().StringVar(&workspace, "workspace", "", "the `ID` of the workspace, if the context has several (default the first)")
	cmd.Flags().BoolVar(&brief, "brief", false, "print the verbs as a short text, for a model's prompt")
	cmd.Flags().BoolVar(&catalog, "catalog", false, "print the catalog, which --context can read")
	cmd.MarkFlagsMutuallyExclusive("brief", "catalog")
	return cmd
}

func choose(cmd *cobra.Command, catalogs []nilwire.Catalog, workspace string) (nilwire.Catalog, error) {
	var names []string
	for _, c := range catalogs {
		if workspace == "" && len(catalogs) > 1 {
			fmt.Fprintf(cmd.ErrOrStderr(), "This is for the workspace %q; name another with --workspace.\n", c.Workspace)
		}
		if workspace == "" || c.Workspace == workspace {
			return c, nil
		}
		names = append(names, c.Workspace)
	}
	return nilwire.Catalog{}, fmt.Errorf("there is no workspace %q, only %q", workspace, names)
}
