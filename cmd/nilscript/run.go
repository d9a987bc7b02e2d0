package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/dsl/outline"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/dsl/runner"
	"github.com/nilscript-go/nilscript/internal/digest"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store/sqlite"
	"github.com/nilscript-go/nilscript/validate"
)

// runFlags are those of the command run.
type runFlags struct {
	server
	input, db, id  string
	dryRun, asJSON bool
}

func runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run --url URL --grant ID [--input JSON] [--dry-run] [--db FILE] [--run-id ID] [--json] PLAN",
		Short: "Run a plan, durably",
		Long: `Run a plan, and show each step as it finishes.

The run is kept in a SQLite file. After Ctrl-C or a crash, the same command with
its --run-id goes on where it stopped, and repeats no effect. For a run that has
ended, it prints the report again.`,
		Example: `  nilscript run --url https://shop.example --grant g_ops --dry-run restock.json
  nilscript run --url https://shop.example --grant g_ops --run-id refund-1042 --input '{"order": "1042"}' refund.json`,
		Args:              onePlan,
		ValidArgsFunction: inTurn(planFiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := readPlan(cmd, args[0], f.input)
			if err != nil {
				return err
			}
			if plan.input == nil {
				plan.input = json.RawMessage("{}")
			}
			return f.explain(cmd, plan, f.run(cmd, plan))
		},
	}
	f.addFlags(cmd)
	addInputFlag(cmd, &f.input)
	addJSONFlag(cmd, &f.asJSON)
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show the system's own previews, and change nothing")
	cmd.Flags().StringVar(&f.db, "db", "", "the SQLite `FILE` that keeps runs (default one for each URL, in your configuration directory)")
	cmd.Flags().StringVar(&f.id, "run-id", "", "the `ID` by which to resume the run (default a new one)")
	return cmd
}

// explain gives a rejection a status, as everything has that run --json prints.
func (f *runFlags) explain(cmd *cobra.Command, plan planFile, err error) error {
	rejected, ok := errors.AsType[*validate.RejectedError](err)
	if !ok || !f.asJSON {
		return plan.explain(cmd, err, false)
	}
	return cmp.Or(printJSON(cmd.OutOrStdout(), struct {
		Status string `json:"status"`
		validate.Verdict
	}{"rejected", rejected.Verdict}), errNo)
}

func (f *runFlags) run(cmd *cobra.Command, plan planFile) error {
	workspace := plan.workspace()
	speaker, err := f.speaker(cmd, workspace)
	switch {
	case err != nil:
		return err
	case workspace == "": // so it has faults, whatever the system would say
		return new(validate.Plans).Check(plan.text, plan.input).Err()
	case f.dryRun:
		return f.rehearse(cmd, plan, speaker)
	}

	path, err := f.database()
	if err != nil {
		return err
	}
	db, err := sqlite.Open(cmd.Context(), path, sqlite.Config{})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer db.Close()
	r, err := runner.New(runner.Config{
		Store: db, OwnRunsOnly: true, Logger: logger(cmd),
		Speakers: func(context.Context, string, string) (nilwire.Speaker, error) { return speaker, nil },
	})
	if err != nil {
		return err
	}
	halt := func() {
		// An answer that is not waited for is asked for again when the run resumes.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(cmd.Context()), 3*time.Second)
		defer cancel()
		_ = r.Close(ctx)
	}
	defer halt()

	p := follower{runner: r, speaker: speaker, workspace: workspace, out: cmd.OutOrStdout()}
	if f.asJSON {
		p.out = cmd.ErrOrStderr()
	}
	report, err := p.follow(cmd.Context(), run.Request{Workspace: workspace, Grant: f.grant, ID: f.id, Plan: plan.text, Input: plan.input})
	if err != nil && p.id != "" && cmd.Context().Err() != nil {
		halt()
		report, err = r.Report(context.WithoutCancel(cmd.Context()), workspace, p.id)
	}
	if err != nil {
		return err
	}
	if p.finish(report); f.asJSON {
		err = printJSON(cmd.OutOrStdout(), report)
	}
	if report.Status != run.Completed {
		return cmp.Or(err, errNo)
	}
	return err
}

func (f *runFlags) rehearse(cmd *cobra.Command, plan planFile, speaker nilwire.Speaker) error {
	o, err := outline.DryRun(cmd.Context(), speaker, plan.text, plan.input)
	switch {
	case err != nil:
		return err
	case f.asJSON:
		return printJSON(cmd.OutOrStdout(), struct {
			Status string `json:"status"`
			outline.Outline
		}{"dry_run", o})
	default:
		return plan.printOutline(cmd, o, o.String())
	}
}

// database returns the file that was named, or else one for this URL that only
// this user can reach. A run's id thus never brings up another system's report.
func (f *runFlags) database() (string, error) {
	if f.db != "" {
		return f.db, notStandard("--db", f.db)
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a file for runs with --db", err)
	}
	dir = filepath.Join(dir, "nilscript")
	system := digest.Of([]byte(strings.TrimRight(strings.TrimSpace(f.url), "/")))
	return filepath.Join(dir, "runs-"+system[:12]+".db"), os.MkdirAll(dir, 0o700)
}
