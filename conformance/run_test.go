package conformance_test

import (
	"context"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/conformance"
	"github.com/nilscript-go/nilscript/examples/shop/backend"
	"github.com/nilscript-go/nilscript/internal/testdb"
	"github.com/nilscript-go/nilscript/store"
)

const asVendor = "CONFORMANCE_TEST_AS_VENDOR"

// The test runs itself again as a vendor's test, which is meant to fail.
func TestAFakedUndoFailsTheVendorsBuild(t *testing.T) {
	if os.Getenv(asVendor) != "" {
		s := testdb.SQLite(t).Open(t)
		shop, err := backend.Open(t.Context(), s)
		require.NoError(t, err)
		require.NoError(t, s.Update(t.Context(), store.Scope{Workspace: "shop"}, func(ctx context.Context, tx store.Tx) error {
			_, err := tx.Conn().ExecContext(ctx, `CREATE TRIGGER keep BEFORE DELETE ON shop_clients BEGIN SELECT RAISE(IGNORE); END`)
			return err
		}))
		report := conformance.Run(t, conformance.Backend{
			Config: shop.Config(), Seed: shop.Seed, Records: conformance.Tables(s.Read("shop").Conn(), shopTables), Samples: shopSamples,
		})
		t.Log(report.Summary())
		return
	}
	vendor := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name()+"/http/RBK-7")
	vendor.Env = append(os.Environ(), asVendor+"=1")
	out, err := vendor.CombinedOutput()
	assert.EqualError(t, err, "exit status 1")
	assert.Contains(t, string(out), "--- FAIL: "+t.Name()+"/http/RBK-7")
	assert.Contains(t, string(out), "services.create_client: it is declared REVERSIBLE, but its undo leaves 1 added to clients")
	assert.Contains(t, string(out), "0 pass, 1 fail, 68 n/a", "what the filter left out must not pass")
}

func TestTablesNameAQueryThatGivesNoUsableAmount(t *testing.T) {
	db := testdb.SQLite(t).Open(t).Read("shop").Conn()
	for query, want := range map[string]string{
		`SELECT $1, 5 AS booked`:                       "the query has a column named booked, but none named currency",
		`SELECT $1, 12.5 AS booked, 'SAR' AS currency`: `booked is "12.5"; give a whole number of minor units, such as cents`,
	} {
		_, err := conformance.Tables(db, map[string]string{"payments": query})(t.Context(), "ws")
		assert.EqualError(t, err, "payments: "+want)
	}
}
