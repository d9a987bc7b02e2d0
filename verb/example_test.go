package verb_test

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// start runs an engine on some verbs, and returns an agent that may use them all.
func start(verbs ...verb.Verb) (agent nilwire.Speaker, stop func()) {
	ctx := context.Background()
	sys, err := system.New(system.Config{Store: memstore.New(), Verbs: verbs})
	if err != nil {
		panic(err)
	}
	g := grant.Grant{ID: "agent", Audience: grant.Automation, Scopes: []string{"crm.*"}, Budgets: []grant.Budget{grant.Actions(10, grant.Day)}}
	if err := sys.Owner("acme", "setup").LoadGrant(ctx, g); err != nil {
		panic(err)
	}
	return sys.Speaker("acme", "agent"), func() { _ = sys.Close(ctx) }
}

func carryOut(agent nilwire.Speaker, p nilwire.Proposal) nilwire.Status {
	status, _ := agent.Commit(context.Background(), nilwire.Commit{Proposal: p.ID, Key: p.ID})
	fmt.Println(p.Preview["en"], "→", status.State)
	return status
}

type tag struct {
	Name string `json:"name"`
}

func ExampleWrite() {
	type pointsArgs struct {
		Member string `json:"member"`
		Points int    `json:"points" nil:"min=1,max=500"`
	}
	type pointsFacts struct {
		Member  string `nil:"id"`
		Name    string
		Balance preview.Change[int]
	}
	members, balances := []match.Record{{ID: "M-1", Name: "Zoë Müller"}}, map[string]int{"M-1": 40}
	agent, stop := start(verb.Write[pointsArgs, pointsFacts]{
		Name:  "crm.award_points",
		Floor: tier.Low,
		Resolve: func(_ context.Context, call verb.Call, a pointsArgs) (pointsFacts, error) {
			m, err := match.One(call, "member", a.Member, members)
			return pointsFacts{m.ID, m.Name, preview.Change[int]{Before: balances[m.ID], After: balances[m.ID] + a.Points}}, err
		},
		Preview: preview.Templates{"en": "Change the points of {Name}: {Balance}"},
		Execute: verb.InTx(func(_ context.Context, _ verb.Call, f pointsFacts) (verb.Outcome, error) {
			balances[f.Member] = f.Balance.After
			return verb.Outcome{Entity: nilwire.Entity{Type: "member", ID: f.Member}}, nil
		}),
		Verify: func(_ context.Context, _ verb.Call, f pointsFacts, _ verb.Outcome) (bool, error) {
			return balances[f.Member] == f.Balance.After, nil
		},
	})
	defer stop()

	p, _ := agent.Propose(context.Background(), nilwire.Propose{Verb: "crm.award_points", Args: nilwire.Args(pointsArgs{"zoe muller", -5})})
	fmt.Println(p.Refusal)
	p, _ = agent.Propose(context.Background(), nilwire.Propose{Verb: "crm.award_points", Args: nilwire.Args(pointsArgs{"zoe muller", 5})})
	fmt.Println(carryOut(agent, p).Result.Claim)
	// Output:
	// INVALID_ARGS: points must be at least 1, not -5
	// Requested by agent: Change the points of “Zoë Müller”: 40 → 45 → executed
	// success
}

func ExampleReverseBy() {
	ctx, tags := context.Background(), map[string]bool{}
	remove := verb.Write[struct{}, tag]{
		Name:    "crm.remove_tag",
		Preview: preview.Templates{"en": "Remove the tag {name}"},
		Execute: verb.InTx(func(_ context.Context, _ verb.Call, t tag) (verb.Outcome, error) {
			delete(tags, t.Name)
			return verb.Outcome{}, nil
		}),
	}
	agent, stop := start(verb.Write[tag, tag]{
		Name:    "crm.add_tag",
		Floor:   tier.Low,
		Resolve: func(_ context.Context, _ verb.Call, t tag) (tag, error) { return t, nil },
		Preview: preview.Templates{"en": "Add the tag {name}"},
		Execute: verb.InTx(func(_ context.Context, _ verb.Call, t tag) (verb.Outcome, error) {
			tags[t.Name] = true
			return verb.Outcome{Entity: nilwire.Entity{Type: "tag", ID: t.Name}}, nil
		}),
		Undo: verb.ReverseBy(remove, func(_ context.Context, _ verb.Call, done verb.Done[tag]) (tag, error) {
			if !tags[done.Outcome.Entity.ID] {
				return tag{}, verb.Precondition("", "the tag is already gone")
			}
			return done.Facts, nil
		}),
	})
	defer stop()

	p, _ := agent.Propose(ctx, nilwire.Propose{Verb: "crm.add_tag", Args: nilwire.Args(tag{"vip"})})
	status := carryOut(agent, p)
	p, _ = agent.Rollback(ctx, nilwire.Rollback{Token: status.Compensation.Token, Reason: nilwire.ReasonAgentRepair})
	carryOut(agent, p)
	// Output:
	// Requested by agent: Add the tag “vip” → executed
	// Requested by agent: Remove the tag “vip” → executed
}

func ExampleExternal() {
	sent := map[string]bool{} // the other service, by idempotency key
	send := func(_ context.Context, call verb.Call, _ tag) (verb.Outcome, error) {
		sent[call.Key] = true
		return verb.Outcome{}, nil
	}
	find := func(_ context.Context, call verb.Call, _ tag) (verb.Outcome, error) {
		if !sent[call.Key] {
			return verb.Outcome{}, verb.ErrNotFound
		}
		return verb.Outcome{}, nil
	}
	agent, stop := start(verb.Write[tag, tag]{
		Name:    "crm.greet",
		Floor:   tier.Medium,
		Resolve: func(_ context.Context, _ verb.Call, t tag) (tag, error) { return t, nil },
		Preview: preview.Templates{"en": "Greet everyone tagged {name}"},
		Execute: verb.External(send).Timeout(10*time.Second).LookUp(find, time.Hour),
	})
	defer stop()

	p, _ := agent.Propose(context.Background(), nilwire.Propose{Verb: "crm.greet", Args: nilwire.Args(tag{"vip"})})
	carryOut(agent, p)
	// Output: Requested by agent: Greet everyone tagged “vip” → executed
}

func ExampleDynamicWrite() {
	agent, stop := start(verb.DynamicWrite{
		Name:    "crm.merge",
		Floor:   tier.Low,
		Args:    json.RawMessage(`{"type": "object", "required": ["into"], "properties": {"into": {"type": "integer"}}}`),
		Facts:   preview.Shape{{Name: "into", Kind: preview.KindNumericID}},
		Resolve: func(_ context.Context, _ verb.Call, args json.RawMessage) (json.RawMessage, error) { return args, nil },
		Preview: preview.Templates{"en": "Merge the duplicates into record {into}"},
		Execute: verb.InTx(func(_ context.Context, _ verb.Call, facts json.RawMessage) (verb.Outcome, error) {
			fmt.Println("merging", string(facts))
			return verb.Outcome{}, nil
		}),
	})
	defer stop()

	p, _ := agent.Propose(context.Background(), nilwire.Propose{Verb: "crm.merge", Args: json.RawMessage(`{"into": 9007199254740995}`)})
	carryOut(agent, p)
	// Output:
	// merging {"into":9007199254740995}
	// Requested by agent: Merge the duplicates into record 9007199254740995 → executed
}

func ExampleRead() {
	type tagList struct {
		Tags []tag `json:"tags"`
	}
	agent, stop := start(verb.Read[struct{}, tagList]{
		Name: "crm.list_tags",
		Run:  func(context.Context, verb.Call, struct{}) (tagList, error) { return tagList{[]tag{{"vip"}}}, nil },
	})
	defer stop()

	answer, _ := agent.Query(context.Background(), nilwire.Query{Verb: "crm.list_tags"})
	fmt.Println(string(answer.Data))
	// Output: {"tags":[{"name":"vip"}]}
}
