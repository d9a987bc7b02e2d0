package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func ilangRunCommand() *cobra.Command {
	var (
		place  deskFlags
		allow  []string
		dryRun bool
	)
	cmd := &cobra.Command{
		Use:   "run --root DIR [--allow VERB]... [--dry-run] FILE",
		Short: "Run chains on the files in a folder",
		Long: `Run chains on the files in a folder. They can reach nothing outside it.

Each step that changes something is previewed, and runs only if you answer y on
the terminal. With no terminal it does not run, and the exit status is 1.
DEL, RUN and DPLO also need --allow. Standard input is @SRC and @STDIN.`,
		Example: `  nilscript ilang run --root reports summary.ilang
  nilscript ilang run --root reports --allow DEL --dry-run tidy.ilang`,
		Args:              oneChainFile,
		ValidArgsFunction: inTurn(chainFiles),
		RunE: func(cmd *cobra.Command, args []string) error {
			g, err := chainGrant(allow)
			if err != nil {
				return err
			}
			text, err := readFile(cmd, args[0])
			if err != nil {
				return err
			}
			chains, err := ilang.Parse(text)
			if err != nil {
				return explainChain(cmd, args[0], err)
			}
			var data io.Reader
			if args[0] != "-" {
				if data, err = open(cmd, "-"); err != nil {
					return err
				}
			}
			return explainChain(cmd, args[0], place.with(cmd, data, func(d *desk) error { return d.run(cmd, g, chains, dryRun) }))
		},
	}
	place.addFlags(cmd)
	cmd.Flags().StringSliceVar(&allow, "allow", nil, "grant a dangerous `VERB`: DEL, RUN or DPLO")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the previews, and change nothing")
	return cmd
}

// chainGrant is named for what it allows, so that runs side by side never widen each other's.
func chainGrant(allow []string) (grant.Grant, error) {
	const actionsADay = 100_000
	g := grant.Grant{
		ID: "cli", Audience: grant.Owner, Scopes: []string{"ilang.*"}, Resources: []string{"file/**", "sandbox"},
		Budgets: []grant.Budget{grant.Actions(actionsADay, grant.Day)},
	}
	for i, verb := range allow {
		if allow[i] = strings.ToUpper(strings.TrimSpace(verb)); !slices.Contains(ilang.VerbNames(), allow[i]) {
			return g, fmt.Errorf("--allow %q is not an I-Lang verb; write DEL, RUN or DPLO", verb)
		}
	}
	for _, verb := range dangerousVerbs() {
		if slices.Contains(allow, verb) {
			g.ID, g.Scopes = g.ID+"_"+strings.ToLower(verb), append(g.Scopes, ilang.Scope(verb))
		}
	}
	return g, nil
}

func (d *desk) run(cmd *cobra.Command, g grant.Grant, chains []ilang.Chain, dryRun bool) error {
	if err := d.owner.LoadGrant(cmd.Context(), g); err != nil {
		return err
	}
	out, log := forTerminal(cmd.OutOrStdout()), forTerminal(cmd.ErrOrStderr())
	defer out.Close()
	defer log.Close()
	runner := ilang.Runner{Host: &d.host.Host, Speaker: d.system.Speaker(chainWorkspace, g.ID), Output: out, Log: log, Parked: d.confirm}
	if dryRun {
		outcomes, err := runner.DryRun(cmd.Context(), chains...)
		for _, o := range outcomes {
			fmt.Fprintf(out, "line %d, %s: %s\n", o.Step.Line, o.Step.Risk(), rehearsed(o))
		}
		if err == nil {
			fmt.Fprintln(out, "dry run: nothing was changed")
		}
		return advise(err, g, chains)
	}
	outcomes, err := runner.Run(cmd.Context(), chains...)
	for _, o := range outcomes {
		if o.Status.State == nilwire.StateExecuted {
			fmt.Fprintf(log, "line %d: %s ran as %s\n", o.Step.Line, o.Step.Verb, o.Proposal.ID)
		}
	}
	return advise(d.explain(err), g, chains)
}

func rehearsed(o ilang.Outcome) string {
	switch {
	case o.Deferred:
		return visible(o.Step.String()) + " is allowed; its preview needs the result of an earlier step"
	case o.Provisional:
		return o.Proposal.Preview["en"] + "\n  (as the files stand now; an earlier step may change this)"
	}
	return o.Proposal.Preview["en"]
}

func ilangUndoCommand() *cobra.Command {
	var place deskFlags
	cmd := &cobra.Command{
		Use:     "undo --root DIR PROPOSAL",
		Short:   "Undo a step that changed files",
		Long:    "Undo a step that changed files, within 30 days, if they have not changed since.\nName it by the id that run printed.",
		Example: "  nilscript ilang undo --root reports p_…",
		Args:    takes(1, 1, "the id that run printed, such as p_…"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return explainChain(cmd, args[0], place.with(cmd, nil, func(d *desk) error {
				done, err := d.owner.Proposal(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				runner := ilang.Runner{Host: &d.host.Host, Speaker: d.system.Speaker(chainWorkspace, done.Grant), Parked: d.confirm}
				return d.explain(runner.Undo(cmd.Context(), done.ID))
			}))
		},
	}
	place.addFlags(cmd)
	return cmd
}

// advise names the flag that a step lacked, if that is why it was denied.
func advise(err error, g grant.Grant, chains []ilang.Chain) error {
	e, ok := errors.AsType[*ilang.Error](err)
	if !ok || e.Code != ilang.Code(nilwire.CodePolicyDenied) {
		return err
	}
	for _, s := range slices.Concat(chains...) {
		verb := cmp.Or(s.Applies, s.Verb)
		if s.Line == e.Line && s.Column == e.Column && s.Risk() == ilang.Dangerous && !slices.Contains(g.Scopes, ilang.Scope(verb)) {
			e.Message = fmt.Sprintf("%s is dangerous, so nothing ran; to grant it, add --allow %[1]s", verb)
		}
	}
	return e
}
