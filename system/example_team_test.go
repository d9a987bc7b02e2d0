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

type payout struct {
	Customer string        `json:"customer" nil:"id"`
	Amount   nilwire.Money `json:"amount"`
}

type payVerb = verb.Write[payout, payout]

// A bank has a LOW verb that pays, a sensitive one that reads, and the grant "lead".
type bank struct {
	*system.System
	owner *system.Owner
}

func newBank(changes ...func(*payVerb)) bank {
	pay := payVerb{
		Name: "bank.pay", Floor: tier.Low,
		Resolve:  func(_ context.Context, _ verb.Call, p payout) (payout, error) { return p, nil },
		Preview:  preview.Templates{"en": "Pay {amount} to {customer}"},
		Exposure: func(p payout) nilwire.Money { return p.Amount },
		Concerns: func(p payout) []string { return []string{p.Customer} },
		Execute:  verb.InTx(func(context.Context, verb.Call, payout) (verb.Outcome, error) { return verb.Outcome{}, nil }),
	}
	for _, change := range changes {
		change(&pay)
	}
	accounts := verb.Read[struct{}, struct{}]{
		Name: "bank.accounts", Sensitive: true,
		Run: func(context.Context, verb.Call, struct{}) (struct{}, error) { return struct{}{}, nil },
	}
	sys := must(system.New(system.Config{Store: memstore.New(), Verbs: []verb.Verb{pay, accounts}}))
	b := bank{sys, sys.Owner("acme", "setup")}
	panicOnError(b.owner.LoadGrant(context.Background(), newPaymentGrant("lead", "3000")))
	return b
}

func newPaymentGrant(id, dailyLimitSAR string) grant.Grant {
	return grant.Grant{ID: id, Audience: grant.Automation, Scopes: []string{"bank.*"}, Budgets: []grant.Budget{grant.Money(sar(dailyLimitSAR), grant.Day)}}
}

// sendPayment proposes and commits a payment to c_7, prints the state or
// refusal code, and returns the proposal's id.
func (b bank) sendPayment(grantID, amountSAR string) string {
	ctx, agent := context.Background(), b.Speaker("acme", grantID)
	p := must(agent.Propose(ctx, nilwire.Propose{Verb: "bank.pay", Args: nilwire.Args(payout{"c_7", sar(amountSAR)})}))
	status := nilwire.Status{Refusal: p.Refusal}
	if p.Refusal == nil {
		status = must(agent.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: p.ID}))
	}
	if status.Refusal != nil {
		fmt.Println(status.Refusal.Code)
	} else {
		fmt.Println(status.State)
	}
	return p.ID
}

func must[T any](value T, err error) T {
	panicOnError(err)
	return value
}

func panicOnError(err error) {
	if err != nil {
		panic(err)
	}
}

func ExampleOwner_Delegate() {
	ctx, b := context.Background(), newBank()
	defer b.Close(ctx)

	panicOnError(b.owner.Delegate(ctx, "lead", newPaymentGrant("helper", "2000")))
	b.sendPayment("helper", "2000")
	b.sendPayment("lead", "2000") // a child's spending counts against its parent's budget
	// Output:
	// executed
	// BUDGET_EXHAUSTED
}

func Example_boundsOnFacts() {
	ctx, b := context.Background(), newBank()
	defer b.Close(ctx)

	g := newPaymentGrant("lead", "3000")
	g.Bounds = []grant.Bound{{Verb: "bank.pay", Require: `$.amount.amount <= 500 && $.customer in ["c_7", "c_8"]`}}
	panicOnError(b.owner.LoadGrant(ctx, g))
	b.sendPayment("lead", "500")
	b.sendPayment("lead", "500.01")
	// Output:
	// executed
	// POLICY_DENIED
}

func ExampleOwner_As() {
	ctx, b := context.Background(), newBank()
	defer b.Close(ctx)

	panicOnError(b.owner.SetPolicy(ctx, tier.Policy{Rules: []tier.Rule{
		{Name: "four eyes", Tier: tier.High, Quorum: tier.Quorum{Approvers: 2, Role: "finance"}},
	}}))
	id := b.sendPayment("lead", "100")
	for _, person := range []string{"41", "42"} {
		approver := b.Owner("acme", "dashboard:"+person).As(person, "finance")
		fmt.Println(must(approver.Decide(ctx, nilwire.Decide{Proposal: id, Approved: true})).State)
	}
	// Output:
	// pending_approval
	// pending_approval
	// executed
}

var dailyTotalPolicy = tier.Policy{Rules: []tier.Rule{{
	Name: "daily total", Above: []nilwire.Money{sar("1000")}, Sum: tier.Sum{Per: tier.PerCounterparty, Seconds: 86400}, Tier: tier.High,
}}}

func Example_cumulativeThreshold() {
	ctx, b := context.Background(), newBank()
	defer b.Close(ctx)

	panicOnError(b.owner.SetPolicy(ctx, dailyTotalPolicy))
	b.sendPayment("lead", "900")
	b.sendPayment("lead", "900")
	// Output:
	// executed
	// pending_approval
}

func Example_readThenSend() {
	ctx, b := context.Background(), newBank(func(pay *payVerb) { pay.Outbound = true })
	defer b.Close(ctx)

	b.sendPayment("lead", "10")
	must(b.Speaker("acme", "lead").Query(ctx, nilwire.Query{Verb: "bank.accounts"}))
	proposal := must(b.owner.Proposal(ctx, b.sendPayment("lead", "10")))
	fmt.Println("after", proposal.Verdict.After.Verb)
	// Output:
	// executed
	// pending_approval
	// after bank.accounts
}

func ExampleOwner_Confirm() {
	ctx, b := context.Background(), newBank(func(pay *payVerb) { pay.Confirm = true })
	defer b.Close(ctx)

	id := b.sendPayment("lead", "10")
	must(b.Owner("acme", "sms").Confirm(ctx, system.Confirmation{Proposal: id, Customer: "c_7"}))
	fmt.Println(must(b.Speaker("acme", "lead").Commit(ctx, nilwire.Commit{Proposal: id, Key: id})).State)
	// Output:
	// POLICY_DENIED
	// executed
}

func Example_businessKey() {
	b := newBank(func(pay *payVerb) {
		pay.BusinessKey = func(p payout) string { return p.Customer + " " + p.Amount.String() }
	})
	defer b.Close(context.Background())

	b.sendPayment("lead", "10")
	b.sendPayment("lead", "10")
	// Output:
	// executed
	// PRECONDITION_FAILED
}

func ExampleOwner_ReplayPolicy() {
	ctx, b := context.Background(), newBank()
	defer b.Close(ctx)

	b.sendPayment("lead", "900")
	b.sendPayment("lead", "900")
	impact := must(b.owner.ReplayPolicy(ctx, dailyTotalPolicy))
	fmt.Println(impact.Parked, "of", impact.Actions, "would have waited, by the rule", impact.Changes[0].Would.Rule)
	// Output:
	// executed
	// executed
	// 1 of 2 would have waited, by the rule daily total
}
