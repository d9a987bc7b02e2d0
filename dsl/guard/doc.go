// Package guard is the one expression language of plans, grants and policy.
//
//	has($.order.total) && $.order.total.amount <= 500 && $.warehouse in ["north", "south"]
//
// The grammar is closed: comparisons, &&, ||, !, in, has, size, literals and
// references. A guard has no loop, no clock and no effect, so it always ends,
// and gives the same answer for the same values.
//
// [Parse] reads a guard, [Guard.Check] finds its type faults before it is ever
// run, and [Guard.Eval] runs it. Numbers are compared as exact decimals, and
// comparing unlike types is a fault, never a quiet false.
//
// Values are open JSON: nil, bool, string, [encoding/json.Number], []any and
// map[string]any.
package guard
