package commerce

import (
	"cmp"
	"context"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// RecordPayment binds commerce.record_payment. It is never below HIGH, and its
// amount is the order's. For 30 days a capture is COMPENSABLE by a refund, while
// none of it has been refunded.
type RecordPayment struct {
	Orders  profile.Lookup[Order]
	Execute verb.Effect[Payment]
	Payment profile.Get[Payment]

	// Refundable takes the id of a captured payment. Refund is the undo, and
	// Refunded reads that back.
	Refundable profile.Get[Refundable]
	Refund     verb.Effect[Refund]
	Refunded   profile.Get[Refund]
}

// RecordPaymentArgs are the args of commerce.record_payment.
type RecordPaymentArgs struct {
	Order string       `json:"order_id"`
	Event PaymentEvent `json:"event"`

	// Amount is accepted, as the standard requires, and never used.
	Amount nilwire.Decimal `json:"amount"`

	Currency   string     `json:"currency"`
	Method     string     `json:"method"`
	Reference  string     `json:"reference"`
	OccurredAt *time.Time `json:"occurred_at"`
}

// A PaymentEvent is something that happened to an order's money.
type PaymentEvent string

// The payment events, and the amount of the order that each takes.
const (
	Authorized PaymentEvent = "authorized" // Due
	Captured   PaymentEvent = "captured"   // Due
	Failed     PaymentEvent = "failed"     // Due
	Voided     PaymentEvent = "voided"     // Authorized
	Refunded   PaymentEvent = "refunded"   // Refundable
)

// A Payment is the facts of commerce.record_payment.
type Payment struct {
	Order     string        `json:"order" nil:"id"`
	Customer  profile.Ref   `json:"customer"`
	Event     PaymentEvent  `json:"event" nil:"enum=authorized|captured|refunded|voided|failed"`
	Amount    nilwire.Money `json:"amount"`
	Method    string        `json:"method,omitempty"`
	Reference string        `json:"reference,omitempty"`

	// OccurredAt is in UTC, and is zero for an event of just now.
	OccurredAt time.Time `json:"occurred_at,omitzero"`
}

// Outcome reports that the payment was recorded under an id.
func (p Payment) Outcome(id string) verb.Outcome {
	outcome := declare.OutcomeOfAmount("payment", id, p.Amount)
	outcome.Irreversible = p.Event != Captured // a refund offsets nothing else
	return outcome
}

// Write returns the verb, for a backend to adjust.
func (b RecordPayment) Write() (verb.Write[RecordPaymentArgs, Payment], error) {
	return verb.Write[RecordPaymentArgs, Payment]{
		Name: "commerce.record_payment", Version: "1.0.0", Skill: "record_payment",
		Description: "Record what happened to an order's payment. The amount comes from the order.",
		Args: schema.Args(
			orderArg(),
			schema.Required("event", schema.OneOf("authorized", "captured", "refunded", "voided", "failed"), "What happened; captured means that the money was received."),
			schema.Optional("amount", schema.Positive(), "Ignored: the order's own amount is recorded."),
			schema.Optional("currency", schema.Currency(), "If sent, it must be the order's."),
			schema.Optional("method", schema.Text(), "How the customer paid."),
			schema.Optional("reference", schema.Text(), "The bank's or processor's reference."),
			occurredArg(),
		),
		Aliases: orderAliases(),
		Floor:   tier.High, ExplicitRequest: true,
		Resolve: b.resolve,
		Preview: preview.Templates{
			"en": "Record {event, select, captured {a payment of {amount} from} authorized {an authorization of {amount} by} " +
				"failed {a failed payment of {amount} by} voided {a voided authorization of {amount} by} refunded {a refund of {amount} to}} " +
				"{customer.name} for order {order}" +
				"{method, optional, present {, by {method}} absent {}}{reference, optional, present {, reference {reference}} absent {}}" + occurredEnglish,
			"ar": "تسجيل {event, select, captured {استلام دفعة {amount} من} authorized {حجز مبلغ {amount} على} " +
				"failed {فشل دفعة {amount} من} voided {إلغاء حجز مبلغ {amount} على} refunded {ردّ مبلغ {amount} إلى}} " +
				"{customer.name} عن الطلب {order}" +
				"{method, optional, present {، بطريقة {method}} absent {}}{reference, optional, present {، والمرجع {reference}} absent {}}" + occurredArabic,
		},
		Exposure: func(p Payment) nilwire.Money { return p.Amount },
		Concerns: func(p Payment) []string { return []string{p.Customer.ID} },
		Execute:  b.Execute,
		Verify:   declare.Holds(b.Payment, declare.Same[Payment]),
		Undo:     verb.OffsetBy(refunding(b.Refund, b.Refunded), b.resolveRefund).At(tier.High).Within(undoWindow),
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b RecordPayment) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

func (b RecordPayment) resolve(ctx context.Context, call verb.Call, args RecordPaymentArgs) (Payment, error) {
	at, invalid := occurred(args.OccurredAt, call.Now)
	order, err := b.Orders.Find(ctx, call, "order_id", args.Order)
	if err := cmp.Or(invalid, err); err != nil {
		return Payment{}, err
	}
	if currency := order.Total.Currency(); cmp.Or(args.Currency, currency) != currency {
		return Payment{}, verb.Invalid("currency", "order %s is in %s, not %s; currencies are never converted", order.ID, currency, args.Currency)
	}
	amount, err := order.amountOf(args.Event)
	return Payment{
		Order: order.ID, Customer: order.Customer, Event: args.Event, Amount: amount,
		Method: args.Method, Reference: args.Reference, OccurredAt: at,
	}, err
}

// amountOf returns the money that an event is about, and refuses if there is none.
func (o Order) amountOf(event PaymentEvent) (nilwire.Money, error) {
	amount, lack := o.Due, "nothing left to pay"
	switch event {
	case Voided:
		amount, lack = o.Authorized, "no authorization to void"
	case Refunded:
		amount, lack = o.Refundable, "nothing to refund"
	}
	if amount.Minor() <= 0 {
		return amount, verb.Precondition("order_id", "order %s has %s", o.ID, lack)
	}
	return amount, nil
}

func (b RecordPayment) resolveRefund(ctx context.Context, call verb.Call, done verb.Done[Payment]) (Refund, error) {
	if event := done.Facts.Event; event != Captured {
		return Refund{}, verb.Precondition("", "a refund offsets only a captured payment, and this event was %s", event)
	}
	payment, err := declare.Made(ctx, call, b.Refundable, done.Outcome)
	if err != nil {
		return Refund{}, err
	}
	if payment.Left != done.Facts.Amount {
		return Refund{}, verb.Precondition("", "payment %s has %v left of its %v, so a refund would not undo it cleanly", payment.ID, payment.Left, done.Facts.Amount)
	}
	return payment.whole(TargetPayment), nil
}
