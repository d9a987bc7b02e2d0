package checklist

import (
	"context"
	"slices"
	"strings"
	"sync"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store/memstore"
	"github.com/nilscript-go/nilscript/system"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

type (
	billArgs struct {
		Bill   string           `json:"bill"`
		Amount *nilwire.Decimal `json:"amount,omitzero"`
	}
	bill struct {
		ID     string        `json:"id" nil:"id"`
		Amount nilwire.Money `json:"amount"`
	}
	label struct {
		Text string `json:"text"`
	}
	renaming struct {
		Name preview.Change[string] `json:"name"`
	}
)

// A till is a sound backend, whose verbs a test can spoil before it starts.
type till struct {
	pay, refund verb.Write[billArgs, bill]
	tag, untag  verb.Write[label, label]
	rename      verb.Write[label, renaming]
	more        []verb.Verb
	samples     []Sample

	mu   sync.Mutex
	rows map[string][]Record
}

func newTill() *till {
	k := &till{rows: map[string][]Record{}}
	exposure := func(b bill) nilwire.Money { return b.Amount }
	k.pay = verb.Write[billArgs, bill]{
		Name: "till.pay", Floor: tier.High, Aliases: map[string]string{"invoice": "bill"}, Resolve: k.findBill,
		Preview: preview.Templates{"en": "Take {amount} for {id}"}, Exposure: exposure,
		Execute: writing(k, func(b bill) Record { return Record{Kind: "payments", Amount: b.Amount} }),
	}
	k.refund = verb.Write[billArgs, bill]{
		Name: "till.refund", Preview: preview.Templates{"en": "Return {amount} for {id}"}, Exposure: exposure,
		Execute: writing(k, func(b bill) Record { return Record{Kind: "refunds", Amount: b.Amount.Neg()} }),
	}
	k.tag = verb.Write[label, label]{
		Name: "till.tag", Floor: tier.Low, Preview: preview.Templates{"en": "Add the tag {text}"},
		Resolve: func(_ context.Context, _ verb.Call, l label) (label, error) { return l, nil },
		Execute: writing(k, func(l label) Record { return Record{Kind: "tags", Value: l.Text} }),
	}
	k.untag = verb.Write[label, label]{
		Name: "till.untag", Preview: preview.Templates{"en": "Remove the tag {text}"},
		Execute: editing(k, func(rows []Record, l label) []Record {
			return slices.DeleteFunc(rows, func(r Record) bool { return r.Value == l.Text })
		}),
	}
	k.rename = verb.Write[label, renaming]{
		Name: "till.rename", Floor: tier.Medium, Preview: preview.Templates{"en": "Rename the till: {name}"},
		Resolve: func(_ context.Context, call verb.Call, l label) (renaming, error) {
			return renaming{preview.Change[string]{Before: k.read(call.Workspace)[0].Value, After: l.Text}}, nil
		},
		Execute: editing(k, func(rows []Record, r renaming) []Record { return rename(rows, r.Name.After) }),
	}
	k.samples = []Sample{
		{Verb: "till.pay", Args: `{"bill": "B-1"}`, Ref: "bill", Ambiguous: "B", Hint: "amount"},
		{Verb: "till.tag", Args: `{"text": "tag {n}"}`},
		{Verb: "till.rename", Args: `{"text": "Till {n}"}`},
	}
	return k
}

func rename(rows []Record, name string) []Record {
	rows[0].Value = name
	return rows
}

func (k *till) backend() Backend {
	pay, tag := k.pay, k.tag
	pay.Undo = verb.OffsetBy(k.refund, func(_ context.Context, _ verb.Call, d verb.Done[bill]) (bill, error) { return d.Facts, nil })
	tag.Undo = verb.ReverseBy(k.untag, func(_ context.Context, _ verb.Call, d verb.Done[label]) (label, error) { return d.Facts, nil })
	return Backend{
		Config:  system.Config{Store: memstore.New(), Verbs: append([]verb.Verb{pay, tag, k.rename}, k.more...)},
		Seed:    k.seed,
		Records: func(_ context.Context, workspace string) ([]Record, error) { return k.read(workspace), nil },
		Samples: k.samples,
	}
}

func (k *till) seed(_ context.Context, workspace string) error {
	k.add(workspace, Record{Kind: "names", Value: "Front"})
	k.add(workspace, Record{Kind: "bills", Value: "B-1"})
	k.add(workspace, Record{Kind: "bills", Value: "B-2"})
	return nil
}

func (k *till) findBill(_ context.Context, call verb.Call, a billArgs) (bill, error) {
	var found []nilwire.Candidate
	for _, r := range k.read(call.Workspace) {
		if r.Kind == "bills" && strings.HasPrefix(r.Value, a.Bill) {
			found = append(found, nilwire.Candidate{ID: r.Value, Name: r.Value, Source: "bills"})
		}
	}
	switch len(found) {
	case 0:
		return bill{}, verb.Unresolved("bill", "there is no bill %s", a.Bill)
	case 1:
		return bill{found[0].ID, usd("1250.50")}, nil
	default:
		return bill{}, &nilwire.Refusal{Code: nilwire.CodeAmbiguous, Field: "bill", Candidates: found}
	}
}

func (k *till) read(workspace string) []Record {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.rows[workspace])
}

func (k *till) edit(workspace string, change func([]Record) []Record) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.rows[workspace] = change(k.rows[workspace])
}

func (k *till) add(workspace string, r Record) {
	r.ID = unique()
	k.edit(workspace, func(rows []Record) []Record { return append(rows, r) })
}

func editing[F any](k *till, change func([]Record, F) []Record) verb.Effect[F] {
	return verb.InTx(func(_ context.Context, call verb.Call, facts F) (verb.Outcome, error) {
		k.edit(call.Workspace, func(rows []Record) []Record { return change(rows, facts) })
		return verb.Outcome{Entity: nilwire.Entity{Type: "row", ID: call.Key}}, nil
	})
}

func writing[F any](k *till, row func(F) Record) verb.Effect[F] {
	return editing(k, func(rows []Record, facts F) []Record {
		r := row(facts)
		r.ID = unique()
		return append(rows, r)
	})
}
