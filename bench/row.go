package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A row is one kind of work, on one database, by so many callers at once.
type row struct {
	work     work
	database string
	callers  int

	// networkDelay is added to each round trip to PostgreSQL.
	networkDelay time.Duration

	// verbDuration is how long a refund sleeps inside its transaction.
	verbDuration time.Duration
}

type work string

const (
	refund   work = "refund"   // a PROPOSE and a COMMIT of a verb that locks and updates an order, inserts a refund and reads it back
	action   work = "action"   // a PROPOSE and a COMMIT of a verb that inserts a row in the transaction
	external work = "external" // the same, with the insert outside it
	plan     work = "plan"     // a run of three actions
)

var rows = []row{
	{work: refund, database: "postgres", callers: 64},
	{work: refund, database: "postgres", callers: 1},
	{work: refund, database: "postgres", callers: 64, networkDelay: time.Millisecond},
	{work: refund, database: "postgres", callers: 1, networkDelay: time.Millisecond},
	{work: refund, database: "postgres", callers: 64, networkDelay: time.Millisecond, verbDuration: 20 * time.Millisecond},
	{work: refund, database: "sqlite", callers: 64},
	{work: action, database: "sqlite", callers: 64},
	{work: action, database: "sqlite", callers: 1},
	{work: action, database: "postgres", callers: 64},
	{work: action, database: "postgres", callers: 1},
	{work: plan, database: "sqlite", callers: 64},
	{work: plan, database: "postgres", callers: 64},
	{work: external, database: "sqlite", callers: 64},
	{work: external, database: "sqlite", callers: 1},
	{work: external, database: "postgres", callers: 64},
	{work: external, database: "postgres", callers: 1},
}

func (r row) name() string {
	name := fmt.Sprintf("%s/%s/%d", r.work, r.database, r.callers)
	if r.networkDelay > 0 {
		name += "/delay"
	}
	if r.verbDuration > 0 {
		name += "/slow"
	}
	return name
}

// effects is how many rows each operation inserts.
func (w work) effects() int {
	if w == plan {
		return 3
	}
	return 1
}

// measure alternates the sides, each on a new database, and takes their medians.
func (r row) measure(ctx context.Context, p pace) (result, error) {
	setup, err := r.fastestPeer(ctx, p)
	if err != nil {
		return result{}, err
	}
	openOurs := openEngine
	if r.work == refund {
		openOurs = openRefundEngine
	}
	var ours, peer samples
	for range p.rounds {
		err := errors.Join(ours.take(ctx, r, p, openOurs), peer.take(ctx, r, p, setup.open))
		if err != nil {
			return result{}, err
		}
	}
	return result{
		Name: r.name(), Ours: ours.rate(), Peer: peer.rate(), Ratio: ours.rate() / peer.rate(),
		Median: ours.latency(0.5), P99: ours.latency(0.99), Setup: setup.String(),
	}, nil
}

// fastestPeer tries each way of setting DBOS up.
func (r row) fastestPeer(ctx context.Context, p pace) (fastest dbosSetup, err error) {
	var best float64
	for _, setup := range dbosSetups(r) {
		var trial samples
		if err := trial.take(ctx, r, p, setup.open); err != nil {
			return fastest, fmt.Errorf("DBOS with %v: %w", setup, err)
		}
		if trial.rate() > best {
			fastest, best = setup, trial.rate()
		}
	}
	return fastest, nil
}
