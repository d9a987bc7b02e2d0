package system_test

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
	"github.com/nilscript-go/nilscript/verb/match"
)

// A backend implements the test verbs. Every write inserts a row or records a
// gateway call, so a duplicated effect is detectable.
type backend struct {
	*backendTable
	hook atomic.Pointer[stageHook]

	mu         sync.Mutex
	chargeKeys []string // the idempotency key of each gateway call
}

// A stageHook runs at each stage of a verb. Its error fails that stage.
type stageHook func(stage string, call verb.Call) error

const (
	atResolve  = "resolve"
	atWrite    = "write"   // before the effect
	afterWrite = "written" // after the effect
	atVerify   = "verify"
	atLookup   = "lookup"
)

func (b *backend) setHook(h stageHook) { b.hook.Store(&h) }

func (b *backend) failAtStage(stage string, err error) {
	b.setHook(func(s string, _ verb.Call) error {
		if s == stage {
			return err
		}
		return nil
	})
}

func (b *backend) clearHook() { b.hook.Store(nil) }

func (b *backend) runHook(stage string, call verb.Call) error {
	if h := b.hook.Load(); h != nil {
		return (*h)(stage, call)
	}
	return nil
}

type (
	noteArgs struct {
		Text string `json:"text"`
		PIN  string `json:"pin,omitzero"`
	}
	noteFacts struct {
		Text string `json:"text"`
		PIN  string `json:"pin" nil:"secret"`
	}
	rowFacts struct {
		Row string `json:"row" nil:"id"`
	}
	amountArgs struct {
		Amount   nilwire.Decimal `json:"amount"`
		Currency string          `json:"currency,omitzero"`
	}
	amountFacts struct {
		Amount nilwire.Money `json:"amount"`
	}
	orderArgs struct {
		Order  string           `json:"order"`
		Amount *nilwire.Decimal `json:"amount,omitzero"` // a hint, never used
	}
	orderFacts struct {
		Order    string        `json:"order" nil:"id"`
		Customer string        `json:"customer" nil:"id"`
		Name     string        `json:"name"`
		Amount   nilwire.Money `json:"amount"`
	}
	orderList struct {
		verb.Coverage
		Orders []string `json:"orders"`
		Serial int64    `json:"serial"`
	}
)

func sar(amount string) nilwire.Money { return nilwire.MustMoney(amount, "SAR") }

func (b *backend) newVerbs() []verb.Verb {
	note := b.newNoteVerb("shop.note", tier.Low)
	note.Undo = verb.ReverseBy(b.newEraseVerb(), b.findRow)
	memo := b.newNoteVerb("shop.memo", tier.Medium)
	memo.Deprecated = "use shop.note; shop.memo goes on 2027-06-30"
	purge := b.newNoteVerb("shop.purge", tier.Critical)
	purge.Destructive, purge.ExplicitRequest = true, true

	invoice := b.newAmountVerb("shop.invoice", tier.High)
	invoice.Undo = verb.OffsetBy(b.newAmountVerb("shop.credit", tier.Low), func(_ context.Context, _ verb.Call, done verb.Done[amountFacts]) (amountFacts, error) {
		return done.Facts, nil
	}).At(tier.Low).Within(72 * time.Hour)

	return []verb.Verb{
		note, memo, purge, invoice, b.newAmountVerb("shop.tip", tier.Low),
		b.newRefundVerb("shop.refund", tier.High, verb.InTx(b.refundOrder)),
		b.newRefundVerb("shop.refund_now", tier.Low, verb.InTx(b.refundOrder)),
		b.newRefundVerb("shop.wire", tier.Low, verb.External(b.callGateway)),
		b.newRefundVerb("shop.wire_traced", tier.Low, verb.External(b.callGateway).LookUp(b.findCharge, time.Hour)),
		b.newRefundVerb("shop.wire_keyed", tier.Low, verb.External(b.callGatewayIdempotently).Repeatable()),
		b.newOrdersVerb("shop.orders", ""), b.newOrdersVerb("shop.report", "reports"),
	}
}

func (b *backend) newNoteVerb(name string, floor tier.Tier) verb.Write[noteArgs, noteFacts] {
	return verb.Write[noteArgs, noteFacts]{
		Name: name, Floor: floor, Aliases: map[string]string{"body": "text"},
		Resolve: func(_ context.Context, call verb.Call, a noteArgs) (noteFacts, error) {
			return noteFacts(a), b.runHook(atResolve, call)
		},
		Preview: preview.Templates{"en": "Note {text}", "ar": "تدوين {text}"},
		Execute: verb.InTx(func(ctx context.Context, call verb.Call, f noteFacts) (verb.Outcome, error) {
			return b.insertRow(ctx, call, name+" "+f.Text+f.PIN)
		}),
		Verify: func(ctx context.Context, call verb.Call, f noteFacts, o verb.Outcome) (bool, error) {
			if err := b.runHook(atVerify, call); err != nil {
				return false, err
			}
			row, err := b.getRow(ctx, call, o.Entity.ID)
			return strings.HasSuffix(row, f.Text+f.PIN), err
		},
	}
}

// insertRow inserts a row with a random id, so it is not idempotent on call.Key.
func (b *backend) insertRow(ctx context.Context, call verb.Call, value string) (verb.Outcome, error) {
	if err := b.runHook(atWrite, call); err != nil {
		return verb.Outcome{}, err
	}
	value, _, _ = strings.Cut(value, "|") // simulates a backend that silently truncates at "|"
	id := "write/" + call.Key + "/" + rand.Text()
	if err := b.setRow(ctx, call, id, value); err != nil {
		return verb.Outcome{}, err
	}
	return verb.Outcome{Entity: nilwire.Entity{Type: "row", ID: id}}, b.runHook(afterWrite, call)
}

func (b *backend) newEraseVerb() verb.Write[struct{}, rowFacts] {
	return verb.Write[struct{}, rowFacts]{
		Name:    "shop.erase",
		Preview: preview.Templates{"en": "Erase {row}", "ar": "محو {row}"},
		Execute: verb.InTx(func(ctx context.Context, call verb.Call, f rowFacts) (verb.Outcome, error) {
			return verb.Outcome{}, b.setRow(ctx, call, f.Row, "")
		}),
	}
}

func (b *backend) findRow(ctx context.Context, call verb.Call, done verb.Done[noteFacts]) (rowFacts, error) {
	row, err := b.getRow(ctx, call, done.Outcome.Entity.ID)
	if err == nil && row == "" {
		err = verb.Precondition("", "the note does not exist")
	}
	return rowFacts{done.Outcome.Entity.ID}, err
}

func (b *backend) newAmountVerb(name string, floor tier.Tier) verb.Write[amountArgs, amountFacts] {
	return verb.Write[amountArgs, amountFacts]{
		Name: name, Floor: floor,
		Thresholds: []tier.Threshold{
			{Above: sar("1000"), Tier: tier.High},
			{Above: sar("5000"), Tier: tier.Critical},
			{Above: nilwire.MustMoney("700", "JPY"), Tier: tier.High},
			{Above: nilwire.MustMoney("4.125", "KWD"), Tier: tier.High},
			{Above: nilwire.MustMoney("19.99", "USD"), Tier: tier.High},
		},
		Resolve: func(_ context.Context, call verb.Call, a amountArgs) (amountFacts, error) {
			if a.Currency == "" {
				a.Currency = "SAR"
			}
			amount, err := nilwire.NewMoney(a.Amount, a.Currency)
			if err != nil {
				return amountFacts{}, verb.Invalid("amount", "%v", err)
			}
			return amountFacts{amount}, b.runHook(atResolve, call)
		},
		Preview:    preview.Templates{"en": "Book {amount}", "ar": "قيد {amount}"},
		Exposure:   func(f amountFacts) nilwire.Money { return f.Amount },
		Modifiable: []string{"amount"},
		Modify: func(_ context.Context, _ verb.Call, _, requested amountFacts) (amountFacts, error) {
			return requested, nil
		},
		Execute: verb.InTx(func(ctx context.Context, call verb.Call, f amountFacts) (verb.Outcome, error) {
			return b.insertRow(ctx, call, name+" "+f.Amount.String())
		}),
	}
}

func (b *backend) newRefundVerb(name string, floor tier.Tier, effect verb.Effect[orderFacts]) verb.Write[orderArgs, orderFacts] {
	return verb.Write[orderArgs, orderFacts]{
		Name: name, Floor: floor, Audiences: []grant.Audience{grant.Automation, grant.Customer},
		Resolve:    b.findOrder,
		Preview:    preview.Templates{"en": "Refund {amount} to {name} for {order}", "ar": "رد {amount} إلى {name} عن {order}"},
		Exposure:   func(f orderFacts) nilwire.Money { return f.Amount },
		Concerns:   func(f orderFacts) []string { return []string{f.Customer} },
		Modifiable: []string{"amount"},
		Modify: func(_ context.Context, _ verb.Call, resolved, requested orderFacts) (orderFacts, error) {
			if requested.Amount.Minor() <= 0 || requested.Amount.Minor() > resolved.Amount.Minor() {
				return requested, verb.Invalid("amount", "a refund must be positive and at most %v", resolved.Amount)
			}
			return requested, nil
		},
		Execute: effect,
	}
}

// findOrder resolves a.Order. An order row has three tab-separated fields:
// customer id, customer name and amount.
func (b *backend) findOrder(ctx context.Context, call verb.Call, a orderArgs) (orderFacts, error) {
	if err := b.runHook(atResolve, call); err != nil {
		return orderFacts{}, err
	}
	rows, err := b.listRows(ctx, call, "order/")
	if err != nil {
		return orderFacts{}, err
	}
	var records []match.Record
	for id, row := range rows {
		fields := strings.Split(row, "\t")
		records = append(records, match.Record{ID: id, Subject: fields[0], Name: fields[1]})
	}
	order, err := match.One(call, "order", a.Order, records)
	if err != nil {
		return orderFacts{}, err
	}
	refunded, err := b.getRow(ctx, call, "refunded/"+order.ID)
	if err == nil && refunded != "" {
		err = verb.Precondition("order", "order %s has been refunded", order.ID)
	}
	return orderFacts{order.ID, order.Subject, order.Name, sar(strings.Split(rows[order.ID], "\t")[2])}, err
}

func (b *backend) refundOrder(ctx context.Context, call verb.Call, f orderFacts) (verb.Outcome, error) {
	if err := b.setRow(ctx, call, "refunded/"+f.Order, "yes"); err != nil {
		return verb.Outcome{}, err
	}
	return b.insertRow(ctx, call, "refund "+f.Order+" "+f.Amount.String())
}

func (b *backend) callGateway(ctx context.Context, call verb.Call, f orderFacts) (verb.Outcome, error) {
	if err := b.runHook(atWrite, call); err != nil {
		return verb.Outcome{}, err
	}
	b.mu.Lock()
	b.chargeKeys = append(b.chargeKeys, call.Key)
	b.mu.Unlock()
	if err := b.setRow(ctx, call, "refunded/"+f.Order, "yes"); err != nil {
		return verb.Outcome{}, err
	}
	return verb.Outcome{Entity: nilwire.Entity{Type: "charge", ID: call.Key}}, b.runHook(afterWrite, call)
}

// callGatewayIdempotently charges at most once per call.Key.
func (b *backend) callGatewayIdempotently(ctx context.Context, call verb.Call, f orderFacts) (verb.Outcome, error) {
	if b.countCharges(call.Key) > 0 {
		return verb.Outcome{Entity: nilwire.Entity{Type: "charge", ID: call.Key}}, b.runHook(afterWrite, call)
	}
	return b.callGateway(ctx, call, f)
}

func (b *backend) findCharge(_ context.Context, call verb.Call, _ orderFacts) (verb.Outcome, error) {
	if err := b.runHook(atLookup, call); err != nil {
		return verb.Outcome{}, err
	}
	if b.countCharges(call.Key) == 0 {
		return verb.Outcome{}, verb.ErrNotFound
	}
	return verb.Outcome{Entity: nilwire.Entity{Type: "charge", ID: call.Key}}, nil
}

// countCharges counts the gateway calls with key, or all calls if key is "".
func (b *backend) countCharges(key string) (n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, k := range b.chargeKeys {
		if key == "" || k == key {
			n++
		}
	}
	return n
}

func (b *backend) newOrdersVerb(name, quota string) verb.Read[struct{}, orderList] {
	return verb.Read[struct{}, orderList]{
		Name: name, Quota: quota, RecordArgs: quota != "",
		Run: func(ctx context.Context, call verb.Call, _ struct{}) (orderList, error) {
			if err := b.runHook(atResolve, call); err != nil {
				return orderList{}, err
			}
			rows, err := b.listRows(ctx, call, "order/")
			ids := slices.Sorted(maps.Keys(rows))
			return orderList{verb.Coverage{Partial: len(ids) > 2}, ids[:min(len(ids), 2)], 9007199254740995}, err
		},
	}
}
