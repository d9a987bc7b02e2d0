package grant_test

import (
	"fmt"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
)

func Example() {
	g, err := grant.Parse([]byte(`{
		"id": "refund_bot", "workspace": "ws_1", "audience": "automation",
		"scopes": ["commerce.*"],
		"budgets": {"monetary": {"amount": 500, "currency": "SAR", "window": "day"}}
	}`))
	if err != nil {
		panic(err)
	}
	fmt.Println(g.Allows(grant.Verb{Name: "commerce.delete_product", Destructive: true}, false))

	var ledger grant.Ledger
	now := time.Date(2027, 1, 31, 12, 0, 0, 0, time.UTC)
	refund := grant.Cost{Exposure: nilwire.MustMoney("300", "SAR")}
	_, _ = ledger.Reserve(&g, refund, now)
	fmt.Println(ledger.Fits(&g, refund, now))
	// Output:
	// POLICY_DENIED: grant "refund_bot" does not list commerce.delete_product, which is destructive and must be granted by name
	// BUDGET_EXHAUSTED: the SAR budget of grant "refund_bot" has 200.00 left of 500.00 for the day, and this needs 300.00; it resets at 2027-02-01T00:00:00Z
}
