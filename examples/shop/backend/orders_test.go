package backend_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/examples/shop/backend"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/system/systemtest"
)

func TestAnOrdersStatusesFollowFromWhatIsRecorded(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		for _, step := range []struct{ verb, event, want string }{
			{"commerce.record_payment", `"authorized"`, "authorized unfulfilled due 502.00"},
			{"commerce.record_fulfillment", `"shipped", "items": [{"line_id": "1", "quantity": 1}]`, "authorized shipped due 502.00"},
			{"commerce.record_payment", `"captured"`, "paid shipped due 0.00"},
			{"commerce.record_fulfillment", `"delivered"`, "paid delivered due 0.00"},
			{"commerce.record_fulfillment", `"returned"`, "paid returned due 0.00"},
			{"commerce.record_payment", `"refunded"`, "refunded returned due 0.00"},
		} {
			s.do(step.verb, `{"order_id": "SO-1006", "event": `+step.event+`}`)
			var o commerce.Order
			require.NoError(t, json.Unmarshal([]byte(s.read("commerce.get_order", `{"order_id": "1006"}`)), &o))
			assert.Equal(t, step.want, fmt.Sprintf("%s %s due %v", o.PaymentStatus, o.FulfillmentStatus, o.Due.Amount()))
		}
		s.do("commerce.record_fulfillment", `{"order_id": "SO-1001", "event": "canceled", "items": [{"line_id": "1", "quantity": 4}]}`)
		assert.Contains(t, english(s.propose("commerce.record_payment", capture).Preview), "a payment of SAR 250.10")
		s.do("commerce.record_fulfillment", `{"order_id": "SO-1001", "event": "canceled"}`)
		assertRefused(t, s.propose("commerce.record_payment", capture).Refusal, nilwire.CodePreconditionFailed, "order_id")
	})
}

func TestASKUOnTwoLinesIsAmbiguous(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		mug := backend.Item{Product: "PR-2", Quantity: 1}
		require.NoError(t, s.Place(t.Context(), systemtest.Workspace, backend.Order{ID: "SO-7", Client: "CL-1", Items: []backend.Item{mug, mug}}))
		p := s.propose("commerce.record_fulfillment", `{"order_id": "SO-7", "event": "shipped", "items": [{"sku": "MUG-01", "quantity": 1}]}`)
		assertRefused(t, p.Refusal, nilwire.CodeAmbiguous, "items[0]")
	})
}

func TestOrdersAreFilteredByStatusAndByTheWorkspacesCalendar(t *testing.T) {
	onSQL(t, func(t *testing.T, s *shop) {
		ids := func(args string) (ids []string) {
			var list commerce.OrderList
			require.NoError(t, json.Unmarshal([]byte(s.read("commerce.get_orders", args)), &list))
			for _, o := range list.Orders {
				ids = append(ids, o.ID)
			}
			return ids
		}
		assert.Equal(t, []string{"SO-1006", "SO-1001"}, ids(`{"order_status": "unpaid"}`))
		assert.Equal(t, []string{"SO-1006"}, ids(`{"period": "today"}`))
		assert.Equal(t, []string{"SO-1005"}, ids(`{"period": "yesterday", "status": "paid"}`))
		assert.Len(t, ids(`{"period": "last_7_days"}`), 6)
		assert.Empty(t, ids(`{"period": "last_month"}`))
		assert.JSONEq(t, `{"orders": [], "totals": [{"count": 4, "total": {"amount": "786.00", "currency": "SAR"}}]}`,
			s.read("commerce.get_orders", `{"status": "paid", "period": "this_month", "aggregate": true}`))

		// It is now midnight in Anchorage, and the last order came an hour ago.
		require.NoError(t, s.Owner.Configure(t.Context(), system.Settings{TimeZone: "America/Anchorage"}))
		assert.Empty(t, ids(`{"period": "today"}`))
		assert.Equal(t, []string{"SO-1006"}, ids(`{"period": "yesterday"}`))
	})
}
