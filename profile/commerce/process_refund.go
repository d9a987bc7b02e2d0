package commerce

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// ProcessRefund binds commerce.process_refund. It is never below HIGH, and
// cannot be undone. It refunds all that is left of its target, unless the owner
// lowers the amount. A customer's agent may ask for it on their own records.
type ProcessRefund struct {
	// Orders, Invoices and Payments are the targets. Give at least one.
	Orders, Invoices, Payments profile.Lookup[Refundable] `profile:"optional"`

	Execute  verb.Effect[Refund]
	Refunded profile.Get[Refund]
}

// ProcessRefundArgs are the args of commerce.process_refund.
type ProcessRefundArgs struct {
	Target Target `json:"refund_target"`
	Reason string `json:"reason"`
}

// A Target is what a refund is made against.
type Target struct {
	Type TargetType `json:"type" nil:"enum=order|invoice|payment"`
	ID   string     `json:"id" nil:"id"`
}

// A TargetType is a kind of [Target].
type TargetType string

// The kinds of target.
const (
	TargetOrder   TargetType = "order"
	TargetInvoice TargetType = "invoice"
	TargetPayment TargetType = "payment"
)

// A Refundable is an order, an invoice or a payment, as a refund sees it.
type Refundable struct {
	ID       string
	Customer profile.Ref

	// Left is what has been paid on it and not yet refunded.
	Left nilwire.Money
}

// Subject implements [profile.Record].
func (r Refundable) Subject() string { return r.Customer.ID }

func (r Refundable) whole(kind TargetType) Refund {
	return Refund{Target: Target{kind, r.ID}, Customer: r.Customer, Amount: r.Left, Refundable: r.Left}
}

// A Refund is the facts of commerce.process_refund.
type Refund struct {
	Target   Target        `json:"target"`
	Customer profile.Ref   `json:"customer"`
	Amount   nilwire.Money `json:"amount"`
	Reason   string        `json:"reason,omitempty"`

	// Refundable is what the target had left. Being a fact, it stops a lowered
	// refund too if another gets in first. A backend need not store it.
	Refundable nilwire.Money `json:"refundable"`
}

// Outcome reports that the refund was made under an id.
func (r Refund) Outcome(id string) verb.Outcome {
	return declare.OutcomeOfAmount("refund", id, r.Amount)
}

// Write returns the verb, for a backend to adjust.
func (b ProcessRefund) Write() (verb.Write[ProcessRefundArgs, Refund], error) {
	w := refunding(b.Execute, b.Refunded)
	w.Resolve = b.resolve
	if len(b.targets()) == 0 {
		return w, errors.New("commerce.ProcessRefund has nothing to refund; give Orders, Invoices or Payments, with its ByID")
	}
	return w, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b ProcessRefund) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

// refunding is all of the verb but its Resolve, since it is an undo too.
func refunding(execute verb.Effect[Refund], refunded profile.Get[Refund]) verb.Write[ProcessRefundArgs, Refund] {
	return verb.Write[ProcessRefundArgs, Refund]{
		Name: "commerce.process_refund", Version: "2.0.0", Skill: "refund",
		Description: "Refund what has been paid. The amount comes from the records; only the owner can lower it.",
		Args: schema.Args(
			schema.Required("refund_target", schema.Object(
				schema.Required("type", schema.OneOf("order", "invoice", "payment"), "The kind of record."),
				schema.Required("id", schema.Text(), "Its id or number."),
			), "What to refund."),
			schema.Optional("reason", schema.Text(), "Why, for the owner and the audit trail."),
		),
		Floor: tier.High, ExplicitRequest: true, Audiences: declare.Everyone(),
		Preview: preview.Templates{
			"en": "Refund {amount} to {customer.name} for {target.type} {target.id}, out of {refundable} refundable" + reasonEnglish,
			"ar": "ردّ مبلغ {amount} إلى {customer.name} عن {target.type, select, order {الطلب} invoice {الفاتورة} payment {الدفعة}} " +
				"{target.id}، من أصل {refundable} قابلة للاسترداد" + reasonArabic,
		},
		Exposure:   func(r Refund) nilwire.Money { return r.Amount },
		Concerns:   func(r Refund) []string { return []string{r.Customer.ID} },
		Modifiable: []string{"amount"},
		Modify:     lowerRefund,
		Execute:    execute,
		Verify: declare.Holds(refunded, func(stored, r Refund) bool {
			stored.Refundable = r.Refundable
			return stored == r
		}),
	}
}

func (b ProcessRefund) targets() map[TargetType]profile.Lookup[Refundable] {
	targets := map[TargetType]profile.Lookup[Refundable]{TargetOrder: b.Orders, TargetInvoice: b.Invoices, TargetPayment: b.Payments}
	maps.DeleteFunc(targets, func(_ TargetType, l profile.Lookup[Refundable]) bool { return l.ByID == nil })
	return targets
}

func (b ProcessRefund) resolve(ctx context.Context, call verb.Call, args ProcessRefundArgs) (Refund, error) {
	kind, targets := args.Target.Type, b.targets()
	lookup, ok := targets[kind]
	if !ok {
		return Refund{}, verb.Invalid("refund_target.type", "this system refunds no %s; send one of %q", kind, slices.Sorted(maps.Keys(targets)))
	}
	target, err := lookup.Find(ctx, call, "refund_target.id", args.Target.ID)
	if err != nil {
		return Refund{}, err
	}
	if target.Left.Minor() <= 0 {
		return Refund{}, verb.Precondition("refund_target.id", "%s %s has nothing to refund", kind, target.ID)
	}
	refund := target.whole(kind)
	refund.Reason = args.Reason
	return refund, nil
}

func lowerRefund(_ context.Context, _ verb.Call, _, wanted Refund) (Refund, error) {
	var excess error
	if wanted.Amount.Minor() > wanted.Refundable.Minor() {
		excess = verb.Invalid("amount", "amount is %v, and only %v can be refunded", wanted.Amount, wanted.Refundable)
	}
	return wanted, cmp.Or(excess, declare.Positive("amount", wanted.Amount))
}
