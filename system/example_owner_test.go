package system_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

type reminder struct {
	Customer string `json:"customer"`
}

// sendReminder starts a system whose one verb calls a gateway that returns
// gatewayErr, and commits that verb once.
func sendReminder(ctx context.Context, c system.Config, gatewayErr error) (*system.System, nilwire.Status) {
	c.Store, c.Logger, c.Verbs = memstore.New(), slog.New(slog.DiscardHandler), []verb.Verb{verb.Write[reminder, reminder]{
		Name:     "shop.remind",
		Floor:    tier.Medium,
		Resolve:  func(_ context.Context, _ verb.Call, r reminder) (reminder, error) { return r, nil },
		Preview:  preview.Templates{"en": "Send a reminder to {customer}"},
		Concerns: func(r reminder) []string { return []string{r.Customer} },
		Execute:  verb.External(func(context.Context, verb.Call, reminder) (verb.Outcome, error) { return verb.Outcome{}, gatewayErr }),
	}}
	sys, err := system.New(c)
	if err == nil {
		err = sys.Owner("acme", "setup").LoadGrant(ctx, grant.Grant{
			ID: "helpdesk", Audience: grant.Automation, Scopes: []string{"shop.*"}, Budgets: []grant.Budget{grant.Actions(10, grant.Day)},
		})
	}
	if err != nil {
		panic(err)
	}
	agent := sys.Speaker("acme", "helpdesk")
	p, _ := agent.Propose(ctx, nilwire.Propose{Verb: "shop.remind", Args: nilwire.Args(reminder{"c_17"})})
	status, _ := agent.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: "reminder-1"})
	return sys, status
}

func ExampleOwner_Settle() {
	ctx := context.Background()
	sys, status := sendReminder(ctx, system.Config{}, errors.New("the gateway closed the connection"))
	defer sys.Close(ctx)
	fmt.Println(status.State)

	owner := sys.Owner("acme", "dashboard:42")
	unknown, _ := owner.Waiting(ctx, system.Unknown, system.Page{})
	for _, p := range unknown.Items {
		status, _ = owner.Settle(ctx, system.Settlement{Proposal: p.ID, Call: p.Calls, Happened: true, Reason: "it is in the gateway's log"})
	}
	fmt.Println(status.State)
	// Output:
	// executing
	// executed
}

func ExampleOwner_Erase() {
	ctx := context.Background()
	sys, status := sendReminder(ctx, system.Config{}, nil)
	defer sys.Close(ctx)

	owner := sys.Owner("acme", "dashboard:42")
	erasure, _ := owner.Erase(ctx, "c_17")
	explanation, _ := owner.Explain(ctx, status.Proposal)
	_, err := owner.Verify(ctx)
	fmt.Println(erasure.Erased, "erased;", explanation.State, "with previews:", len(explanation.Preview), "tampering:", err)
	// Output: 1 erased; executed with previews: 0 tampering: <nil>
}

func ExampleOwner_Receipt() {
	ctx := context.Background()
	sys, status := sendReminder(ctx, system.Config{}, nil)
	defer sys.Close(ctx)

	private, public, _ := audit.NewKeys("shop.example")
	signer, _ := audit.NewSigner(private)
	receipt, _ := sys.Owner("acme", "dashboard:42").Receipt(ctx, status.Proposal, signer)

	// Verifying a receipt needs only the public key, not the database.
	explanation, checkpoint, _ := audit.OpenReceipt(receipt, public)
	fmt.Println(explanation.Preview["en"])
	fmt.Println(explanation.State, "in the trail of", checkpoint.Workspace)
	// Output:
	// Requested by helpdesk: Send a reminder to “c_17”
	// executed in the trail of acme
}

func Example_events() {
	ctx := context.Background()
	sys, _ := sendReminder(ctx, system.Config{OnEvent: func(_ context.Context, e system.Event) error {
		fmt.Println(e.Kind)
		return nil // returning an error causes redelivery
	}}, nil)
	defer sys.Close(ctx)

	_ = sys.RunDue(ctx) // waits for the background deliveries
	// Output:
	// proposed
	// executing
	// executed
}
