//go:build unix

package crash

import (
	"context"
	"crypto/rand"
	"time"

	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/preview"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/tier"
	"github.com/nilscript-go/nilscript/verb"
)

// There is a verb for each way to execute.
const (
	booked   = "pay.booked"    // in the transaction
	lookedUp = "pay.looked_up" // external, and can be found by its key
	repeated = "pay.repeated"  // external, and safe to repeat
	blind    = "pay.blind"     // external, and only the owner can tell
)

var verbNames = []string{booked, lookedUp, repeated, blind}

// Payments above these many riyals are HIGH and CRITICAL.
const highAbove, criticalAbove = 700, 950

// callDeadline is how long after a call the gateway may still act on it.
const callDeadline = time.Minute

// The table has no constraint that would hide a doubled write.
const createBookings = `CREATE TABLE IF NOT EXISTS bookings (id TEXT, call_key TEXT, purchase TEXT, minor BIGINT, workspace TEXT)`

type payment struct {
	Purchase string        `json:"purchase" nil:"id"`
	Amount   nilwire.Money `json:"amount"`
}

// An effect is money that really moved: a row of bookings, or a charge at the gateway.
// Its ID is new each time that a verb runs.
type effect struct {
	ID, Key, Purchase string
	Minor             int64
}

func effectOf(call verb.Call, p payment) effect {
	return effect{ID: rand.Text(), Key: call.Key, Purchase: p.Purchase, Minor: p.Amount.Minor()}
}

func (e effect) outcome() verb.Outcome {
	return verb.Outcome{Entity: nilwire.Entity{Type: "payment", ID: e.ID}}
}

func riyals(n int64) nilwire.Money {
	m, _ := nilwire.NewMoney(nilwire.NewDecimal(n), "SAR") // whole riyals are always valid
	return m
}

func verbs(gateway string) []verb.Verb {
	send := func(name string) verb.Effect[payment] {
		return verb.External(func(ctx context.Context, call verb.Call, p payment) (verb.Outcome, error) {
			e, err := chargeRoute.call(ctx, gateway, charge{effectOf(call, p), name, call.Now.Add(callDeadline)})
			return e.outcome(), err
		})
	}
	find := func(ctx context.Context, call verb.Call, _ payment) (verb.Outcome, error) {
		e, err := findRoute.call(ctx, gateway, call.Key)
		if err == nil && e.ID == "" {
			err = verb.ErrNotFound
		}
		return e.outcome(), err
	}
	bookAndProbe := func(ctx context.Context, call verb.Call, p payment) (verb.Outcome, error) {
		outcome, err := book(ctx, call, p)
		if err == nil {
			_, err = probeRoute.call(ctx, gateway, probe{Point: insideVerb, Proposal: call.Key, EffectID: outcome.Entity.ID})
		}
		return outcome, err
	}
	return []verb.Verb{
		pay(booked, verb.InTx(bookAndProbe)),
		pay(lookedUp, send(lookedUp).LookUp(find, callDeadline)),
		pay(repeated, send(repeated).Repeatable()),
		pay(blind, send(blind)),
	}
}

func book(ctx context.Context, call verb.Call, p payment) (verb.Outcome, error) {
	e := effectOf(call, p)
	const insert = `INSERT INTO bookings VALUES ($1, $2, $3, $4, $5)`
	if e.Minor > 0 { // a payment is enqueued, and its undo waits for the server
		return e.outcome(), store.Enqueue(ctx, call.DB, insert, e.ID, e.Key, e.Purchase, e.Minor, call.Workspace)
	}
	_, err := call.DB.ExecContext(ctx, insert, e.ID, e.Key, e.Purchase, e.Minor, call.Workspace)
	return e.outcome(), err
}

// pay declares a payment, whose undo pays the opposite amount in the same way.
func pay(name string, execute verb.Effect[payment]) verb.Verb {
	w := verb.Write[payment, payment]{
		Name:     name + "_back",
		Preview:  preview.Templates{"en": "Pay {amount} for {purchase}"},
		Exposure: func(p payment) nilwire.Money { return p.Amount },
		Execute:  execute,
	}
	w.Undo = verb.OffsetBy(w, func(_ context.Context, _ verb.Call, done verb.Done[payment]) (payment, error) {
		return payment{done.Facts.Purchase, done.Facts.Amount.Neg()}, nil
	})
	w.Name, w.Floor = name, tier.Low
	w.Thresholds = []tier.Threshold{{Above: riyals(highAbove), Tier: tier.High}, {Above: riyals(criticalAbove), Tier: tier.Critical}}
	w.Resolve = func(_ context.Context, _ verb.Call, p payment) (payment, error) { return p, nil }
	return w
}
