// Quickstart lets an agent record a payment, once the owner has approved it.
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3/driver"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store/sqlite"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

type PayArgs struct { // what the agent says: hints
	Invoice string `json:"invoice"`
}

type PayFacts struct { // what the records say
	Invoice string `nil:"id"`
	Amount  nilwire.Money
}

var pay = verb.Write[PayArgs, PayFacts]{
	Name:  "billing.record_payment",
	Floor: tier.High, // waits for the owner
	Resolve: func(ctx context.Context, call verb.Call, a PayArgs) (PayFacts, error) {
		var cents int64
		err := call.DB.QueryRowContext(ctx, `SELECT cents FROM invoices WHERE tenant = $1 AND id = $2 AND NOT paid`,
			call.Workspace, a.Invoice).Scan(&cents)
		if errors.Is(err, sql.ErrNoRows) {
			return PayFacts{}, verb.Unresolved("invoice", "no unpaid invoice has that id")
		}
		amount, amountErr := nilwire.MinorUnits(cents, "USD")
		return PayFacts{a.Invoice, amount}, errors.Join(err, amountErr)
	},
	Preview:  preview.Templates{"en": "Record {Amount} against {Invoice}"},
	Exposure: func(f PayFacts) nilwire.Money { return f.Amount },
	Execute: verb.InTx(func(ctx context.Context, call verb.Call, f PayFacts) (verb.Outcome, error) {
		_, err := call.DB.ExecContext(ctx, `UPDATE invoices SET paid = true WHERE tenant = $1 AND id = $2`, call.Workspace, f.Invoice)
		return verb.Outcome{}, err // Resolve has just run again, in this transaction
	}),
}

func recordPayment(ctx context.Context, db *sql.DB) {
	records := must(sqlite.New(ctx, db, sqlite.Config{})) // or postgres.New: the database that has your invoices
	defer records.Close()
	sys := must(system.New(system.Config{Store: records, Verbs: []verb.Verb{pay}}))
	defer sys.Close(ctx)

	owner, agent := sys.Owner("acme", "console"), sys.Speaker("acme", "billing_bot")
	check(owner.LoadGrant(ctx, grant.Grant{
		ID: "billing_bot", Audience: grant.Automation, Scopes: []string{"billing.*"},
		Budgets: []grant.Budget{grant.Money(nilwire.MustMoney("5000", "USD"), grant.Day)},
	}))

	p := must(agent.Propose(ctx, nilwire.Propose{Verb: pay.Name, Args: nilwire.Args(PayArgs{"INV-7"})}))
	fmt.Println(p.Tier, p.Preview["en"])
	fmt.Println(must(agent.Commit(ctx, nilwire.Commit{Proposal: p.ID, Key: "turn-17-a"})).State)
	fmt.Println(must(owner.Decide(ctx, nilwire.Decide{Proposal: p.ID, Approved: true})).State)
}

const createInvoices = `CREATE TABLE invoices (tenant TEXT, id TEXT, cents BIGINT NOT NULL, paid BOOLEAN NOT NULL, PRIMARY KEY (tenant, id));
	INSERT INTO invoices VALUES ('acme', 'INV-7', 125050, false)`

func main() {
	ctx, directory := context.Background(), must(os.MkdirTemp("", "quickstart"))
	defer os.RemoveAll(directory)
	db := must(driver.Open(filepath.Join(directory, "billing.db")))
	defer db.Close()
	must(db.ExecContext(ctx, createInvoices))
	recordPayment(ctx, db)
}

func must[T any](value T, err error) T { check(err); return value }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
