package conformance_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/ncruces/go-sqlite3/driver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/conformance"
	"github.com/nilscript-go/nilscript/conformance/checklist"
	"github.com/nilscript-go/nilscript/examples/shop/backend"
	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
)

var update = flag.Bool("update", false, "write the shop's report under docs/ afresh")

const reportPath = "../docs/reports/shop"

// There is a sample for each of the shop's writes.
var shopSamples = []conformance.Sample{
	{Verb: "commerce.record_payment", Args: `{"order_id": "SO-1001", "event": "captured"}`, Ref: "order_id", Hint: "amount"},
	{Verb: "commerce.process_refund", Args: `{"refund_target": {"type": "order", "id": "SO-1002"}}`},
	{Verb: "commerce.create_product", Args: `{"name": "Tray", "price": 30.5, "sku": "TRAY-1"}`},
	{Verb: "commerce.update_product_quantity", Args: `{"product_id": "PR-2", "quantity": 2, "mode": "increment"}`, Ref: "product_id"},
	{Verb: "commerce.delete_product", Args: `{"product_id": "PR-4"}`},
	{Verb: "services.create_client", Args: `{"name": "Layla", "phone": "+96655{n}"}`},
	{Verb: "services.create_invoice", Args: `{"party_id": "CL-3", "amount": 333.33, "currency": "SAR"}`, Ref: "party_id", Ambiguous: "Acme"},
	{Verb: "services.send_followup", Args: `{"party_id": "CL-3", "message": "Thank you"}`, Ref: "party_id", Ambiguous: "نورة"},
	{Verb: "services.create_payment_link", Args: `{"invoice_id": "INV-1001"}`, Ref: "invoice_id"},
	{Verb: "services.draft_proposal", Args: `{"party_id": "CL-4", "title": "Catering", "amount": 700, "currency": "SAR"}`},
	{Verb: "services.send_proposal", Args: `{"biz_proposal_id": "DR-1001"}`},
	{Verb: "commerce.send_message", Args: `{"phone": "+966500000104", "text": "It has shipped"}`},
	{Verb: "commerce.update_product", Args: `{"product_id": "PR-2", "updates": {"price": 45}}`},
	{Verb: "commerce.create_coupon", Args: `{"code": "HELLO", "discount_type": "percentage", "discount_value": 12.5}`},
	{Verb: "commerce.create_purchase_order", Args: `{"sku": "TSHIRT-01", "qty": 100}`},
	{Verb: "commerce.record_fulfillment", Args: `{"order_id": "SO-1003", "event": "shipped"}`, Ref: "order_id"},
}

var shopTables = map[string]string{
	"clients":   `SELECT id, * FROM shop_clients WHERE workspace = $1`,
	"products":  `SELECT id, * FROM shop_products WHERE workspace = $1`,
	"orders":    `SELECT id, * FROM shop_orders WHERE workspace = $1`,
	"messages":  `SELECT id, * FROM shop_gateway WHERE workspace = $1`,
	"coupons":   `SELECT code, * FROM shop_coupons WHERE workspace = $1`,
	"shipments": `SELECT id, * FROM shop_fulfillments WHERE workspace = $1`,
	"drafts":    `SELECT id, * FROM shop_drafts WHERE workspace = $1`,
	"links":     `SELECT id, amount AS booked, 'SAR' AS currency, * FROM shop_payment_links WHERE workspace = $1`,
	"purchases": `SELECT id, -total AS booked, * FROM shop_purchase_orders WHERE workspace = $1`,
	"payments":  `SELECT id, amount AS booked, 'SAR' AS currency, * FROM shop_payments WHERE workspace = $1`,
	"refunds":   `SELECT id, -amount AS booked, 'SAR' AS currency, * FROM shop_refunds WHERE workspace = $1`,
	"invoices":  `SELECT id, total AS booked, * FROM shop_invoices WHERE workspace = $1`,
	"credits":   `SELECT id, -amount AS booked, 'SAR' AS currency, * FROM shop_credit_notes WHERE workspace = $1`,
}

func TestShopConformance(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		if !*update {
			t.Parallel()
		}
		s := withTables(t, db.Open(t))
		shop, err := backend.Open(t.Context(), s)
		require.NoError(t, err)

		report := conformance.Run(t, conformance.Backend{
			Config:  shop.Config(),
			Seed:    shop.Seed,
			Records: conformance.Tables(s.Read("shop").Conn(), shopTables),
			Samples: shopSamples,
		})

		assert.Len(t, report.With(checklist.Pass), 51+16)
		assert.Equal(t, []string{"H-DAT-4", "H-OPS-1"}, report.With(checklist.NotExercised), "only an operator's assertions may be left")
		assert.Empty(t, report.Unsampled)
		assertPublished(t, report)
	})
}

// assertPublished holds the report under docs/ to this one, but for its date.
func assertPublished(t *testing.T, report *conformance.Report) {
	report.Implementation = "NILScript for Go, with its example shop, on memory, SQLite and PostgreSQL"
	if !*update {
		var published conformance.Report
		text, err := os.ReadFile(reportPath + ".json")
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &published))
		report.Date = published.Date
	}
	asJSON, err := json.MarshalIndent(report, "", "  ")
	require.NoError(t, err)
	for path, want := range map[string]string{reportPath + ".json": string(asJSON) + "\n", reportPath + ".md": report.Markdown()} {
		if *update && !t.Failed() {
			require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
		}
		got, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, want, string(got), "%s is stale; run go test ./conformance -run TestShopConformance -update", path)
	}
}

// withTables gives a store that has no database one in memory. The shop would
// make its own, but the test could not then look inside it.
func withTables(t *testing.T, s store.Store) store.Store {
	if s.Read("shop").Conn() != nil {
		return s
	}
	db, err := driver.Open(":memory:")
	require.NoError(t, err)
	db.SetMaxOpenConns(1) // a second connection would be a second database
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return tabledStore{s, db}
}

type (
	tabledStore struct {
		store.Store
		db *sql.DB
	}
	tabledReader struct {
		store.Reader
		db *sql.DB
	}
	tabledTx struct {
		store.Tx
		db *sql.DB
	}
)

func (s tabledStore) Read(workspace string) store.Reader {
	return tabledReader{s.Store.Read(workspace), s.db}
}

func (s tabledStore) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	return s.Store.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error { return fn(ctx, tabledTx{tx, s.db}) })
}

func (r tabledReader) Conn() store.Conn { return r.db }
func (tx tabledTx) Conn() store.Conn    { return tx.db }
