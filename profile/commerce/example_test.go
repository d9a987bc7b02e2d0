package commerce_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// A catalog stands for a backend's table of products: their names, by id.
type catalog map[string]string

func (c catalog) byID(_ context.Context, _ verb.Call, id string) (commerce.Product, error) {
	name, ok := c[id]
	if !ok {
		return commerce.Product{}, verb.ErrNotFound
	}
	return commerce.Product{ID: id, Listing: commerce.Listing{Name: name}}, nil
}

func (c catalog) search(context.Context, verb.Call, string) (all []match.Record, _ error) {
	for id, name := range c {
		all = append(all, match.Record{ID: id, Name: name})
	}
	return all, nil
}

func (c catalog) delete(_ context.Context, _ verb.Call, r commerce.ProductRemoval) (verb.Outcome, error) {
	delete(c, r.Product.ID)
	return r.Outcome(), nil
}

func Example() {
	products := catalog{"p1": "Ceramic Mug"}
	deleteProduct := commerce.DeleteProduct{
		Products: profile.Lookup[commerce.Product]{ByID: products.byID, Search: products.search},
		Execute:  verb.External(products.delete),
	}

	ctx := context.Background()
	engine, err := system.New(system.Config{Store: memstore.New(), Verbs: []verb.Verb{deleteProduct}})
	if err != nil {
		log.Panic(err)
	}
	defer engine.Close(ctx)
	err = engine.Owner("ws", "setup").LoadGrant(ctx, grant.Grant{
		ID: "agent", Audience: grant.Owner, Attended: true,
		Scopes: []string{"commerce.delete_product"}, Budgets: []grant.Budget{grant.Actions(10, grant.Day)},
	})
	if err != nil {
		log.Panic(err)
	}

	p, err := engine.Speaker("ws", "agent").Propose(ctx, nilwire.Propose{Verb: "commerce.delete_product", Args: []byte(`{"product_id": "ceramic mug"}`)})
	fmt.Println(p.Tier, p.Preview["en"], err)
	// Output: CRITICAL Requested by agent: Delete the product “Ceramic Mug” (p1) for good <nil>
}
