package main

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/tier"
)

func policyCommand() *cobra.Command {
	return group(&cobra.Command{
		Use:   "policy",
		Short: "Try a policy on an audit trail",
	}, replayCommand())
}

func replayCommand() *cobra.Command {
	var (
		e          evidence
		deployment string
	)
	cmd := &cobra.Command{
		Use:   "replay [--deployment FILE] POLICY (EXPORT | --db FILE|URL --workspace ID)",
		Short: "Show what a policy would have refused or parked",
		Long: `Show what a policy would have refused or parked, and change nothing.

POLICY stands for all of the policy. If it is a workspace's and the deployment
has one too, give that with --deployment.`,
		Example:           "  nilscript policy replay stricter.json trail.jsonl",
		Args:              takes(1, 2, "a policy, and then an export unless there is --db"),
		ValidArgsFunction: inTurn(jsonFiles, trailFiles),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		policy, err := wholePolicy(cmd, args[0], deployment)
		if err != nil {
			return err
		}
		var impact audit.Impact
		err = e.examine(cmd, args[1:],
			func(r io.Reader) (err error) { impact, err = audit.ReplayExport(r, policy); return err },
			func(r store.Reader) (err error) { impact, err = audit.Replay(cmd.Context(), r, policy); return err })
		switch {
		case err != nil:
			return reportTampering(cmd, err)
		case e.asJSON:
			return printJSON(cmd.OutOrStdout(), impact)
		default:
			return printImpact(cmd.OutOrStdout(), impact)
		}
	}
	e.database.addFlags(cmd)
	addJSONFlag(cmd, &e.asJSON)
	cmd.Flags().StringVar(&deployment, "deployment", "", "the `FILE` with the deployment's policy, which POLICY adds to")
	return cmd
}

func wholePolicy(cmd *cobra.Command, own, deployment string) (tier.Policy, error) {
	policy, err := parseFile(cmd, own, tier.ParsePolicy)
	if err != nil || deployment == "" {
		return policy, err
	}
	base, err := parseFile(cmd, deployment, tier.ParsePolicy)
	if err != nil {
		return policy, err
	}
	return base.With(policy)
}

func printImpact(out io.Writer, i audit.Impact) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, c := range i.Changes {
		amount := ""
		if c.Exposure.Currency() != "" {
			amount = c.Exposure.String()
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s -> %s\t%s\n", c.Time.Format(time.RFC3339), preview.Visible(c.Grant), preview.Visible(c.Verb),
			amount, verdictInWords(c.Was), verdictInWords(c.Would)+causeInWords(c.Would), preview.Visible(c.Proposal))
	}
	if more := i.Changed - len(i.Changes); more > 0 {
		fmt.Fprintf(w, "and %d more\n", more)
	}
	fmt.Fprintf(w, "%d of %d actions would differ: %d newly refused, %d newly parked, %d freed. Approvals: %+d.\n",
		i.Changed, i.Actions, i.Refused, i.Parked, i.Freed, i.MoreApprovals)
	if i.Unknown > 0 {
		fmt.Fprintf(w, "%d could not be judged, since their values have been erased.\n", i.Unknown)
	}
	return w.Flush()
}

func verdictInWords(v tier.Verdict) string {
	switch {
	case v.Denied:
		return "refused"
	case len(v.Quorums) > 0:
		return fmt.Sprintf("%v with a quorum of %d", v.Tier, v.Approvals())
	default:
		return v.Tier.String()
	}
}

func causeInWords(v tier.Verdict) string {
	switch {
	case v.Undecidable:
		return `, since the rule "` + preview.Visible(v.Rule) + `" cannot be evaluated`
	case v.Rule != "":
		return ` by the rule "` + preview.Visible(v.Rule) + `"`
	default:
		return ""
	}
}
