package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store"
)

func explainCommand() *cobra.Command {
	var (
		e       evidence
		receipt string
	)
	cmd := &cobra.Command{
		Use:   "explain (EXPORT PROPOSAL | --db FILE|URL --workspace ID PROPOSAL | --receipt FILE --public-key FILE)",
		Short: "Tell the story of one proposal",
		Example: `  nilscript audit explain trail.jsonl p_…
  nilscript audit explain --receipt receipt.json --public-key audit.pub`,
		Args:              takes(0, 2, "an export and a proposal's id, or with --db only the id"),
		ValidArgsFunction: inTurn(trailFiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			story, err := e.explain(cmd, receipt, args)
			switch {
			case err != nil:
				return reportTampering(cmd, err)
			case e.asJSON:
				return printJSON(cmd.OutOrStdout(), story)
			default:
				return printStory(cmd.OutOrStdout(), story)
			}
		},
	}
	e.addFlags(cmd)
	cmd.Flags().StringVar(&receipt, "receipt", "", "a `FILE` from the command receipt, in place of a trail")
	return cmd
}

func (e *evidence) explain(cmd *cobra.Command, receipt string, args []string) (story *audit.Explanation, err error) {
	switch {
	case (receipt == "") == (len(args) == 0) || receipt != "" && len(e.checkpointFiles) > 0:
		return nil, errors.New("give either a trail and a proposal's id, or --receipt FILE with only --public-key")
	case receipt != "":
		return e.openReceipt(cmd, receipt)
	}
	kept, err := e.checkpoints(cmd)
	if err != nil {
		return nil, err
	}
	proposal := args[len(args)-1]
	err = e.examine(cmd, args[:len(args)-1],
		func(r io.Reader) (err error) { story, err = audit.ExplainExport(r, proposal, kept...); return err },
		func(r store.Reader) (err error) {
			if len(kept) > 0 {
				_, err = audit.Verify(cmd.Context(), r, kept...)
			}
			if err == nil {
				story, err = audit.Explain(cmd.Context(), r, proposal)
			}
			return err
		})
	return story, err
}

func (e *evidence) openReceipt(cmd *cobra.Command, name string) (*audit.Explanation, error) {
	key, err := e.publicKey(cmd)
	if err != nil {
		return nil, err
	}
	return parseFile(cmd, name, func(document []byte) (*audit.Explanation, error) {
		story, _, err := audit.OpenReceipt(document, key)
		return story, err
	})
}

func printStory(out io.Writer, s *audit.Explanation) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(when bool, label string, words ...any) {
		if when {
			fmt.Fprintf(w, "%s\t%s\n", label, preview.Visible(strings.Join(strings.Fields(fmt.Sprintln(words...)), " ")))
		}
	}
	verdict := s.Judgment.Verdict
	row(true, "Proposal", s.Proposal, s.Verb, "is", s.State)
	row(true, "Tier", verdict.Tier, "by", verdict.By, verdict.Rule)
	for _, g := range s.Grants {
		row(true, "Grant", g.ID, "for", g.Audience, "with", strings.Join(g.Scopes, ", "))
	}
	row(true, "Policy", s.PolicyVersion, "with", len(s.Policy.Rules), "rules")
	for _, locale := range slices.Sorted(maps.Keys(s.Preview)) {
		fmt.Fprintf(w, "Preview\t%s\n", visible(s.Preview[locale]))
	}
	row(s.Erased, "Erased", "Its personal values have been removed.")
	row(s.Reverses != "", "Reverses", s.Reverses)
	row(s.ReversedBy != "", "Reversed by", s.ReversedBy)
	for _, e := range s.Entries {
		r := e.Record
		words := []any{r.Time.Format(time.RFC3339), cmp.Or(r.Actor.ID, "system"), r.Performative, r.Act, r.Code, strings.Trim(fmt.Sprint(r.Events), "[]")}
		if r.Outcome != nil {
			words = append(words, "claiming", r.Outcome.Claim, r.Outcome.EntityType, r.Outcome.EntityID)
		}
		if r.RefusedBy != "" {
			words = append(words, "by the grant", r.RefusedBy)
		}
		if r.Replayed {
			words = append(words, "replayed")
		}
		row(true, fmt.Sprint("Record ", r.Index), words...)
	}
	return w.Flush()
}
