package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nilscript-go/nilscript/audit"
	"github.com/nilscript-go/nilscript/grant"
	nilwire "github.com/nilscript-go/nilscript/nil"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

const actRevoke = "revoke"

// LoadGrant adds a grant to the workspace, or replaces the one with its id. That
// never resets its spending, nor lifts its suspension or revocation.
// An empty Workspace in the grant means this one. A scope that covers no verb is logged.
func (o *Owner) LoadGrant(ctx context.Context, terms grant.Grant) error {
	if terms.Workspace = cmp.Or(terms.Workspace, o.workspace); terms.Workspace != o.workspace {
		return wrapInvalid(fmt.Errorf("grant %q is for workspace %q, not %q", terms.ID, terms.Workspace, o.workspace))
	}
	if err := cmp.Or(terms.Validate(), o.system.verbs.ValidateGrant(&terms)); err != nil {
		return wrapInvalid(err)
	}
	if scopes := o.system.verbs.ListUnmatchedScopes(&terms); len(scopes) > 0 {
		o.system.config.Logger.WarnContext(ctx, "nilscript: a grant has scopes that cover no verb; are they misspelt?", "grant", terms.ID, "scopes", scopes)
	}
	replaced := false
	err := o.runControl(ctx, "load_grant", terms.ID, func(t *txn) (audit.Record, error) {
		g, err := t.loadGrant(terms.ID)
		err = cmp.Or(checkNotOffboarded(t.workspace), err)
		if replaced = g.exists(); err == nil && !replaced {
			err = createGrant(g, terms)
		}
		if err != nil {
			return audit.Record{}, err
		}
		return replaceTerms(g, terms)
	})
	if err != nil || !replaced {
		return err
	}
	return o.fenceUnauthorized(ctx, false)
}

// Delegate loads a grant for a sub-agent, under the grant of the agent that it
// works for. See [grant.Grant.Derive] for what it inherits.
//
// It can only be narrower than its parent. It spends the budgets of all its
// ancestors, is subject to their bounds, and stops when any of them does.
func (o *Owner) Delegate(ctx context.Context, parentID string, child grant.Grant) error {
	parent, err := o.Grant(ctx, parentID)
	if err != nil {
		return err
	}
	return o.LoadGrant(ctx, parent.Grant.Derive(child))
}

// SetBudgets replaces a grant's budgets. What it has spent still counts.
func (o *Owner) SetBudgets(ctx context.Context, grantID string, budgets ...grant.Budget) error {
	return o.runControl(ctx, "set_budgets", grantID, newGrantControl(grantID, func(g grantTxn) (audit.Record, error) {
		terms := *g.auth.Grant()
		terms.Budgets = budgets
		if err := terms.Validate(); err != nil {
			return audit.Record{}, wrapInvalid(err)
		}
		return replaceTerms(g, terms)
	}))
}

// Revoke ends a grant and the grants derived from it for good, on every node. Their parked
// and cooling proposals fail. Like [Owner.Suspend], it waits for no verb.
func (o *Owner) Revoke(ctx context.Context, grantID string) error {
	return o.runStopControl(ctx, actRevoke, grantID, newGrantControl(grantID, revokeGrant))
}

func revokeGrant(g grantTxn) (audit.Record, error) {
	return updateGrant(g, func(stored *records.Grant) { stored.Terms.Revoked = true }, nilwire.EventSuspended)
}

// Suspend stops a grant until [Owner.Resume]. It can then only ask for statuses and
// replay commits. An approved proposal waits, and may expire.
//
// Suspend waits for no verb. Once it returns, no InTx effect of the grant can commit;
// an external call that has begun still runs.
func (o *Owner) Suspend(ctx context.Context, grantID string) error {
	return o.runStopControl(ctx, "suspend", grantID, newGrantControl(grantID, func(g grantTxn) (audit.Record, error) {
		return updateGrant(g, func(stored *records.Grant) { stored.Suspended = true }, nilwire.EventSuspended)
	}))
}

// Resume lifts a grant's suspension. The proposals that waited for it then run
// in the background.
func (o *Owner) Resume(ctx context.Context, grantID string) error {
	return o.runControl(ctx, "resume", grantID, newGrantControl(grantID, func(g grantTxn) (audit.Record, error) {
		if g.auth.Grant().Revoked {
			return audit.Record{}, wrapInvalid(fmt.Errorf("grant %q is revoked, which cannot be undone; load one with a new id", grantID))
		}
		if err := g.ScheduleSweep(records.Sweep{Grant: grantID, Queue: proposal.QueueSuspended}); err != nil {
			return audit.Record{}, err
		}
		return updateGrant(g, func(stored *records.Grant) { stored.Suspended = false }, nilwire.EventResumed)
	}))
}

// newGrantControl returns the control that runs apply under an existing grant.
func newGrantControl(grantID string, apply func(grantTxn) (audit.Record, error)) control {
	return func(t *txn) (audit.Record, error) {
		g, err := t.loadGrant(grantID)
		if err == nil && !g.exists() {
			err = newNotFoundError("grant", grantID)
		}
		if err != nil {
			return audit.Record{}, err
		}
		record, err := apply(g)
		record.Grants = g.auth.ListVersions()
		return record, err
	}
}

// createGrant sets the chain of g for a new grant, and stores its empty ledger.
func createGrant(g grantTxn, terms grant.Grant) (err error) {
	if g.auth.Chain, err = g.system.loadGrantChain(g.Context, g.Tx.Tx, terms.Workspace, &records.Grant{Terms: terms}); err != nil {
		return err
	}
	return g.SaveLedger(terms.ID, &grant.Ledger{})
}

// replaceTerms keeps a revocation.
func replaceTerms(g grantTxn, terms grant.Grant) (audit.Record, error) {
	if err := g.auth.ValidateTerms(&terms); err != nil {
		return audit.Record{}, wrapInvalid(err)
	}
	terms.Revoked = terms.Revoked || g.auth.Grant().Revoked
	return updateGrant(g, func(stored *records.Grant) { stored.Terms = terms })
}

// updateGrant stores a modified copy of the grant, and its text in the audit trail.
// It returns an audit record with the new chain and with events.
func updateGrant(g grantTxn, modify func(*records.Grant), events ...nilwire.EventKind) (audit.Record, error) {
	stored, wasRevoked := *g.auth.Chain[0], g.auth.Grant().Revoked
	modify(&stored)
	encoded, err := stored.Terms.MarshalJSON()
	if err = cmp.Or(stored.Terms.Validate(), err); err == nil {
		stored.Terms, err = grant.Parse(encoded) // nothing is stored that would not load
	}
	if err != nil {
		return audit.Record{}, wrapInvalid(err)
	}
	id := stored.Terms.ID
	stored.Version, g.auth.Chain[0] = g.trail.Keep(encoded), &stored

	ledger, err := records.LoadLedger(g.Context, g.txn, id)
	if err != nil {
		return audit.Record{}, err
	}
	ledger.Open(&stored.Terms, g.Now)
	if stored.Terms.Revoked && !wasRevoked {
		err = g.ScheduleSweep(records.Sweep{Grant: id})
	}
	err = errors.Join(err, g.SaveLedger(id, ledger), g.PutJSON(records.GrantKey(id), &stored, time.Time{}))
	return audit.Record{Grants: g.auth.ListVersions(), Events: events}, err
}

// A GrantStatus is a grant's current terms and state.
type GrantStatus struct {
	Grant       grant.Grant       `json:"grant"`
	Suspended   bool              `json:"suspended"`
	Budgets     []nilwire.Balance `json:"budgets"`
	Credentials []Credential      `json:"credentials"`
}

// Grant returns one of the workspace's grants.
func (o *Owner) Grant(ctx context.Context, id string) (GrantStatus, error) {
	return findItem(ctx, o, "grant", records.GrantKey(id), o.viewGrant)
}

// Grants lists the workspace's grants, revoked ones too, by id.
func (o *Owner) Grants(ctx context.Context, page Page) (List[GrantStatus], error) {
	return listItems(ctx, o, store.Range{Kind: records.KindGrant}, page, o.viewGrant,
		func(g store.Key) store.Key { return records.LedgerKey(g.ID) }, func(store.Key) store.Key { return records.WorkspaceKey() })
}

func (o *Owner) viewGrant(ctx context.Context, r store.Reader, record store.Record) (*GrantStatus, error) {
	g, err := records.Decode[records.Grant](record)
	if err != nil {
		return nil, err
	}
	w, err := o.system.loadWorkspace(ctx, r, o.workspace)
	if err != nil {
		return nil, err
	}
	ledger, err := records.LoadLedger(ctx, r, record.ID)
	if err != nil {
		return nil, err
	}
	now := o.system.config.Now().In(w.Effective.Zone)
	status := &GrantStatus{Grant: g.Terms, Suspended: g.Suspended, Budgets: ledger.Balances(&g.Terms, now)}
	for _, c := range g.ListActiveCredentials(now) {
		status.Credentials = append(status.Credentials, viewCredential(c))
	}
	return status, nil
}
