package commerce

import (
	"context"
	"slices"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/verb"
)

// GetOrders binds commerce.get_orders. A customer's agent may read their own.
type GetOrders struct {
	// List returns up to limit orders, the newest first.
	List func(ctx context.Context, call verb.Call, filter OrderFilter, limit int) ([]OrderSummary, error)

	// Totals counts and adds up all of them, once for each currency.
	Totals func(ctx context.Context, call verb.Call, filter OrderFilter) ([]OrderTotal, error)
}

// An OrderFilter picks orders. A field that is zero picks all.
type OrderFilter struct {
	Customer string

	// Status is a [PaymentStatus] or a [FulfillmentStatus].
	Status string

	// From is the earliest time of placing, and Until the first that is too late.
	From, Until time.Time
}

// An OrderTotal is how many orders there are in one currency, and their sum.
type OrderTotal struct {
	Count int64         `json:"count"`
	Total nilwire.Money `json:"total"`
}

// GetOrdersArgs are the args of commerce.get_orders.
type GetOrdersArgs struct {
	Status    string `json:"status"`
	Period    string `json:"period"`
	Aggregate bool   `json:"aggregate"`
}

// An OrderList answers commerce.get_orders, with Totals if asked and else with Orders.
type OrderList struct {
	verb.Coverage
	Orders []OrderSummary `json:"orders"`
	Totals []OrderTotal   `json:"totals"`
}

// Read returns the verb, for a backend to adjust.
func (b GetOrders) Read() (verb.Read[GetOrdersArgs, OrderList], error) {
	return verb.Read[GetOrdersArgs, OrderList]{
		Name: "commerce.get_orders", Version: "1.0.0", Skill: "order",
		Description: "List orders, the newest first, or add them up.",
		Args: schema.Args(
			schema.Optional("status", schema.OneOf("unpaid", "authorized", "paid", "refunded",
				"unfulfilled", "shipped", "delivered", "returned", "canceled"), "Keep the orders with this payment or fulfillment status."),
			schema.Optional("period", schema.OneOf("today", "yesterday", "last_7_days", "last_30_days", "this_month", "last_month"),
				"Keep the orders placed then, by the store's calendar. The last days include today."),
			schema.Optional("aggregate", schema.Bool(), "Answer with totals, in place of the orders."),
		),
		Aliases:   map[string]string{"order_status": "status"},
		Audiences: declare.Everyone(),
		Run:       b.run,
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b GetOrders) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Read, languages)
}

func (b GetOrders) run(ctx context.Context, call verb.Call, args GetOrdersArgs) (list OrderList, err error) {
	if call.Audience == grant.Customer && call.Subject == "" {
		return list, nil // it reaches nobody, while an empty filter would pick everybody
	}
	filter := OrderFilter{Customer: call.Subject, Status: args.Status}
	filter.From, filter.Until = span(args.Period, call.Now)
	if args.Aggregate {
		list.Totals, err = b.Totals(ctx, call, filter)
		return list, err
	}
	orders, err := b.List(ctx, call, filter, profile.MaxListed+1)
	orders = slices.DeleteFunc(orders, func(o OrderSummary) bool { return !call.Reaches(o.Subject()) })
	list.Orders, list.Partial = orders[:min(len(orders), profile.MaxListed)], len(orders) > profile.MaxListed
	return list, err
}

// span returns the whole days that a period covers, in now's zone.
func span(period string, now time.Time) (from, until time.Time) {
	year, month, today := now.Date()
	start := func(month time.Month, day int) time.Time {
		return time.Date(year, month, day, 0, 0, 0, 0, now.Location())
	}
	switch period {
	case "today":
		return start(month, today), start(month, today+1)
	case "yesterday":
		return start(month, today-1), start(month, today)
	case "last_7_days":
		return start(month, today-6), start(month, today+1)
	case "last_30_days":
		return start(month, today-29), start(month, today+1)
	case "this_month":
		return start(month, 1), start(month+1, 1)
	case "last_month":
		return start(month-1, 1), start(month, 1)
	}
	return from, until
}
