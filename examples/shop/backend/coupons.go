package backend

import (
	"context"
	"database/sql"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/profile/commerce"
	"github.com/nilscript-go/nilscript/verb"
)

func discountLimit(context.Context, verb.Call) (commerce.DiscountLimit, error) {
	return commerce.DiscountLimit{Percent: nilwire.NewDecimal(50), Fixed: riyals("500")}, nil
}

// coupon finds a code however it is typed.
func (d db) coupon(ctx context.Context, code string) (c commerce.Coupon, err error) {
	var in currency
	err = d.row(ctx, `SELECT code, type, discount, currency, amount, expiry, usage_limit FROM shop_coupons WHERE workspace = $1 AND folded = $2`, fold(code)).
		scan(&c.Code, &c.Type, columnOf(c.Discount.UnmarshalJSON), &in, in.amount(&c.Amount), columnOf(c.Expiry.UnmarshalText), &c.UsageLimit)
	return c, err
}

func (d db) addCoupon(ctx context.Context, c commerce.Coupon) (verb.Outcome, error) {
	expiry := sql.NullString{String: c.Expiry.String(), Valid: c.Expiry != preview.Date{}}
	return c.Outcome(), d.exec(ctx, `INSERT INTO shop_coupons (workspace, code, folded, type, discount, currency, amount, expiry, usage_limit)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		c.Code, fold(c.Code), c.Type, c.Discount.String(), c.Amount.Currency(), minor(c.Amount), expiry, c.UsageLimit)
}
