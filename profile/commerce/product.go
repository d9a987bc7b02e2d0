package commerce

import (
	"cmp"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/verb"
)

// A Product is an item in the catalog. A customer's agent may read all of it.
type Product struct {
	ID string `json:"id"`
	Listing
	Available bool `json:"is_available"`
}

// Subject implements [profile.Record]: a product belongs to no customer.
func (Product) Subject() string { return "" }

// Ref returns the product's id and name.
func (p Product) Ref() profile.Ref { return profile.Ref{ID: p.ID, Name: p.Name} }

// A Listing is what a catalog says of a product, and the facts of
// commerce.create_product. It has either a Price and a Quantity, or Variants.
type Listing struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Category    Category `json:"category,omitzero"`
	Images      []string `json:"images,omitempty"`

	SKU       string        `json:"sku,omitempty" nil:"id"`
	Price     nilwire.Money `json:"price,omitzero"`
	SalePrice nilwire.Money `json:"sale_price,omitzero"`
	Quantity  *int64        `json:"quantity,omitzero"`
	Options   []Option      `json:"options,omitempty"`

	Variants []Variant `json:"variants,omitempty"`
}

// Outcome reports that the product was added under an id.
func (l Listing) Outcome(id string) verb.Outcome { return declare.Outcome("product", id, l.Name) }

// A Category groups products.
type Category profile.Ref

// Subject implements [profile.Record]: a category belongs to no customer.
func (Category) Subject() string { return "" }

// An Option is a choice that a buyer makes, such as a size.
type Option struct {
	Name    string        `json:"name"`
	Display string        `json:"display_type" nil:"enum=text|color|image"`
	Values  []OptionValue `json:"values"`
}

// An OptionValue is one answer to an [Option].
type OptionValue struct {
	Name     string        `json:"name"`
	Price    nilwire.Money `json:"price,omitzero"`
	Quantity *int64        `json:"quantity,omitzero"`
	Color    string        `json:"color_code,omitempty"`
}

// A Variant is a form of a product with a price and a stock of its own.
type Variant struct {
	SKU       string        `json:"sku,omitempty" nil:"id"`
	Price     nilwire.Money `json:"price"`
	SalePrice nilwire.Money `json:"sale_price,omitzero"`
	Quantity  int64         `json:"quantity"`
	Traits    []Trait       `json:"option_values,omitempty"`
}

// A Trait tells a [Variant] from the others, as "size" and "M" do.
type Trait struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func productArg() schema.Member {
	return schema.Required("product_id", schema.Text(), "The product's id, SKU or full name.")
}

// checkSale refuses, at field, a sale that would raise the price.
func checkSale(field string, price, sale nilwire.Money) error {
	if sale.Minor() > price.Minor() {
		return verb.Invalid(field, "%s would leave the sale price of %v above the price of %v", field, sale, price)
	}
	return nil
}

// checkModified bounds the price and the quantity that an owner has set.
func (l Listing) checkModified() error {
	switch {
	case len(l.Variants) > 0 && l.Quantity != nil:
		return perVariant("quantity")
	case len(l.Variants) > 0:
		return nil
	}
	stock := cmp.Or(l.Quantity, new(int64))
	return cmp.Or(checkStock(*stock), declare.Positive("price", l.Price), checkSale("price", l.Price, l.SalePrice))
}

func checkStock(quantity int64) error {
	if quantity < 0 {
		return verb.Invalid("quantity", "quantity is %d; it must be 0 or more", quantity)
	}
	return nil
}

func perVariant(field string) error {
	return verb.Precondition(field, "the product keeps a price and a stock for each of its variants, and none of its own")
}
