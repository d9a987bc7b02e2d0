// Ilang runs a chain on a folder, with SEND bound to a service of the host's own.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/nilscript-go/nilscript/dsl/ilang"
	"github.com/nilscript-go/nilscript/dsl/ilang/local"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
)

var addresses = map[string]string{"finance": "finance@example.com"}

// send binds [SEND:@MAIL|dst=TEAM]. The chain names a team; the address in the
// preview comes from the host's own records.
var send = ilang.Effect{
	Verb: "SEND", Entity: "@MAIL", Takes: ilang.Content,
	Plan: func(_ context.Context, r ilang.Request) (ilang.Plan, error) {
		if address, ok := addresses[r.Path]; ok {
			return ilang.Plan{Destination: address}, nil
		}
		return ilang.Plan{}, ilang.Errorf(ilang.EntityNotFound, "there is no team %q", r.Path)
	},
	Apply: func(_ context.Context, r ilang.Request, p ilang.Plan) (ilang.Receipt, error) {
		fmt.Println("To:", p.Destination) // a real one would call a mail service, with r.Key as its idempotency key
		return ilang.Receipt{}, r.Content.Write(os.Stdout)
	},
}

func main() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "ilang"))
	defer os.RemoveAll(dir)
	root := filepath.Join(dir, "root")
	check(os.Mkdir(root, 0o700))
	check(os.WriteFile(filepath.Join(root, "orders.csv"), []byte("id,total\n1,40.00\n2,1250.50\n"), 0o600))

	host := must(local.Open(local.Config{Root: root, State: filepath.Join(dir, "state")}))
	defer host.Close()
	host.Effects = append(host.Effects, send)
	sys := must(system.New(system.Config{Store: memstore.New(), Verbs: must(host.Verbs())}))
	defer sys.Close(ctx)

	owner := sys.Owner("acme", "console")
	check(owner.LoadGrant(ctx, grant.Grant{
		ID: "reporter", Audience: grant.Automation, Scopes: []string{"ilang.*"},
		Resources: []string{"file/*.csv", "mail/finance"},
		Budgets:   []grant.Budget{grant.Actions(10, grant.Day)},
	}))
	runner := ilang.Runner{
		Host: &host.Host, Speaker: sys.Speaker("acme", "reporter"), Output: os.Stdout,
		Parked: func(ctx context.Context, p nilwire.Proposal) error { // stands in for a person on the approval page
			fmt.Println(p.Tier, p.Preview["en"])
			_, err := owner.Decide(ctx, nilwire.Decide{Proposal: p.ID, Approved: true})
			return err
		},
	}

	for _, text := range []string{
		`[READ:@LOCAL|path=orders.csv]=>[φ|whr=total>1000]=>[SEND:@MAIL|dst=finance]`,
		`[READ:@LOCAL|path=orders.csv]=>[SEND:@MAIL|dst=press]`,
		`[READ:@LOCAL|path=orders.csv]=>[XLAT|lng=ar]`,
	} {
		if _, err := runner.Run(ctx, must(ilang.Parse([]byte(text)))...); err != nil {
			fmt.Println(err)
		}
	}
}

func must[T any](value T, err error) T { check(err); return value }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
