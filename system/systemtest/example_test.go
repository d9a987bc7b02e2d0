package systemtest_test

import (
	"testing"
	"time"

	"github.com/nilscript-go/nilscript/conformance"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/verb"
)

func ExampleNew() {
	// In a test file, this is a Test function.
	_ = func(t *testing.T) {
		e := systemtest.New(t, system.Config{Verbs: []verb.Verb{closeAccount}})
		agent := e.Grant(grant.Grant{Scopes: []string{"bank.*"}, Budgets: []grant.Budget{grant.Actions(5, grant.Day)}})

		p := e.Propose(agent, "bank.close_account", `{"id": "A-1"}`)
		conformance.Previewed(t, p, "en", "Close account A-1")
		e.Advance(25 * time.Hour)
		conformance.Refused(t, e.Commit(agent, p), nilwire.CodeExpired)
	}
}
