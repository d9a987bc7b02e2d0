//go:build unix

package crash

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/nilscript-go/nilscript/audit"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system"
)

// Evidence is all that is known once a load has come to rest.
type evidence struct {
	// From outside the engine.
	answers []answer
	effects []effect
	events  []system.Event

	killedProbes []probe
	suspensions  []suspension

	// From the engine's records.
	proposals  map[string]system.Proposal
	books      []books
	attemptIDs []string
}

// Books are one workspace's.
type books struct {
	workspace string
	budgets   []nilwire.Balance
	trail     []audit.Entry
	tampering error
}

// gather finishes the load, kills the node once more, and reads what it has left.
func (l *load) gather() *evidence {
	l.finish()
	l.kill()
	l.gateway.mu.Lock()
	e := &evidence{
		answers: l.answers, effects: slices.Clone(l.gateway.effects), events: slices.Clone(l.gateway.events),
		killedProbes: slices.Clone(l.gateway.killedProbes), suspensions: l.suspensions,
		proposals: map[string]system.Proposal{},
	}
	l.gateway.mu.Unlock()

	l.inspect(func(n *node) {
		require.NoError(l.t, e.readBookings(l.ctx, n))
		for _, workspace := range append([]string{tight}, ample...) {
			owner := n.Owner(workspace, "test")
			require.NoError(l.t, e.readProposals(l.ctx, owner))
			require.NoError(l.t, e.readBooks(l.ctx, owner, workspace))
			attempts, err := n.store.Read(workspace).List(l.ctx, store.Range{Kind: attemptKind, Limit: 500})
			require.NoError(l.t, err)
			for _, record := range attempts {
				e.attemptIDs = append(e.attemptIDs, record.ID)
			}
		}
	})
	return e
}

// clone returns a copy in which a test can change any element.
func (e *evidence) clone() *evidence {
	c := &evidence{
		answers: slices.Clone(e.answers), effects: slices.Clone(e.effects), events: slices.Clone(e.events),
		killedProbes: slices.Clone(e.killedProbes), suspensions: slices.Clone(e.suspensions),
		proposals: maps.Clone(e.proposals), attemptIDs: slices.Clone(e.attemptIDs),
	}
	for _, b := range e.books {
		b.budgets, b.trail = slices.Clone(b.budgets), slices.Clone(b.trail)
		c.books = append(c.books, b)
	}
	return c
}

func (e *evidence) readBookings(ctx context.Context, n *node) error {
	rows, err := n.store.DB().QueryContext(ctx, `SELECT id, call_key, purchase, minor FROM bookings`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var row effect
		if err := rows.Scan(&row.ID, &row.Key, &row.Purchase, &row.Minor); err != nil {
			return err
		}
		e.effects = append(e.effects, row)
	}
	return rows.Err()
}

func (e *evidence) readProposals(ctx context.Context, owner *system.Owner) error {
	for page := (system.Page{Limit: 500}); ; {
		list, err := owner.History(ctx, page)
		for _, p := range list.Items {
			e.proposals[p.ID] = p
		}
		if page.After = list.Next; err != nil || page.After == "" {
			return err
		}
	}
}

func (e *evidence) readBooks(ctx context.Context, owner *system.Owner, workspace string) error {
	g, err := owner.Grant(ctx, agent)
	if err != nil {
		return err
	}
	b := books{workspace: workspace, budgets: g.Budgets}
	_, b.tampering = owner.Verify(ctx)
	for {
		entries, err := owner.Trail(ctx, int64(len(b.trail)), 500)
		if b.trail = append(b.trail, entries...); err != nil || len(entries) == 0 {
			e.books = append(e.books, b)
			return err
		}
	}
}

// tally counts what the run came across, so that a test can tell that it was not idle.
func (e *evidence) tally() map[string]int {
	counts := map[string]int{"answers": len(e.answers), "effects": len(e.effects), "deliveries": len(e.events)}
	for _, b := range e.books {
		counts["records"] += len(b.trail)
		for _, entry := range b.trail {
			switch r := entry.Record; {
			case r.Act == "recover" || r.Act == "settle":
				counts[fmt.Sprint(r.Act, " ", r.Verb)]++
			case r.Code != "":
				counts[string(r.Code)]++
			case r.Replayed:
				counts["replays"]++
			case r.From == r.State:
			case r.State == nilwire.StateExecuted && r.Reverses != "":
				counts["rollbacks"]++
			case r.State == nilwire.StateExecuted:
				counts[fmt.Sprint("executed ", r.Tier)]++
			case r.State == nilwire.StateRejected:
				counts["rejections"]++
			}
		}
	}
	e.countTransactionalCases(counts)
	return counts
}
