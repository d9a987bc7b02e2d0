package system

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/internal/due"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// Status reports the state of one of this grant's proposals. It works during a
// suspension too.
func (sp *Speaker) Status(ctx context.Context, id string) (nilwire.Status, error) {
	return toStatus(sp.loadStatus(ctx, id))
}

func (sp *Speaker) loadStatus(ctx context.Context, id string) (result, error) {
	malformed := nilwire.Status{Proposal: id}.Check()
	if malformed != nil {
		id = ""
	}
	r := sp.newRequest(ctx, nilwire.STATUS, records.ProposalKey(id))
	return sp.handleSentence(ctx, r, malformed, func(g grantTxn) (result, error) {
		if denial := g.auth.CheckValidity(); denial != nil {
			return g.refuseRequest(denial)
		}
		switch a, err := g.loadOwnAction(id); {
		case err != nil:
			return result{}, err
		case a == nil:
			return g.refuseRequest(denyMissingProposal())
		default:
			return a.respond(a.recordEntry(audit.Entry{}, a.p))
		}
	})
}

// Watch waits until a proposal's state is other than from, or is final, and
// returns its status. It waits for the outcome of a transactional effect that is running.
// It sees a change on this node at once, and one on another within a second.
func (sp *Speaker) Watch(ctx context.Context, id string, from nilwire.State) (nilwire.Status, error) {
	hasChanged := func(p *proposal.Proposal) bool {
		return p.State.Final() || p.State != from && !p.HasTransactionalAttempt()
	}
	for {
		res, err := sp.loadStatus(ctx, id)
		if err != nil || res.refusal != nil || hasChanged(res.proposal) {
			return toStatus(res, err)
		}
		if _, err := sp.system.waitForProposal(ctx, sp.ref.workspace, id, hasChanged); err != nil {
			return nilwire.Status{}, err
		}
	}
}

// waitForProposal returns a proposal once condition holds for it, or nil once it is deleted.
func (s *System) waitForProposal(ctx context.Context, workspace, id string, condition func(*proposal.Proposal) bool) (*proposal.Proposal, error) {
	changed := s.watchers.addWatcher(id)
	defer s.watchers.removeWatcher(id, changed)
	poll := time.NewTicker(due.PollInterval)
	defer poll.Stop()
	for {
		p, err := records.Load[proposal.Proposal](ctx, s.config.Store.Read(workspace), records.ProposalKey(id))
		if err != nil || p == nil || condition(p) {
			return p, cmp.Or(ctx.Err(), err)
		}
		select {
		case <-changed:
		case <-poll.C:
		case <-s.closed:
			return nil, ErrClosed
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// A watcherSet is the goroutines on this node that wait for proposals to change.
type watcherSet struct {
	mu         sync.Mutex
	byProposal map[string][]chan struct{}
}

func (w *watcherSet) addWatcher(id string) chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byProposal == nil {
		w.byProposal = map[string][]chan struct{}{}
	}
	changed := make(chan struct{}, 1)
	w.byProposal[id] = append(w.byProposal[id], changed)
	return changed
}

func (w *watcherSet) removeWatcher(id string, changed chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byProposal[id] = slices.DeleteFunc(w.byProposal[id], func(c chan struct{}) bool { return c == changed })
	if len(w.byProposal[id]) == 0 {
		delete(w.byProposal, id)
	}
}

func (w *watcherSet) notifyChange(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, changed := range w.byProposal[id] {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}
