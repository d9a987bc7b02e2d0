package outline_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nilscript-go/nilscript/dsl/outline"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

func ExampleDryRun() {
	type order struct {
		ID string `json:"order"`
	}
	type refund struct{ Amount nilwire.Money }
	ctx, paid := context.Background(), nilwire.MustMoney("80", "SAR")
	sys, err := system.New(system.Config{Store: memstore.New(), Verbs: []verb.Verb{verb.Write[order, refund]{
		Name: "billing.refund", Floor: tier.High,
		Resolve:  func(context.Context, verb.Call, order) (refund, error) { return refund{paid}, nil },
		Preview:  preview.Templates{"en": "Refund {Amount}"},
		Exposure: func(r refund) nilwire.Money { return r.Amount },
		Execute:  verb.InTx(func(context.Context, verb.Call, refund) (verb.Outcome, error) { return verb.Outcome{}, nil }),
	}}})
	if err == nil {
		defer sys.Close(ctx)
		err = sys.Owner("shop", "setup").LoadGrant(ctx, grant.Grant{
			ID: "helpdesk", Audience: grant.Automation, Scopes: []string{"billing.*"}, Budgets: []grant.Budget{grant.Money(paid, grant.Day)},
		})
	}
	if err != nil {
		log.Panic(err)
	}

	o, err := outline.DryRun(ctx, sys.Speaker("shop", "helpdesk"), []byte(`{
		"wosool": "0.1", "workspace": "shop", "locale": "en", "entry": "step_1",
		"pipeline": [{"id": "step_1", "type": "action", "skill": "billing", "verb": "billing.refund", "args": {"order": "$.input.order"}}]
	}`), []byte(`{"order": "1042"}`))
	fmt.Println(o.Steps[0].Preview, o.Money, o.Approvals, err)
	// Output: Requested by helpdesk: Refund SAR 80.00 [80.00 SAR] [step_1] <nil>
}

func ExampleOf() {
	catalog := nilwire.Catalog{Workspace: "shop", Verbs: []nilwire.VerbInfo{
		{Name: "billing.refund", Skill: "refund", Granted: true, Tier: nilwire.High, Reversibility: nilwire.Irreversible},
	}}
	o, err := outline.Of([]byte(`{
		"wosool": "0.1", "workspace": "shop", "locale": "en", "entry": "step_1",
		"pipeline": [
			{"id": "step_1", "type": "wait", "seconds": 3600, "next": "step_2"},
			{"id": "step_2", "type": "action", "skill": "refund", "verb": "billing.refund", "args": {"order": "1042"}}
		]
	}`), nil, catalog)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(o)
	// Output:
	// step_1  Wait 1 hour
	// step_2  Do billing.refund {order: "1042"}
	//         HIGH, waits for approval, cannot be undone
	//
	// Actions: at most 1
	// Will wait for approval: step_2
	// First step that cannot be undone: step_2
}
