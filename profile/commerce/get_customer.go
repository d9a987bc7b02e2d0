package commerce

import (
	"context"

	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/verb"
)

// GetCustomer binds commerce.get_customer, whose answer holds contact details.
// A customer's agent may read their own.
type GetCustomer struct {
	Customers profile.Lookup[profile.Contact]
}

// GetCustomerArgs are the args of commerce.get_customer.
type GetCustomerArgs struct {
	Customer string `json:"customer_id"`
}

// Read returns the verb, for a backend to adjust.
func (b GetCustomer) Read() (verb.Read[GetCustomerArgs, profile.Contact], error) {
	return verb.Read[GetCustomerArgs, profile.Contact]{
		Name: "commerce.get_customer", Version: "1.0.0", Skill: "client", Sensitive: true,
		Description: "Read a customer's contact details, and whether they consent to messages.",
		Args:        schema.Args(schema.Required("customer_id", schema.Text(), "The customer's id or full name.")),
		Audiences:   declare.Everyone(),
		Run: func(ctx context.Context, call verb.Call, args GetCustomerArgs) (profile.Contact, error) {
			return b.Customers.Find(ctx, call, "customer_id", args.Customer)
		},
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b GetCustomer) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Read, languages)
}
