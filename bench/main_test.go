package main

import (
	"net/http/httptest"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/verb"
)

// Each round checks its own effects and records, so this is a test of them too.
func TestEveryKindOfRowRuns(t *testing.T) {
	if os.Getenv(postgresVariable) == "" {
		t.Skip("set " + postgresVariable + " to a server's URL")
	}
	only := regexp.MustCompile(`refund/postgres/1$|refund/postgres/1/delay|slow|refund/sqlite|action/sqlite/1$|plan/postgres|external/postgres/1$|decision`)
	results, err := measureAll(t.Context(), pace{rounds: 1, each: 20 * time.Millisecond}, only)
	require.NoError(t, err)
	require.Len(t, results, 8)
}

func TestTheLoadGeneratorCountsOnlyExecutedActions(t *testing.T) {
	db, pay := new(database), payVerb(action)
	pay.Execute = verb.InTx(new(paymentsInMemory).insert)
	sys, err := startEngine(t.Context(), db, memstore.New(), pay)
	require.NoError(t, err)
	defer db.close()
	_, secret, err := sys.Owner(workspace, "bench").IssueCredential(t.Context(), agentID)
	require.NoError(t, err)
	server := httptest.NewServer(nilhttp.NewHandler(sys, nilhttp.Config{}))
	defer server.Close()

	load := func(token, args string) error {
		t.Setenv("NIL_TOKEN", token)
		r := remote{client: nilhttp.ClientConfig{URL: server.URL + "/"}, verb: pay.Name, args: args, callers: 2}
		_, err := r.measure(t.Context(), pace{rounds: 1, each: 100 * time.Millisecond})
		return err
	}
	require.NoError(t, load(string(secret), `{"invoice": "INV-{n}"}`))
	require.ErrorContains(t, load(string(secret), `{"bill": "{n}"}`), "INVALID_ARGS")
	require.ErrorContains(t, load("nil_sk_other", `{}`), "401")
}
