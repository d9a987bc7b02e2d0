package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/local"
	"github.com/nilscript-go/nilscript/dsl/outline"
	"github.com/nilscript-go/nilscript/dsl/runner"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/tier"
)

func planOf(steps string) string {
	return `{"wosool": "0.1", "workspace": "acme", "locale": "en", "entry": "step_1", "pipeline": [` + steps + `]}`
}

// acting is an action whose one arg is given. The command makes it as a plan of one step.
func (f *front) acting(b *testing.B, verb, arg string, value any) ways {
	args := nilwire.Args(map[string]any{arg: value})
	w := f.speaking(b, agentID, func(sp nilwire.Speaker) job {
		return func(ctx context.Context) error { return act(ctx, sp, nilwire.Propose{Verb: verb, Args: args}, f.id()) }
	})
	step := fmt.Sprintf(`{"id": "step_1", "type": "action", "skill": "billing", "verb": %q, "args": {%q: "$.input.%[2]s"}}`, verb, arg)
	w.byCommand = f.runPlan(b, planOf(step), string(args))
	return w
}

func timeAction(b *testing.B, open furnish, _ int) {
	f := open(undoableVerb())
	f.acting(b, "billing.pay", "invoice", "INV-1").time(b, "commit")
	f.speaking(b, agentID, func(sp nilwire.Speaker) job {
		return func(ctx context.Context) error {
			done, err := commit(ctx, sp, "billing.charge", payArgs{"INV-1"})
			if err != nil {
				return err
			}
			undo, err := sp.Rollback(ctx, nilwire.Rollback{Token: done.Proposal, Reason: nilwire.ReasonAgentRepair})
			if err != nil {
				return err
			}
			_, err = f.owner().Decide(ctx, nilwire.Decide{Proposal: undo.ID, Approved: true})
			return cmp.Or(err, executed(sp.Commit(ctx, nilwire.Commit{Proposal: undo.ID, Key: undo.ID})))
		}
	}).time(b, "commit and undo")
}

func timeInvoice(b *testing.B, open furnish, lines int) {
	sent := invoiceOf(lines)
	f := open(issueVerb("billing.issue", tier.Low), issueVerb("billing.draft", tier.High), readVerb(sent))
	f.acting(b, "billing.issue", "lines", sent.Lines).time(b, "commit")
	f.approving(b, "billing.draft", sent).time(b, "approve")

	query := f.speaking(b, agentID, func(sp nilwire.Speaker) job {
		return func(ctx context.Context) error {
			answer, err := sp.Query(ctx, nilwire.Query{Verb: "billing.read"})
			if answer.Refusal != nil {
				return answer.Refusal
			}
			return err
		}
	})
	query.byCommand = f.runPlan(b, planOf(`{"id": "step_1", "type": "query", "verb": "billing.read"}`), `{}`)
	query.time(b, "query")
}

func timeNames(b *testing.B, open furnish, names int) {
	open(findVerb(names)).acting(b, "billing.find", "invoice", fmt.Sprint("muller trading company ", names-2)).time(b, "commit")
}

func timeVerbs(b *testing.B, open furnish, verbs int) {
	f := open(doctypes(verbs, "first")...)
	catalog := f.speaking(b, agentID, func(sp nilwire.Speaker) job {
		return func(ctx context.Context) error {
			c, err := sp.Catalog(ctx)
			return cmp.Or(err, expect("verbs", min(len(c.Verbs), verbs), verbs))
		}
	})
	list := func(session *mcp.ClientSession) job {
		return func(ctx context.Context) error { _, err := session.ListTools(ctx, nil); return err }
	}
	catalog.overMCP, catalog.overStdio = list(f.connect(b)), list(f.launch(b))
	catalog.byCommand = f.execOnServer("schema", "--catalog")
	catalog.time(b, "catalog")
	f.acting(b, "billing.post_a", "invoice", "INV-1").time(b, "commit")

	// Starting is opening the store, an engine and a runner, and answering the first call.
	restart := func(first func(context.Context, *front) error) job {
		return func(ctx context.Context) error {
			db := &database{address: f.db.address, schema: f.db.schema}
			restarted := *f
			restarted.site = site{db: db, serial: f.serial}.twin(b, doctypes(verbs, f.id())...)
			server := restarted.serve(b)
			restarted.url = server.URL
			err := first(ctx, &restarted)
			server.Close()
			return errors.Join(err, db.close())
		}
	}
	ways{
		inGo: restart(func(ctx context.Context, f *front) error { return f.pay(ctx) }),
		overHTTP: restart(func(ctx context.Context, f *front) error {
			return f.request(http.MethodGet, nilhttp.Prefix+"health", "", "")(ctx)
		}),
		overMCP:   restart(func(_ context.Context, f *front) error { return f.connect(b).Close() }),
		overStdio: func(context.Context) error { return f.launch(b).Close() },
		onPage:    restart(func(ctx context.Context, f *front) error { return f.view("")(ctx) }),
		byCommand: f.exec("--version"),
	}.time(b, "start")
}

func timeLoop(b *testing.B, open furnish, items int) {
	f := open()
	input := string(nilwire.Args(map[string][]string{"all": slices.Repeat([]string{"INV-1"}, items)}))
	plan := planOf(fmt.Sprintf(`
		{"id": "step_1", "type": "foreach", "items": "$.input.all", "as": "invoice", "max_items": %d, "body": "step_2"},
		{"id": "step_2", "type": "action", "skill": "billing", "verb": "billing.pay", "args": {"invoice": "$.item"}}`, items))

	loop := f.speaking(b, agentID, func(sp nilwire.Speaker) job {
		plans, err := runner.New(runner.Config{
			Store: f.records, OwnRunsOnly: true,
			Speakers: func(context.Context, string, string) (nilwire.Speaker, error) { return sp, nil },
		})
		require.NoError(b, err)
		f.db.onClose(func() error { return plans.Close(context.WithoutCancel(b.Context())) })
		return func(ctx context.Context) error { return planOn(plans, plan, input)(ctx, f.id()) }
	})
	loop.byCommand = f.runPlan(b, plan, input)
	loop.time(b, "run")

	rehearsal := f.speaking(b, agentID, func(sp nilwire.Speaker) job {
		return func(ctx context.Context) error {
			_, err := outline.DryRun(ctx, sp, []byte(plan), []byte(input))
			return err
		}
	})
	rehearsal.overMCP, rehearsal.overStdio = nil, nil // MCP has no dry run
	rehearsal.byCommand = f.execOnServer("run", "--dry-run", "--input", "@"+f.file(b, input), f.file(b, plan))
	rehearsal.time(b, "dry run")
}

func timeSteps(b *testing.B, open furnish, steps int) {
	const pay = `{"id": "step_%d", "type": "action", "skill": "billing", "verb": "billing.pay", "args": {"invoice": "INV-%[1]d"}, "next": %s}`
	var pipeline []string
	for i := 1; i < steps; i++ {
		pipeline = append(pipeline, fmt.Sprintf(pay, i, fmt.Sprintf(`"step_%d"`, i+1)))
	}
	f, plan := open(), planOf(strings.Join(append(pipeline, fmt.Sprintf(pay, steps, "null")), ","))
	w := f.speaking(b, agentID, func(sp nilwire.Speaker) job {
		return func(ctx context.Context) error {
			catalog, err := sp.Catalog(ctx)
			if err == nil {
				_, err = outline.Of([]byte(plan), nil, catalog)
			}
			return err
		}
	})
	w.overMCP, w.overStdio, w.byCommand = nil, nil, f.execOnServer("preview", f.file(b, plan))
	w.time(b, "check and preview")
}

func timeILang(b *testing.B, open furnish, rows int) {
	const chain = "[READ|path=orders.csv]=>[FILT|whr=city=Taif]=>[STAT|col=total]"
	root, orders := b.TempDir(), "city,total\n"+strings.Repeat("Taif,250.75\nAbha,3\n", rows/2)
	require.NoError(b, os.WriteFile(filepath.Join(root, "orders.csv"), []byte(orders), 0o600))
	host, err := local.Open(local.Config{Root: root, State: b.TempDir()})
	require.NoError(b, err)
	defer host.Close()
	verbs, err := host.Verbs()
	require.NoError(b, err)

	f, reader := open(verbs...), agentGrant()
	reader.ID, reader.Scopes, reader.Resources = "reader", []string{"ilang.*"}, []string{"file/**"}
	require.NoError(b, f.owner().LoadGrant(b.Context(), reader))
	w := f.speaking(b, reader.ID, func(sp nilwire.Speaker) job {
		return func(ctx context.Context) error {
			chains, err := ilang.Parse([]byte(chain))
			if err == nil {
				_, err = (&ilang.Runner{Host: &host.Host, Speaker: sp, Output: io.Discard}).Run(ctx, chains...)
			}
			return err
		}
	})
	w.byCommand = f.exec("ilang", "run", "--root", root, "--state", "state", f.file(b, chain))
	w.time(b, "run")
}
