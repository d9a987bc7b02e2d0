package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/store/postgres"
	"github.com/nilscript-go/nilscript/store/sqlite"
)

func newMigrateCommand() *cobra.Command {
	return group(&cobra.Command{Use: "migrate", Short: "Migrate the store's tables with your own tool"}, newMigratePrintCommand())
}

func newMigratePrintCommand() *cobra.Command {
	var (
		dialect, prefix string
		fromVersion     uint16
	)
	cmd := &cobra.Command{
		Use:   "print --dialect sqlite|postgres [--from VERSION]",
		Short: "Print the SQL that creates or upgrades the store's tables",
		Example: `  nilscript migrate print --dialect postgres > 0001_nilscript.sql
  nilscript migrate print --dialect sqlite --from 1`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var script string
			switch dialect {
			case "sqlite":
				script, err = sqlite.MigrationSQL(int(fromVersion), sqlite.Config{Prefix: prefix})
			case "postgres":
				script, err = postgres.MigrationSQL(int(fromVersion), postgres.Config{Prefix: prefix})
			default:
				err = fmt.Errorf("--dialect is %q; it must be sqlite or postgres", dialect)
			}
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), script)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&dialect, "dialect", "", "the database's `NAME`: sqlite or postgres")
	cmd.Flags().Uint16Var(&fromVersion, "from", 0, "the `VERSION` in the table nil_format (default an empty database)")
	cmd.Flags().StringVar(&prefix, "prefix", "", "the `PREFIX` of the table names (default nil_)")
	return cmd
}
