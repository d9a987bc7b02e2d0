package backend

import (
	"context"

	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// shopCurrency is that of every price in the catalog.
const shopCurrency = "SAR"

func priceCurrency(context.Context, verb.Call) (string, error) { return shopCurrency, nil }

func (d db) product(ctx context.Context, id string) (p commerce.Product, err error) {
	var in currency
	err = d.row(ctx, `SELECT id, name, description, sku, quantity, available, currency, price, sale_price, images, options, variants,
		category, COALESCE((SELECT name FROM shop_categories c WHERE c.workspace = $1 AND c.id = p.category), '')
		FROM shop_products p WHERE workspace = $1 AND id = $2 FOR UPDATE`, id).
		scan(&p.ID, &p.Name, &p.Description, &p.SKU, &p.Quantity, &p.Available, &in, in.amount(&p.Price), in.amount(&p.SalePrice),
			fromJSON(&p.Images), fromJSON(&p.Options), fromJSON(&p.Variants), &p.Category.ID, &p.Category.Name)
	return p, err
}

func (d db) category(ctx context.Context, id string) (c commerce.Category, err error) {
	err = d.row(ctx, `SELECT id, name FROM shop_categories WHERE workspace = $1 AND id = $2`, id).scan(&c.ID, &c.Name)
	return c, err
}

func (d db) skuTaken(ctx context.Context, sku string) (bool, error) {
	return d.exists(ctx, `SELECT 1 FROM shop_names WHERE workspace = $1 AND kind = $2 AND role = 'code' AND folded = $3`, productNames, fold(sku))
}

func (d db) productInUse(ctx context.Context, id string) (bool, error) {
	return d.exists(ctx, `SELECT 1 FROM shop_order_lines WHERE workspace = $1 AND product = $2
		UNION ALL SELECT 1 FROM shop_purchase_orders WHERE workspace = $1 AND product = $2`, id)
}

func (d db) addProduct(ctx context.Context, l commerce.Listing) (verb.Outcome, error) {
	id := newID("PR")
	return l.Outcome(id), d.insertProduct(ctx, id, l)
}

func (d db) insertProduct(ctx context.Context, id string, l commerce.Listing) error {
	err := d.exec(ctx, `INSERT INTO shop_products
		(workspace, id, name, description, category, sku, quantity, currency, price, sale_price, images, options, variants)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`,
		id, l.Name, l.Description, l.Category.ID, l.SKU, l.Quantity, shopCurrency, minor(l.Price), minor(l.SalePrice),
		toJSON(l.Images), toJSON(l.Options), toJSON(l.Variants))
	if err != nil {
		return err
	}
	return d.indexProduct(ctx, id, l)
}

func (d db) indexProduct(ctx context.Context, id string, l commerce.Listing) error {
	skus := []string{l.SKU}
	for _, v := range l.Variants {
		skus = append(skus, v.SKU)
	}
	return d.index(ctx, productNames, match.Record{ID: id, Name: l.Name}, skus...)
}

func (d db) updateProduct(ctx context.Context, u commerce.ProductUpdate) (verb.Outcome, error) {
	p, err := d.product(ctx, u.Product.ID)
	if err != nil {
		return verb.Outcome{}, err
	}
	p = u.Apply(p)
	err = d.exec(ctx, `UPDATE shop_products SET name = $3, description = $4, category = $5, price = $6, sale_price = $7, quantity = $8, available = $9
		WHERE workspace = $1 AND id = $2`, p.ID, p.Name, p.Description, p.Category.ID, minor(p.Price), minor(p.SalePrice), p.Quantity, p.Available)
	if err != nil || u.Name == nil {
		return u.Outcome(), err
	}
	if err := d.unindex(ctx, p.ID); err != nil {
		return verb.Outcome{}, err
	}
	return u.Outcome(), d.indexProduct(ctx, p.ID, p.Listing)
}

func (d db) setStock(ctx context.Context, c commerce.StockChange) (verb.Outcome, error) {
	return c.Outcome(), d.exec(ctx, `UPDATE shop_products SET quantity = $3 WHERE workspace = $1 AND id = $2`, c.Product.ID, c.Quantity.After)
}

// deleteProduct leaves past orders whole: their lines keep its name and price.
func (d db) deleteProduct(ctx context.Context, r commerce.ProductRemoval) (verb.Outcome, error) {
	if err := d.unindex(ctx, r.Product.ID); err != nil {
		return verb.Outcome{}, err
	}
	return r.Outcome(), d.exec(ctx, `DELETE FROM shop_products WHERE workspace = $1 AND id = $2`, r.Product.ID)
}
