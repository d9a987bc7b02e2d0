package commerce

import (
	"cmp"
	"context"
	"errors"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile"
	"github.com/nilscript-go/nilscript/profile/internal/declare"
	"github.com/nilscript-go/nilscript/profile/internal/schema"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// CreateCoupon binds commerce.create_coupon. It is HIGH, and cannot be undone.
//
// A fixed discount's exposure is its amount times its usage limit, or one use if
// it has no limit. A percentage has no amount, and so no exposure.
type CreateCoupon struct {
	Limit   func(ctx context.Context, call verb.Call) (DiscountLimit, error)
	Execute verb.Effect[Coupon]

	// Coupon takes a code, and finds any coupon that a buyer would get by typing it.
	Coupon profile.Get[Coupon]
}

// A DiscountLimit is the most that a workspace lets one use of a coupon take off.
type DiscountLimit struct {
	Percent nilwire.Decimal

	// Fixed is in the currency of the workspace's prices.
	Fixed nilwire.Money
}

// CreateCouponArgs are the args of commerce.create_coupon.
type CreateCouponArgs struct {
	Code       string          `json:"code"`
	Type       DiscountType    `json:"discount_type"`
	Value      nilwire.Decimal `json:"discount_value"`
	Expiry     preview.Date    `json:"expiry_date"`
	UsageLimit int64           `json:"usage_limit"`
}

// A DiscountType says what a coupon's Discount counts.
type DiscountType string

// The types of discount.
const (
	Percentage DiscountType = "percentage"
	Fixed      DiscountType = "fixed"
)

// A Coupon is the facts of commerce.create_coupon.
type Coupon struct {
	Code     string          `json:"code" nil:"id"`
	Type     DiscountType    `json:"discount_type" nil:"enum=percentage|fixed"`
	Discount nilwire.Decimal `json:"discount"`

	// Expiry is its last day. It and UsageLimit are zero if there is none.
	Expiry     preview.Date `json:"expiry,omitzero"`
	UsageLimit int64        `json:"usage_limit,omitzero"`

	// Amount is a fixed Discount with its currency. Total is that for all of a
	// limited number of uses; a backend need not store it.
	Amount nilwire.Money `json:"amount,omitzero"`
	Total  nilwire.Money `json:"total,omitzero"`
}

// Outcome reports that the coupon was created.
func (c Coupon) Outcome() verb.Outcome { return declare.Outcome("coupon", c.Code, "") }

// Write returns the verb, for a backend to adjust.
func (b CreateCoupon) Write() (verb.Write[CreateCouponArgs, Coupon], error) {
	return verb.Write[CreateCouponArgs, Coupon]{
		Name: "commerce.create_coupon", Version: "1.0.0", Skill: "coupon",
		Description: "Create a discount code, within the store's limit on discounts.",
		Args: schema.Args(
			schema.Required("code", schema.TextOfAtLeast(2), "What a buyer types."),
			schema.Required("discount_type", schema.OneOf("percentage", "fixed"), "Whether the value is a percentage or an amount."),
			schema.Required("discount_value", schema.Positive(), "The percentage, or the amount in the store's currency."),
			schema.Optional("expiry_date", schema.Format("date"), "Its last day. Without one it never expires."),
			schema.Optional("usage_limit", schema.CountFrom(1), "How many times it can be used. Without one there is no limit."),
		),
		Tier: tier.High, ExplicitRequest: true,
		Resolve: b.resolve,
		// Choosing by the discount puts it among the resolved facts, which the
		// owner edits, even where the amount is shown in its place.
		Preview: preview.Templates{
			"en": "Create the coupon {code} for {discount, plural, other {{amount, optional, present {{amount}} absent {{discount}%}}}} off, " +
				"{expiry, optional, present {valid through {expiry}} absent {with no expiry}}, " +
				"{usage_limit, optional, present {for at most {usage_limit, plural, one {# use} other {# uses}}} absent {for any number of uses}}" +
				"{total, optional, present {, {total} in all} absent {}}",
			"ar": "إنشاء القسيمة {code} بخصم {discount, plural, other {{amount, optional, present {{amount}} absent {{discount} بالمئة}}}}، " +
				"{expiry, optional, present {صالحة حتى نهاية {expiry}} absent {بلا تاريخ انتهاء}}، " +
				"{usage_limit, optional, present {والحد الأقصى لمرات استخدامها {usage_limit}} absent {وبلا حد لمرات الاستخدام}}" +
				"{total, optional, present {، بإجمالي {total}} absent {}}",
		},
		Exposure:   func(c Coupon) nilwire.Money { return cmp.Or(c.Total, c.Amount) },
		Modifiable: []string{"discount", "expiry"},
		Modify: func(ctx context.Context, call verb.Call, _, wanted Coupon) (Coupon, error) {
			return b.bounded(ctx, call, wanted, "discount", "expiry")
		},
		Execute: b.Execute,
		Verify: declare.Holds(b.Coupon, func(stored, c Coupon) bool {
			sameDiscount := stored.Discount.Cmp(c.Discount) == 0 // 10.00 is 10
			stored.Discount, stored.Total = c.Discount, c.Total
			return sameDiscount && declare.Same(stored, c)
		}),
	}, declare.Complete(b)
}

// Compile implements [verb.Verb].
func (b CreateCoupon) Compile(languages ...preview.Language) (*verb.Compiled, error) {
	return declare.Compile(b.Write, languages)
}

func (b CreateCoupon) resolve(ctx context.Context, call verb.Call, args CreateCouponArgs) (Coupon, error) {
	if err := declare.Name("code", args.Code); err != nil {
		return Coupon{}, err
	}
	switch taken, err := b.Coupon(ctx, call, args.Code); {
	case err == nil:
		return Coupon{}, verb.Precondition("code", "there is already a coupon %q; choose another code", taken.Code)
	case !errors.Is(err, verb.ErrNotFound):
		return Coupon{}, err
	}
	coupon := Coupon{Code: args.Code, Type: args.Type, Discount: args.Value, Expiry: args.Expiry, UsageLimit: args.UsageLimit}
	return b.bounded(ctx, call, coupon, "discount_value", "expiry_date")
}

// bounded holds a coupon to the calendar and the workspace's limit, and works
// out its amounts. It refuses at the given fields.
func (b CreateCoupon) bounded(ctx context.Context, call verb.Call, c Coupon, discount, expiry string) (Coupon, error) {
	limit, err := b.Limit(ctx, call)
	if err != nil {
		return c, err
	}
	switch today := preview.DateOf(call.Now); {
	case c.Expiry != preview.Date{} && c.Expiry.String() < today.String():
		return c, verb.Invalid(expiry, "%s is %v, which has passed; today is %v", expiry, c.Expiry, today)
	case c.Discount.Sign() <= 0:
		return c, verb.Invalid(discount, "%s is %v; it must be above zero", discount, c.Discount)
	case c.Type == Fixed:
		return c.priced(discount, limit.Fixed)
	case c.Discount.Cmp(nilwire.NewDecimal(100)) > 0:
		return c, verb.Invalid(discount, "%s is %v, and a percentage is at most 100", discount, c.Discount)
	case c.Discount.Cmp(limit.Percent) > 0:
		return c, verb.Denied(discount, "%s is %v%%, and the store allows at most %v%%", discount, c.Discount, limit.Percent)
	}
	return c, nil
}

func (c Coupon) priced(field string, limit nilwire.Money) (_ Coupon, err error) {
	if c.Amount, err = declare.Money(field, c.Discount, limit.Currency()); err != nil {
		return c, err
	}
	if c.Amount.Minor() > limit.Minor() {
		return c, verb.Denied(field, "%s is %v, and the store allows at most %v", field, c.Amount, limit)
	}
	if c.UsageLimit > 0 {
		if c.Total, err = c.Amount.Times(nilwire.NewDecimal(c.UsageLimit)); err != nil {
			return c, verb.Invalid("usage_limit", "usage_limit times the discount: %v", err)
		}
	}
	return c, nil
}
