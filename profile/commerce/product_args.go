package commerce

import (
	"cmp"
	"encoding/json"
	"fmt"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
)

// CreateProductArgs are the args of commerce.create_product. Prices are in the
// workspace's currency.
type CreateProductArgs struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Category    *string  `json:"category"`
	Images      []string `json:"images"`

	OfferArgs
	Options []struct {
		Name    string `json:"name"`
		Display string `json:"display_type"`
		Values  []struct {
			Name     string           `json:"name"`
			Price    *nilwire.Decimal `json:"price"`
			Quantity *int64           `json:"quantity"`
			Color    string           `json:"color_code"`
		} `json:"values"`
	} `json:"options"`

	Variants []struct {
		OfferArgs
		Traits []Trait `json:"option_values"`
	} `json:"variants"`
}

// OfferArgs are the args that a product and a variant have in common.
type OfferArgs struct {
	SKU       string           `json:"sku"`
	Price     *nilwire.Decimal `json:"price"`
	SalePrice *nilwire.Decimal `json:"sale_price"`
	Quantity  int64            `json:"quantity"`
}

func createProductSchema() json.RawMessage {
	option := schema.Object(
		schema.Required("name", schema.Text(), "What is chosen, such as the size."),
		schema.Required("display_type", schema.OneOf("text", "color", "image"), "How the choices are shown."),
		schema.Required("values", schema.List(schema.Object(
			schema.Required("name", schema.Text(), "One choice."),
			schema.Optional("price", schema.Number(), "The price that goes with it."),
			schema.Optional("quantity", schema.CountFrom(0), "How many of it are in stock."),
			schema.Optional("color_code", schema.Text(), "Its color."),
		)), "The choices."),
	)
	variants := schema.List(schema.Object(
		schema.Required("price", schema.Positive(), "The variant's price."),
		schema.Optional("sale_price", schema.Positive(), "Its price while on sale."),
		schema.Optional("sku", schema.Text(), "Its stock code."),
		schema.Optional("quantity", schema.CountFrom(0), "How many are in stock; 0 if left out."),
		schema.Optional("option_values", schema.List(schema.Object(
			schema.Required("name", schema.Text(), "What varies, such as the size."),
			schema.Required("value", schema.Text(), "What this variant has."),
		)), "What tells it from the other variants."),
	))
	variants.MinItems = new(1)

	args := schema.Object(
		schema.Required("name", schema.TextOfAtLeast(1), "The product's name."),
		schema.Optional("description", schema.Text(), "What buyers read about it."),
		schema.Optional("category", schema.Text(), "The id or full name of an existing category."),
		schema.Optional("images", schema.List(schema.Format("uri")), "Addresses of its pictures."),
		schema.Optional("price", schema.Positive(), "Its price, in the store's currency. Send this or variants."),
		schema.Optional("sale_price", schema.Positive(), "Its price while on sale."),
		schema.Optional("sku", schema.Text(), "Its stock code."),
		schema.Optional("quantity", schema.CountFrom(0), "How many are in stock; 0 if left out."),
		schema.Optional("options", schema.List(option), "Choices that a buyer makes."),
		schema.Optional("variants", variants, "Its forms, in place of price, sale_price, sku, quantity and options."),
	)
	has := func(name string) *schema.Schema { return &schema.Schema{Required: []string{name}} }
	flat := &schema.Schema{AnyOf: []*schema.Schema{has("price"), has("sale_price"), has("sku"), has("quantity"), has("options")}}
	args.OneOf = []*schema.Schema{
		{Title: "one price", Required: []string{"price"}, Not: has("variants")},
		{Title: "a price for each variant", Required: []string{"variants"}, Not: flat},
	}
	return nilwire.Args(args)
}

// listing returns all but the category, with each price as an amount.
func (a CreateProductArgs) listing(currency string) (Listing, error) {
	p := pricer{currency: currency}
	l := Listing{Name: a.Name, Description: a.Description, Images: a.Images, SKU: a.SKU}
	if len(a.Variants) == 0 {
		l.Quantity = &a.Quantity
		l.Price, l.SalePrice = p.offer("", a.OfferArgs)
	}
	for i, o := range a.Options {
		option := Option{Name: o.Name, Display: o.Display}
		for j, v := range o.Values {
			price := p.amount(fmt.Sprintf("options[%d].values[%d].price", i, j), v.Price)
			option.Values = append(option.Values, OptionValue{Name: v.Name, Price: price, Quantity: v.Quantity, Color: v.Color})
		}
		l.Options = append(l.Options, option)
	}
	for i, v := range a.Variants {
		variant := Variant{SKU: v.SKU, Quantity: v.Quantity, Traits: v.Traits}
		variant.Price, variant.SalePrice = p.offer(fmt.Sprintf("variants[%d].", i), v.OfferArgs)
		l.Variants = append(l.Variants, variant)
	}
	return l, cmp.Or(declare.Name("name", a.Name), p.refusal)
}

// A pricer turns numbers into amounts, and keeps the first refusal.
type pricer struct {
	currency string
	refusal  error
}

func (p *pricer) amount(field string, number *nilwire.Decimal) nilwire.Money {
	if number == nil {
		return nilwire.Money{}
	}
	amount, err := declare.Money(field, *number, p.currency)
	p.refusal = cmp.Or(p.refusal, err)
	return amount
}

func (p *pricer) offer(path string, o OfferArgs) (price, sale nilwire.Money) {
	price, sale = p.amount(path+"price", o.Price), p.amount(path+"sale_price", o.SalePrice)
	p.refusal = cmp.Or(p.refusal, checkSale(path+"sale_price", price, sale))
	return price, sale
}
