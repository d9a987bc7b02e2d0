package main

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/examples/shop/backend"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store/sqlite"
	"github.com/nilscript-go/nilscript/system"
)

func TestMain(m *testing.M) {
	// Or the race detector would hold each command that succeeds for a second.
	_ = os.Setenv("GORACE", strings.TrimSpace("atexit_sleep_ms=0 "+os.Getenv("GORACE")))
	testscript.Main(m, map[string]func(){"nilscript": main})
}

// A shop is the example backend, served on loopback for one script.
type shop struct {
	owner   *system.Owner
	watched chan string // each proposal that the command begins to wait for
}

type shopKey struct{}

func TestScripts(t *testing.T) {
	plans, err := filepath.Abs("../../examples/shop/plans")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PLANS", plans)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("XDG_CONFIG_HOME", filepath.Join(env.WorkDir, "config"))
			return openShop(t.Context(), env)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "parked": parked, "decide": decide, "executed": executed,
			"capture": capture, "replace": replace, "mcpaction": mcpAction, "resave": resave,
		},
	})
}

func openShop(ctx context.Context, env *testscript.Env) error {
	db, err := sqlite.Open(ctx, filepath.Join(env.WorkDir, "shop.db"), sqlite.Config{})
	if err != nil {
		return err
	}
	env.Defer(func() { _ = db.Close() })
	records, err := backend.Open(ctx, db)
	if err != nil {
		return err
	}
	env.Defer(func() { _ = records.Close() })
	config := records.Config()
	config.Logger = slog.New(slog.DiscardHandler)
	sys, err := system.New(config)
	if err != nil {
		return err
	}
	env.Defer(func() { _ = sys.Close(ctx) })

	s := shop{sys.Owner("ws_demo", "test"), make(chan string, 16)}
	if err := records.Seed(ctx, "ws_demo"); err != nil {
		return err
	}
	if err := s.owner.LoadGrant(ctx, grant.Grant{
		ID: "g", Workspace: "ws_demo", Audience: grant.Owner, Attended: true, Scopes: []string{"commerce.*", "services.*"},
		AutoCompensate: []string{"services.create_client"},
		Budgets:        []grant.Budget{grant.Actions(100, grant.Day), grant.Money(nilwire.MustMoney("50000", "SAR"), grant.Day)},
	}); err != nil {
		return err
	}
	_, credential, err := s.owner.IssueCredential(ctx, "g")

	handler := nilhttp.NewHandler(sys, nilhttp.Config{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("from") == string(nilwire.StatePendingApproval) {
			s.watched <- filepath.Base(r.URL.Path)
		}
		handler.ServeHTTP(w, r)
	}))
	env.Defer(server.Close)
	env.Setenv("URL", server.URL)
	env.Setenv("NIL_TOKEN", string(credential))
	env.Values[shopKey{}] = s
	return err
}

// exits runs the command, and wants an exit status: exits 2 ARGS...
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := "exit status 0"
	if err := ts.Exec("nilscript", args[1:]...); err != nil {
		status = err.Error()
	}
	if status != "exit status "+args[0] {
		ts.Fatalf("got %s", status)
	}
}

// parked waits until a command in the background is waiting for a proposal, and sets PROPOSAL.
func parked(ts *testscript.TestScript, _ bool, _ []string) {
	s := ts.Value(shopKey{}).(shop)
	for id := range s.watched {
		p, err := s.owner.Proposal(context.Background(), id)
		if ts.Check(err); p.State == nilwire.StatePendingApproval { // a resumed run may first watch one that is decided
			ts.Setenv("PROPOSAL", id)
			return
		}
	}
}

// decide answers PROPOSAL as the owner: decide yes|no
func decide(ts *testscript.TestScript, _ bool, args []string) {
	_, err := ts.Value(shopKey{}).(shop).owner.Decide(context.Background(), nilwire.Decide{Proposal: ts.Getenv("PROPOSAL"), Approved: args[0] == "yes"})
	ts.Check(err)
}

// executed wants the shop to have had so many effects: executed 2
func executed(ts *testscript.TestScript, _ bool, args []string) {
	history, err := ts.Value(shopKey{}).(shop).owner.History(context.Background(), system.Page{})
	ts.Check(err)
	count := 0
	for _, p := range history.Items {
		if p.State == nilwire.StateExecuted {
			count++
		}
	}
	if strconv.Itoa(count) != args[0] {
		ts.Fatalf("the shop has had %d effects", count)
	}
}
