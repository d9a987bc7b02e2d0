package commerce

import (
	"context"
	"encoding/json"
	"math"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// UpdateProductQuantity binds commerce.update_product_quantity. It is MEDIUM,
// and cannot be undone. It runs only if the stock is still as previewed.
type UpdateProductQuantity struct {
	Products profile.Lookup[Product]
	Execute  verb.Effect[StockChange]
}

// UpdateProductQuantityArgs are the args of commerce.update_product_quantity.
type UpdateProductQuantityArgs struct {
	Product  string `json:"product_id"`
	Quantity int64  `json:"quantity"`
	Mode     string `json:"mode"`
}

// A StockChange is the facts of commerce.update_product_quantity.
type StockChange struct {
	Product  profile.Ref           `json:"product"`
	Quantity preview.Change[int64] `json:"quantity"`
}

// Outcome reports that the stock was set.
func (c StockChange) Outcome() verb.Outcome {
	outcome := declare.Outcome("product", c.Product.ID, c.Product.Name)
	outcome.Data = nilwire.Args(map[string]int64{"quantity": c.Quantity.After})
	outcome.Unchanged = c.Quantity.Before == c.Quantity.After
	return outcome
}

// Write returns the verb, for a backend to adjust.
func (b UpdateProductQuantity) Write() (verb.Write[UpdateProductQuantityArgs, StockChange], error) {
	mode := schema.OneOf("set", "increment", "decrement")
	mode.Default = json.RawMessage(`"set"`)
	return verb.Write[UpdateProductQuantityArgs, StockChange]{
		Name: "commerce.update_product_quantity", Version: "1.0.0", Skill: "product",
		Description: "Set, raise or lower a product's stock.",
		Args: schema.Args(
			productArg(),
			schema.Required("quantity", schema.CountFrom(0), "The new stock, or how much it changes by."),
			schema.Optional("mode", mode, "Which of those the quantity is."),
		),
		Tier: tier.Medium, ExplicitRequest: true,
		Resolve: b.resolve,
		Preview: preview.Templates{
			"en": "Change the stock of {product.name} ({product.id}): {quantity}",
			"ar": "تعديل مخزون المنتج {product.name} ({product.id}): {quantity}",
		},
		Modifiable: []string{"quantity"},
		Modify: func(_ context.Context, _ verb.Call, _, wanted StockChange) (StockChange, error) {
			return wanted, checkStock(wanted.Quantity.After)
		},
		Execute: b.Execute,
		Verify: declare.Holds(b.Products.ByID, func(p Product, c StockChange) bool {
			return p.Quantity != nil && *p.Quantity == c.Quantity.After
		}),
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b UpdateProductQuantity) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

func (b UpdateProductQuantity) resolve(ctx context.Context, call verb.Call, args UpdateProductQuantityArgs) (none StockChange, _ error) {
	product, err := b.Products.Find(ctx, call, "product_id", args.Product)
	switch {
	case err != nil:
		return none, err
	case len(product.Variants) > 0:
		return none, perVariant("product_id")
	case product.Quantity == nil:
		return none, verb.Precondition("product_id", "the stock of product %s is not counted", product.ID)
	}
	stock := preview.Change[int64]{Before: *product.Quantity, After: args.Quantity}
	switch args.Mode {
	case "increment":
		if stock.Before > math.MaxInt64-args.Quantity {
			return none, verb.Invalid("quantity", "quantity would take the stock past the limit of %d", int64(math.MaxInt64))
		}
		stock.After = stock.Before + args.Quantity
	case "decrement":
		if args.Quantity > stock.Before {
			return none, verb.Precondition("quantity", "quantity is %d, and product %s has only %d in stock", args.Quantity, product.ID, stock.Before)
		}
		stock.After = stock.Before - args.Quantity
	}
	return StockChange{Product: product.Ref(), Quantity: stock}, nil
}
