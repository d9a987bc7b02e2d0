package commerce

import (
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/verb"
)

// An OrderSummary is an order as a list shows it. The backend derives its two
// statuses from the payments and fulfillments on record; no verb sets them.
type OrderSummary struct {
	ID                string            `json:"id"`
	Customer          profile.Ref       `json:"customer"`
	PlacedAt          time.Time         `json:"placed_at"`
	Total             nilwire.Money     `json:"total"`
	PaymentStatus     PaymentStatus     `json:"payment_status"`
	FulfillmentStatus FulfillmentStatus `json:"fulfillment_status"`
}

// Subject implements [profile.Record].
func (o OrderSummary) Subject() string { return o.Customer.ID }

// An Order is a customer's purchase. That customer's agent may read all of it.
type Order struct {
	OrderSummary

	// Due is still to be paid, Authorized is held and not yet captured, and
	// Refundable has been paid and not refunded. Each is in the Total's currency.
	Due        nilwire.Money `json:"due"`
	Authorized nilwire.Money `json:"authorized"`
	Refundable nilwire.Money `json:"refundable"`

	Lines []Line `json:"lines"`
}

// A Line is one product in an order, with how many of it have reached each stage.
type Line struct {
	ID       string        `json:"id"`
	SKU      string        `json:"sku,omitempty"`
	Name     string        `json:"name"`
	Price    nilwire.Money `json:"price"`
	Quantity int64         `json:"quantity"`

	Shipped   int64 `json:"shipped"`
	Delivered int64 `json:"delivered"`
	Returned  int64 `json:"returned"`
	Canceled  int64 `json:"canceled"`
}

// A PaymentStatus is where an order's money stands.
type PaymentStatus string

// The payment statuses.
const (
	StatusUnpaid     PaymentStatus = "unpaid"
	StatusAuthorized PaymentStatus = "authorized"
	StatusPaid       PaymentStatus = "paid"
	StatusRefunded   PaymentStatus = "refunded"
)

// A FulfillmentStatus is where an order's goods stand.
type FulfillmentStatus string

// The fulfillment statuses.
const (
	StatusUnfulfilled FulfillmentStatus = "unfulfilled"
	StatusShipped     FulfillmentStatus = "shipped"
	StatusDelivered   FulfillmentStatus = "delivered"
	StatusReturned    FulfillmentStatus = "returned"
	StatusCanceled    FulfillmentStatus = "canceled"
)

func orderArg() schema.Member {
	return schema.Required("order_id", schema.Text(), "The order's id or number.")
}

func orderAliases() map[string]string {
	return map[string]string{"orderId": "order_id", "order_number": "order_id", "reference_id": "order_id"}
}

func occurredArg() schema.Member {
	return schema.Optional("occurred_at", schema.Format("date-time"), "When it happened, if not just now.")
}

// occurred returns the occurred_at arg in UTC, or zero if it was left out.
func occurred(at *time.Time, now time.Time) (none time.Time, _ error) {
	const clockSkew = 5 * time.Minute
	switch {
	case at == nil:
		return none, nil
	case at.Unix() <= 0 || at.After(now.Add(clockSkew)):
		return none, verb.Invalid("occurred_at", "occurred_at must be between 1970 and now, which is %s", now.Format(time.RFC3339))
	}
	return at.UTC(), nil
}

const (
	occurredEnglish = "{occurred_at, optional, present {, on {occurred_at}} absent {}}"
	occurredArabic  = "{occurred_at, optional, present {، بتاريخ {occurred_at}} absent {}}"
)
