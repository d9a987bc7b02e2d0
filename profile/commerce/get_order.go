package commerce

import (
	"context"

	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/verb"
)

// GetOrder binds commerce.get_order. A customer's agent may read their own.
type GetOrder struct {
	Orders profile.Lookup[Order]
}

// GetOrderArgs are the args of commerce.get_order.
type GetOrderArgs struct {
	Order string `json:"order_id"`
}

// Read returns the verb, for a backend to adjust.
func (b GetOrder) Read() (verb.Read[GetOrderArgs, Order], error) {
	return verb.Read[GetOrderArgs, Order]{
		Name: "commerce.get_order", Version: "1.0.0", Skill: "order",
		Description: "Read one order, with its lines and what is due or refundable.",
		Args:        schema.Args(orderArg()),
		Aliases:     orderAliases(),
		Audiences:   declare.Everyone(),
		Run: func(ctx context.Context, call verb.Call, args GetOrderArgs) (Order, error) {
			return b.Orders.Find(ctx, call, "order_id", args.Order)
		},
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b GetOrder) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Read, languages)
}
