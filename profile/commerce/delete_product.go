package commerce

import (
	"context"

	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// DeleteProduct binds commerce.delete_product. It is CRITICAL and never below
// HIGH, a grant must give it by name, and it cannot be undone.
type DeleteProduct struct {
	Products profile.Lookup[Product]
	Execute  verb.Effect[ProductRemoval]
}

// DeleteProductArgs are the args of commerce.delete_product.
type DeleteProductArgs struct {
	Product string `json:"product_id"`
	Reason  string `json:"reason"`
}

// A ProductRemoval is the facts of commerce.delete_product.
type ProductRemoval struct {
	Product profile.Ref `json:"product"`
	SKU     string      `json:"sku,omitempty" nil:"id"`
	Reason  string      `json:"reason,omitempty"`
}

// Outcome reports that the product was deleted.
func (r ProductRemoval) Outcome() verb.Outcome {
	return declare.Outcome("product", r.Product.ID, r.Product.Name)
}

// Write returns the verb, for a backend to adjust.
func (b DeleteProduct) Write() (verb.Write[DeleteProductArgs, ProductRemoval], error) {
	w := productRemoval(b.Products.ByID, b.Execute)
	w.Resolve = b.resolve
	return w, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b DeleteProduct) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

// productRemoval is all of the verb but its Resolve, since it is an undo too.
func productRemoval(product profile.Get[Product], execute verb.Effect[ProductRemoval]) verb.Write[DeleteProductArgs, ProductRemoval] {
	return verb.Write[DeleteProductArgs, ProductRemoval]{
		Name: "commerce.delete_product", Version: "1.0.0", Skill: "product",
		Description: "Delete a product for good.",
		Args:        schema.Args(productArg(), schema.Optional("reason", schema.Text(), "Why, for the owner and the audit trail.")),
		Floor:       tier.High, Tier: tier.Critical, Destructive: true, ExplicitRequest: true,
		Preview: preview.Templates{
			"en": "Delete the product {product.name} ({product.id}{sku, optional, present {, SKU {sku}} absent {}}) for good" + reasonEnglish,
			"ar": "حذف المنتج {product.name} ({product.id}{sku, optional, present {، ورمزه {sku}} absent {}}) نهائيًا" + reasonArabic,
		},
		Execute: execute,
		Verify:  declare.Gone(product, func(r ProductRemoval) string { return r.Product.ID }),
	}
}

const (
	reasonEnglish = "{reason, optional, present {. Reason given: {reason}} absent {}}"
	reasonArabic  = "{reason, optional, present {. السبب المذكور: {reason}} absent {}}"
)

func (b DeleteProduct) resolve(ctx context.Context, call verb.Call, args DeleteProductArgs) (ProductRemoval, error) {
	product, err := b.Products.Find(ctx, call, "product_id", args.Product)
	return ProductRemoval{Product: product.Ref(), SKU: product.SKU, Reason: args.Reason}, err
}
