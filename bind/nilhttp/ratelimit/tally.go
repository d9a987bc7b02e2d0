package ratelimit

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/nilscript-go/nilscript/system"
)

const (
	reportEvery   = 5 * time.Second
	reportTimeout = time.Minute
)

// A tally counts throttled sentences until they are in the audit trail.
type tally struct {
	system *system.System
	log    *slog.Logger

	reporting sync.Mutex // held through a report, so that Flush waits for one that has begun

	mu     sync.Mutex
	counts map[speaker]int64
	timer  *time.Timer // set while there are counts
}

// Flush records now the throttled sentences that are still only counted.
// The limiter does that by itself every few seconds; call Flush at shutdown,
// after the HTTP server has stopped and before the system is closed.
func (l *Limiter) Flush(ctx context.Context) error { return l.tally.report(ctx) }

func (t *tally) add(who speaker, count int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[speaker]int64{}
		t.timer = time.AfterFunc(reportEvery, t.reportInBackground)
	}
	t.counts[who] += count
}

func (t *tally) drain() map[speaker]int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts := t.counts
	if counts != nil {
		t.timer.Stop()
	}
	t.counts, t.timer = nil, nil
	return counts
}

// report records the counts. One that fails is kept for the next report, unless
// the system has closed.
func (t *tally) report(ctx context.Context) (first error) {
	t.reporting.Lock()
	defer t.reporting.Unlock()
	for who, count := range t.drain() {
		err := t.system.Speaker(who.workspace, who.grant).Throttled(ctx, count)
		if err != nil && !errors.Is(err, system.ErrClosed) {
			t.add(who, count)
		}
		first = cmp.Or(first, err)
	}
	return first
}

func (t *tally) reportInBackground() {
	ctx, cancel := context.WithTimeout(context.Background(), reportTimeout)
	defer cancel()
	if err := t.report(ctx); err != nil {
		t.log.WarnContext(ctx, "nilscript: throttled sentences are not yet in the audit trail", "error", err)
	}
}
