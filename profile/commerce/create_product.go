package commerce

import (
	"context"
	"fmt"

	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// CreateProduct binds commerce.create_product. It is HIGH, and for 30 days
// REVERSIBLE at MEDIUM while the product is unchanged and unused.
type CreateProduct struct {
	// Currency returns the ISO 4217 code of the workspace's prices.
	Currency   func(ctx context.Context, call verb.Call) (string, error)
	Categories profile.Lookup[Category]

	// SKUTaken says whether a product or a variant already has a stock code.
	SKUTaken profile.Get[bool]

	Execute verb.Effect[Listing]
	Product profile.Get[Product]

	// InUse says whether other records refer to a product. Delete is the undo.
	InUse  profile.Get[bool]
	Delete verb.Effect[ProductRemoval]
}

// Write returns the verb, for a backend to adjust.
func (b CreateProduct) Write() (verb.Write[CreateProductArgs, Listing], error) {
	return verb.Write[CreateProductArgs, Listing]{
		Name: "commerce.create_product", Version: "1.2.0", Skill: "product",
		Description: "Add a product to the catalog, with one price or with variants.",
		Args:        createProductSchema(),
		Aliases:     map[string]string{"amount": "price", "list_price": "price"},
		Tier:        tier.High, ExplicitRequest: true, Notional: true,
		Resolve:    b.resolve,
		Preview:    preview.Templates{"en": listingEnglish, "ar": listingArabic},
		Modifiable: []string{"price", "quantity"},
		Modify: func(_ context.Context, _ verb.Call, _, wanted Listing) (Listing, error) {
			return wanted, wanted.checkModified()
		},
		Execute: b.Execute,
		Verify:  declare.Holds(b.Product, isAsListed),
		Undo:    verb.ReverseBy(productRemoval(b.Product, b.Delete), b.resolveRemoval).At(tier.Medium).Within(undoWindow),
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b CreateProduct) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

const listingEnglish = "Add the product {name}" +
	"{price, optional, present { at {price}} absent {}}" +
	"{sale_price, optional, present {, on sale at {sale_price}} absent {}}" +
	"{sku, optional, present {, SKU {sku}} absent {}}" +
	"{quantity, optional, present {, with {quantity} in stock} absent {}}" +
	"{category, optional, present {, in the category {category.name}} absent {}}" +
	"{description, optional, present {, described as {description}} absent {}}" +
	"{images, optional, present {. Images: {images}} absent {}}" +
	"{options, optional, present {. Options: {options, list, each {{name}, shown as " +
	"{display_type, select, text {text} color {colors} image {images}} ({values, list, each {{name}" +
	"{price, optional, present { at {price}} absent {}}" +
	"{quantity, optional, present {, {quantity} in stock} absent {}}" +
	"{color_code, optional, present {, color {color_code}} absent {}}} empty {no choices}})} empty {none}}} absent {}}" +
	"{variants, optional, present {. Variants: {variants, list, each {one at {price}" +
	"{sale_price, optional, present {, on sale at {sale_price}} absent {}}" +
	"{sku, optional, present {, SKU {sku}} absent {}}, with {quantity} in stock" +
	"{option_values, optional, present { ({option_values, list, each {{name}: {value}} empty {plain}})} absent {}}} empty {none}}} absent {}}"

const listingArabic = "إضافة المنتج {name}" +
	"{price, optional, present { بسعر {price}} absent {}}" +
	"{sale_price, optional, present {، وسعره المخفّض {sale_price}} absent {}}" +
	"{sku, optional, present {، ورمزه {sku}} absent {}}" +
	"{quantity, optional, present {، ومخزونه {quantity}} absent {}}" +
	"{category, optional, present {، ضمن التصنيف {category.name}} absent {}}" +
	"{description, optional, present {، ووصفه {description}} absent {}}" +
	"{images, optional, present {. الصور: {images}} absent {}}" +
	"{options, optional, present {. الخيارات: {options, list, each {{name} ويُعرض " +
	"{display_type, select, text {نصًا} color {ألوانًا} image {صورًا}} ({values, list, each {{name}" +
	"{price, optional, present { بسعر {price}} absent {}}" +
	"{quantity, optional, present {، ومخزونه {quantity}} absent {}}" +
	"{color_code, optional, present {، ولونه {color_code}} absent {}}} empty {بلا قيم}})} empty {لا يوجد}}} absent {}}" +
	"{variants, optional, present {. الأصناف: {variants, list, each {صنف بسعر {price}" +
	"{sale_price, optional, present {، وسعره المخفّض {sale_price}} absent {}}" +
	"{sku, optional, present {، ورمزه {sku}} absent {}}، ومخزونه {quantity}" +
	"{option_values, optional, present { ({option_values, list, each {{name}: {value}} empty {بلا خصائص}})} absent {}}} empty {لا يوجد}}} absent {}}"

func (b CreateProduct) resolve(ctx context.Context, call verb.Call, args CreateProductArgs) (Listing, error) {
	currency, err := b.Currency(ctx, call)
	if err != nil {
		return Listing{}, err
	}
	listing, err := args.listing(currency)
	if err == nil && args.Category != nil {
		listing.Category, err = b.Categories.Find(ctx, call, "category", *args.Category)
	}
	if err != nil {
		return Listing{}, err
	}
	return listing, b.checkSKUs(ctx, call, listing)
}

// checkSKUs refuses a stock code that would no longer name one thing.
func (b CreateProduct) checkSKUs(ctx context.Context, call verb.Call, l Listing) error {
	seen := map[string]bool{}
	check := func(field, sku string) error {
		if sku == "" {
			return nil
		}
		if err := declare.Name(field, sku); err != nil {
			return err
		}
		switch taken, err := b.SKUTaken(ctx, call, sku); {
		case err != nil:
			return err
		case taken || seen[match.Fold(sku)]:
			return verb.Precondition(field, "the SKU %.64q is taken; choose another", sku)
		}
		seen[match.Fold(sku)] = true
		return nil
	}
	for i, v := range l.Variants {
		if err := check(fmt.Sprintf("variants[%d].sku", i), v.SKU); err != nil {
			return err
		}
	}
	return check("sku", l.SKU)
}

func isAsListed(p Product, listed Listing) bool { return declare.Same(p.Listing, listed) }

func (b CreateProduct) resolveRemoval(ctx context.Context, call verb.Call, done verb.Done[Listing]) (ProductRemoval, error) {
	product, err := declare.Removable(ctx, call, "product", b.Product, b.InUse, isAsListed, done)
	return ProductRemoval{Product: product.Ref(), SKU: product.SKU}, err
}
