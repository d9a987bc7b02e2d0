// Package commerce declares the standard's commerce-v1 verbs: products, orders,
// payments, refunds, coupons and messages. See package profile for how to bind one.
//
// Every write needs an explicit request, so its grant must be attended or its
// host must vouch for it.
package commerce

import "time"

// undoWindow is how long the standard lets an effect be undone.
const undoWindow = 30 * 24 * time.Hour
