package main

import (
	"context"
	"database/sql"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/conformance"
	"github.com/nilscript-go/nilscript/conformance/checklist"
	"github.com/nilscript-go/nilscript/examples/erp/sqlstore"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/store/storetest"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func testDB(t testing.TB, path string) *sql.DB {
	db := must(openDB(path))
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func testApp(t *testing.T) (*app, system.Config) {
	a := must(newApp(t.Context(), testDB(t, filepath.Join(t.TempDir(), "erp.db"))))
	return a, must(a.engineConfig(t.Context()))
}

func TestTheVendorsStoreKeepsTheContract(t *testing.T) {
	storetest.Run(t, storetest.Harness{
		HostTable: `CREATE TABLE storetest_host (n INTEGER PRIMARY KEY)`,
		New: func(t testing.TB) storetest.Fixture {
			path := filepath.Join(t.TempDir(), "erp.db")
			open := func() store.Store { return must(sqlstore.New(t.Context(), testDB(t, path))) }
			return storetest.Fixture{Store: open(), Second: open, Reopen: open}
		},
	})
}

const invoice = `{"party": "P-1", "lines": [{"item": "I-1", "quantity": 2}, {"item": "I-2", "quantity": 1}], "fields": {"po_number": "77"}}`

func TestERPConformance(t *testing.T) {
	a, config := testApp(t)
	report := conformance.Run(t, conformance.Backend{
		Config: config,
		Seed:   func(ctx context.Context, id string) error { return a.addCompany(ctx, company{id, "KWD", "en", "UTC"}) },
		Records: conformance.Tables(a.db, map[string]string{
			"documents": `SELECT id, total AS booked, * FROM documents WHERE company = $1 AND NOT cancelled`,
		}),
		Samples: []conformance.Sample{
			{Verb: "erp.create_sales_invoice", Args: invoice, Ref: "party", Ambiguous: "Harbour", Hint: "total"},
			{Verb: "erp.create_quotation", Args: `{"party": "P-3", "lines": [{"item": "I-2", "quantity": 3}]}`, Ref: "party"},
		},
	})
	assert.Equal(t, []string{"PRV-2", "H-DAT-4", "H-OPS-1"}, report.With(checklist.NotExercised), "no verb alters a record, and the rest are an operator's")
}

func TestEachCompanysManagerApprovesOnlyItsOwnAgents(t *testing.T) {
	a, config := testApp(t)
	e := systemtest.New(t, config)
	require.NoError(t, a.mount(e.System))
	server := httptest.NewServer(a.mux)
	defer server.Close()

	approve := func(user, proposal string) int {
		browser := &http.Client{Jar: must(cookiejar.New(nil))}
		welcome, err := browser.Get(server.URL + must(a.loginPath(t.Context(), user)))
		require.NoError(t, err)
		defer welcome.Body.Close()
		answer, err := browser.PostForm(server.URL+"/approvals", url.Values{"do": {"approve"}, "id": {proposal}, "revision": {"1"}})
		require.NoError(t, err)
		defer answer.Body.Close()
		return answer.StatusCode
	}
	for _, c := range companies {
		require.NoError(t, a.addCompany(t.Context(), c))
	}
	for i, shown := range []string{"29.125 KWD", "JPY 29,125"} {
		c, other := companies[i], companies[1-i]
		agent := must(nilhttp.NewClient(nilhttp.ClientConfig{URL: server.URL, Credential: must(enrol(t.Context(), e.System, c))}))
		p := must(agent.Propose(t.Context(), nilwire.Propose{Verb: "erp.create_sales_invoice", Args: []byte(invoice)}))
		conformance.Previewed(t, p, c.Locale, shown, "Pallet", "Crate", "77")
		assert.Equal(t, nilwire.StatePendingApproval, must(agent.Commit(t.Context(), nilwire.Commit{Proposal: p.ID, Key: p.ID})).State)

		assert.Equal(t, http.StatusUnauthorized, approve(c.ID+".clerk", p.ID))
		assert.Equal(t, http.StatusNotFound, approve(other.ID+".manager", p.ID))
		assert.Equal(t, http.StatusOK, approve(c.ID+".manager", p.ID))
		assert.Equal(t, nilwire.ClaimSuccess, must(agent.Status(t.Context(), p.ID)).Result.Claim)
	}
}
