package conformance_test

import (
	"os"
	"testing"

	"github.com/nilscript-go/nilscript/conformance"
	"github.com/nilscript-go/nilscript/examples/shop/backend"
	"github.com/nilscript-go/nilscript/store/sqlite"
)

func ExampleRun() {
	// In a test file, this is func TestConformance.
	_ = func(t *testing.T) {
		db, err := sqlite.Open(t.Context(), t.TempDir()+"/shop.db", sqlite.Config{})
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		shop, err := backend.Open(t.Context(), db)
		if err != nil {
			t.Fatal(err)
		}

		report := conformance.Run(t, conformance.Backend{
			Config: shop.Config(),
			Seed:   shop.Seed,
			Records: conformance.Tables(db.Read("shop").Conn(), map[string]string{
				"payments": `SELECT id, amount AS booked, 'SAR' AS currency FROM shop_payments WHERE workspace = $1`,
				"refunds":  `SELECT id, -amount AS booked, 'SAR' AS currency FROM shop_refunds WHERE workspace = $1`,
			}),
			Samples: []conformance.Sample{
				{Verb: "commerce.record_payment", Args: `{"order_id": "SO-1001", "event": "captured"}`, Ref: "order_id", Hint: "amount"},
			},
		})
		if err := os.WriteFile("report.md", []byte(report.Markdown()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
