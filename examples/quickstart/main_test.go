package main

import (
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/testdb"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
	"github.com/nilscript-go/nilscript/verb"
)

func Example() {
	main()
	// Output:
	// HIGH Requested by billing_bot: Record USD 1,250.50 against INV-7
	// pending_approval
	// executed
}

func TestPay_RecordsInvoiceOnce(t *testing.T) {
	for name, newDB := range map[string]func(testing.TB) testdb.DB{"sqlite": testdb.SQLite, "postgres": testdb.Postgres} {
		t.Run(name, func(t *testing.T) {
			s := newDB(t).Open(t)
			_, err := s.(interface{ DB() *sql.DB }).DB().ExecContext(t.Context(), createInvoices)
			require.NoError(t, err)
			e := systemtest.New(t, system.Config{Store: s, Verbs: []verb.Verb{pay}}).In("acme")
			agent := e.Grant(grant.Grant{Scopes: []string{"billing.*"}, Budgets: []grant.Budget{grant.Money(nilwire.MustMoney("20000", "USD"), grant.Day)}})

			const proposalCount = 8
			states := make(chan nilwire.State)
			var ids []string
			for range proposalCount {
				ids = append(ids, e.Do(agent, pay.Name, PayArgs{"INV-7"}).Proposal)
			}
			for _, id := range ids {
				go func() { states <- e.Approve(id).State }()
			}
			counts := map[nilwire.State]int{}
			for range proposalCount {
				counts[<-states]++
			}
			assert.Equal(t, map[nilwire.State]int{nilwire.StateExecuted: 1, nilwire.StateFailedTerminal: proposalCount - 1}, counts)
		})
	}
}
