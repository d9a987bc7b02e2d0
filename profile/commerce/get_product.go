package commerce

import (
	"context"
	"errors"

	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/verb"
)

// GetProduct binds commerce.get_product, which is open to customers.
type GetProduct struct {
	Products profile.Lookup[Product]
}

// GetProductArgs are the args of commerce.get_product.
type GetProductArgs struct {
	Product string `json:"product_id"`
}

// Read returns the verb, for a backend to adjust.
func (b GetProduct) Read() (verb.Read[GetProductArgs, Product], error) {
	return verb.Read[GetProductArgs, Product]{
		Name: "commerce.get_product", Version: "1.0.0", Skill: "product",
		Description: "Read one product, with its price and stock.",
		Args:        schema.Args(productArg()),
		Audiences:   declare.Everyone(),
		Run: func(ctx context.Context, call verb.Call, args GetProductArgs) (Product, error) {
			return b.Products.Find(ctx, call, "product_id", args.Product)
		},
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b GetProduct) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Read, languages)
}

// GetProducts binds commerce.get_products, which is open to customers.
type GetProducts struct {
	Search  profile.Search
	List    profile.List
	Product profile.Get[Product]
}

// GetProductsArgs are the args of commerce.get_products.
type GetProductsArgs struct {
	Keyword string `json:"keyword"`
}

// A ProductList answers commerce.get_products.
type ProductList struct {
	verb.Coverage
	Products []Product `json:"products"`
}

// Read returns the verb, for a backend to adjust.
func (b GetProducts) Read() (verb.Read[GetProductsArgs, ProductList], error) {
	return verb.Read[GetProductsArgs, ProductList]{
		Name: "commerce.get_products", Version: "1.0.0", Skill: "product",
		Description: "List products. If the answer is partial, narrow it by keyword.",
		Args:        schema.Args(schema.Optional("keyword", schema.Text(), "Keep the products whose name or SKU has all of these words.")),
		Audiences:   declare.Everyone(),
		Run:         b.run,
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b GetProducts) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Read, languages)
}

func (b GetProducts) run(ctx context.Context, call verb.Call, args GetProductsArgs) (list ProductList, _ error) {
	refs, more, err := declare.Matching(ctx, call, b.List, b.Search, args.Keyword)
	if err != nil {
		return list, err
	}
	list.Partial = more
	for _, ref := range refs {
		switch product, err := b.Product(ctx, call, ref.ID); {
		case err == nil:
			list.Products = append(list.Products, product)
		case !errors.Is(err, verb.ErrNotFound): // it may have just been deleted
			return list, err
		}
	}
	return list, nil
}
