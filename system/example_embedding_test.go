package system_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/nilscript-go/nilscript/bind/nilhttp"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store/sqlite"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// A verb writes the backend's own table in the effect's transaction, for an agent on HTTP.
func Example_onYourOwnTables() {
	ctx := context.Background()
	exitOnError := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	dir, err := os.MkdirTemp("", "hotel")
	exitOnError(err)
	defer os.RemoveAll(dir)
	db, err := sqlite.Open(ctx, filepath.Join(dir, "hotel.db"), sqlite.Config{})
	exitOnError(err)
	defer db.Close()
	_, err = db.DB().ExecContext(ctx, `CREATE TABLE rooms (hotel, number, guest); INSERT INTO rooms VALUES ('north', 12, 'Amal')`)
	exitOnError(err)

	type roomArgs struct {
		Room int `json:"room"`
	}
	type stay struct {
		Room  int `nil:"id"`
		Guest string
	}
	checkOut := verb.Write[roomArgs, stay]{
		Name:  "hotel.check_out",
		Floor: tier.Medium,
		Resolve: func(ctx context.Context, call verb.Call, a roomArgs) (s stay, err error) {
			err = call.DB.QueryRowContext(ctx, `SELECT number, guest FROM rooms WHERE hotel = ? AND number = ? AND guest IS NOT NULL`,
				call.Workspace, a.Room).Scan(&s.Room, &s.Guest)
			if errors.Is(err, sql.ErrNoRows) {
				return s, verb.Unresolved("room", "no occupied room has that number")
			}
			return s, err
		},
		Preview: preview.Templates{"en": "Check {Guest} out of room {Room}"},
		Execute: verb.InTx(func(ctx context.Context, call verb.Call, s stay) (verb.Outcome, error) {
			_, err := call.DB.ExecContext(ctx, `UPDATE rooms SET guest = NULL WHERE hotel = ? AND number = ?`, call.Workspace, s.Room)
			return verb.Outcome{Entity: nilwire.Entity{Type: "room", ID: fmt.Sprint(s.Room)}}, err
		}),
	}
	sys, err := system.New(system.Config{Store: db, Verbs: []verb.Verb{checkOut}})
	exitOnError(err)
	defer sys.Close(ctx)
	server := httptest.NewServer(nilhttp.NewHandler(sys, nilhttp.Config{}))
	defer server.Close()

	owner := sys.Owner("north", "setup")
	exitOnError(owner.LoadGrant(ctx, grant.Grant{
		ID: "desk", Audience: grant.Automation, Scopes: []string{"hotel.*"}, Budgets: []grant.Budget{grant.Actions(50, grant.Day)},
	}))
	_, secret, err := owner.IssueCredential(ctx, "desk")
	exitOnError(err)

	agent, err := nilhttp.NewClient(nilhttp.ClientConfig{URL: server.URL, Credential: secret})
	exitOnError(err)
	request := nilwire.Propose{Verb: "hotel.check_out", Args: nilwire.Args(roomArgs{12})}
	p, _ := agent.Propose(ctx, request)
	status, _ := agent.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: p.ID})
	fmt.Println(p.Preview["en"], "→", status.State)
	p, _ = agent.Propose(ctx, request)
	fmt.Println(p.Refusal)
	// Output:
	// Requested by desk: Check “Amal” out of room 12 → executed
	// UNRESOLVED: no occupied room has that number
}
