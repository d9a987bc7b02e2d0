package checklist

import (
	"context"
	"errors"
	"strings"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// resolving lets a function amend what the till resolves a bill to.
func resolving(amend func(k *till, call verb.Call, a billArgs, found bill, err error) (bill, error)) func(*till) {
	return func(k *till) {
		k.pay.Resolve = func(ctx context.Context, call verb.Call, a billArgs) (bill, error) {
			found, err := k.findBill(ctx, call, a)
			return amend(k, call, a, found, err)
		}
	}
}

// guessing takes the first bill in place of one kind of refusal.
func guessing(code nilwire.Code) func(*till) {
	return resolving(func(_ *till, _ verb.Call, _ billArgs, found bill, err error) (bill, error) {
		if r, ok := errors.AsType[*nilwire.Refusal](err); ok && r.Code == code {
			return bill{"B-1", usd("1250.50")}, nil
		}
		return found, err
	})
}

func brokenVerbs() []breakage {
	return []breakage{{
		name: "previews the agent's amount", fails: "RES-1", saying: "the amount that the agent stated",
		verbs: resolving(func(_ *till, _ verb.Call, a billArgs, found bill, err error) (bill, error) {
			if a.Amount != nil {
				found.Amount = usd(a.Amount.String())
			}
			return found, err
		}),
	}, {
		name: "guesses at an unknown name", fails: "RES-2", saying: "was accepted; want UNRESOLVED", verbs: guessing(nilwire.CodeUnresolved),
	}, {
		name: "takes the first of several matches", fails: "RES-3", saying: "was accepted; want AMBIGUOUS", verbs: guessing(nilwire.CodeAmbiguous),
	}, {
		name: "trusts any id that looks right", fails: "RES-7", saying: `the id "B-190417", which names no record, was accepted`,
		verbs: resolving(func(_ *till, _ verb.Call, a billArgs, found bill, err error) (bill, error) {
			if strings.HasPrefix(a.Bill, "B-") {
				return bill{a.Bill, usd("1250.50")}, nil
			}
			return found, err
		}),
	}, {
		name: "writes while it resolves", fails: "G2-1", saying: "PROPOSE changed the records: 1 added to holds",
		verbs: resolving(func(k *till, call verb.Call, _ billArgs, found bill, err error) (bill, error) {
			k.add(call.Workspace, Record{Kind: "holds"})
			return found, err
		}),
	}, {
		name: "says that a record is another workspace's", fails: "H-ISO-2", saying: "belongs to someone else",
		verbs: resolving(func(_ *till, _ verb.Call, a billArgs, found bill, err error) (bill, error) {
			if err != nil && a.Bill == "B-1" {
				return found, verb.Unresolved("bill", "the bill belongs to someone else")
			}
			return found, err
		}),
	}, {
		name: "writes a cent more than it previews", fails: "PRV-1", saying: "the amount is 1250.51 USD, but the preview",
		verbs: func(k *till) {
			k.pay.Execute = writing(k, func(bill) Record { return Record{Kind: "payments", Amount: usd("1250.51")} })
		},
	}, {
		name: "loses the amount that it previews", fails: "PRV-1", saying: "it previews 1250.50 USD, but the amounts in Records moved by []",
		verbs: func(k *till) { k.pay.Execute = writing(k, func(bill) Record { return Record{Kind: "payments"} }) },
	}, {
		name: "moves money outside every budget", fails: "PRV-1", saying: "declares no Exposure",
		verbs: func(k *till) { k.pay.Exposure, k.pay.Notional = nil, true },
	}, {
		name: "previews a change without its old value", fails: "PRV-2", saying: "has no before and after",
		verbs: func(k *till) {
			k.more = []verb.Verb{verb.Write[label, label]{
				Name: "till.retitle", Floor: tier.Low, Resolve: k.tag.Resolve, Preview: preview.Templates{"en": "Call the till {text}"},
				Execute: editing(k, func(rows []Record, l label) []Record { return rename(rows, l.Text) }),
			}}
			k.samples = append(k.samples, Sample{Verb: "till.retitle", Args: `{"text": "Back"}`})
		},
	}, {
		name: "reports an effect that it never made", fails: "RSL-1", saying: "Records shows no change",
		verbs: func(k *till) { k.tag.Execute = editing(k, func(rows []Record, _ label) []Record { return rows }) },
	}, {
		name: "fakes an undo", fails: "RBK-7", saying: "declared REVERSIBLE, but its undo leaves 1 added to tags",
		verbs: func(k *till) { k.untag.Execute = editing(k, func(rows []Record, _ label) []Record { return rows }) },
	}, {
		name: "refunds half", fails: "RBK-2", saying: "the amount is 625.25 USD",
		verbs: func(k *till) {
			k.refund.Execute = writing(k, func(bill) Record { return Record{Kind: "refunds", Amount: usd("-625.25")} })
		},
	}, {
		name: "offsets a payment with a second one", fails: "RBK-2", saying: "its undo leaves [2501.00 USD] booked",
		verbs: func(k *till) { k.refund.Execute = k.pay.Execute },
	}, {
		name: "renames every workspace's till", fails: "H-ISO-1", saying: "an action in another workspace changed the records",
		verbs: func(k *till) {
			k.rename.Execute = editing(k, func(rows []Record, r renaming) []Record {
				for _, theirs := range k.rows {
					rename(theirs, r.Name.After)
				}
				return rows
			})
		},
	}}
}
