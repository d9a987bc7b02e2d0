package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/conformance/checklist"
)

type conformanceFlags struct {
	server
	workspace, mcpPath, name, contact, report string
	allowWrites, coreOnly, asJSON             bool
}

func conformanceCommand() *cobra.Command {
	var f conformanceFlags
	cmd := &cobra.Command{
		Use:   "conformance --url URL --grant ID --workspace ID --allow-writes SAMPLES",
		Short: "Try the standard's checklist on a server, with real writes",
		Long: `Try the standard's checklist on a server in any language.

This makes real writes: it commits each sample many times, and leaves those
that need approval waiting. Use a workspace that holds only test data.

SAMPLES is a JSON file of writes that the server accepts, and of queries that
list the records which they make:

  {"samples": [{"verb": "services.create_client",
                "args": {"name": "Layla", "phone": "+96655{n}"}}],
   "observe": [{"verb": "services.list_clients"}]}

The command holds only an agent's credential, so an assertion that needs more is
n/a. The exit status is 1 if any assertion fails.`,
		Example:           "  nilscript conformance --url https://test.shop.example --grant g_kit --workspace ws_test --allow-writes --report report.md samples.json",
		Args:              takes(1, 1, "one file of samples, or - for standard input"),
		ValidArgsFunction: inTurn(jsonFiles),
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.addFlags(cmd)
	cmd.Flags().StringVar(&f.workspace, "workspace", "", "the `ID` of the grant's workspace")
	cmd.Flags().BoolVar(&f.allowWrites, "allow-writes", false, "accept that the checks write to the server")
	cmd.Flags().BoolVar(&f.coreOnly, "core", false, "leave out the hosted profile, for a server with one tenant")
	cmd.Flags().StringVar(&f.mcpPath, "mcp-path", "", "the `PATH` under --url at which MCP is served")
	cmd.Flags().StringVar(&f.name, "name", "unnamed", "the implementation's `NAME` and version, for the report")
	cmd.Flags().StringVar(&f.contact, "contact", "", "the `ADDRESS` to write to about it, for the report")
	cmd.Flags().StringVar(&f.report, "report", "", "write the implementation report to a `FILE`, as Markdown")
	addJSONFlag(cmd, &f.asJSON)
	return cmd
}

func (f *conformanceFlags) run(cmd *cobra.Command, samples string) error {
	target, err := f.dial(cmd, samples)
	if err != nil {
		return err
	}
	defer target.Close(context.WithoutCancel(cmd.Context()))

	lines := cmd.OutOrStdout()
	if f.asJSON {
		lines = io.Discard
	}
	report := checklist.NewReport(f.name, checklist.HTTP)
	report.Contact, report.Unsampled = f.contact, target.Unsampled()
	assertions := slices.DeleteFunc(slices.Clone(checklist.Assertions()), func(a checklist.Assertion) bool { return f.coreOnly && a.Hosted() })
	progress := meter{things: "assertions", total: int64(len(assertions))}
	defer progress.show(cmd)()
	for _, a := range assertions {
		result := target.Check(cmd.Context(), a)
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		report.Add(result)
		progress.add(1)
		fmt.Fprintf(lines, "%-7s  %-4s  %s\n", a.ID, result.Status, result.Account())
	}
	fmt.Fprintln(lines, report.Summary())
	return f.publish(cmd, report)
}

func (f *conformanceFlags) dial(cmd *cobra.Command, samples string) (*checklist.Target, error) {
	speaker, err := f.speaker(cmd, f.workspace)
	switch {
	case err != nil:
		return nil, err
	case f.workspace == "":
		return nil, errors.New("give --workspace ID, which goes in every envelope")
	case !f.allowWrites:
		return nil, fmt.Errorf("the checks make real writes in the workspace %q at %s; if it holds only test data, add --allow-writes", f.workspace, f.url)
	}
	s, err := parseFile(cmd, samples, readSamples)
	if err := cmp.Or(err, notStandard("--report", f.report)); err != nil {
		return nil, err
	}
	s.URL, s.Credential, s.Grant, s.Workspace = f.url, speaker.config.Credential, f.grant, f.workspace
	s.AllowWrites, s.AllowPlainHTTP, s.MCPPath = f.allowWrites, f.plainHTTP, f.mcpPath
	fmt.Fprintf(cmd.ErrOrStderr(), "Making real writes in the workspace %q.\n", f.workspace)
	return checklist.Dial(cmd.Context(), s)
}

func (f *conformanceFlags) publish(cmd *cobra.Command, report *checklist.Report) (err error) {
	if f.asJSON {
		err = printJSON(cmd.OutOrStdout(), report)
	}
	if f.report != "" {
		err = errors.Join(err, os.WriteFile(f.report, []byte(report.Markdown()), 0o644))
	}
	if err == nil && len(report.With(checklist.Fail)) > 0 {
		return errNo
	}
	return err
}
