package system

import (
	"bytes"
	"context"
	"fmt"

	"github.com/nilscript-go/nilscript/grant"
	"github.com/nilscript-go/nilscript/internal/effectstore"
	"github.com/nilscript-go/nilscript/internal/identifier"
	"github.com/nilscript-go/nilscript/store"
	"github.com/nilscript-go/nilscript/system/internal/authz"
	"github.com/nilscript-go/nilscript/system/internal/effect"
	"github.com/nilscript-go/nilscript/system/internal/proposal"
	"github.com/nilscript-go/nilscript/system/internal/records"
)

type grantRef struct{ workspace, grant string }

func (ref grantRef) isValid() bool {
	return identifier.Validate("workspace", ref.workspace) == nil && identifier.Validate("grant", ref.grant) == nil
}

// loadWorkspace decodes the record only if it differs from the cached one.
// A workspace that has no record has the deployment's defaults.
func (s *System) loadWorkspace(ctx context.Context, r store.Reader, id string) (*records.Workspace, error) {
	record, err := records.Get(ctx, r, records.WorkspaceKey())
	if err != nil {
		return nil, err
	}
	if w, ok := s.workspaces.get(id); ok && bytes.Equal(w.Encoded, record.Value) {
		return w, nil
	}
	w, err := records.Decode[records.Workspace](record)
	if err != nil {
		return nil, err
	}
	if w == nil {
		w = &records.Workspace{}
	}
	if err := w.DeriveSettings(s.config.Locales, &s.config.Policy); err != nil {
		return nil, fmt.Errorf("system: workspace %q: %w", id, err)
	}
	w.Encoded = record.Value
	s.workspaces.set(id, w)
	return w, nil
}

// loadGrant returns nil for a grant that does not exist.
func (s *System) loadGrant(ctx context.Context, r store.Reader, ref grantRef) (*records.Grant, error) {
	record, err := records.Get(ctx, r, records.GrantKey(ref.grant))
	if err != nil || record.Value == nil {
		return nil, err
	}
	if g, ok := s.grants.get(ref); ok && bytes.Equal(g.Encoded, record.Value) {
		return g, nil
	}
	g, err := records.Decode[records.Grant](record)
	if err != nil {
		return nil, err
	}
	g.Encoded = record.Value
	s.grants.set(ref, g)
	return g, nil
}

// loadGrantChain returns g, and then its ancestors from its parent up.
func (s *System) loadGrantChain(ctx context.Context, r store.Reader, workspace string, g *records.Grant) ([]*records.Grant, error) {
	chain := []*records.Grant{g}
	for id := g.Terms.Parent; id != ""; id = chain[len(chain)-1].Terms.Parent {
		parent, err := s.loadGrant(ctx, r, grantRef{workspace, id})
		switch {
		case err != nil:
			return nil, err
		case parent == nil:
			return nil, newNotFoundError("grant", id)
		case len(chain) > grant.MaxDepth:
			return nil, wrapInvalid(fmt.Errorf("grant %q is over the limit of %d ancestors", g.Terms.ID, grant.MaxDepth))
		}
		chain = append(chain, parent)
	}
	return chain, nil
}

// getCachedSnapshot returns a grant's snapshot as this node last saw it, or nil. Work
// done under it is used only if the transaction then finds the same records.
func (s *System) getCachedSnapshot(ref grantRef) *authz.Snapshot {
	w, hasWorkspace := s.workspaces.get(ref.workspace)
	entitlement, hasEntitlement := s.getCachedEntitlement(ref.workspace)
	if !hasWorkspace || !hasEntitlement {
		return nil
	}
	auth := &authz.Snapshot{Verbs: s.verbs, WorkspaceID: ref.workspace, Workspace: w, Entitlement: entitlement, Now: s.config.Now().In(w.Effective.Zone)}
	for id := ref.grant; len(auth.Chain) == 0 || id != ""; {
		g, ok := s.grants.get(grantRef{ref.workspace, id})
		if !ok {
			return nil
		}
		auth.Chain, id = append(auth.Chain, g), g.Terms.Parent
	}
	return auth
}

// getPool returns the connection to the backend's tables outside a transaction.
func (s *System) getPool(workspace string) store.Conn { return s.config.Store.Read(workspace).Conn() }

// findEffectStore returns nil if the store runs effects inside its updates.
func (s *System) findEffectStore(workspace string) effectstore.Store {
	db, _ := s.getPool(workspace).(effectstore.Store)
	return db
}

func (s *System) newInvocation(auth *authz.Snapshot, p *proposal.Proposal) effect.Invocation {
	_, verbAction := s.verbs.FindAction(p)
	return effect.Invocation{Proposal: p, Action: verbAction, Call: auth.NewCall(p.ID, p.Trace, s.getPool(auth.WorkspaceID))}
}
