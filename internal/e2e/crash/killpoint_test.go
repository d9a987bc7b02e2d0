//go:build unix

package crash

import (
	"context"
	"strings"
	"time"

	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/store"
)

// The kill points of an InTx effect, in order. SQLite has only insideVerb.
const (
	beforeReserve moment = "reserve, uncommitted"
	insideVerb    moment = "inside the verb"
	duringCommit  moment = "during the effect's COMMIT"
	beforeRecord  moment = "record, uncommitted"
)

// attemptKind is the kind of the engine's attempt records, whose ids are "proposal/lease".
const attemptKind = "attempt"

// A probe reports that an InTx effect is at a kill point.
type probe struct {
	Point    moment
	Proposal string
	Lease    string // empty at insideVerb
	EffectID string // set only at insideVerb
	Time     time.Time
}

// probeRoute blocks the node at a kill point until the test has had the chance to kill it.
const probeRoute route[probe, struct{}] = "/probe"

func newAttemptProbe(point moment, attemptID string) probe {
	proposal, lease, _ := strings.Cut(attemptID, "/")
	return probe{Point: point, Proposal: proposal, Lease: lease}
}

// A probingStore sends a probe from each update that reserves an attempt or records
// a completed one, after the update's last write and before its commit.
type probingStore struct {
	store.Store
	gatewayURL string
}

func (s probingStore) Update(ctx context.Context, scope store.Scope, fn func(context.Context, store.Tx) error) error {
	return s.Store.Update(ctx, scope, func(ctx context.Context, tx store.Tx) error {
		observed := &probingTx{Tx: tx, isCompleted: map[store.Key]bool{}}
		if err := fn(ctx, observed); err != nil {
			return err
		}
		for _, p := range observed.probes {
			if _, err := probeRoute.call(ctx, s.gatewayURL, p); err != nil {
				return err
			}
		}
		return nil
	})
}

// A probingTx collects the probes of one update.
type probingTx struct {
	store.Tx
	isCompleted map[store.Key]bool
	probes      []probe
}

func (tx *probingTx) Get(ctx context.Context, keys ...store.Key) ([]store.Record, error) {
	records, err := tx.Tx.Get(ctx, keys...)
	for _, r := range records {
		if r.Kind == attemptKind {
			tx.isCompleted[r.Key] = r.Value != nil && string(r.Value) != effectstore.Pending
		}
	}
	return records, err
}

func (tx *probingTx) Put(r store.Record) {
	if r.Kind == attemptKind {
		tx.probes = append(tx.probes, newAttemptProbe(beforeReserve, r.ID))
	}
	tx.Tx.Put(r)
}

func (tx *probingTx) Delete(key store.Key) {
	if tx.isCompleted[key] {
		tx.probes = append(tx.probes, newAttemptProbe(beforeRecord, key.ID))
	}
	tx.Tx.Delete(key)
}

// handleProbe kills the node if the test is waiting for p.Point, and otherwise calls
// the verb hook of p.Proposal, if it has one.
func (g *gateway) handleProbe(ctx context.Context, p probe) (struct{}, error) {
	if p.Time = g.now(); g.reach(p.Point) {
		g.recordKill(p)
	} else if hook, ok := g.verbHooks.Load(p.Proposal); ok && p.Point == insideVerb {
		hook.(func(context.Context))(ctx)
	}
	return struct{}{}, nil
}

func (g *gateway) recordKill(p probe) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.killedProbes = append(g.killedProbes, p)
}
