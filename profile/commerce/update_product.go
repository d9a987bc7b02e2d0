package commerce

import (
	"cmp"
	"context"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// UpdateProduct binds commerce.update_product. It is HIGH, and cannot be undone.
type UpdateProduct struct {
	Products   profile.Lookup[Product]
	Categories profile.Lookup[Category]
	Execute    verb.Effect[ProductUpdate]
}

// UpdateProductArgs are the args of commerce.update_product.
type UpdateProductArgs struct {
	Product string `json:"product_id"`
	Updates struct {
		Name        *string          `json:"name"`
		Description *string          `json:"description"`
		Price       *nilwire.Decimal `json:"price"`
		SalePrice   *nilwire.Decimal `json:"sale_price"`
		Available   *bool            `json:"is_available"`
		Category    *string          `json:"category"`
	} `json:"updates"`
}

// A ProductUpdate is the facts of commerce.update_product. What is nil stays as it is.
type ProductUpdate struct {
	Product     profile.Ref                     `json:"product"`
	Name        *preview.Change[string]         `json:"name,omitzero"`
	Description *preview.Change[string]         `json:"description,omitzero"`
	Price       *preview.Change[nilwire.Money]  `json:"price,omitzero"`
	SalePrice   *preview.Change[*nilwire.Money] `json:"sale_price,omitzero"`
	Available   *preview.Change[bool]           `json:"is_available,omitzero"`
	Category    *preview.Change[*Category]      `json:"category,omitzero"`

	// Quantity is a new stock, which only the owner can add. Stock is the old one.
	Quantity *int64 `json:"quantity,omitzero"`
	Stock    *int64 `json:"stock,omitzero"`
}

// Apply returns a product as the update leaves it.
func (u ProductUpdate) Apply(p Product) Product {
	p.Name, p.Description = after(u.Name, p.Name), after(u.Description, p.Description)
	p.Price, p.SalePrice = after(u.Price, p.Price), *after(u.SalePrice, &p.SalePrice)
	p.Available, p.Category = after(u.Available, p.Available), *after(u.Category, &p.Category)
	p.Quantity = cmp.Or(u.Quantity, p.Quantity)
	return p
}

// Outcome reports that the product was updated.
func (u ProductUpdate) Outcome() verb.Outcome {
	return declare.Outcome("product", u.Product.ID, after(u.Name, u.Product.Name))
}

// Write returns the verb, for a backend to adjust.
func (b UpdateProduct) Write() (verb.Write[UpdateProductArgs, ProductUpdate], error) {
	updates := schema.Object(
		schema.Optional("name", schema.Text(), "Its new name."),
		schema.Optional("description", schema.Text(), "Its new description."),
		schema.Optional("price", schema.Positive(), "Its new price."),
		schema.Optional("sale_price", schema.Positive(), "Its new price while on sale."),
		schema.Optional("is_available", schema.Bool(), "Whether it can be bought."),
		schema.Optional("category", schema.Text(), "The id or full name of an existing category."),
	)
	updates.MinProperties = new(1)
	return verb.Write[UpdateProductArgs, ProductUpdate]{
		Name: "commerce.update_product", Version: "1.0.0", Skill: "product",
		Description: "Change a product's details or price. For its stock, use commerce.update_product_quantity.",
		Args:        schema.Args(productArg(), schema.Required("updates", updates, "Only what changes.")),
		Aliases:     map[string]string{"productId": "product_id"},
		Tier:        tier.High, ExplicitRequest: true, Notional: true,
		Resolve:    b.resolve,
		Preview:    preview.Templates{"en": updateEnglish, "ar": updateArabic},
		Modifiable: []string{"price", "quantity"},
		Modify:     b.modify,
		Execute:    b.Execute,
		Verify:     declare.Holds(b.Products.ByID, func(p Product, u ProductUpdate) bool { return declare.Same(p, u.Apply(p)) }),
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b UpdateProduct) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

const updateEnglish = "Change the product {product.name} ({product.id})" +
	"{name, optional, present {. Name: {name}} absent {}}" +
	"{price, optional, present {. Price: {price}} absent {}}" +
	"{sale_price, optional, present {. Sale price: {sale_price}} absent {}}" +
	"{is_available, optional, present {. Available: {is_available}} absent {}}" +
	"{category, optional, present {. Category: from {category.before, optional, present {{category.before.name}} absent {none}}" +
	" to {category.after, optional, present {{category.after.name}} absent {none}}} absent {}}" +
	"{quantity, optional, present {. Stock: {stock, optional, present {from {stock} } absent {}}to {quantity}} absent {}}" +
	"{description, optional, present {. Description: {description}} absent {}}"

const updateArabic = "تعديل المنتج {product.name} ({product.id})" +
	"{name, optional, present {. الاسم: {name}} absent {}}" +
	"{price, optional, present {. السعر: {price}} absent {}}" +
	"{sale_price, optional, present {. السعر المخفّض: {sale_price}} absent {}}" +
	"{is_available, optional, present {. متاح للبيع: {is_available}} absent {}}" +
	"{category, optional, present {. التصنيف: من {category.before, optional, present {{category.before.name}} absent {غير مصنّف}}" +
	" إلى {category.after, optional, present {{category.after.name}} absent {غير مصنّف}}} absent {}}" +
	"{quantity, optional, present {. المخزون: {stock, optional, present {من {stock} } absent {}}إلى {quantity}} absent {}}" +
	"{description, optional, present {. الوصف: {description}} absent {}}"

func (b UpdateProduct) resolve(ctx context.Context, call verb.Call, args UpdateProductArgs) (ProductUpdate, error) {
	p, err := b.Products.Find(ctx, call, "product_id", args.Product)
	if err != nil {
		return ProductUpdate{}, err
	}
	wanted := args.Updates
	u := ProductUpdate{
		Product: p.Ref(), Name: change(p.Name, wanted.Name),
		Description: change(p.Description, wanted.Description), Available: change(p.Available, wanted.Available),
	}
	if wanted.Category != nil {
		category, err := b.Categories.Find(ctx, call, "updates.category", *wanted.Category)
		if err != nil {
			return u, err
		}
		u.Category = &preview.Change[*Category]{Before: orNil(p.Category), After: &category}
	}
	if wanted.Name != nil {
		err = declare.Name("updates.name", *wanted.Name)
	}
	return u, cmp.Or(err, u.reprice(p, wanted.Price, wanted.SalePrice))
}

func (u *ProductUpdate) reprice(p Product, price, sale *nilwire.Decimal) error {
	field := "updates.price"
	switch {
	case sale != nil:
		field = "updates.sale_price"
	case price == nil:
		return nil
	}
	if len(p.Variants) > 0 {
		return perVariant(field)
	}
	prices := pricer{currency: p.Price.Currency()}
	u.Price = change(p.Price, orNil(prices.amount("updates.price", price)))
	if sale != nil {
		u.SalePrice = &preview.Change[*nilwire.Money]{Before: orNil(p.SalePrice), After: new(prices.amount(field, sale))}
	}
	p = u.Apply(p)
	return cmp.Or(prices.refusal, checkSale(field, p.Price, p.SalePrice))
}

func (b UpdateProduct) modify(ctx context.Context, call verb.Call, _, wanted ProductUpdate) (ProductUpdate, error) {
	p, err := b.Products.Find(ctx, call, "product_id", wanted.Product.ID)
	if err != nil {
		return wanted, err
	}
	if wanted.Quantity != nil {
		wanted.Stock = p.Quantity
	}
	return wanted, wanted.Apply(p).checkModified()
}

func change[T any](before T, wanted *T) *preview.Change[T] {
	if wanted == nil {
		return nil
	}
	return &preview.Change[T]{Before: before, After: *wanted}
}

func after[T any](c *preview.Change[T], unchanged T) T {
	if c == nil {
		return unchanged
	}
	return c.After
}

func orNil[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
