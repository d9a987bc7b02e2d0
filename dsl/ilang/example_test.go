package ilang_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/transform"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
)

// runnerOn starts an engine for a host, with one grant. A server does this once.
func runnerOn(host *ilang.Host) (ilang.Runner, *system.Owner, func()) {
	ctx := context.Background()
	verbs, err := host.Verbs()
	if err != nil {
		log.Fatal(err)
	}
	sys, err := system.New(system.Config{Store: memstore.New(), Verbs: verbs})
	if err != nil {
		log.Fatal(err)
	}
	owner := sys.Owner("acme", "console")
	if err := owner.LoadGrant(ctx, grant.Grant{
		ID: "agent", Audience: grant.Automation, Scopes: []string{"ilang.*"}, Resources: []string{"crm/**"},
		Budgets: []grant.Budget{grant.Actions(10, grant.Day)},
	}); err != nil {
		log.Fatal(err)
	}
	return ilang.Runner{Host: host, Speaker: sys.Speaker("acme", "agent"), Output: os.Stdout}, owner, func() { _ = sys.Close(ctx) }
}

// A source gives chains an entity of the host's own to read.
func ExampleSource() {
	orders := ilang.Source{Verb: "READ", Entity: "@CRM", Open: func(context.Context, ilang.Request) (ilang.Value, error) {
		return ilang.Of("id,total\n1,9.50\n2,120\n").As(ilang.CSV, 0), nil
	}}
	runner, _, stop := runnerOn(&ilang.Host{Sources: []ilang.Source{orders}, Funcs: transform.Funcs()})
	defer stop()

	chains, _ := ilang.Parse([]byte("[READ:@CRM|path=orders]=>[REDU|col=total,typ=sum]"))
	if _, err := runner.Run(context.Background(), chains...); err != nil {
		fmt.Println(err)
	}
	// Output: 129.50
}

// A func binds a safe verb, such as one that calls a model.
func ExampleFunc() {
	style := ilang.Func{Verb: "STYL", Modifiers: []string{"sty"}, Prepare: func(m ilang.Modifiers) (ilang.Transform, error) {
		if m["sty"] != "loud" {
			return nil, ilang.Errorf(ilang.InvalidValue, "the only style here is sty=loud")
		}
		return func(_ context.Context, input ilang.Value) (ilang.Value, error) {
			text, err := input.Text()
			return ilang.Of(strings.ToUpper(text)), err
		}, nil
	}}
	note := ilang.Source{Verb: "READ", Entity: "@CRM", Open: func(context.Context, ilang.Request) (ilang.Value, error) {
		return ilang.Of("call back"), nil
	}}
	runner, _, stop := runnerOn(&ilang.Host{Sources: []ilang.Source{note}, Funcs: []ilang.Func{style}})
	defer stop()

	for _, text := range []string{"[STYL:@CRM|path=note,sty=loud]", "[STYL:@CRM|path=note,sty=pro]"} {
		chains, _ := ilang.Parse([]byte(text))
		if _, err := runner.Run(context.Background(), chains...); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// CALL BACK
	// line 1, column 1: E303: the only style here is sty=loud
}

// An effect is previewed by a dry run, and applied only once the owner approves.
func ExampleEffect() {
	spool, _ := os.MkdirTemp("", "spool")
	defer os.RemoveAll(spool)
	tag := ilang.Effect{
		Verb: "TAG", Entity: "@CRM",
		Plan: func(_ context.Context, r ilang.Request) (ilang.Plan, error) {
			return ilang.Plan{Destination: r.Path}, nil
		},
		Apply: func(_ context.Context, _ ilang.Request, p ilang.Plan) (ilang.Receipt, error) {
			fmt.Println("tagged", p.Destination)
			return ilang.Receipt{}, nil
		},
	}
	runner, owner, stop := runnerOn(&ilang.Host{Spool: spool, Effects: []ilang.Effect{tag}})
	defer stop()
	runner.Parked = func(ctx context.Context, p nilwire.Proposal) error { // stands in for a person
		_, err := owner.Decide(ctx, nilwire.Decide{Proposal: p.ID, Approved: true})
		return err
	}

	chains, _ := ilang.Parse([]byte("[TAG:@CRM|path=clients/7]"))
	previews, err := runner.DryRun(context.Background(), chains...)
	fmt.Println(previews[0].Proposal.Tier, err)
	outcomes, err := runner.Run(context.Background(), chains...)
	fmt.Println(outcomes[0].Status.State, err)
	// Output:
	// HIGH <nil>
	// tagged clients/7
	// executed <nil>
}

func ExampleParse() {
	chains, _ := ilang.Parse([]byte("[LIST:@LOCAL|mch=*.tmp]=>[EXPT|fmt=csv,dst=gone.csv]\n[LIST:@LOCAL|mch=*.tmp]=>[Π:DEL]"))
	for _, chain := range chains {
		last := chain[len(chain)-1]
		fmt.Println(last, last.Risk())
	}
	_, err := ilang.Parse([]byte("[READ:@SRC]=>[ZAP]"))
	fmt.Println(err)
	// Output:
	// [EXPT|dst=gone.csv,fmt=csv] guarded
	// [BATC|op=DEL] dangerous
	// line 1, column 15: E304: "ZAP" is not an I-Lang verb
}
