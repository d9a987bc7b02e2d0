package runner_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/dsl/runner"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
)

func Example() {
	ctx, db := context.Background(), memstore.New()

	type (
		args  struct{}
		stock struct {
			Left int `json:"left"`
		}
	)
	sys, err := system.New(system.Config{Store: db, Verbs: []verb.Verb{verb.Read[args, stock]{
		Name: "shop.stock",
		Run:  func(context.Context, verb.Call, args) (stock, error) { return stock{Left: 4}, nil },
	}}})
	if err != nil {
		log.Fatal(err)
	}
	defer sys.Close(ctx)
	check(sys.Owner("shop", "amal").LoadGrant(ctx, grant.Grant{ID: "g_ops", Workspace: "shop", Audience: grant.Automation, Scopes: []string{"shop.*"}}))

	plans, err := runner.New(runner.Config{
		Store:    db,
		Speakers: sys.Speakers,
		Notify: func(_ context.Context, n run.Notice) error {
			fmt.Println(n.Text)
			return nil
		},
	})
	check(err)
	defer plans.Close(ctx)

	report, err := plans.Run(ctx, run.Request{Workspace: "shop", Grant: "g_ops", Plan: []byte(`{
		"wosool": "0.1", "workspace": "shop", "locale": "en", "entry": "step_1",
		"pipeline": [
			{"id": "step_1", "type": "query", "verb": "shop.stock", "next": "step_2"},
			{"id": "step_2", "type": "condition", "expression": "$.step_1.output.left < 10", "on_true": "step_3"},
			{"id": "step_3", "type": "notify", "message": {"ar": "بقي $.step_1.output.left", "en": "Only $.step_1.output.left left."}}
		]
	}`)})
	check(err)
	fmt.Println(report.Status)
	// Output:
	// Only 4 left.
	// completed
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
