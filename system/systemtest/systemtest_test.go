package systemtest_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nilscript-go/nilscript/conformance"
	"github.com/nilscript-go/nilscript/dsl/run"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

type account struct {
	ID string `json:"id" nil:"id"`
}

var closeAccount = verb.Write[account, account]{
	Name:    "bank.close_account",
	Floor:   tier.Critical,
	Resolve: func(_ context.Context, _ verb.Call, a account) (account, error) { return a, nil },
	Preview: preview.Templates{"en": "Close account {id}"},
	Execute: verb.InTx(func(context.Context, verb.Call, account) (verb.Outcome, error) { return verb.Outcome{}, nil }),
}

func checkExecutesAfterCooling(t testing.TB) {
	e := systemtest.New(t, system.Config{Verbs: []verb.Verb{closeAccount}})
	agent := e.Grant(grant.Grant{Scopes: []string{"bank.*"}, Budgets: []grant.Budget{grant.Actions(5, grant.Day)}})

	id := e.Do(agent, "bank.close_account", account{ID: "A-1"}).Proposal
	e.Approve(id)
	e.Advance(299 * time.Second)
	assert.Equal(t, nilwire.StateApproved, e.State(id))
	e.Advance(time.Second)
	assert.Equal(t, nilwire.StateExecuted, e.State(id))
}

func TestAdvance_EndsCooling(t *testing.T) { checkExecutesAfterCooling(t) }

func TestNew_ClockStartsAtConfigNow(t *testing.T) {
	endOfJanuary := time.Date(2030, time.January, 31, 23, 0, 0, 0, time.UTC)
	e := systemtest.New(t, system.Config{Verbs: []verb.Verb{closeAccount}, Now: func() time.Time { return endOfJanuary }})
	agent := e.Grant(grant.Grant{Scopes: []string{"bank.*"}, Budgets: []grant.Budget{grant.Actions(1, grant.Month)}})

	assert.Nil(t, e.Do(agent, "bank.close_account", `{"id": "A-1"}`).Refusal)
	conformance.Refused(t, e.Do(agent, "bank.close_account", `{"id": "A-2"}`), nilwire.CodeBudgetExhausted)
	e.Advance(time.Hour)
	assert.Nil(t, e.Do(agent, "bank.close_account", `{"id": "A-2"}`).Refusal, "the monthly budget resets in February")
}

func TestIn_ScopesModifyQueryAndRollback(t *testing.T) {
	var closed account
	closeVerb := closeAccount
	closeVerb.Floor, closeVerb.Modifiable = tier.High, []string{"id"}
	closeVerb.Modify = func(_ context.Context, _ verb.Call, _, requested account) (account, error) { return requested, nil }
	closeVerb.Execute = verb.InTx(func(_ context.Context, call verb.Call, a account) (verb.Outcome, error) {
		closed.ID = call.Workspace + "/" + a.ID
		return verb.Outcome{}, nil
	})
	closeVerb.Undo = verb.ReverseBy(closeAccount, func(_ context.Context, _ verb.Call, done verb.Done[account]) (account, error) {
		return done.Facts, nil
	}).At(tier.Low)
	lastClosedVerb := verb.Read[struct{}, account]{Name: "bank.last", Run: func(context.Context, verb.Call, struct{}) (account, error) { return closed, nil }}
	e := systemtest.New(t, system.Config{Verbs: []verb.Verb{closeVerb, lastClosedVerb}}).In("north")
	agent := e.Grant(grant.Grant{Scopes: []string{"bank.*"}, Budgets: []grant.Budget{grant.Actions(5, grant.Day)}})

	id := e.Do(agent, "bank.close_account", account{"A-1"}).Proposal
	assert.Equal(t, nilwire.StateExecuted, e.Modify(id, account{"A-2"}).State)
	assert.JSONEq(t, `{"id": "north/A-2"}`, string(e.Query(agent, "bank.last", nil).Data))
	assert.Equal(t, nilwire.StateExecuted, e.Commit(agent, e.Rollback(agent, id)).State)
}

const closeTomorrowPlan = `{"wosool": "0.1", "workspace": "ws_test", "locale": "en", "entry": "step_1", "pipeline": [
	{"id": "step_1", "type": "wait", "seconds": 86400, "next": "step_2"},
	{"id": "step_2", "type": "action", "skill": "bank", "verb": "bank.close_account", "args": {"id": "$.input.account"}}]}`

func TestStartPlan_UsesEngineClock(t *testing.T) {
	e := systemtest.New(t, system.Config{Verbs: []verb.Verb{closeAccount}})
	agent := e.Grant(grant.Grant{Scopes: []string{"bank.*"}, Budgets: []grant.Budget{grant.Actions(5, grant.Day)}})

	id := e.StartPlan(agent, closeTomorrowPlan, `{"account": "A-1"}`)
	e.Advance(24 * time.Hour)
	e.Approve(e.Report(id).Waiting[0].Proposal)
	assert.Equal(t, run.Waiting, e.Report(id).Status)
	e.Advance(5 * time.Minute)
	assert.Equal(t, run.Completed, e.Report(id).Status)
}

func BenchmarkEngine_CriticalAction(b *testing.B) {
	for b.Loop() {
		checkExecutesAfterCooling(b)
	}
}
