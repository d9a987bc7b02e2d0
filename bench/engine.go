package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/dsl/runner"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

const workspace, agentID = "acme", "billing_bot"

type (
	payArgs struct {
		Invoice string `json:"invoice"`
	}
	payment struct {
		Invoice string        `json:"invoice" nil:"id"`
		Amount  nilwire.Money `json:"amount"`
	}
)

func sar(amount string) nilwire.Money { return nilwire.MustMoney(amount, "SAR") }

func newThresholds() []tier.Threshold {
	return []tier.Threshold{{Above: sar("1000"), Tier: tier.High}, {Above: sar("5000"), Tier: tier.Critical}}
}

func payVerb(w work) verb.Write[payArgs, payment] {
	insert := func(ctx context.Context, call verb.Call, p payment) (verb.Outcome, error) {
		_, err := call.DB.ExecContext(ctx, insertRow, call.Key, p.Invoice, p.Amount.Minor())
		return verb.Outcome{Entity: nilwire.Entity{Type: "payment", ID: call.Key}}, err
	}
	due := sar("19.99")
	v := verb.Write[payArgs, payment]{
		Name: "billing.pay", Floor: tier.Low, Thresholds: newThresholds(),
		Resolve:  func(_ context.Context, _ verb.Call, a payArgs) (payment, error) { return payment{a.Invoice, due}, nil },
		Preview:  preview.Templates{"en": "Record {amount} against {invoice}", "ar": "تسجيل {amount} على {invoice}"},
		Exposure: func(p payment) nilwire.Money { return p.Amount },
		Execute:  verb.InTx(insert),
	}
	if w == external {
		v.Execute = verb.External(insert)
	}
	return v
}

func agentGrant() grant.Grant {
	return grant.Grant{
		ID: agentID, Audience: grant.Automation, Scopes: []string{"billing.*"},
		Budgets: []grant.Budget{grant.Actions(1<<40, grant.Month), grant.Money(sar("1e12"), grant.Month)},
	}
}

// startEngine sets the library up with its defaults, and loads the agent's grant.
func startEngine(ctx context.Context, db *database, s store.Store, verbs ...verb.Verb) (*system.System, error) {
	sys, err := system.New(system.Config{Store: s, Verbs: verbs, Locales: []string{"en", "ar"}})
	if err != nil {
		return nil, err
	}
	db.onClose(func() error { return sys.Close(context.WithoutCancel(ctx)) })
	return sys, sys.Owner(workspace, "bench").LoadGrant(ctx, agentGrant())
}

func openEngine(ctx context.Context, r row, db *database) (side, error) {
	s, err := openStore(ctx, db)
	if err != nil {
		return side{}, err
	}
	sys, err := startEngine(ctx, db, s, payVerb(r.work))
	if err != nil {
		return side{}, err
	}
	owner, agent := sys.Owner(workspace, "bench"), sys.Speaker(workspace, agentID)

	engine := side{
		do: func(ctx context.Context, id string) error { return pay(ctx, agent, id) },
		check: func(ctx context.Context, n int) error {
			return errors.Join(checkRows(ctx, s, n*r.work.effects()), checkTrail(ctx, owner, n*r.work.effects(), 0))
		},
	}
	if r.work == plan {
		engine.do, err = planner(ctx, db, s, agent)
	}
	return engine, err
}

func pay(ctx context.Context, agent nilwire.Speaker, id string) error {
	return act(ctx, agent, nilwire.Propose{Verb: "billing.pay", Args: []byte(`{"invoice": "` + id + `"}`)}, id)
}

// act proposes and commits an action, which must then be executed.
func act(ctx context.Context, agent nilwire.Speaker, write nilwire.Propose, key string) error {
	p, err := agent.Propose(ctx, write)
	if err != nil || p.Refusal != nil {
		return executed(nilwire.Status{Refusal: p.Refusal}, err)
	}
	return executed(agent.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: key}))
}

func executed(status nilwire.Status, err error) error {
	if err == nil && status.State != nilwire.StateExecuted {
		err = fmt.Errorf("the action is not executed: %w", cmp.Or(status.Refusal, status.Failure(), &nilwire.Refusal{Message: string(status.State)}))
	}
	return err
}

const threePayments = `{"wosool": "0.1", "workspace": "acme", "locale": "en", "entry": "step_1", "pipeline": [
	{"id": "step_1", "type": "action", "skill": "billing", "verb": "billing.pay", "args": {"invoice": "INV-1"}, "next": "step_2"},
	{"id": "step_2", "type": "action", "skill": "billing", "verb": "billing.pay", "args": {"invoice": "INV-2"}, "next": "step_3"},
	{"id": "step_3", "type": "action", "skill": "billing", "verb": "billing.pay", "args": {"invoice": "INV-3"}}]}`

func planner(ctx context.Context, db *database, s store.Store, agent nilwire.Speaker) (func(context.Context, string) error, error) {
	plans, err := runner.New(runner.Config{Store: s, Speakers: func(context.Context, string, string) (nilwire.Speaker, error) { return agent, nil }})
	if err != nil {
		return nil, err
	}
	db.onClose(func() error { return plans.Close(context.WithoutCancel(ctx)) })
	return planOn(plans, threePayments, ""), nil
}

// planOn returns the function that runs a plan to its end, under an id.
func planOn(plans *runner.Runner, plan, input string) func(context.Context, string) error {
	return func(ctx context.Context, id string) error {
		report, err := plans.Run(ctx, run.Request{Workspace: workspace, Grant: agentID, ID: id, Plan: []byte(plan), Input: []byte(input)})
		if err == nil && report.Status != run.Completed {
			err = fmt.Errorf("the run is %s", report.Status)
		}
		return err
	}
}

// checkTrail verifies the audit trail, and counts its effects and those that were read back.
func checkTrail(ctx context.Context, owner *system.Owner, expectedEffects, expectedVerified int) error {
	checkpoint, err := owner.Verify(ctx)
	if err != nil {
		return err
	}
	var effectCount, verifiedCount int
	for from := int64(0); from < checkpoint.Size; {
		entries, err := owner.Trail(ctx, from, 500)
		if err != nil {
			return err
		}
		for _, e := range entries {
			if e.Record.State == nilwire.StateExecuted && e.Record.From != e.Record.State {
				effectCount++
				if e.Record.Outcome != nil && e.Record.Outcome.Verified {
					verifiedCount++
				}
			}
		}
		from += int64(len(entries))
	}
	return errors.Join(
		expect("effects in the audit trail", effectCount, expectedEffects),
		expect("verified effects in the audit trail", verifiedCount, expectedVerified),
	)
}
