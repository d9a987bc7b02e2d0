package backend

import (
	"context"
	"errors"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// The two verbs here are in no profile, so the shop declares them whole.

type stockArgs struct {
	SKU string `json:"sku" jsonschema:"The product's SKU, id or full name."`
}

type stockLevel struct {
	ID    string `json:"id"`
	SKU   string `json:"sku"`
	Name  string `json:"name"`
	Stock int64  `json:"stock"`
}

func stockQuery(products profile.Lookup[commerce.Product]) verb.Verb {
	return verb.Read[stockArgs, stockLevel]{
		Name: "commerce.product", Version: "1.0.0", Skill: "product",
		Description: "Read how many of a product are in stock.",
		Run: func(ctx context.Context, call verb.Call, args stockArgs) (stockLevel, error) {
			product, err := products.Find(ctx, call, "sku", args.SKU)
			return stockOf(product, args.SKU), err
		},
	}
}

// stockOf counts the variant that has this SKU, or else the whole product.
func stockOf(p commerce.Product, sku string) stockLevel {
	level := stockLevel{ID: p.ID, SKU: p.SKU, Name: p.Name}
	if p.Quantity != nil {
		level.Stock = *p.Quantity
	}
	for _, v := range p.Variants {
		if v.SKU != "" && match.Fold(v.SKU) == match.Fold(sku) {
			level.SKU, level.Stock = v.SKU, v.Quantity
			break
		}
		level.Stock += v.Quantity
	}
	return level
}

type purchaseArgs struct {
	SKU      string `json:"sku" jsonschema:"The product's SKU, id or full name."`
	Quantity int64  `json:"qty" jsonschema:"How many to order: 1 or more."`
}

type purchase struct {
	Product  profile.Ref   `json:"product"`
	SKU      string        `json:"sku" nil:"id"`
	Quantity int64         `json:"qty"`
	Cost     nilwire.Money `json:"cost"`
	Total    nilwire.Money `json:"total"`
}

func (s *Shop) purchaseOrder(products profile.Lookup[commerce.Product]) verb.Verb {
	return verb.Write[purchaseArgs, purchase]{
		Name: "commerce.create_purchase_order", Version: "1.0.0", Skill: "product",
		Description: "Order more of a product from its supplier, at the cost on record.",
		Tier:        tier.Medium,
		Thresholds:  []tier.Threshold{{Above: nilwire.MustMoney("5000", shopCurrency), Tier: tier.High}},
		Resolve: func(ctx context.Context, call verb.Call, args purchaseArgs) (purchase, error) {
			product, err := products.Find(ctx, call, "sku", args.SKU)
			if err != nil {
				return purchase{}, err
			}
			return s.db(call).quote(ctx, product, args.Quantity)
		},
		Preview: preview.Templates{
			"en": "Order {qty} of {product.name} (SKU {sku}) from the supplier at {cost} each, {total} in all",
			"ar": "طلب شراء {qty} من {product.name} (الرمز {sku}) من المورّد بتكلفة {cost} للوحدة، والإجمالي {total}",
		},
		Exposure: func(p purchase) nilwire.Money { return p.Total },
		Execute:  inTx(s, db.addPurchase),
		Verify: func(ctx context.Context, call verb.Call, p purchase, outcome verb.Outcome) (bool, error) {
			return s.db(call).exists(ctx, `SELECT 1 FROM shop_purchase_orders
				WHERE workspace = $1 AND id = $2 AND product = $3 AND quantity = $4 AND currency = $5 AND total = $6`,
				outcome.Entity.ID, p.Product.ID, p.Quantity, p.Total.Currency(), p.Total.Minor())
		},
	}
}

// quote prices a purchase from the records. The agent has no say in the cost.
func (d db) quote(ctx context.Context, product commerce.Product, quantity int64) (purchase, error) {
	p := purchase{Product: product.Ref(), SKU: product.SKU, Quantity: quantity}
	if quantity < 1 {
		return p, verb.Invalid("qty", "qty is %d; order 1 or more", quantity)
	}
	var in currency
	err := d.row(ctx, `SELECT currency, cost FROM shop_products WHERE workspace = $1 AND id = $2 AND cost IS NOT NULL`, product.ID).
		scan(&in, in.amount(&p.Cost))
	switch {
	case errors.Is(err, verb.ErrNotFound):
		return p, verb.Precondition("sku", "product %s has no supplier's cost on record", product.ID)
	case err != nil:
		return p, err
	}
	if p.Total, err = p.Cost.Times(nilwire.NewDecimal(quantity)); err != nil {
		return p, verb.Invalid("qty", "qty is %d: %v", quantity, err)
	}
	return p, nil
}

func (d db) addPurchase(ctx context.Context, p purchase) (verb.Outcome, error) {
	id := newID("PO")
	outcome := verb.Outcome{Entity: nilwire.Entity{Type: "purchase_order", ID: id}, Data: nilwire.Args(p.Total)}
	return outcome, d.exec(ctx, `INSERT INTO shop_purchase_orders (workspace, id, product, quantity, currency, total) VALUES ($1, $2, $3, $4, $5, $6)`,
		id, p.Product.ID, p.Quantity, p.Total.Currency(), p.Total.Minor())
}
