package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A pace says how long to measure for.
type pace struct {
	rounds int
	each   time.Duration
}

// A side is one system, set up for one row.
type side struct {
	// do carries out one operation, under an id of its own.
	do func(ctx context.Context, id string) error

	// check returns an error unless all of n operations left their records.
	check func(ctx context.Context, n int) error
}

// An opener sets a side up, and leaves with the database whatever must be closed.
type opener func(context.Context, row, *database) (side, error)

// samples are the rounds of one side.
type samples struct {
	rates     []float64
	latencies []time.Duration
}

// take adds a round. Its first fifth warms the side up, and is not measured.
func (s *samples) take(ctx context.Context, r row, p pace, open opener) (err error) {
	db, err := newDatabase(ctx, r.database)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.close()) }()
	if r.networkDelay > 0 {
		if err := db.addNetworkDelay(ctx, r.networkDelay); err != nil {
			return err
		}
	}
	under, err := open(ctx, r, db)
	if err != nil {
		return err
	}
	runtime.GC()

	var done atomic.Int64
	if _, err := drive(ctx, under, r.callers, p.each/4, &done); err != nil {
		return err
	}
	if err := s.time(ctx, under, r.callers, p.each, &done); err != nil {
		return err
	}
	return under.check(ctx, int(done.Load()))
}

func (s *samples) time(ctx context.Context, under side, callers int, d time.Duration, done *atomic.Int64) error {
	start := time.Now()
	latencies, err := drive(ctx, under, callers, d, done)
	s.rates, s.latencies = append(s.rates, float64(len(latencies))/time.Since(start).Seconds()), append(s.latencies, latencies...)
	return err
}

// drive keeps callers busy for a time, and returns how long each operation took.
func drive(ctx context.Context, under side, callers int, d time.Duration, done *atomic.Int64) ([]time.Duration, error) {
	var (
		wg        sync.WaitGroup
		end       = time.Now().Add(d)
		latencies = make([][]time.Duration, callers)
		errs      = make([]error, callers)
	)
	for c := range callers {
		wg.Go(func() {
			for start := time.Now(); start.Before(end) && errs[c] == nil; start = time.Now() {
				errs[c] = under.do(ctx, idOf(done.Add(1)))
				latencies[c] = append(latencies[c], time.Since(start))
			}
		})
	}
	wg.Wait()
	return slices.Concat(latencies...), errors.Join(errs...)
}

func idOf(n int64) string { return fmt.Sprintf("op-%010d", n) }

func (s *samples) rate() float64 { return quantile(s.rates, 0.5) }

// latency returns a quantile, in milliseconds.
func (s *samples) latency(q float64) float64 { return quantile(s.latencies, q).Seconds() * 1000 }

func quantile[T float64 | time.Duration](values []T, q float64) T {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}

func expect(what string, got, want int) error {
	if got != want {
		return fmt.Errorf("there are %d %s, and should be %d", got, what, want)
	}
	return nil
}
