package backend

import (
	"context"
	"fmt"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/profile/services"
	"github.com/nilscript-go/nilscript/verb/match"
)

// Seed gives a new workspace the sample records below, all of them invented.
// It leaves alone a workspace that has had them.
func (s *Shop) Seed(ctx context.Context, workspace string) error {
	err := s.update(ctx, workspace, func(ctx context.Context, d db) error {
		if seeded, err := d.exists(ctx, `SELECT 1 FROM shop_workspaces WHERE workspace = $1`); err != nil || seeded {
			return err
		}
		for _, seed := range []func(context.Context) error{d.seedClients, d.seedCategories, d.seedProducts, d.seedOrders, d.seedPapers} {
			if err := seed(ctx); err != nil {
				return err
			}
		}
		return d.exec(ctx, `INSERT INTO shop_workspaces (workspace) VALUES ($1)`)
	})
	if err != nil {
		return fmt.Errorf("shop: adding sample records to %q: %w", workspace, err)
	}
	return nil
}

func (d db) seedClients(ctx context.Context) error {
	const optedOut = "+966500000109"
	for id, c := range map[string]services.NewClient{
		"CL-1": {Name: "أحمد", Phone: "+966500000101", Email: "ahmad@example.com"},
		"CL-2": {Name: "مؤسسة النخلة الزرقاء", Phone: "+966500000102"},
		"CL-3": {Name: "Acme Trading", Phone: "+966500000103", Email: "trading@acme.example"},
		"CL-4": {Name: "Acme Foods", Phone: "+966500000104", Email: "foods@acme.example"},
		"CL-5": {Name: "İnci Tekstil", Phone: "+905000000105"},
		"CL-6": {Name: "IŞIK Gıda", Phone: "+905000000106"},
		"CL-7": {Name: "نورة", Phone: "+966500000107"},
		"CL-8": {Name: "نورة", Phone: "+966500000108"},
		"CL-9": {Name: "Omar", Phone: optedOut},
	} {
		if err := d.insertClient(ctx, id, c); err != nil {
			return err
		}
	}
	return d.exec(ctx, `INSERT INTO shop_opt_outs (workspace, phone) VALUES ($1, $2)`, optedOut)
}

func (d db) seedCategories(ctx context.Context) error {
	for id, name := range map[string]string{"CAT-1": "ملابس", "CAT-2": "Kitchen", "CAT-3": "أغذية"} {
		if err := d.exec(ctx, `INSERT INTO shop_categories (workspace, id, name) VALUES ($1, $2, $3)`, id, name); err != nil {
			return err
		}
		if err := d.index(ctx, categoryNames, match.Record{ID: id, Name: name}); err != nil {
			return err
		}
	}
	return nil
}

func (d db) seedProducts(ctx context.Context) error {
	for _, p := range []struct {
		id, sku, name, category, price, cost string
		stock                                int64
	}{
		{"PR-1", "TSHIRT-01", "قميص قطني", "CAT-1", "85.00", "25.00", 4},
		{"PR-2", "MUG-01", "Ceramic Mug", "CAT-2", "40.00", "12.50", 120},
		{"PR-3", "DATES-01", "تمر سكري", "CAT-3", "62.75", "30.00", 60},
		{"PR-4", "POT-01", "Coffee Pot", "CAT-2", "250.10", "140.00", 15},
	} {
		err := d.insertProduct(ctx, p.id, commerce.Listing{
			Name: p.name, SKU: p.sku, Category: commerce.Category{ID: p.category}, Price: riyals(p.price), Quantity: &p.stock,
		})
		if err != nil {
			return err
		}
		if err := d.exec(ctx, `UPDATE shop_products SET cost = $3 WHERE workspace = $1 AND id = $2`, p.id, riyals(p.cost).Minor()); err != nil {
			return err
		}
	}
	return nil
}

func (d db) seedOrders(ctx context.Context) error {
	for day, o := range []Order{
		{ID: "SO-1001", Client: "CL-1", Items: []Item{{"PR-4", 5}}},                                   // 1,250.50
		{ID: "SO-1002", Client: "CL-3", Items: []Item{{"PR-2", 5}}, Payment: "PAY-1002"},              // 200.00
		{ID: "SO-1003", Client: "CL-5", Items: []Item{{"PR-1", 2}, {"PR-3", 4}}, Payment: "PAY-1003"}, // 421.00
		{ID: "SO-1004", Client: "CL-7", Items: []Item{{"PR-1", 1}}, Payment: "PAY-1004"},              // 85.00
		{ID: "SO-1005", Client: "CL-8", Items: []Item{{"PR-2", 2}}, Payment: "PAY-1005"},              // 80.00
		{ID: "SO-1006", Client: "CL-2", Items: []Item{{"PR-3", 8}}},                                   // 502.00
	} {
		o.PlacedAt = time.Date(2026, time.January, 10+day, 8, 0, 0, 0, time.UTC)
		if err := d.place(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

func (d db) seedPapers(ctx context.Context) error {
	err := d.insertDraft(ctx, "DR-1001", services.NewDraft{Party: profile.Ref{ID: "CL-1"}, Title: "ضيافة حفل تخرج", Amount: riyals("950")})
	if err != nil {
		return err
	}
	return d.insertInvoice(ctx, "INV-1001", services.NewInvoice{
		Party: profile.Ref{ID: "CL-3"}, Description: "Gift wrapping for a trade fair",
		Amount: riyals("800"), VAT: riyals("120"), Total: riyals("920"),
	})
}

func riyals(amount string) nilwire.Money { return nilwire.MustMoney(amount, shopCurrency) }
