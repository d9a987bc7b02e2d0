package backend_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nilscript-go/nilscript/examples/shop/backend"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
)

func Example() {
	ctx := context.Background()
	shop, err := backend.Open(ctx, memstore.New()) // or a SQLite or PostgreSQL store
	check(err)
	defer shop.Close()
	check(shop.Seed(ctx, "ws_demo"))

	engine, err := system.New(shop.Config())
	check(err)
	defer engine.Close(ctx)
	check(engine.Owner("ws_demo", "setup").LoadGrant(ctx, grant.Grant{ID: "buyer", Audience: grant.Automation, Scopes: []string{"commerce.product"}}))

	answer, err := engine.Speaker("ws_demo", "buyer").Query(ctx, nilwire.Query{Verb: "commerce.product", Args: []byte(`{"sku": "mug-01"}`)})
	check(err)
	fmt.Println(string(answer.Data))
	// Output: {"id":"PR-2","sku":"MUG-01","name":"Ceramic Mug","stock":120}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
