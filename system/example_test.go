package system_test

import (
	"context"
	"fmt"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

type credit struct {
	Amount nilwire.Money `json:"amount"`
}

// newShop returns a system with one verb, and one grant that may use it.
func newShop(ctx context.Context) *system.System {
	sys, err := system.New(system.Config{Store: memstore.New(), Verbs: []verb.Verb{verb.Write[credit, credit]{
		Name:       "shop.give_credit",
		Floor:      tier.High,
		Resolve:    func(_ context.Context, _ verb.Call, c credit) (credit, error) { return c, nil },
		Preview:    preview.Templates{"en": "Give {amount} of credit"},
		Exposure:   func(c credit) nilwire.Money { return c.Amount },
		Modifiable: []string{"amount"},
		Modify:     func(_ context.Context, _ verb.Call, _, requested credit) (credit, error) { return requested, nil },
		Execute:    verb.InTx(func(context.Context, verb.Call, credit) (verb.Outcome, error) { return verb.Outcome{}, nil }),
	}}})
	if err == nil {
		err = sys.Owner("acme", "setup").LoadGrant(ctx, grant.Grant{
			ID: "helpdesk", Audience: grant.Automation, Scopes: []string{"shop.*"},
			Budgets: []grant.Budget{grant.Money(nilwire.MustMoney("500", "SAR"), grant.Day)},
		})
	}
	if err != nil {
		panic(err)
	}
	return sys
}

func ExampleOwner_Decide() {
	ctx := context.Background()
	sys := newShop(ctx)
	defer sys.Close(ctx)

	agent := sys.Speaker("acme", "helpdesk")
	p, _ := agent.Propose(ctx, nilwire.Propose{Verb: "shop.give_credit", Args: nilwire.Args(credit{nilwire.MustMoney("200", "SAR")})})
	status, _ := agent.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: "ticket-4711"})
	fmt.Println(status.State)

	owner := sys.Owner("acme", "dashboard:42")
	parkedPage, _ := owner.Waiting(ctx, system.Parked, system.Page{})
	for _, p := range parkedPage.Items {
		fmt.Println(p.Preview["en"])
		status, _ = owner.Decide(ctx, nilwire.Decide{Proposal: p.ID, Revision: p.Revision, Approved: true, Modification: []byte(`{"amount": 80}`)})
	}

	explanation, _ := owner.Explain(ctx, status.Proposal)
	fmt.Println(explanation.Preview["en"])
	fmt.Println(explanation.State, "under", explanation.Grants[0].ID, "approved by", explanation.Decisions[0].Actor)
	// Output:
	// pending_approval
	// Requested by helpdesk: Give SAR 200.00 of credit
	// Requested by helpdesk: Give SAR 80.00 of credit
	// executed under helpdesk approved by owner:dashboard:42
}

func ExampleSystem_Authenticate() {
	ctx := context.Background()
	sys := newShop(ctx)
	defer sys.Close(ctx)

	owner := sys.Owner("acme", "dashboard:42")
	credential, secret, _ := owner.IssueCredential(ctx, "helpdesk")
	agent, _ := sys.Authenticate(ctx, string(secret))
	fmt.Println(secret, "speaks for", agent.Header().Grant)

	_ = owner.RevokeCredential(ctx, "helpdesk", credential.ID)
	_, err := agent.Catalog(ctx)
	fmt.Println(err)
	// Output:
	// nil_sk_[redacted] speaks for helpdesk
	// system: the credential is not valid
}
