package system

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

// clockTolerance is how far a node's clock may be behind a workspace's latest audit
// record. Within it, the time of that record is used instead.
const clockTolerance = 10 * time.Second

// A txn is one run of a request's step, inside the store's transaction. The store may
// roll it back and run the step again, so a step's only output is its [result].
type txn struct {
	records.Tx
	system  *System
	request *request

	workspace   *records.Workspace
	entitlement *authz.Entitlement
	trail       *audit.Trail

	// executed is a proposal as it was before its effect ran inside this transaction.
	executed *proposal.Proposal
}

func (s *System) beginTxn(ctx context.Context, tx store.Tx, r *request) (t *txn, err error) {
	t = &txn{Tx: records.Tx{Tx: tx, Context: ctx}, system: s, request: r}
	if t.workspace, err = s.loadWorkspace(ctx, tx, r.scope.Workspace); err != nil {
		return nil, err
	}
	if t.trail, err = audit.Open(ctx, &t.Tx); err != nil {
		return nil, err
	}
	t.trail.KeepDetails = s.config.Retention.Details

	clock := s.config.Now().Round(0)
	if lag := t.trail.Last().Sub(clock); lag > clockTolerance && !r.unconditional {
		return nil, fmt.Errorf("%w: it is %v behind the latest record of workspace %q", ErrClock, lag.Round(time.Second), r.scope.Workspace)
	}
	t.Now = proposal.MaxTime(clock, t.trail.Last()).In(t.workspace.Effective.Zone)
	return t, nil
}

// loadGrant returns the transaction under a grant, whose chain is empty if it does not exist.
func (t *txn) loadGrant(id string) (grantTxn, error) {
	ref := grantRef{t.request.scope.Workspace, id}
	auth := &authz.Snapshot{Verbs: t.system.verbs, WorkspaceID: ref.workspace, Workspace: t.workspace, Entitlement: t.entitlement, Now: t.Now}
	g, err := t.system.loadGrant(t.Context, t.Tx.Tx, ref)
	if g != nil {
		auth.Chain, err = t.system.loadGrantChain(t.Context, t.Tx.Tx, ref.workspace, g)
	}
	return grantTxn{txn: t, auth: auth, origin: &t.request.origin}, err
}

// loadProposal returns nil for a proposal that does not exist.
func (t *txn) loadProposal(id string) (*proposal.Proposal, error) {
	record, err := t.GetRecord(records.ProposalKey(id))
	if err != nil {
		return nil, err
	}
	if p := t.request.cachedProposal; p != nil && record.Value != nil && bytes.Equal(p.Encoded, record.Value) {
		t.request.cachedProposal = nil // this run may modify it
		return p, nil
	}
	return records.Decode[proposal.Proposal](record)
}

// loadAction returns a proposal under its grant, expired if it is overdue. It returns
// nil for one that does not exist.
func (t *txn) loadAction(id string) (*action, error) {
	p, err := t.loadProposal(id)
	if p == nil {
		return nil, err
	}
	a, err := t.newAction(p)
	if err != nil {
		return nil, err
	}
	return a, a.expireIfOverdue()
}

func (t *txn) newAction(p *proposal.Proposal) (*action, error) {
	g, err := t.loadGrant(p.Grant)
	if err == nil && !g.exists() {
		err = fmt.Errorf("system: the grant %q of proposal %s is missing from the store", p.Grant, p.ID)
	}
	if err != nil {
		return nil, err
	}
	return g.bindProposal(p), nil
}

// updateWorkspace stores a modified copy of the workspace's settings.
func (t *txn) updateWorkspace(modify func(*records.Workspace)) error {
	w := *t.workspace
	modify(&w)
	if err := w.DeriveSettings(t.system.config.Locales, &t.system.config.Policy); err != nil {
		return wrapInvalid(err)
	}
	t.workspace = &w
	return t.PutJSON(records.WorkspaceKey(), &w, time.Time{})
}

// A grantTxn is a transaction that acts under one grant.
type grantTxn struct {
	*txn
	auth *authz.Snapshot

	// origin has the fields of each audit record that say who asked, and by which sentence.
	origin *audit.Record
}

func (g grantTxn) exists() bool { return len(g.auth.Chain) > 0 }

// loadOwnAction is [txn.loadAction] for a speaker, to whom another grant's proposal does not exist.
func (g grantTxn) loadOwnAction(id string) (*action, error) {
	p, err := g.loadProposal(id)
	if p == nil || p.Grant != g.auth.Grant().ID {
		return nil, err
	}
	a := g.bindProposal(p)
	return a, a.expireIfOverdue()
}

func (g grantTxn) bindProposal(p *proposal.Proposal) *action {
	p.ActsFor = g.auth.ListPrincipals()
	return &action{grantTxn: g, p: p}
}

// chargeBudgets charges cost to every grant in the chain, or to none.
func (g grantTxn) chargeBudgets(cost grant.Cost, replaced []grant.Hold) ([]grant.Hold, *authz.Denial, error) {
	ledgers, err := g.LoadLedgers(g.auth.Chain)
	if err != nil {
		return nil, nil, err
	}
	holds, denial := g.auth.ReserveBudgets(ledgers, cost, replaced)
	if denial != nil {
		return nil, denial, nil
	}
	return holds, nil, g.SaveLedgers(g.auth.Chain, ledgers)
}
