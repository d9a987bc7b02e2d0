package commerce

import (
	"cmp"
	"context"
	"time"

	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// RecordFulfillment binds commerce.record_fulfillment. It is MEDIUM, and cannot
// be undone. No item reaches a stage twice, or is returned before it has left.
type RecordFulfillment struct {
	Orders      profile.Lookup[Order]
	Execute     verb.Effect[Fulfillment]
	Fulfillment profile.Get[Fulfillment]
}

// RecordFulfillmentArgs are the args of commerce.record_fulfillment.
type RecordFulfillmentArgs struct {
	Order      string           `json:"order_id"`
	Event      FulfillmentEvent `json:"event"`
	Items      []ItemArgs       `json:"items"`
	Carrier    string           `json:"carrier"`
	Tracking   string           `json:"tracking"`
	OccurredAt *time.Time       `json:"occurred_at"`
}

// ItemArgs name some of one line of an order.
type ItemArgs struct {
	Line     string `json:"line_id"`
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
}

// A FulfillmentEvent is something that happened to an order's goods.
type FulfillmentEvent string

// The fulfillment events.
const (
	Shipped   FulfillmentEvent = "shipped"
	Delivered FulfillmentEvent = "delivered"
	Returned  FulfillmentEvent = "returned"
	Canceled  FulfillmentEvent = "canceled"
)

// A Fulfillment is the facts of commerce.record_fulfillment.
type Fulfillment struct {
	Order    string           `json:"order" nil:"id"`
	Customer profile.Ref      `json:"customer"`
	Event    FulfillmentEvent `json:"event" nil:"enum=shipped|delivered|returned|canceled"`
	Items    []Item           `json:"items"`
	Carrier  string           `json:"carrier,omitempty"`
	Tracking string           `json:"tracking,omitempty"`

	// OccurredAt is in UTC, and is zero for an event of just now.
	OccurredAt time.Time `json:"occurred_at,omitzero"`
}

// Outcome reports that the event was recorded under an id.
func (Fulfillment) Outcome(id string) verb.Outcome { return declare.Outcome("fulfillment", id, "") }

// An Item is so many of one [Line].
type Item struct {
	Line     string `json:"line_id" nil:"id"`
	Name     string `json:"name"`
	Quantity int64  `json:"quantity"`
}

// Write returns the verb, for a backend to adjust.
func (b RecordFulfillment) Write() (verb.Write[RecordFulfillmentArgs, Fulfillment], error) {
	return verb.Write[RecordFulfillmentArgs, Fulfillment]{
		Name: "commerce.record_fulfillment", Version: "1.0.0", Skill: "record_fulfillment",
		Description: "Record what happened to an order's goods. It moves no money.",
		Args: schema.Args(
			orderArg(),
			schema.Required("event", schema.OneOf("shipped", "delivered", "returned", "canceled"), "What happened."),
			schema.Optional("items", schema.List(schema.Object(
				schema.Optional("line_id", schema.Text(), "The line's id. Send this or sku."),
				schema.Optional("sku", schema.Text(), "The SKU on the line."),
				schema.Required("quantity", schema.CountFrom(1), "How many of it."),
			)), "The part of the order that it happened to. Leave it out for all that remains."),
			schema.Optional("carrier", schema.Text(), "Who carries the goods."),
			schema.Optional("tracking", schema.Text(), "The carrier's tracking number."),
			occurredArg(),
		),
		Aliases: orderAliases(),
		Tier:    tier.Medium, ExplicitRequest: true,
		Resolve: b.resolve,
		Preview: preview.Templates{
			"en": "Record as {event}, on order {order} of {customer.name}: {items, list, each {{quantity} × {name}} empty {nothing}}" +
				"{carrier, optional, present {, carried by {carrier}} absent {}}{tracking, optional, present {, tracking {tracking}} absent {}}" + occurredEnglish,
			"ar": "تسجيل {event, select, shipped {شحن} delivered {تسليم} returned {إرجاع} canceled {إلغاء}} ما يلي من الطلب {order} للعميل {customer.name}: " +
				"{items, list, each {{name} بعدد {quantity}} empty {لا شيء}}" +
				"{carrier, optional, present {، والناقل {carrier}} absent {}}{tracking, optional, present {، ورقم التتبع {tracking}} absent {}}" + occurredArabic,
		},
		Concerns: func(f Fulfillment) []string { return []string{f.Customer.ID} },
		Execute:  b.Execute,
		Verify:   declare.Holds(b.Fulfillment, declare.Same[Fulfillment]),
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b RecordFulfillment) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

func (b RecordFulfillment) resolve(ctx context.Context, call verb.Call, args RecordFulfillmentArgs) (Fulfillment, error) {
	at, invalid := occurred(args.OccurredAt, call.Now)
	order, err := b.Orders.Find(ctx, call, "order_id", args.Order)
	if err := cmp.Or(invalid, err); err != nil {
		return Fulfillment{}, err
	}
	f := Fulfillment{
		Order: order.ID, Customer: order.Customer, Event: args.Event,
		Carrier: args.Carrier, Tracking: args.Tracking, OccurredAt: at,
	}
	if args.Items == nil {
		f.Items, err = order.remaining(args.Event)
	} else {
		f.Items, err = order.chosen(args.Event, args.Items)
	}
	return f, err
}
